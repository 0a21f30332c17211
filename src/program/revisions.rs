//! What has changed since a pass last ran, so that it need not look at the rest again.

use super::{Item, Program};
use crate::dex::MethodId;

/// Rises with each change to the program.
pub type Revision = u32;

#[derive(Default)]
pub struct Revisions {
    pub now: Revision,
    /// What the pass at work saw when it last ran. `None` in its first turn.
    seen: Option<Revision>,
}

impl Program<'_> {
    pub fn revision(&self) -> Revision {
        self.revisions.now
    }

    pub fn set_seen(&mut self, seen: Option<Revision>) {
        self.revisions.seen = seen;
    }

    /// Whether the method has not been given new code.
    pub fn has_input_code(&self, method: MethodId) -> bool {
        self.registry.get(Item::Method(method)).is_some_and(|it| it.revision == 0)
    }

    /// Whether the pass at work has yet to see the method's code.
    pub fn is_unseen(&self, method: MethodId) -> bool {
        self.registry
            .get(Item::Method(method))
            .is_none_or(|it| Some(it.revision) > self.revisions.seen)
    }
}
