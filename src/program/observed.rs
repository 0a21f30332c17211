//! What the program observes of itself, as far as that matters in an open world too.

use rustc_hash::FxHashSet;

use super::Program;
use crate::dex::{MethodId, TypeId};

/// In the input's names.
#[derive(Default)]
pub struct Observed {
    /// The classes that may reach `getDeclaredMethods`.
    pub listed: FxHashSet<TypeId>,
    /// The methods whose frames a reader of the stack may count.
    pub frames: FxHashSet<MethodId>,
}

impl Program<'_> {
    pub fn set_observed(&mut self, observed: Observed) {
        self.observed = observed;
    }

    /// Whether reflection would find a method that the class gains, even a private one.
    pub fn are_methods_listed(&self, class: TypeId) -> bool {
        self.input_class(class).is_some_and(|it| self.observed.listed.contains(&it))
    }

    /// Whether the program would notice if the method had no frame of its own.
    pub fn is_frame_counted(&self, method: MethodId) -> bool {
        self.input_method(method).is_some_and(|it| self.observed.frames.contains(&it))
    }
}
