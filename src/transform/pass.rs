//! The two kinds of pass.

use super::{Context, PassStats, Plan};
use crate::ir::Function;
use crate::program::Program;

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
