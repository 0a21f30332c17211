//! What a method needs of the device's classes in order to verify, and that we could not prove.

use rustc_hash::FxHashSet;

use super::sets::Lineage;
use crate::dex::{Action, Dispatch, FieldId, Insn, MethodId, Operand, Renumbering, TypeId};
use crate::program::Program;

/// The open questions of a method that passed the check.
///
/// A wrong answer to one gives a soft failure, which slows the method, or rejects its class.
/// Code that asks nothing new fares no worse on any device than the code that it replaces.
#[derive(Clone)]
pub struct Assumptions<'p> {
    program: &'p Program<'p>,
    /// The class that holds the method.
    class: TypeId,
    facts: FxHashSet<Assumption>,
    /// All links, certain or not. Few are ever new, and only those are worth resolving.
    links: Vec<Link>,
}

/// [`Assumptions`] that borrow no program.
#[derive(Clone)]
pub struct RecordedAssumptions {
    class: TypeId,
    facts: FxHashSet<Assumption>,
    links: Vec<Link>,
}

impl RecordedAssumptions {
    pub fn about<'p>(self, program: &'p Program<'p>) -> Assumptions<'p> {
        let RecordedAssumptions { class, facts, links } = self;
        Assumptions { program, class, facts, links }
    }
}

/// The assumptions that some device may not bear out. They outlast a rewrite of the program.
#[derive(Default)]
pub struct UnprovenAssumptions {
    facts: FxHashSet<Assumption>,
    links: Vec<Link>,
}

impl UnprovenAssumptions {
    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.links.is_empty()
    }
}

/// A reference of one type is accepted as another.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Assumption {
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
    Field(Action, FieldId),
    Method(Dispatch, MethodId),
}

impl<'p> Assumptions<'p> {
    /// Whether all of these hold wherever those of `old` do. Both are for code in the same class.
    pub fn follow_from(&self, old: &Assumptions<'_>) -> bool {
        let implied = |fact: &Assumption| old.facts.iter().any(|known| self.implies(known, fact));
        self.facts.iter().all(|fact| old.facts.contains(fact) || implied(fact))
            && (self.links == old.links || self.links_follow_from(&old.links))
    }

    /// Those of a method that had no code before.
    pub fn none(program: &'p Program<'p>, class: TypeId) -> Self {
        Self::new(program, class, 0)
    }

    /// Adds those of a method whose code this one takes in. A class is verified as a whole, so only
    /// what another method of the same class assumes is nothing new. From another class come the
    /// links that [`Program::check_move`] allows.
    ///
    /// A class that Dexhone made holds only helpers, and may be slow to verify. So it also takes
    /// the links that fare there as in the other class. It takes no fact, since a wrong one would
    /// reject it, and with it the helpers of code that never relied on that fact.
    pub fn adopt(&mut self, other: Assumptions<'_>) {
        if other.class == self.class {
            self.facts.extend(other.facts);
            self.links.extend(other.links);
        } else if self.program.input_class(self.class).is_none() {
            let (program, class) = (self.program, self.class);
            self.links.extend(other.links.into_iter().filter(|link| {
                let (action, operand) = link.instruction();
                let reach = program.reach(other.class, action, &operand);
                reach.is_some_and(|it| program.is_within(class, it.scope))
            }));
        } else {
            let (program, classes) = (self.program, (other.class, self.class));
            self.links.extend(other.links.into_iter().filter(|link| {
                let (action, operand) = link.instruction();
                program.check_move(classes, action, &operand).is_ok()
            }));
        }
    }

    /// Whether some device's classes could make its verifier reject the method.
    pub fn is_about_hierarchy(&self) -> bool {
        !self.facts.is_empty()
    }

    pub fn record(self) -> RecordedAssumptions {
        let Assumptions { class, facts, mut links, .. } = self;
        links.shrink_to_fit();
        RecordedAssumptions { class, facts, links }
    }

    pub fn into_unproven(self) -> UnprovenAssumptions {
        let Assumptions { program, class, facts, mut links } = self;
        links.retain(|link| {
            let (action, operand) = link.instruction();
            !program.always_links(class, action, &operand)
        });
        UnprovenAssumptions { facts, links }
    }

    /// Adds what code had to assume before a rewrite, in the ids that this has given out.
    pub fn allow(&mut self, unproven: &UnprovenAssumptions, new: &Renumbering) {
        self.facts.extend(unproven.facts.iter().map(|fact| {
            let mut from: Lineage = fact.from.iter().map(|&ty| new.get(ty)).collect();
            if fact.role == Role::Join {
                from.sort();
            }
            Assumption { role: fact.role, from, to: new.get(fact.to) }
        }));
        self.links.extend(unproven.links.iter().map(|&link| match link {
            Link::Class(ty) => Link::Class(new.get(ty)),
            Link::Instance(ty) => Link::Instance(new.get(ty)),
            Link::Field(action, field) => Link::Field(action, new.get(field)),
            Link::Method(dispatch, method) => Link::Method(dispatch, new.get(method)),
        }));
    }

    pub(super) fn new(program: &'p Program<'p>, class: TypeId, insns: usize) -> Self {
        let links = Vec::with_capacity(insns * 2 / 3);
        Assumptions { program, class, facts: FxHashSet::default(), links }
    }

    pub(super) fn add(&mut self, fact: Assumption) {
        self.facts.insert(fact);
    }

    pub(super) fn note_link(&mut self, insn: &Insn) {
        use Action::*;
        self.links.push(match (insn.action(), &insn.operand) {
            (NewInstance, &Operand::Type(ty)) => Link::Instance(ty),
            (_, &Operand::Type(ty)) => Link::Class(ty),
            (action, &Operand::Field(field)) => Link::Field(action, field),
            (Invoke(dispatch), &Operand::Method(method) | &Operand::Polymorphic(method, _)) => {
                Link::Method(dispatch, method)
            }
            _ => return,
        });
    }

    /// A fact still holds of an object that has passed more tests, or is of a subtype.
    fn implies(&self, known: &Assumption, fact: &Assumption) -> bool {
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
                Link::Field(_, field) => names.field(field).class == ty,
                Link::Method(_, method) => names.method(method).class == ty,
            })
        };
        self.links.iter().filter(|link| !known.contains(link)).all(|&link| {
            let (action, operand) = link.instruction();
            self.program.always_links(self.class, action, &operand)
                || matches!(link, Link::Class(ty) if is_named(ty))
        })
    }
}

impl Link {
    /// An instruction that needs just this.
    fn instruction(self) -> (Action, Operand) {
        match self {
            Link::Class(ty) => (Action::ConstClass, Operand::Type(ty)),
            Link::Instance(ty) => (Action::NewInstance, Operand::Type(ty)),
            Link::Field(action, field) => (action, Operand::Field(field)),
            Link::Method(dispatch, method) => (Action::Invoke(dispatch), Operand::Method(method)),
        }
    }
}
