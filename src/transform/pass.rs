//! The two kinds of pass, the plan that lists them, and the context that they run in.

use super::{Goal, PassStats};
use crate::analysis::null_checks::NullCheckCache;
use crate::analysis::summaries::SummaryCache;
use crate::codegen::{Devices, Favour};
use crate::ir::Function;
use crate::program::{Definitions, Program};

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&Context, &mut Function, &mut PassStats),
}

pub struct ProgramPass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&mut Program, &Plan, &mut PassStats),
}

#[derive(Clone, Copy)]
pub enum Step {
    Method(&'static Pass),
    Program(&'static ProgramPass),
}

impl ProgramPass {
    /// Runs the pass, with all that is excluded from it pinned.
    pub fn apply(&self, program: &mut Program, plan: &Plan, stats: &mut PassStats) {
        program.with_exclusions_of(self.name, |program| (self.run)(program, plan, stats));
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
}

/// Generating the longest methods again for a few bytes takes up to a twentieth of a run in a
/// closed world, and gains at most 0.02% of the dex.
pub(super) const MOST_UNITS_PER_BYTE: usize = 100;

/// Steps that run in turn.
pub struct Group {
    pub steps: Vec<Step>,
    /// Whether they run again over what they have changed, if the goal is worth the time.
    pub repeats: bool,
}

pub struct Plan {
    pub goal: Goal,
    pub devices: Devices,
    /// The selected rows of the pipeline.
    pub groups: Vec<Group>,
    /// The passes that turn a value that has become known into less code.
    pub folding: &'static [&'static Pass],
    /// The passes that tidy a method after that.
    pub sweeping: &'static [&'static Pass],
    /// Whether a method takes its new code even if that is no smaller.
    pub force: bool,
    /// Whether the IR is verified after every pass.
    pub check: bool,
    /// Whether a mapping is written, which takes the lines out of the dex and lets names change.
    pub writes_mapping: bool,
}

impl Plan {
    /// A step's *place* is its position here.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.groups.iter().flat_map(|group| group.steps.iter().copied())
    }

    pub fn favour(&self) -> Favour {
        if self.goal == Goal::Size { Favour::Size } else { Favour::Speed }
    }

    /// Whether saving so many bytes is worth the time to generate so many code units again.
    pub fn repays(&self, bytes: usize, units: usize) -> bool {
        self.goal == Goal::Size || units <= bytes * MOST_UNITS_PER_BYTE
    }

    pub fn runs(&self, name: &str) -> bool {
        self.steps().any(|step| step.name() == name)
    }
}

pub struct Context<'p, 'a> {
    pub program: &'p Program<'a>,
    pub definitions: Definitions<'p, 'a>,
    pub plan: &'p Plan,
    pub(super) null_check_cache: NullCheckCache,
    pub(super) summaries: SummaryCache,
}
