//! Runs the trace so that it records why each fact holds.

use super::derivation::Derivation;
use super::trace;
use crate::program::{Definitions, Item, Pin, Why, World};

impl Derivation {
    /// R8's output shows that it kept an item, and not why. So that counts as a reason only where
    /// there is no other: it would go with the rule behind it.
    pub fn new(definitions: &Definitions<'_, '_>, world: &World) -> Derivation {
        let is_evidence = |pin: &Pin| match pin.why {
            Why::Seed | Why::HolderOfSeed | Why::SourceName => true,
            why => why == Why::Reflection && world.is_minified,
        };
        let reached = trace::trace(definitions, |_, pin| !is_evidence(pin), None);
        let is_reached = |item| match item {
            Item::Method(id) => reached.runs(id),
            _ => reached.is_present(item),
        };
        let counts = |item, pin: &Pin| !is_evidence(pin) || !is_reached(item);
        let mut derivation = Derivation::default();
        trace::trace(definitions, counts, Some(&mut derivation));
        derivation.solve();
        derivation
    }
}
