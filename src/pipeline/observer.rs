//! Watching the passes at work, as a report and `explain` do. A run without either has no observer.

use std::time::Duration;

use super::table::is_trade_off;
use crate::analysis::size;
use crate::dex::MethodId;
use crate::ir::Function;
use crate::program::{Item, KeepFlags, Program};
use crate::transform::{Decline, Failure, PassStats, Step};

/// Stands where the name of a pass would, for the way from IR back to dex.
pub const GENERATOR: &str = "code-generator";

pub trait PassObserver: Sync {
    /// Whether it wants the method's [`Journal`].
    fn follows(&self, program: &Program<'_>, method: MethodId) -> bool;

    /// A method has been through a run of method passes. `outcome` says whether it takes the new
    /// code. This is called from all threads, in no order, before any method has changed.
    fn method(
        &self,
        program: &Program<'_>,
        method: MethodId,
        outcome: Result<bool, &Failure>,
        journal: Journal,
    );

    /// All methods have taken their new code.
    fn round(&mut self, program: &Program<'_>);

    /// A whole-program pass has run.
    fn pass(&mut self, program: &Program<'_>, name: &'static str, stats: &PassStats);
}

/// One method's way through a run of method passes.
#[derive(Default)]
pub struct Journal {
    /// The passes that have changed or declined something.
    pub turns: Vec<Turn>,
    /// What lifting, generating and checking have taken.
    pub time_between_passes: Duration,
    /// Of the function as it is now.
    bytes: i64,
}

pub struct Turn {
    pub step: Step,
    pub stats: PassStats,
    /// By the size model, since there is no code between two passes.
    pub bytes_saved: i64,
}

impl Journal {
    pub fn begin(&mut self, lifted: &Function) {
        self.bytes = bytes(lifted);
    }

    pub fn record(&mut self, step: Step, func: &Function, stats: PassStats) {
        let before = self.bytes;
        if stats.changes > 0 {
            self.bytes = bytes(func);
        }
        if stats.changes > 0 || !stats.declined.is_empty() {
            self.turns.push(Turn { step, stats, bytes_saved: before - self.bytes });
        }
    }

    /// Replaces the turns by those of a second try, which left out the trade-offs.
    pub fn withdraw_trade_offs(&mut self, second: Journal) {
        self.turns.retain(|turn| is_trade_off(turn.step.name()));
        for Turn { stats, bytes_saved, .. } in &mut self.turns {
            stats.declined.extend((stats.changes > 0).then_some(Decline::NoGain));
            (stats.changes, stats.allocations, *bytes_saved) = Default::default();
        }
        self.turns.extend(second.turns);
    }
}

/// Whether a phi takes moves is up to the register allocator, so they count as its bytes.
fn bytes(func: &Function) -> i64 {
    let moves: usize = func.phis().map(|phi| phi.inputs.len()).sum();
    2 * (i64::from(size::inlined_units(func)) - moves as i64)
}

/// Why the method keeps its code, for people.
pub fn describe(program: &Program<'_>, method: MethodId, failure: &Failure) -> String {
    let pinned = program.world().and_then(|world| {
        let mut pins = program.pins_of(Item::Method(method)).iter();
        Some(world.explain(pins.find(|pin| pin.flags.contains(KeepFlags::CODE))?.why))
    });
    match (failure, pinned) {
        _ if program.is_excluded(Item::Method(method), None) => "it is excluded".into(),
        (Failure::Untouchable, Some(why)) => format!("its instructions are pinned by {why}"),
        (Failure::Untouchable, None) => "it clears a variable to free its object".into(),
        (Failure::Skipped(why), _) => format!("its code is beyond Dexhone: {why}"),
        (Failure::Unproven, _) => failure.to_string(),
        (Failure::Reverted(why), _) => format!("the new code failed Dexhone's check: {why}"),
    }
}
