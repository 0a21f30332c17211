//! The passes, and the one table that orders them.
//!
//! A method pass takes a valid function without unreachable blocks, and leaves one. A whole-program
//! pass asks [`Program::held`] what may change, and has [`Program::rewrite`] change it.

mod array_literals;
mod class_objects;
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
mod simplify_branches;
mod staticize;
mod string_switches;
mod switch_tables;
mod unused_arguments;
mod unused_fields;
mod value_numbering;
mod yields;

#[cfg(test)]
mod tests;

pub use context::{Context, Draft, Failure, PANICKED, contain};
pub use plan::{Goal, Plan};
pub use remove_unreachable::{Derivation, Fact, Link, RuleSet};

use crate::dex::{MethodId, TypeId};
use crate::ir::Function;
use crate::program::{Item, Program};

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&Context, &mut Function, &mut Tally),
}

pub struct ProgramPass {
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether `-dontoptimize` turns it off.
    pub is_optimization: bool,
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

/// What tidies a method after a whole-program pass has changed it.
static CLEANUP: &[&Pass] = &[
    &constant_propagation::PASS,
    &simplify_branches::PASS,
    &copy_propagation::PASS,
    &value_numbering::PASS,
    &redundant_checks::PASS,
    &dead_code::PASS,
    &merge_tails::PASS,
    &simplify_branches::PASS,
];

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

    pub fn is_optimization(self) -> bool {
        !matches!(self, Step::Program(pass) if !pass.is_optimization)
    }
}

/// What a pass did to one function or to the program, and what it left alone.
#[derive(Default)]
pub struct Tally {
    pub changes: usize,
    pub declined: Vec<Decline>,
    /// The classes and members that a whole-program pass has left alone, for `explain`.
    pub refusals: Vec<(Item, Decline)>,
    /// The class of each allocation that has gone, or moved to where its object escapes.
    pub allocations: Vec<TypeId>,
    /// The methods whose new code failed a check, and why. A whole-program pass withdraws those.
    pub reverted: Vec<(MethodId, String)>,
}

impl Tally {
    pub fn decline(&mut self, item: Item, reason: Decline) {
        self.declined.push(reason);
        self.refusals.push((item, reason));
    }

    /// The candidate, if the verdict on the item allows one. Otherwise it records why not.
    pub fn admit<T>(&mut self, item: Item, verdict: Result<T, Decline>) -> Option<T> {
        verdict.map_err(|reason| self.decline(item, reason)).ok()
    }

    /// The result of work on one method, if there is one. Otherwise it records why not.
    pub fn accept<T>(&mut self, method: MethodId, result: Result<T, Failure>) -> Option<T> {
        let item = Item::Method(method);
        match result {
            Ok(value) => return Some(value),
            Err(Failure::Untouchable | Failure::Skipped(_)) => self.decline(item, Decline::OddCode),
            Err(Failure::Unproven) => self.decline(item, Decline::Unproven),
            Err(Failure::Reverted(why)) => self.reverted.push((method, why)),
        }
        None
    }
}

/// Why a pass left something that it had looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, thiserror::Error)]
pub enum Decline {
    #[error("the result is a NaN or an exception")]
    NotAConstant,
    #[error("the instruction may throw")]
    MayThrow,
    #[error("the read may initialize a class")]
    MayInitialize,
    #[error("a call of the method initializes its class")]
    Initializes,
    #[error("something that would change is pinned")]
    Pinned,
    #[error("the method is excluded from this pass")]
    Excluded,
    #[error("the new name is taken")]
    NameTaken,
    #[error("the method overrides another, or is overridden")]
    Overrides,
    #[error("the class has a supertype or a subclass")]
    Inheritance,
    #[error("the class has instance fields")]
    HasState,
    #[error("the constructor does something")]
    BusyConstructor,
    #[error("the initializer does more than fill in its class")]
    BusyInitializer,
    #[error("the instance is used as a value")]
    UsedAsValue,
    #[error("a type test or an array could tell the classes apart")]
    TypeTest,
    #[error("the class still has the name that its author gave it")]
    SourceName,
    #[error("reflection could tell")]
    Reflection,
    #[error("the instance may be null")]
    MayBeNull,
    #[error("the call may never return")]
    MayLoop,
    #[error("the branch heads a loop")]
    LoopHeader,
    #[error("the instructions are on different lines")]
    DifferentLines,
    #[error("the instructions have different handlers")]
    DifferentHandlers,
    #[error("the verifier cannot merge the operands")]
    UnmergeableOperands,
    #[error("the verifier needs the type that the instruction gives")]
    VerifierNeedsType,
    #[error("the switch has too many cases to try in turn")]
    TooManyCases,
    #[error("it would not be smaller")]
    NoGain,
    #[error("the method's code has to stay as it is")]
    OddCode,
    #[error("the new code might not verify on every device")]
    Unproven,
    #[error("the code names something that the other class may not, or that a device may lack")]
    Inaccessible,
    #[error("a stack trace would lose a frame")]
    LosesFrame,
    #[error("the method is an outline or a helper, or calls an outline")]
    Helper,
    #[error("the method is recursive")]
    Recursive,
    #[error("the method reads the stack")]
    WalksStack,
    #[error("the constructor's class has final fields")]
    FinalFields,
    #[error("a lock is in the way")]
    Monitors,
    #[error("the method would be too large")]
    TooLarge,
    #[error("the method is hot")]
    Hot,
    #[error("the code is in a loop")]
    InLoop,
    #[error("the instruction would not mean the same in a helper")]
    Immovable,
    #[error("a frame on the stack would be noticed")]
    FrameObserved,
    #[error("the file has no room for more ids")]
    NoRoom,
    #[error("the field may be all that keeps an object alive")]
    KeepsAlive,
    #[error("the object escapes")]
    Escapes,
    #[error("the class has a finalizer or a superclass in the library, or may not load")]
    SpecialClass,
    #[error("the object could not be made where it escapes")]
    CannotMaterialize,
}
