//! What is known of one value.

use super::Range;
use crate::dex::{Condition, TypeId};
use crate::ir::Kind;
use crate::program::Program;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fact {
    Number(Range),
    Null,
    Reference(Reference),
}

/// These hold at run time. ART's verifier may know less: see [`Needs`](crate::analysis::needs).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Reference {
    pub may_be_null: bool,
    /// A class or interface of which the object is an instance.
    pub class: TypeId,
    /// Whether that is its very class.
    pub is_exact: bool,
    /// A type of which it is no instance.
    pub excluded: Option<TypeId>,
}

impl Reference {
    const ANY: Reference =
        Reference { may_be_null: true, class: TypeId::OBJECT, is_exact: false, excluded: None };
}

impl Fact {
    pub fn any(kind: Kind) -> Fact {
        match kind {
            Kind::Ref => Fact::Reference(Reference::ANY),
            _ => Fact::Number(Range::any(kind.width())),
        }
    }

    pub fn only(kind: Kind, bits: i64) -> Fact {
        if kind == Kind::Ref { Fact::Null } else { Fact::Number(Range::only(bits)) }
    }

    /// A new object.
    pub(super) fn exactly(class: TypeId) -> Fact {
        Fact::Reference(Reference { may_be_null: false, class, is_exact: true, excluded: None })
    }

    /// A reference of a declared type. ART lets any object stand where an interface is declared.
    pub(super) fn declared(program: &Program, ty: TypeId) -> Fact {
        let is_enforced = program.is_interface(program.element(ty)) == Some(false);
        let class = if is_enforced { ty } else { TypeId::OBJECT };
        Fact::Reference(Reference { class, ..Reference::ANY })
    }

    /// The bits of the one value that it allows.
    pub fn constant(self) -> Option<i64> {
        match self {
            Fact::Number(range) => range.constant(),
            Fact::Null => Some(0),
            Fact::Reference(_) => None,
        }
    }

    pub fn range(self) -> Option<Range> {
        if let Fact::Number(range) = self { Some(range) } else { None }
    }

    pub fn is_never_null(self) -> bool {
        matches!(self, Fact::Reference(reference) if !reference.may_be_null)
    }

    /// Whether the value is null or an instance of the type, on every device.
    pub fn passes_cast(self, program: &Program, ty: TypeId) -> bool {
        match self {
            Fact::Reference(reference) => program.is_always_subtype(reference.class, ty),
            _ => self == Fact::Null,
        }
    }

    /// The result of `instance-of`, if it is the same on every device.
    pub fn is_instance(self, program: &Program, ty: TypeId) -> Option<bool> {
        let Fact::Reference(Reference { may_be_null, class, is_exact, excluded }) = self else {
            return Some(false);
        };
        let fails = excluded.is_some_and(|it| program.is_always_subtype(ty, it))
            || class != TypeId::OBJECT && program.are_disjoint(class, ty)
            || is_exact && program.is_never_instance(class, ty);
        // Code may need a test for another class in place of a cast: see `codegen::narrowing`.
        let passes = !may_be_null && program.always_loads(ty) && self.passes_cast(program, ty);
        (fails || passes).then_some(!fails)
    }

    /// Whether the condition holds, if that is the same for all values.
    pub fn decide(self, condition: Condition, other: Fact) -> Option<bool> {
        let are_equal = match (self, other) {
            (Fact::Number(left), Fact::Number(right)) => return left.decide(condition, right),
            (Fact::Null, Fact::Null) => true,
            (Fact::Null, it) | (it, Fact::Null) if it.is_never_null() => false,
            _ => return None,
        };
        Some(are_equal == (condition == Condition::Eq))
    }

    /// What is known once the value has met the condition.
    pub(super) fn given(self, condition: Condition, other: Fact) -> Fact {
        match (self, condition, other) {
            (Fact::Number(left), _, Fact::Number(right)) => {
                Fact::Number(left.given(condition, right).unwrap_or(left))
            }
            (_, Condition::Eq, Fact::Null) => Fact::Null,
            (_, Condition::Ne, Fact::Null) => self.without_null(),
            (_, Condition::Eq, _) if other.is_never_null() => self.without_null(),
            _ => self,
        }
    }

    pub(super) fn without_null(self) -> Fact {
        self.map(|reference| Reference { may_be_null: false, ..reference })
    }

    /// What is known once the value has passed a cast.
    pub(super) fn cast(self, program: &Program, class: TypeId) -> Fact {
        if self.passes_cast(program, class) {
            return self;
        }
        self.map(|reference| Reference { class, is_exact: false, ..reference })
    }

    pub(super) fn excluding(self, ty: TypeId) -> Fact {
        self.map(|reference| Reference { excluded: Some(ty), ..reference })
    }

    /// What is true of the values of both.
    pub fn join(self, program: &Program, other: Fact) -> Fact {
        match (self, other) {
            _ if self == other => self,
            (Fact::Number(a), Fact::Number(b)) => Fact::Number(a.join(b)),
            (Fact::Reference(a), Fact::Reference(b)) => {
                let is_above_both =
                    |&ty: &TypeId| self.passes_cast(program, ty) && other.passes_cast(program, ty);
                let class = [a.class, b.class].into_iter().find(is_above_both);
                Fact::Reference(Reference {
                    may_be_null: a.may_be_null || b.may_be_null,
                    class: class.unwrap_or(TypeId::OBJECT),
                    is_exact: a.is_exact && b.is_exact && a.class == b.class,
                    excluded: a.excluded.filter(|_| a.excluded == b.excluded),
                })
            }
            (Fact::Null, it) | (it, _) => {
                it.map(|reference| Reference { may_be_null: true, ..reference })
            }
        }
    }

    fn map(self, change: impl FnOnce(Reference) -> Reference) -> Fact {
        if let Fact::Reference(reference) = self {
            Fact::Reference(change(reference))
        } else {
            self
        }
    }
}
