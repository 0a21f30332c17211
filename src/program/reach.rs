//! To which other classes an instruction may move, and mean there what it means where it is.
//!
//! [`Program::always_links`] speaks of instructions that link on every device. One that names a
//! class or a member that some device lacks can move too, if it then fails alike in both places.
//! That takes access that owes nothing to the class that it leaves, and a callee that does not look
//! at its caller. It slows down the class that holds it, unless the SDK's levels rule that out.

use super::summary::Origin;
use super::{Member, Program};
use crate::dex::{Access, Action, Dispatch, FieldId, MethodId, Operand, TypeId};
use crate::platform::{self, MethodFacts};

/// Why an instruction has to stay out of a class.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Immovable {
    /// That class may not use what it names, or the callee looks at its caller.
    Access,
    /// Some device may lack what it names, and would then be slow to verify that class.
    ApiLevel,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct AccessScope {
    pub scope: Scope,
    /// Whether it links on every device. If not, it slows down the class that holds it on some.
    pub is_certain: bool,
}

/// The classes of one module that have access.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scope {
    Anywhere,
    /// Those in the package of this class.
    Package(TypeId),
    Class(TypeId),
}

impl AccessScope {
    pub const ANYWHERE: AccessScope = AccessScope { scope: Scope::Anywhere, is_certain: true };
    const UNCERTAIN: AccessScope = AccessScope { scope: Scope::Anywhere, is_certain: false };

    /// The reach of two instructions of one class, when they move together.
    pub fn meet(self, other: AccessScope) -> AccessScope {
        let scope = match (self.scope, other.scope) {
            (Scope::Anywhere, scope) | (_, scope @ Scope::Class(_)) | (scope, _) => scope,
        };
        AccessScope { scope, is_certain: self.is_certain && other.is_certain }
    }
}

impl Program<'_> {
    /// Whether an instruction of the class `from` may stand in the class `to`, at no cost to that.
    pub fn check_move(
        &self,
        (from, to): (TypeId, TypeId),
        action: Action,
        operand: &Operand,
    ) -> Result<(), Immovable> {
        // ART's verifier mistypes an object that is tested for an unrelated class, and whether a
        // library class is one depends on the device.
        let is_of_library =
            |ty| self.hierarchy.get(self.element(ty)).is_none_or(|it| it.origin == Origin::Library);
        if let (Action::InstanceOf, &Operand::Type(ty)) = (action, operand)
            && self.names.letter(self.element(ty)) == b'L'
            && is_of_library(ty)
        {
            return Err(Immovable::ApiLevel);
        }
        if self.always_links(to, action, operand) {
            return Ok(());
        }
        let reach = self.reach(from, action, operand).filter(|it| self.is_within(to, it.scope));
        match reach.map(|it| it.is_certain) {
            None | Some(true) => Err(Immovable::Access),
            // Where a release has the member protected, a subclass would be allowed what `from` is not.
            _ if self.reach(to, action, operand).is_none() => Err(Immovable::Access),
            _ if self.is_in_every_level(operand) => Ok(()),
            _ => Err(Immovable::ApiLevel),
        }
    }

    /// How far an instruction of the class `from` may move. `None` if it stays in its method.
    pub fn reach(&self, from: TypeId, action: Action, operand: &Operand) -> Option<AccessScope> {
        if !self.is_own_class(from) {
            return None;
        }
        match (action, operand) {
            (Action::NewInstance, &Operand::Type(ty)) => {
                let reach = self.type_reach(from, ty)?;
                (self.is_concrete(ty) || !reach.is_certain).then_some(reach)
            }
            (_, &Operand::Type(ty)) => self.type_reach(from, ty),
            (_, &Operand::Field(field)) => self.field_reach(from, action, field),
            (Action::Invoke(dispatch), &Operand::Method(method)) => {
                self.call_reach(from, dispatch, method)
            }
            _ => self.always_links(from, action, operand).then_some(AccessScope::ANYWHERE),
        }
    }

    pub fn is_within(&self, class: TypeId, scope: Scope) -> bool {
        match scope {
            Scope::Anywhere => true,
            Scope::Package(member) => self.share_package(class, member),
            Scope::Class(only) => class == only,
        }
    }

    /// How far a mention of the type may move from the class `from`.
    pub fn type_reach(&self, from: TypeId, ty: TypeId) -> Option<AccessScope> {
        let ty = self.element(ty);
        if self.names.letter(ty) != b'L' {
            return Some(AccessScope::ANYWHERE);
        }
        let Some(class) = self.hierarchy.get(ty) else {
            // Any other unknown class may be in a part of the app that shares a package with ours.
            return platform::may_define(self.names.descriptor(ty))
                .then_some(AccessScope::UNCERTAIN);
        };
        let scope = match class.access.contains(Access::PUBLIC) {
            true => Scope::Anywhere,
            false => self.share_package(from, ty).then_some(Scope::Package(ty))?,
        };
        Some(AccessScope { scope, is_certain: class.always_loads })
    }

    fn field_reach(&self, from: TypeId, action: Action, field: FieldId) -> Option<AccessScope> {
        let named = self.names.field(field).class;
        let is_static = matches!(action, Action::StaticGet(_) | Action::StaticPut(_));
        let is_write = matches!(action, Action::StaticPut(_) | Action::InstancePut(_));
        let reach = match self.resolve_field(field) {
            // A constructor ends in a fence for the final fields that it writes itself.
            Some(member) if is_write && member.access.contains(Access::FINAL) => None,
            Some(member) if !member.in_library => self.member_reach(from, &member, is_static),
            member => self.is_public_to(from, named, member).then_some(AccessScope::UNCERTAIN),
        };
        Some(reach?.meet(self.type_reach(from, named)?))
    }

    fn call_reach(
        &self,
        from: TypeId,
        dispatch: Dispatch,
        method: MethodId,
    ) -> Option<AccessScope> {
        let named = self.names.method(method).class;
        let reach = match self.resolve_method(method) {
            _ if dispatch == Dispatch::Super => None,
            Some(member) if !member.in_library => self
                .member_reach(from, &member, dispatch == Dispatch::Static)
                .filter(|_| self.suits(dispatch, method, Some(member))),
            _ if self.always_calls(from, dispatch, method) => Some(AccessScope::ANYWHERE),
            _ if self.is_caller_sensitive(method) => None,
            _ if dispatch == Dispatch::Interface && !self.is_own_class(named) => {
                Some(AccessScope::UNCERTAIN)
            }
            member => self.is_public_to(from, named, member).then_some(AccessScope::UNCERTAIN),
        };
        Some(reach?.meet(self.type_reach(from, named)?))
    }

    fn member_reach<Id>(
        &self,
        from: TypeId,
        member: &Member<Id>,
        is_static: bool,
    ) -> Option<AccessScope> {
        let scope = match member.access {
            _ if !self.can_use(from, member, is_static) => return None,
            access if access.contains(Access::PUBLIC) => Scope::Anywhere,
            access if access.contains(Access::PRIVATE) => Scope::Class(from),
            _ => self.share_package(from, member.owner).then_some(Scope::Package(member.owner))?,
        };
        Some(self.type_reach(from, member.owner)?.meet(AccessScope { scope, is_certain: true }))
    }

    /// Whether `from` can use a member of the library only where that is public. Some release may
    /// have it protected, so `from` must not inherit it.
    fn is_public_to<Id>(&self, from: TypeId, named: TypeId, member: Option<Member<Id>>) -> bool {
        let own = self.hierarchy.chain(from).take_while(|class| class.origin == Origin::Program);
        let inherits_nothing = own.last().is_some_and(|it| it.superclass == Some(TypeId::OBJECT));
        match member {
            Some(member) => {
                member.access.contains(Access::PUBLIC)
                    && (inherits_nothing || self.is_subtype(from, member.owner) == Some(false))
            }
            None => inherits_nothing && platform::may_define(self.names.descriptor(named)),
        }
    }

    fn is_caller_sensitive(&self, method: MethodId) -> bool {
        let method = self.names.method(method);
        let is_sensitive = |(class, _)| platform::is_caller_sensitive(self.names.descriptor(class));
        platform::facts(&self.names, method).contains(MethodFacts::CALLER_SENSITIVE)
            || self.ancestors(method.class, true).any(is_sensitive)
    }
}
