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

use rustc_hash::FxHashMap;

use super::{Context, Decline, Pass, Tally};
use crate::analysis::effects::Effects;
use crate::ir::{Cfg, Function, Inst, Op, Phi, Value};

pub static PASS: Pass = Pass {
    name: "dead-code",
    summary: "removes instructions and phis that have no effect and no use",
    run,
};

#[derive(Clone, Copy)]
enum Definition<'f> {
    Inst(Inst),
    Phi(&'f Phi),
}

fn run(context: &Context, func: &mut Function, tally: &mut Tally) {
    let cfg = Cfg::of(func);
    let model = context.plain_effects(func, &cfg);
    let mut is_used = func.value_map(false);
    let mut definitions = func.value_map(None);
    func.phis().for_each(|phi| definitions[phi.result] = Some(Definition::Phi(phi)));
    // Each instruction that may go, with its effects and the value whose use would keep it.
    let mut undecided: Vec<(Inst, Effects, Option<Value>)> = Vec::new();
    let mut fillers: FxHashMap<Value, Vec<Inst>> = FxHashMap::default();
    let mut work: Vec<Value> = Vec::new();
    for inst in func.insts() {
        if func[inst].op.is_exit() || matches!(func[inst].op, Op::Catch(_)) {
            work.extend(func.args(inst));
            continue;
        }
        let conduct = model.conduct(inst);
        let effects = model.with_null_checks(&conduct);
        let filled = model.filled_object(inst, &conduct).filter(|&object| {
            let allocation = model.defining_inst(object).expect("the function has made it");
            (effects - Effects::WRITES).is_removable() && model.of(allocation).is_removable()
        });
        if let Some(object) = filled {
            fillers.entry(object).or_default().push(inst);
            undecided.push((inst, effects - Effects::WRITES, Some(object)));
            continue;
        }
        if !effects.is_removable() {
            work.extend(func.args(inst));
        } else if let Some(result) = func[inst].result {
            definitions[result] = Some(Definition::Inst(inst));
        }
        undecided.push((inst, effects, func[inst].result));
    }
    while let Some(value) = work.pop() {
        is_used[value] = true;
        match definitions[value].take() {
            Some(Definition::Inst(inst)) => {
                work.extend(func.args(inst));
                let fillers = fillers.remove(&value).unwrap_or_default();
                work.extend(fillers.into_iter().flat_map(|filler| func.args(filler)));
            }
            Some(Definition::Phi(phi)) => work.extend(phi.inputs.iter().map(|input| input.1)),
            None => {}
        }
    }

    let (mut dead, mut initializers) = (Vec::new(), Vec::new());
    for (inst, effects, _) in undecided.into_iter().filter(|it| it.2.is_none_or(|it| !is_used[it]))
    {
        match func[inst].op {
            _ if effects.is_removable() => dead.push(inst),
            _ if effects.contains(Effects::WRITES) => {}
            Op::StaticGet(field) | Op::InitClass(field) => initializers.push((inst, field)),
            _ if effects.contains(Effects::THROWS) => tally.declined.push(Decline::MayThrow),
            _ if effects.contains(Effects::LOOPS) => tally.declined.push(Decline::MayLoop),
            _ => tally.declined.push(Decline::MayInitialize),
        }
    }
    for (inst, field) in initializers {
        (func[inst].op, func[inst].result) = (Op::InitClass(field), None);
        tally.declined.push(Decline::MayInitialize);
    }
    let is_dead = |phi: &Phi| !is_used[phi.result];
    for &block in cfg.order() {
        if func[block].phis.iter().any(is_dead) {
            tally.changes += func[block].phis.extract_if(.., |phi| is_dead(phi)).count();
        }
    }
    tally.changes += dead.len();
    func.remove_insts(dead);
}
