//! Dead code elimination.
//!
//! ```text
//! v1 = add-int v0, 1                      init-class LA;->f:I
//! v2 = sget LA;->f:I               =>     return
//! return
//! ```
//!
//! It marks what has an effect, then whatever that uses, and removes the rest, so a loop counter
//! that only feeds itself goes too. A handler goes with the last instruction that it covered.
//!
//! A call goes if the summary of its callee shows no effect. A store or a trivial constructor that
//! only fills in a new object counts as a part of that, and goes with it.
//!
//! It declines an instruction that may throw: an unused load may be the only null check. It declines
//! a call that may loop or initialize a class. An unused static read may be there to initialize its
//! class, as R8's often are, and becomes `init-class`.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::effects::Effects;
use crate::ir::{Cfg, Function, Inst, Op, Phi, Value};
use crate::transform::{Context, Decline, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "dead-code",
    summary: "removes instructions and phis that have no effect and no use",
    run,
};

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    let cfg = Cfg::of(func);
    let model = context.plain_effects(func, &cfg);
    let mut marks = Marks::new(func);
    // Each instruction that may go, with its effects and the value whose use would keep it.
    let mut undecided: Vec<(Inst, Effects, Option<Value>)> = Vec::new();
    // Backwards, most results are known to be used, and then the effects need not be looked up.
    for &inst in cfg.order().iter().rev().flat_map(|&block| func[block].insts.iter().rev()) {
        let (op, result) = (func[inst].op, func[inst].result);
        if op.is_terminator()
            || matches!(op, Op::Catch(_))
            || result.is_some_and(|it| marks.is_used[it])
        {
            marks.keep(inst);
            continue;
        }
        let inst_effects = model.inst_effects(inst);
        let mut effects = model.with_null_checks(&inst_effects);
        let filled = model.filled_object(inst, &inst_effects).filter(|&object| {
            let allocation = model.defining_inst(object).expect("the function has made it");
            (effects - Effects::WRITES).is_removable() && model.of(allocation).is_removable()
        });
        if filled.is_some() {
            effects -= Effects::WRITES;
        }
        let keeper = filled.or(result);
        if !effects.is_removable() {
            marks.keep(inst);
        } else if let Some(keeper) = keeper {
            marks.keep_with(keeper, inst);
        }
        undecided.push((inst, effects, keeper));
    }
    let is_used = marks.is_used;

    let (mut dead, mut initializers) = (Vec::new(), Vec::new());
    for (inst, effects, _) in undecided.into_iter().filter(|it| it.2.is_none_or(|it| !is_used[it]))
    {
        match func[inst].op {
            _ if effects.is_removable() => dead.push(inst),
            _ if effects.contains(Effects::WRITES) => {}
            Op::StaticGet(field) | Op::InitClass(field) => initializers.push((inst, field)),
            _ if effects.contains(Effects::THROWS) => stats.declined.push(Decline::MayThrow),
            _ if effects.contains(Effects::LOOPS) => stats.declined.push(Decline::MayLoop),
            _ => stats.declined.push(Decline::MayInitialize),
        }
    }
    for (inst, field) in initializers {
        (func[inst].op, func[inst].result) = (Op::InitClass(field), None);
        stats.declined.push(Decline::MayInitialize);
    }
    let is_dead = |phi: &Phi| !is_used[phi.result];
    for &block in cfg.order() {
        if func[block].phis.iter().any(is_dead) {
            stats.changes += func[block].phis.extract_if(.., |phi| is_dead(phi)).count();
        }
    }
    stats.changes += dead.len();
    func.remove_insts(dead);
}

/// Which values are used by what has to stay.
struct Marks<'f> {
    func: &'f Function,
    is_used: SecondaryMap<Value, bool>,
    phis: SecondaryMap<Value, Option<&'f Phi>>,
    /// For each value not yet used, the instructions that make it or fill it in.
    waiting: FxHashMap<Value, SmallVec<[Inst; 4]>>,
    work: Vec<Value>,
}

impl<'f> Marks<'f> {
    fn new(func: &'f Function) -> Self {
        let mut phis = SecondaryMap::new();
        func.phis().for_each(|phi| phis[phi.result] = Some(phi));
        let (is_used, waiting) = (func.value_map(false), FxHashMap::default());
        Marks { func, is_used, phis, waiting, work: Vec::new() }
    }

    fn keep(&mut self, inst: Inst) {
        self.work.extend(self.func.args(inst));
        while let Some(value) = self.work.pop() {
            if !std::mem::replace(&mut self.is_used[value], true) {
                let inputs = self.phis[value].iter().flat_map(|phi| &phi.inputs);
                self.work.extend(inputs.map(|input| input.1));
                for inst in self.waiting.remove(&value).unwrap_or_default() {
                    self.work.extend(self.func.args(inst));
                }
            }
        }
    }

    /// Keeps the instruction if the value is used, now or later.
    fn keep_with(&mut self, value: Value, inst: Inst) {
        if self.is_used[value] {
            self.keep(inst);
        } else {
            self.waiting.entry(value).or_default().push(inst);
        }
    }
}
