//! The ids that a file will have once it is written, as far as the format limits them.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::used;
use crate::dex::header::id_limit;
use crate::dex::id_table::{Id, PerKind};
use crate::dex::{
    CallSiteId, Class, FieldId, FileInfo, IdKind, MethodHandleId, MethodId, Names, ProtoId, TypeId,
};

/// A set of ids, closed under what they are made of. It has no strings, which never run out.
#[derive(Default)]
pub struct IdSet(PerKind<FxHashSet<usize>>);

/// What new code may come to name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Mention {
    Type(TypeId),
    Field(FieldId),
    Method(MethodId),
}

impl IdSet {
    /// The very ids that the writer finds.
    pub fn of(names: &Names<'_>, file: &FileInfo, classes: &[Class<'_>]) -> IdSet {
        let (used, mut this) = (used::find(names, file, classes), IdSet::default());
        this.insert(used.ids::<TypeId>());
        this.insert(used.ids::<ProtoId>());
        this.insert(used.ids::<FieldId>());
        this.insert(used.ids::<MethodId>());
        this.insert(used.ids::<CallSiteId>());
        this.insert(used.ids::<MethodHandleId>());
        this
    }

    /// The most ids of a kind that the format allows one file.
    pub fn limit(kind: IdKind) -> usize {
        id_limit(kind)
    }

    pub fn count(&self, kind: IdKind) -> usize {
        self.0[kind].len()
    }

    /// In no particular order.
    pub fn types(&self) -> impl Iterator<Item = TypeId> {
        self.0[IdKind::Type].iter().map(|&id| TypeId::new(id))
    }

    /// In no particular order.
    pub fn protos(&self) -> impl Iterator<Item = ProtoId> {
        self.0[IdKind::Proto].iter().map(|&id| ProtoId::new(id))
    }

    /// The ids that `references` need and this set lacks.
    pub fn missing(&self, names: &Names<'_>, references: &[Mention]) -> IdSet {
        let mut missing = IdSet::default();
        for &reference in references {
            match reference {
                Mention::Type(id) => missing.insert([id]),
                Mention::Field(id) => {
                    missing.insert([id]);
                    missing.insert([names.field(id).class, names.field(id).ty]);
                }
                Mention::Method(id) => {
                    let method = names.method(id);
                    let proto = names.proto(method.proto);
                    missing.insert([id]);
                    missing.insert([method.proto]);
                    missing.insert([method.class, proto.returns]);
                    missing.insert(proto.params.iter().copied());
                }
            }
        }
        for kind in IdKind::ALL {
            missing.0[kind].retain(|id| !self.0[kind].contains(id));
        }
        missing
    }

    pub fn add(&mut self, other: &IdSet) {
        for kind in IdKind::ALL {
            self.0[kind].extend(&other.0[kind]);
        }
    }

    fn insert<I: Id>(&mut self, ids: impl IntoIterator<Item = I>) {
        self.0[I::KIND].extend(ids.into_iter().map(EntityRef::index));
    }
}
