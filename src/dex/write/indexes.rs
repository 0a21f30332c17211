//! Sorts the ids in use as the format requires, which gives each its index.

use rayon::prelude::*;

use super::error::WriteError;
use super::used::Used;
use crate::dex::header::id_limit;
use crate::dex::id_table::{Id, PerKind};
use crate::dex::{CallSiteId, IdKind, MethodHandle, Names, ProtoId, mutf8};

#[derive(Default)]
pub struct Indexes {
    /// The id at each index.
    ids: PerKind<Vec<u32>>,
    /// The index of each id in use.
    indexes: PerKind<Vec<u32>>,
}

impl Indexes {
    pub fn new(names: &Names<'_>, used: &Used) -> Result<Indexes, WriteError> {
        let mut this = Indexes::default();
        let mut strings: Vec<_> = used.ids().map(|id| (names.string(id), id)).collect();
        strings.par_sort_by(|left, right| mutf8::compare(left.0, right.0));
        this.assign(names, strings.into_iter().map(|entry| entry.1).collect())?;

        this.sort(names, used, |this, ty| this.of(names.descriptor_id(ty)))?;
        let mut protos: Vec<ProtoId> = used.ids().collect();
        let types = |id| {
            let proto = names.proto(id);
            [&proto.returns].into_iter().chain(&proto.params).map(|&ty| this.of(ty))
        };
        protos.sort_by(|&left, &right| types(left).cmp(types(right)));
        this.assign(names, protos)?;
        this.sort(names, used, |this, id| {
            let field = names.field(id);
            (this.of(field.class), this.of(field.name), this.of(field.ty))
        })?;
        this.sort(names, used, |this, id| {
            let method = names.method(id);
            (this.of(method.class), this.of(method.name), this.of(method.proto))
        })?;
        this.sort(names, used, |this, id| this.handle(names.method_handle(id)))?;
        // Call sites have no order of content, so they keep that of the input.
        this.assign::<CallSiteId>(names, used.ids().collect())?;
        Ok(this)
    }

    fn sort<I: Id, K: Ord>(
        &mut self,
        names: &Names<'_>,
        used: &Used,
        key: impl Fn(&Self, I) -> K,
    ) -> Result<(), WriteError> {
        let mut keyed: Vec<_> = used.ids().map(|id| (key(self, id), id)).collect();
        keyed.sort_by(|left, right| left.0.cmp(&right.0));
        self.assign(names, keyed.into_iter().map(|entry| entry.1).collect())
    }

    fn assign<I: Id>(&mut self, names: &Names<'_>, sorted: Vec<I>) -> Result<(), WriteError> {
        let (kind, count, limit) = (I::KIND, sorted.len(), id_limit(I::KIND));
        if count > limit {
            return Err(WriteError::TooMany { kind, count, limit });
        }
        self.indexes[kind] = vec![0; names.count(kind)];
        for (index, id) in sorted.iter().enumerate() {
            self.indexes[kind][id.index()] = index as u32;
        }
        self.ids[kind] = sorted.into_iter().map(|id| id.index() as u32).collect();
        Ok(())
    }

    pub fn of<I: Id>(&self, id: I) -> u32 {
        self.indexes[I::KIND][id.index()]
    }

    pub fn of_raw(&self, kind: IdKind, id: u32) -> u32 {
        self.indexes[kind][id as usize]
    }

    /// The kind of a handle and the index of its member.
    pub fn handle(&self, handle: MethodHandle) -> (u32, u32) {
        match handle {
            MethodHandle::Field { kind, field } => (kind.into(), self.of(field)),
            MethodHandle::Method { kind, method } => (kind.into(), self.of(method)),
        }
    }

    /// By rising index.
    pub fn ids<I: Id>(&self) -> impl Iterator<Item = I> {
        self.ids[I::KIND].iter().map(|&id| I::new(id as usize))
    }

    pub fn count(&self, kind: IdKind) -> usize {
        self.ids[kind].len()
    }
}
