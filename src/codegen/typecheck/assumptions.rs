//! What a method needs of the device's classes in order to verify, and that we could not prove.

use rustc_hash::FxHashSet;

use super::sets::Lineage;
use crate::dex::{Access, Action, Dispatch, FieldId, Insn, MethodId, Operand, TypeId};
use crate::program::{Member, Program};

/// The open questions of a method that passed the check.
///
/// A wrong answer to one gives a soft failure, which slows the method, or rejects its class.
/// Code that asks nothing new fares no worse on any device than the code that it replaces.
pub struct Assumptions<'p> {
    program: &'p Program<'p>,
    /// The class that holds the method.
    class: TypeId,
    facts: FxHashSet<Fact>,
    /// All links, certain or not. Few are ever new, and only those are worth resolving.
    links: Vec<Link>,
}

/// A reference of one type is accepted as another.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Fact {
    pub role: Role,
    /// The declared type, then the classes that an `instance-of` may have narrowed it to.
    /// For [`Role::Join`], the arrays that meet.
    pub from: Lineage,
    pub to: TypeId,
}

/// How the reference is used. A missing class is harmless in some roles and fatal in others, so a
/// fact about one says nothing of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Role {
    /// An argument, or a value that is stored or thrown.
    Value,
    Receiver,
    FieldOwner,
    Caught,
    Result,
    /// If a class is missing, ART gives the return an edge to the handlers, with every other
    /// register in conflict.
    ResultInTry,
    /// The join of several array types is an array of `to`'s type, or for `Object` of any.
    Join,
}

/// A class or member exists, is accessible, and suits the instruction that names it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    Class(TypeId),
    Instance(TypeId),
    Field { field: FieldId, is_static: bool, is_write: bool },
    Method(Dispatch, MethodId),
}

impl<'p> Assumptions<'p> {
    /// Whether all of these hold wherever those of `old` do. Both are for code in the same class.
    pub fn follow_from(&self, old: &Assumptions<'_>) -> bool {
        let implied = |fact: &Fact| old.facts.iter().any(|known| self.implies(known, fact));
        self.facts.iter().all(|fact| old.facts.contains(fact) || implied(fact))
            && (self.links == old.links || self.links_follow_from(&old.links))
    }

    pub(super) fn new(program: &'p Program<'p>, class: TypeId, insns: usize) -> Self {
        let links = Vec::with_capacity(insns * 2 / 3);
        Assumptions { program, class, facts: FxHashSet::default(), links }
    }

    pub(super) fn add(&mut self, fact: Fact) {
        self.facts.insert(fact);
    }

    pub(super) fn note_link(&mut self, insn: &Insn) {
        use Action::*;
        self.links.push(match (insn.action(), &insn.operand) {
            (NewInstance, &Operand::Type(ty)) => Link::Instance(ty),
            (_, &Operand::Type(ty)) => Link::Class(ty),
            (action, &Operand::Field(field)) => Link::Field {
                field,
                is_static: matches!(action, StaticGet(_) | StaticPut(_)),
                is_write: matches!(action, StaticPut(_) | InstancePut(_)),
            },
            (Invoke(dispatch), &Operand::Method(method) | &Operand::Polymorphic(method, _)) => {
                Link::Method(dispatch, method)
            }
            _ => return,
        });
    }

    /// A fact still holds of an object that has passed more tests, or is of a subtype.
    fn implies(&self, known: &Fact, fact: &Fact) -> bool {
        let is_below = |&above: &TypeId| self.program.is_always_subtype(fact.from[0], above);
        (known.role, known.to) == (fact.role, fact.to)
            && fact.role != Role::Join
            && (fact.from.starts_with(&known.from)
                || matches!(&known.from[..], [it] if is_below(it)))
    }

    fn links_follow_from(&self, old: &[Link]) -> bool {
        let known: FxHashSet<Link> = old.iter().copied().collect();
        let names = &self.program.names;
        let is_named = |ty: TypeId| {
            old.iter().any(|&link| match link {
                Link::Class(class) | Link::Instance(class) => class == ty,
                Link::Field { field, .. } => names.field(field).class == ty,
                Link::Method(_, method) => names.method(method).class == ty,
            })
        };
        self.links.iter().filter(|link| !known.contains(link)).all(|&link| match link {
            Link::Class(ty) => self.can_name(ty) || is_named(ty),
            Link::Instance(ty) => self.can_name(ty) && self.program.is_concrete(ty),
            Link::Field { field, is_static, is_write } => {
                self.field_links(field, is_static, is_write)
            }
            Link::Method(dispatch, method) => self.method_links(dispatch, method),
        })
    }

    fn field_links(&self, field: FieldId, is_static: bool, is_write: bool) -> bool {
        let Some(member) = self.program.resolve_field(field) else { return false };
        let is_locked = member.access.contains(Access::FINAL) && member.owner != self.class;
        self.can_name(self.program.names.field(field).class)
            && !member.in_library
            && self.can_use(&member, is_static)
            && !(is_write && is_locked)
    }

    fn method_links(&self, dispatch: Dispatch, method: MethodId) -> bool {
        let Some(member) = self.program.resolve_method(method) else { return false };
        let class = self.program.names.method(method).class;
        let is_interface = self.program.is_interface(class) == Some(true);
        let is_direct = member.access.intersects(Access::PRIVATE | Access::CONSTRUCTOR);
        let suits = match dispatch {
            Dispatch::Static => true,
            Dispatch::Direct => is_direct && member.owner == class,
            Dispatch::Virtual => !is_direct && !is_interface,
            Dispatch::Interface => !is_direct && is_interface,
            Dispatch::Super | Dispatch::Polymorphic | Dispatch::Custom => false,
        };
        suits
            && self.can_name(class)
            && (!member.in_library || member.owner == TypeId::OBJECT)
            && self.can_use(&member, dispatch == Dispatch::Static)
    }

    fn can_name(&self, ty: TypeId) -> bool {
        self.program.always_loads(ty) && self.program.can_access_class(self.class, ty)
    }

    fn can_use<Id>(&self, member: &Member<Id>, is_static: bool) -> bool {
        member.access.contains(Access::STATIC) == is_static
            && self.program.can_access_member(self.class, member)
    }
}
