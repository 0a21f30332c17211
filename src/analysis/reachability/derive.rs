//! Runs the trace so that it records why each fact holds.

use super::derivation::Derivation;
use super::trace::Tracer;
use crate::program::{Definitions, Item, Pin, Program, Why, World};

impl Derivation {
    /// R8's output shows that it kept an item, and not why. So that counts as a reason only where
    /// there is no other: it would go with the rule behind it.
    pub fn new(definitions: &Definitions<'_, '_>, world: &World) -> Derivation {
        let is_evidence = |item, pin: &Pin| match pin.why {
            Why::Seed | Why::HolderOfSeed | Why::SourceName => true,
            // R8 leaves metadata only where a rule keeps the class, and keeps nothing for its sake.
            Why::Reflection | Why::KotlinMetadata => world.is_minified,
            _ => is_guess(definitions.program, item, pin),
        };
        let (evidence, reasons): (Vec<_>, Vec<_>) =
            definitions.program.pins().partition(|(item, pin)| is_evidence(*item, pin));
        let mut derivation = Derivation::default();
        let mut tracer = Tracer::new(definitions, Some(&mut derivation));
        tracer.resume(reasons);
        let is_reached = |item| match item {
            Item::Method(id) => tracer.reached.runs(id),
            _ => tracer.reached.is_present(item),
        };
        let unreached: Vec<_> = evidence.into_iter().filter(|it| !is_reached(it.0)).collect();
        tracer.resume(unreached);
        derivation.solve();
        derivation
    }
}

/// Whether the pin is of a rule that only may have matched. It is no guess if the item is a seed
/// that no other rule can have made.
pub fn is_guess(program: &Program<'_>, item: Item, pin: &Pin) -> bool {
    let pins = program.pins_of(item);
    let is_only_rule = || pins.iter().all(|it| it.why.rule().is_none() || it.why == pin.why);
    pin.why.is_doubtful() && !(pins.iter().any(|it| it.why == Why::Seed) && is_only_rule())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::reachability::Liveness;
    use crate::dex::EncodedValue;

    #[test]
    fn a_class_that_kotlin_metadata_names_still_needs_its_own_rule() {
        let mut program = Program::with_code("class LA; class LB; class Lkotlin/Metadata;", &[]);
        let described = EncodedValue::String(program.names.intern_string(b"LB;"));
        program.annotate("LA;", "Lkotlin/Metadata;", Some(described));
        let class = Item::Class(program.names.parse_type("LB;").unwrap());
        let program = program.minified("-keep class A, kotlin.Metadata\n-keep class B", None, "");
        assert!(program.pins_of(class).iter().any(|pin| pin.why == Why::KotlinMetadata));

        let derivation = Derivation::new(&Definitions::new(&program), program.world().unwrap());
        let needs = derivation.needs(Liveness::Present(class)).unwrap();
        assert_eq!(Vec::from_iter(needs.iter().map(|rule| rule.line)), [2]);
    }
}
