//! The name of a class, a field or a method.

use smallvec::SmallVec;

use crate::dex::{FieldId, MethodId, Names, Renumbering, StringId, TypeId};

/// A definition of the program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Item {
    Class(TypeId),
    Field(FieldId),
    Method(MethodId),
}

impl Item {
    /// The class itself, or the one that has the member.
    pub fn class(self, names: &Names<'_>) -> TypeId {
        match self {
            Item::Class(class) => class,
            Item::Field(field) => names.field(field).class,
            Item::Method(method) => names.method(method).class,
        }
    }

    /// The name of a member.
    pub fn name(self, names: &Names<'_>) -> Option<StringId> {
        match self {
            Item::Class(_) => None,
            Item::Field(field) => Some(names.field(field).name),
            Item::Method(method) => Some(names.method(method).name),
        }
    }

    /// The type of a field, or those of a method's parameters and result.
    pub fn signature(self, names: &Names<'_>) -> SmallVec<[TypeId; 8]> {
        match self {
            Item::Class(_) => SmallVec::new(),
            Item::Field(field) => SmallVec::from_slice(&[names.field(field).ty]),
            Item::Method(method) => {
                let proto = names.proto(names.method(method).proto);
                proto.params.iter().copied().chain([proto.returns]).collect()
            }
        }
    }

    pub fn renumbered(self, new: &Renumbering) -> Item {
        match self {
            Item::Class(class) => Item::Class(new.get(class)),
            Item::Field(field) => Item::Field(new.get(field)),
            Item::Method(method) => Item::Method(new.get(method)),
        }
    }

    pub fn show(self, names: &Names<'_>) -> String {
        match self {
            Item::Class(class) => names.show(class).to_string(),
            Item::Field(field) => names.show(field).to_string(),
            Item::Method(method) => names.show(method).to_string(),
        }
    }
}
