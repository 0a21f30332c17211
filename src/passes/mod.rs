//! The passes, and the one table that orders them.
//!
//! A method pass takes a valid function without unreachable blocks, and leaves one. A whole-program
//! pass asks [`Program::held`] what may change, and has [`Program::rewrite`] change it.

mod array_literals;
mod constant_propagation;
mod context;
mod copy_propagation;
mod dead_code;
mod escape_analysis;
mod flatten_hierarchy;
mod helpers;
mod inline;
mod layout;
mod load_store;
mod mentions;
mod merge_classes;
mod merge_tails;
mod outline;
mod partial_application;
mod plan;
mod propagate_values;
mod quiet_initializers;
mod rebind_references;
mod redundant_checks;
mod remove_unreachable;
mod restructure;
pub mod schedule;
mod shrink;
mod simplify_branches;
mod staticize;
mod string_switches;
mod switch_tables;
mod tally;
mod unused_arguments;
mod unused_fields;
mod value_numbering;
mod yields;

#[cfg(test)]
mod tests;

pub use context::{Context, Draft, Failure, PANICKED, contain};
pub use plan::{Goal, Plan};
pub use remove_unreachable::{Derivation, Fact, Link, Reached, RuleSet, trace};
pub use tally::{Decline, Tally};

use crate::ir::Function;
use crate::program::Program;

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&Context, &mut Function, &mut Tally),
}

pub struct ProgramPass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&mut Program, &Plan, &mut Tally),
}

#[derive(Clone, Copy)]
pub enum Step {
    Method(&'static Pass),
    Program(&'static ProgramPass),
}

/// A pass may run more than once. A method is lifted once for each run of method passes.
pub static PIPELINE: &[Step] = &[
    // What cannot run is not worth optimizing.
    Step::Program(&remove_unreachable::PASS),
    // Nearly every other pass asks whether a class may be initialized at another time.
    Step::Program(&quiet_initializers::PASS),
    // Unreachable uses would hold it back, and what it makes static inlines without a null check.
    Step::Program(&staticize::PASS),
    // Accessors hide constants and equal expressions from all that follows.
    Step::Method(&inline::PASS),
    Step::Method(&constant_propagation::PASS),
    // A case that has become a boolean would no longer look like the others.
    Step::Method(&string_switches::PASS),
    // Folded branches leave chains of blocks, and phis with one input.
    Step::Method(&simplify_branches::PASS),
    Step::Method(&copy_propagation::PASS),
    // With the copies gone, equal operands have equal names.
    Step::Method(&value_numbering::PASS),
    // Dead paths would let objects escape. What stays real is left to the next pass.
    Step::Method(&escape_analysis::PASS),
    // Equal places in memory have equal names too.
    Step::Method(&load_store::PASS),
    // So have the operands of equal tests.
    Step::Method(&redundant_checks::PASS),
    Step::Method(&dead_code::PASS),
    // Dead stores and uses would be in its way.
    Step::Method(&array_literals::PASS),
    // Dead instructions would make equal tails look different.
    Step::Method(&merge_tails::PASS),
    // Both leave empty blocks behind.
    Step::Method(&simplify_branches::PASS),
    // Folded branches may have held the last reference to something.
    Step::Program(&remove_unreachable::PASS),
    Step::Program(&propagate_values::PASS),
    // It has replaced the reads of fields that are constant.
    Step::Program(&unused_fields::PASS),
    Step::Program(&remove_unreachable::PASS),
    // Constants and unread fields leave parameters without a use.
    Step::Program(&unused_arguments::PASS),
    // It weighs methods by their sizes, and counts their callers, so both should be final.
    Step::Program(&inline::WHOLE_METHODS),
    Step::Program(&remove_unreachable::PASS),
    // Inlining has taken the constructors that would clash, and removal the other subtypes.
    Step::Program(&flatten_hierarchy::PASS),
    // Initializers have lost code too.
    Step::Program(&quiet_initializers::PASS),
    // More classes now have the same supertypes, and their methods have their last shape.
    Step::Program(&merge_classes::PASS),
    // It hides the literals from every pass that could decide a comparison.
    Step::Program(&string_switches::LOOKUP),
    // So does this with its constants, and the searches have left switches for it.
    Step::Program(&switch_tables::PASS),
    // Members have stopped moving, and helpers can now share more calls.
    Step::Program(&rebind_references::PASS),
    // Helpers hide code from every other pass, and nothing after them inlines them back.
    Step::Program(&partial_application::PASS),
    Step::Program(&outline::PASS),
    // It needs every method under its final name.
    Step::Program(&layout::PASS),
];

/// What turns a value that has become known into less code.
static FOLDING: &[&Pass] = &[
    &constant_propagation::PASS,
    &simplify_branches::PASS,
    &copy_propagation::PASS,
    &value_numbering::PASS,
];

/// What tidies a method after that.
static SWEEPING: &[&Pass] =
    &[&redundant_checks::PASS, &dead_code::PASS, &merge_tails::PASS, &simplify_branches::PASS];

/// The passes that save work at run time with each change, but may cost bytes.
static TRADE_OFFS: &[&Pass] = &[&escape_analysis::PASS, &load_store::PASS];

/// Whether the pass changes classes or their members, and so has anything to leave alone.
pub fn heeds_exclusions(pass: &str) -> bool {
    pass != layout::PASS.name
}

#[cfg(test)]
pub fn method_passes() -> impl Iterator<Item = &'static Pass> {
    PIPELINE
        .iter()
        .filter_map(|step| if let Step::Method(pass) = *step { Some(pass) } else { None })
}

impl ProgramPass {
    /// Runs the pass, with all that is excluded from it pinned.
    pub fn apply(&self, program: &mut Program, plan: &Plan, tally: &mut Tally) {
        program.with_exclusions_of(self.name, |program| (self.run)(program, plan, tally));
    }
}

impl Step {
    pub fn name(self) -> &'static str {
        match self {
            Step::Method(pass) => pass.name,
            Step::Program(pass) => pass.name,
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Step::Method(pass) => pass.summary,
            Step::Program(pass) => pass.summary,
        }
    }

    pub fn is_trade_off(self) -> bool {
        TRADE_OFFS.iter().any(|pass| pass.name == self.name())
    }
}
