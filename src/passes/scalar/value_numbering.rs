//! Value numbering along the dominator tree.
//!
//! ```text
//! v2 = array-length v0                    v2 = array-length v0
//! v3 = array-length v0             =>     v5 = mul-int v2, v2
//! v4 = add-int v3, 0
//! v5 = mul-int v2, v4
//! ```
//!
//! An instruction goes if an equal one has completed on every path to it, and the effects model
//! says that it would do nothing new. That covers instructions that can throw: the first would have.
//! Equal phis of one block go too, as does an operation that gives back its operand, such as adding
//! zero or a cast that cannot fail.
//!
//! It leaves field and array reads alone, since it does not follow memory. It also leaves what tells
//! ART's verifier of a type that it cannot work out again: a cast to a wider array type, and a test
//! for a class that a device may lack, if its branch follows.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::effects_model::EffectsModel;
use crate::dex::{BinaryOp, Names, Number};
use crate::ir::{Block, Cfg, Function, Inst, Op, RefType, Substitution, Value};
use crate::program::Program;
use crate::transform::{Context, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "value-numbering",
    summary: "computes each expression once, and drops casts that cannot fail",
    run,
};

type Args = SmallVec<[Value; 2]>;

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    let program = context.program;
    let cfg = Cfg::of(func);
    let dominators = cfg.dominators();
    let effects = EffectsModel::new(program, func, &cfg);
    let mut same = Substitution::default();
    let mut redundant: Vec<Inst> = Vec::new();
    // The latest instruction of each form, and the block from which on it has completed. Once the
    // walk has left that block's subtree it never returns, so the entry can be overwritten.
    let mut known: FxHashMap<(Op, Args), (Inst, Block)> = FxHashMap::default();
    for &block in dominators.preorder() {
        stats.changes += number_phis(func, &cfg, block, &mut same);
        for &inst in &func[block].insts {
            let op = func[inst].op;
            if op.is_terminator()
                || matches!(op, Op::Catch(_))
                || op.callee(&program.names).is_some()
            {
                continue;
            }
            let mut args: Args = func.args(inst).iter().map(|&arg| same.resolve(arg)).collect();
            if matches!(op, Op::Binary(op, number) if op.commutes(number)) {
                args.sort_unstable_by_key(|&arg| (func.bits(arg).is_some(), arg));
            }
            let equal = match identity(&program.names, func, &effects, inst, &args) {
                Some(operand) => Some(operand),
                None if !effects.of(inst).is_idempotent()
                    || narrows(program, func, block, inst) =>
                {
                    continue;
                }
                None => {
                    let from = if func.guarded(block) == Some(inst) {
                        func[block].succs[0]
                    } else {
                        block
                    };
                    let first = known.entry((op, args)).or_insert((inst, from));
                    let has_same_results =
                        func[first.0].result.is_some() == func[inst].result.is_some();
                    if first.0 == inst || !has_same_results || !dominators.dominates(first.1, block)
                    {
                        *first = (inst, from);
                        continue;
                    }
                    func[first.0].result
                }
            };
            if let Some((result, equal)) = func[inst].result.zip(equal) {
                same.insert(result, equal);
            }
            redundant.push(inst);
        }
    }
    stats.changes += redundant.len();
    same.apply(func);
    func.remove_insts(redundant);
}

/// Whether the instruction is a type test that the code may need in place of a cast. For a class
/// that always loads, lifting has put that cast back.
fn narrows(program: &Program, func: &Function, block: Block, inst: Inst) -> bool {
    let next =
        func.guarded(block).map_or(block, |_| func[block].succs.first().copied().unwrap_or(block));
    let terminator = func.terminator(next);
    matches!((func[inst].op, func[terminator].op), (Op::InstanceOf(ty), Op::If(_)) if !program.always_loads(ty))
        && func[inst].result.is_some_and(|result| func.args(terminator).contains(&result))
}

/// Returns how many phis are the same as an earlier one.
fn number_phis(func: &Function, cfg: &Cfg, block: Block, same: &mut Substitution) -> usize {
    let phis = &func[block].phis;
    if phis.len() < 2 {
        return 0;
    }
    let mut known = FxHashMap::default();
    for phi in phis {
        let mut inputs = phi.inputs.clone();
        inputs.sort_unstable_by_key(|input| cfg.index(input.0));
        inputs.iter_mut().for_each(|input| input.1 = same.resolve(input.1));
        same.insert(phi.result, *known.entry(inputs).or_insert(phi.result));
    }
    phis.len() - known.len()
}

/// The operand that an instruction gives back unchanged, with no effect.
fn identity(
    names: &Names,
    func: &Function,
    effects: &EffectsModel,
    inst: Inst,
    args: &[Value],
) -> Option<Value> {
    use BinaryOp::*;
    let is_identity = match func[inst].op {
        // `C[]` and `D[]` may both be an `I[]`, while their join is not.
        Op::CheckCast(ty) if names.component(ty).is_some() => {
            effects.of(inst).is_empty()
                && effects.class_of(args[0]).join(RefType::Class(ty)) != RefType::Mixed
        }
        Op::CheckCast(_) => effects.of(inst).is_empty(),
        Op::Binary(op, Number::Int | Number::Long) => matches!(
            (op, func.bits(args[1])),
            (Add | Sub | Or | Xor | Shl | Shr | Ushr, Some(0))
                | (Mul | Div, Some(1))
                | (And, Some(-1))
        ),
        _ => false,
    };
    is_identity.then(|| args[0])
}
