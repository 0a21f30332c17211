//! Which classes and members a class may name without an `IllegalAccessError`.

use super::summary::Origin;
use super::{Member, Program};
use crate::dex::{Access, Names, TypeId};

impl Program<'_> {
    /// Whether code in `from` may name `ty` on every device. A library class other than a core one
    /// never qualifies: it may have been hidden in an earlier release.
    pub fn can_access_class(&self, from: TypeId, ty: TypeId) -> bool {
        let ty = self.element(ty);
        if ty == from || self.names.letter(ty) != b'L' {
            return true;
        }
        self.classes.get(ty).is_some_and(|class| {
            (class.origin != Origin::Library && class.access.contains(Access::PUBLIC))
                || self.share_package(from, ty)
        })
    }

    /// Whether code in `from` may use the member and its owner on every device that has them. The
    /// class that a reference names may be another, and is for [`Program::can_access_class`].
    pub fn can_access_member<Id>(&self, from: TypeId, member: &Member<Id>) -> bool {
        let Member { owner, access, .. } = *member;
        let is_heir = || {
            let chain = self.classes.chain(from);
            let mut certain = chain.take_while(|it| it.origin != Origin::Library);
            self.is_interface(from) == Some(false) && certain.any(|class| class.ty == owner)
        };
        from == owner
            || (self.can_access_class(from, owner)
                && !access.contains(Access::PRIVATE)
                && (access.contains(Access::PUBLIC)
                    || self.share_package(from, owner)
                    || (access.contains(Access::PROTECTED) && is_heir())))
    }

    /// A package at run time is a name and a class loader, and the library has another loader.
    fn share_package(&self, a: TypeId, b: TypeId) -> bool {
        let is_ours = |ty| self.classes.get(ty).is_some_and(|it| it.origin == Origin::Program);
        is_ours(a) && is_ours(b) && same_package(&self.names, a, b)
    }
}

pub fn same_package(names: &Names<'_>, a: TypeId, b: TypeId) -> bool {
    let package = |ty| {
        let descriptor = names.descriptor(ty);
        &descriptor[..descriptor.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
    };
    package(a) == package(b)
}
