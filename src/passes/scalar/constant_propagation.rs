//! Sparse conditional constant propagation, after Wegman and Zadeck (1991).
//!
//! ```text
//! b0: goto -> b1                          b0: goto -> b1
//! b1: v1 = phi b0: 1, b3: v2              b1: goto -> b3
//!     if-eq v1, 1 -> b3, b2        =>     b3: ...
//! b2: goto -> b3
//! b3: v2 = phi b1: v1, b2: 7
//! ```
//!
//! It assumes that no block runs until a branch that can be taken leads there, and so proves what
//! neither folding nor removing dead branches finds alone: a value is one constant, keeps within a
//! range, or is never null, on every path that can run. [`Facts`] finds that out. Uses get the
//! constant, and decided branches become jumps.
//!
//! It declines a division by zero, anything that gives a NaN, and arithmetic on a resource id. It
//! removes no instruction, since one with a known result may still throw; `dead-code` decides that.

use crate::analysis::facts::Facts;
use crate::ir::{Block, Cfg, Function, Inst, Op, Substitution, Value};
use crate::transform::{Context, Decline, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "constant-propagation",
    summary: "folds constants and null checks, and the branches that they decide",
    run,
};

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    if func.phis().next().is_none() && !func.insts().any(|inst| may_fold(func, inst)) {
        return;
    }
    let cfg = Cfg::of(func);
    let facts = Facts::of_definitions(context.program, func, &cfg);
    let known = |value| func.bits(value).or_else(|| facts.of(value).constant());
    let is_unfolded = |&inst: &Inst| {
        matches!(func[inst].op, Op::Unary(_) | Op::Binary(..))
            && func[inst].result.is_some_and(|result| known(result).is_none())
            && func.args(inst).iter().all(|&arg| known(arg).is_some())
    };
    let reached = cfg.order().iter().filter(|&&block| facts.reaches(block));
    let insts = reached.flat_map(|&block| func[block].insts.iter().copied());
    stats.declined.extend(insts.filter(is_unfolded).map(|_| Decline::NotAConstant));

    let decided = |&block: &Block| Some((block, facts.successor(block)?));
    let folding = Folding {
        constants: facts.constants().collect(),
        jumps: cfg.order().iter().filter_map(decided).collect(),
    };
    stats.changes += folding.apply(func);
}

/// Most methods only load, store and call, and have no such instruction.
fn may_fold(func: &Function, inst: Inst) -> bool {
    match func[inst].op {
        Op::If(_) | Op::Switch(_) | Op::InstanceOf(_) => true,
        Op::Unary(_) | Op::Binary(..) | Op::Compare(_) => true,
        Op::Copy | Op::CheckCast(_) => func.bits(func.args(inst)[0]).is_some(),
        _ => false,
    }
}

/// What has turned out to be constant.
pub(super) struct Folding {
    pub constants: Vec<(Value, i64)>,
    /// Branches, each with the one successor that it takes.
    pub jumps: Vec<(Block, Block)>,
}

impl Folding {
    /// Returns how many changes that makes.
    pub fn apply(self, func: &mut Function) -> usize {
        let mut constants = Substitution::default();
        for &(value, bits) in &self.constants {
            constants.insert(value, func.constant(func.kind(value), bits));
        }
        constants.apply(func);
        for &(block, succ) in &self.jumps {
            func.replace_terminator(block, Op::Goto, &[], &[succ]);
        }
        if !self.jumps.is_empty() {
            func.remove_unreachable();
        }
        self.constants.len() + self.jumps.len()
    }
}
