//! Which classes and members a class may name, without an `IllegalAccessError` or any other
//! failure to link.

use super::resolve::same_package;
use super::summary::Origin;
use super::{Item, Member, Program};
use crate::dex::{
    Access, Action, Dispatch, FieldId, MethodId, Operand, Reference, StringId, TypeId,
};

impl Program<'_> {
    /// Whether an instruction links on every device in code of the class `from`, and means there
    /// what it means anywhere. If so, it may move there.
    pub fn always_links(&self, from: TypeId, action: Action, operand: &Operand) -> bool {
        use Action::*;
        match (action, operand) {
            (NewInstance, &Operand::Type(ty)) => self.can_name(from, ty) && self.is_concrete(ty),
            (_, &Operand::Type(ty)) => self.can_name(from, ty),
            (_, &Operand::Field(field)) => {
                let is_static = matches!(action, StaticGet(_) | StaticPut(_));
                let is_write = matches!(action, StaticPut(_) | InstancePut(_));
                self.always_accesses(from, field, is_static, is_write)
            }
            (Invoke(dispatch), &Operand::Method(method)) => {
                self.always_calls(from, dispatch, method)
            }
            (_, Operand::Polymorphic(..) | Operand::CallSite(_)) => false,
            (_, Operand::MethodHandle(_) | Operand::Proto(_)) => false,
            _ => true,
        }
    }

    /// The class or member of the program that code in `from` is sure to be refused. In another
    /// class the same code might not throw.
    pub fn denied(&self, from: TypeId, reference: Reference) -> Option<Item> {
        let is_stranger = |owner| self.is_own_class(from) && !self.may_share_package(from, owner);
        let class = |named| {
            let ty = self.element(named);
            let class = self.hierarchy.get(ty).filter(|it| it.origin == Origin::Program)?;
            (!class.access.contains(Access::PUBLIC) && is_stranger(ty)).then_some(Item::Class(ty))
        };
        let is_hidden = |owner, access: Access| match access {
            _ if access.contains(Access::PUBLIC) || owner == from => false,
            _ if access.contains(Access::PRIVATE) => true,
            _ if access.contains(Access::PROTECTED) => {
                is_stranger(owner) && self.is_subtype(from, owner) == Some(false)
            }
            _ => is_stranger(owner),
        };
        match reference {
            Reference::Type(_, ty) | Reference::Caught(ty) => class(ty),
            Reference::Field(action, id) => class(self.names.field(id).class).or_else(|| {
                let field = self.resolve_field(id).filter(|it| !it.in_library)?;
                let is_locked = matches!(action, Action::StaticPut(_) | Action::InstancePut(_))
                    && is_read_only(from, &field);
                (is_locked || is_hidden(field.owner, field.access)).then_some(Item::Field(field.id))
            }),
            Reference::Method(_, id) => class(self.names.method(id).class).or_else(|| {
                let method = self.resolve_method(id).filter(|it| !it.in_library)?;
                is_hidden(method.owner, method.access).then_some(Item::Method(method.id))
            }),
            _ => None,
        }
    }

    /// Whether code in `from` finds the type and may name it, on every device.
    pub fn can_name(&self, from: TypeId, ty: TypeId) -> bool {
        ty == from || (self.always_loads(ty) && self.can_access_class(from, ty))
    }

    pub(super) fn always_calls(&self, from: TypeId, dispatch: Dispatch, method: MethodId) -> bool {
        let member = self.resolve_method(method).filter(|it| !it.in_library);
        self.suits(dispatch, method, member)
            && self.can_name(from, self.names.method(method).class)
            && match member {
                Some(member) => self.can_use(from, &member, dispatch == Dispatch::Static),
                None => {
                    self.resolutions.is_always_there.get(method, || self.is_always_there(method))
                }
            }
    }

    /// Whether this is the kind of call that the method takes. `member` is the program's definition.
    pub(super) fn suits(
        &self,
        dispatch: Dispatch,
        method: MethodId,
        member: Option<Member<MethodId>>,
    ) -> bool {
        let named = self.names.method(method);
        let is_interface = self.is_interface(named.class) == Some(true);
        let is_direct = named.name == StringId::INIT
            || member.is_some_and(|it| it.access.contains(Access::PRIVATE));
        match dispatch {
            Dispatch::Static => true,
            Dispatch::Direct => is_direct && member.is_none_or(|it| it.owner == named.class),
            Dispatch::Virtual => !is_direct && !is_interface,
            Dispatch::Interface => !is_direct && is_interface,
            Dispatch::Super | Dispatch::Polymorphic | Dispatch::Custom => false,
        }
    }

    fn always_accesses(
        &self,
        from: TypeId,
        field: FieldId,
        is_static: bool,
        is_write: bool,
    ) -> bool {
        let Some(member) = self.resolve_field(field) else { return false };
        self.can_name(from, self.names.field(field).class)
            && !member.in_library
            && self.can_use(from, &member, is_static)
            && !(is_write && is_read_only(from, &member))
    }

    pub(super) fn can_use<Id>(&self, from: TypeId, member: &Member<Id>, is_static: bool) -> bool {
        // A protected member of another package also asks something of the receiver.
        let needs_own_receiver = !is_static
            && !member.access.contains(Access::PUBLIC)
            && !self.share_package(from, member.owner);
        member.access.contains(Access::STATIC) == is_static
            && self.can_access_member(from, member)
            && !needs_own_receiver
    }

    /// Whether code in `from` may name `ty` on every device. A library class that came in a later
    /// release does not qualify: it may have been hidden before.
    pub fn can_access_class(&self, from: TypeId, ty: TypeId) -> bool {
        let ty = self.element(ty);
        if ty == from || self.names.letter(ty) != b'L' {
            return true;
        }
        self.hierarchy.get(ty).is_some_and(|class| {
            (class.is_as_declared() && class.access.contains(Access::PUBLIC))
                || self.share_package(from, ty)
        })
    }

    /// Whether code in `from` may use the member and its owner on every device that has them. The
    /// class that a reference names may be another, and is for [`Program::can_access_class`].
    pub fn can_access_member<Id>(&self, from: TypeId, member: &Member<Id>) -> bool {
        let Member { owner, access, .. } = *member;
        let is_subclass = || {
            let chain = self.hierarchy.chain(from);
            let mut certain = chain.take_while(|it| it.origin != Origin::Library);
            self.is_interface(from) == Some(false) && certain.any(|class| class.ty == owner)
        };
        from == owner
            || (self.can_access_class(from, owner)
                && !access.contains(Access::PRIVATE)
                && (access.contains(Access::PUBLIC)
                    || self.share_package(from, owner)
                    || (access.contains(Access::PROTECTED) && is_subclass())))
    }

    /// A package at run time is a name and a class loader. The library has another loader, and so
    /// has each feature of an app with isolated splits.
    pub fn share_package(&self, a: TypeId, b: TypeId) -> bool {
        let module = |ty| self.hierarchy.get(ty).map(|class| class.module);
        self.may_share_package(a, b) && module(a) == module(b)
    }

    /// Whether they do if all modules have one loader.
    pub fn may_share_package(&self, a: TypeId, b: TypeId) -> bool {
        self.is_own_class(a) && self.is_own_class(b) && same_package(&self.names, a, b)
    }
}

fn is_read_only(from: TypeId, field: &Member<FieldId>) -> bool {
    field.access.contains(Access::FINAL) && field.owner != from
}
