//! The range, constant, nullness and class of each value.
//!
//! ```text
//! b0: if-lt v0, 0 -> b2, b1         v0 is any int
//! b1: v2 = iget v1, LA;->f:I        v0 is at least 0; from here on v1 is not null
//!     v3 = rem-int v0, 8            v3 is from 0 to 7
//! ```
//!
//! The [`solver`] keeps one fact for each name, as sparse conditional constant propagation does. To
//! tell paths apart, it works on a copy of the function in which [`paths`] has given a value a new
//! name wherever more becomes known of it. Instructions and blocks keep their ids in that copy, so
//! questions are asked in terms of the original.
//!
//! Facts hold on every device. Past its budget, the analysis knows only the constants.

mod fact;
mod paths;
mod range;
mod solver;

pub use self::fact::Fact;
use self::paths::Paths;
pub use self::range::Range;
use self::solver::lookup;
use self::solver::{Exit, Solution};
use super::null_checks::NullCheckMethods;
use crate::ir::{Block, Cfg, Function, Inst, Value};
use crate::program::Program;

/// The facts of one function, which must not change meanwhile.
pub struct Facts<'f> {
    func: &'f Function,
    /// `None` if no value has a second name.
    paths: Option<Paths>,
    solution: Solution,
}

impl<'f> Facts<'f> {
    /// What follows from how values are computed, and from which branches can be taken.
    pub fn of_definitions(program: &Program, func: &'f Function, cfg: &Cfg) -> Self {
        Facts { func, paths: None, solution: solver::solve(program, func, cfg, None) }
    }

    /// Also what tests, casts and uses that throw on null prove of the operands that will be asked
    /// about, by instruction and index, and of the values that those are computed from.
    pub fn on_paths(
        null_checks: NullCheckMethods,
        func: &'f Function,
        cfg: &Cfg,
        is_asked: impl Fn(Inst, usize) -> bool,
    ) -> Self {
        let program = null_checks.definitions.program;
        let Some(paths) = Paths::new(null_checks, func, cfg, is_asked) else {
            return Facts::of_definitions(program, func, cfg);
        };
        let solution = solver::solve(program, &paths.func, &paths.cfg, Some(&paths));
        Facts { func, paths: Some(paths), solution }
    }

    /// What is true of a value from its definition on.
    pub fn of(&self, value: Value) -> Fact {
        self.named(self.paths.as_ref().and_then(|it| it.first_names[value]).unwrap_or(value))
    }

    /// What is true of an operand as the instruction starts.
    pub fn operand(&self, inst: Inst, index: usize) -> Fact {
        self.named(self.solved().args(inst)[index])
    }

    /// Whether none of these operands of the instruction is null as it starts.
    pub fn are_never_null(&self, inst: Inst, operands: &[Value]) -> bool {
        let mut args = self.func.args(inst).iter().enumerate();
        args.all(|(index, arg)| {
            !operands.contains(arg) || self.operand(inst, index).is_never_null()
        })
    }

    /// The values that are no constants, but always have the same bits.
    pub fn constants(&self) -> impl Iterator<Item = (Value, i64)> {
        let results = self.func.insts().filter_map(|inst| self.func[inst].result);
        let values = self.func.phis().map(|phi| phi.result).chain(results);
        values.filter_map(|value| Some((value, self.of(value).constant()?)))
    }

    /// Whether the block may run.
    pub fn reaches(&self, block: Block) -> bool {
        self.solution.exits[block] != Exit::Unreached
    }

    /// The only successor that an `if` or a switch can take, if there is just one.
    pub fn successor(&self, block: Block) -> Option<Block> {
        let Exit::Only(succ) = self.solution.exits[block] else { return None };
        let index = self.solved()[block].succs.iter().position(|&it| it == succ)?;
        Some(self.func[block].succs[index])
    }

    /// As [`Facts::successor`] for a block that only branches, when control comes from `pred`.
    pub fn successor_from(&self, pred: Block, block: Block) -> Option<Block> {
        let func = self.solved();
        let pred = self.paths.as_ref().map_or(pred, |paths| paths.edge_source(pred, block));
        let on_edge = |value: Value| {
            let phi = func[block].phis.iter().find(|phi| phi.result == value);
            self.named(phi.map_or(value, |phi| phi.input(pred)))
        };
        Some(self.func[block].succs[solver::decide(func, block, on_edge)?])
    }

    fn solved(&self) -> &Function {
        self.paths.as_ref().map_or(self.func, |paths| &paths.func)
    }

    fn named(&self, name: Value) -> Fact {
        lookup(self.solved(), &self.solution.facts, name)
    }
}
