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
//! It declines an instruction that may throw: an unused load may be the only null check. An unused
//! static read may be there to initialize its class, as R8's often are, and becomes `init-class`.

use super::{Context, Decline, Pass, Tally};
use crate::analysis::effects::{Effects, EffectsModel};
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
    let program = context.program;
    let cfg = Cfg::new(func);
    let effects = EffectsModel::new(program, func, &cfg);
    let mut is_used = func.value_map(false);
    let mut definitions = func.value_map(None);
    func.phis().for_each(|phi| definitions[phi.result] = Some(Definition::Phi(phi)));
    // An instruction without operands keeps nothing alive, so its effects matter only if unused.
    let mut undecided: Vec<Inst> = Vec::new();
    let mut work: Vec<Value> = Vec::new();
    for inst in func.insts() {
        let is_structure = func[inst].op.is_exit() || matches!(func[inst].op, Op::Catch(_));
        if is_structure || !func.args(inst).is_empty() && !effects.of(inst).is_removable() {
            work.extend(func.args(inst));
        } else if let Some(result) = func[inst].result {
            definitions[result] = Some(Definition::Inst(inst));
        }
        if !is_structure {
            undecided.push(inst);
        }
    }
    while let Some(value) = work.pop() {
        is_used[value] = true;
        match definitions[value].take() {
            Some(Definition::Inst(inst)) => work.extend(func.args(inst)),
            Some(Definition::Phi(phi)) => work.extend(phi.inputs.iter().map(|input| input.1)),
            None => {}
        }
    }

    let (mut dead, mut initializers) = (Vec::new(), Vec::new());
    for inst in undecided.into_iter().filter(|&it| func[it].result.is_none_or(|it| !is_used[it])) {
        match (effects.of(inst), func[inst].op) {
            (effects, _) if effects.is_removable() => dead.push(inst),
            (effects, _) if effects.contains(Effects::WRITES) => {}
            (_, Op::StaticGet(field) | Op::InitClass(field)) => initializers.push((inst, field)),
            _ => tally.declined.push(Decline::MayThrow),
        }
    }
    for (inst, field) in initializers {
        (func[inst].op, func[inst].result) = (Op::InitClass(field), None);
        tally.declined.push(Decline::MayInitialize);
    }
    for &block in cfg.order() {
        let phis = &mut func[block].phis;
        tally.changes += phis.extract_if(.., |phi| !is_used[phi.result]).count();
    }
    tally.changes += dead.len();
    func.remove_insts(dead);
}
