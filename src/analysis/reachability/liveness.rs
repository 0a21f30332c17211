//! The facts that the trace establishes about a class or a member.

use crate::dex::{Dispatch, FieldId, MethodId, TypeId};
use crate::program::{Item, Selector, When};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Liveness {
    Present(Item),
    Runs(MethodId),
    Initialized(TypeId),
    Instantiated(TypeId),
    /// Code that runs has this reference, which is still to be resolved.
    Accessed(FieldId),
    Invoked(Dispatch, MethodId),
    /// A virtual call on any object of the type.
    Called(TypeId, Selector),
    Serializing,
}

impl Liveness {
    /// `None` for the condition that always holds.
    pub fn of(condition: When) -> Option<Liveness> {
        match condition {
            When::Always => None,
            When::Present(item) => Some(Liveness::Present(item)),
            When::Runs(method) => Some(Liveness::Runs(method)),
            When::Serializing => Some(Liveness::Serializing),
        }
    }
}
