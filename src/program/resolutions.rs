//! What references to members resolve to.

use super::Memo;
use super::summary::{ClassSummary, Declaration, Origin};
use crate::dex::{Access, FieldId, MethodId, Names, TypeId};

/// A field or a method, as its class defines it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Member<Id> {
    pub id: Id,
    pub owner: TypeId,
    pub access: Access,
    /// If so, a device may lack the member, or have it with other flags or in another class.
    pub in_library: bool,
}

impl<Id: Copy> Member<Id> {
    pub(super) fn new<Signature>(
        owner: &ClassSummary,
        member: &Declaration<Signature, Id>,
    ) -> Member<Id> {
        let in_library = owner.origin != Origin::Program;
        Member { id: member.id, owner: owner.ty, access: member.access, in_library }
    }
}

/// What references have resolved to since the program was last linked.
#[derive(Default)]
pub(super) struct Resolutions {
    pub fields: Memo<FieldId, Option<Member<FieldId>>>,
    pub methods: Memo<MethodId, Option<Member<MethodId>>>,
    pub is_always_there: Memo<MethodId, bool>,
}

impl Resolutions {
    pub fn new(names: &Names<'_>) -> Resolutions {
        Resolutions {
            fields: Memo::new(names),
            methods: Memo::new(names),
            is_always_there: Memo::new(names),
        }
    }
}
