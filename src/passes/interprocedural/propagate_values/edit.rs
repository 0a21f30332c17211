//! Applies what the flow of values has shown to one function.

use crate::analysis::effects::Effects;
use crate::analysis::effects_model::EffectsModel;
use crate::analysis::flow::{BlockFlow, FlowFact, Outcome};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Substitution};
use crate::program::Program;
use crate::transform::Context;

/// Removes the edges that are never taken. Returns whether there were any.
pub fn prune(program: &Program<'_>, func: &mut Function, outcome: &Outcome) -> bool {
    let mut has_changed = false;
    // The verifier wants every path to balance its locks, even one that cannot run.
    let may_cut = !func.has_monitors();
    let is_entered = |&block: &Block| outcome.reach(block).is_entered;
    let blocks: Vec<Block> = func.blocks().filter(is_entered).collect();
    for &block in &blocks {
        has_changed |= may_cut && drop_idle_handlers(func, block, outcome);
    }
    for block in blocks {
        has_changed |= match outcome.reach(block) {
            BlockFlow { stop: Some(stop), .. } => {
                may_cut && cut(program, func, block, *stop, outcome)
            }
            reach => narrow_terminator(func, block, reach, outcome),
        };
    }
    func.remove_unreachable();
    has_changed
}

/// Removes what only tests an object that is never null. Returns whether there was any.
pub fn drop_null_checks(context: &Context, func: &mut Function, outcome: &Outcome) -> bool {
    let (program, null_checks) = (context.program, context.null_checks());
    let (cfg, use_counts) = (Cfg::of(func), func.use_counts());
    let effects = EffectsModel::new(program, func, &cfg);
    let is_needless = |&inst: &Inst| {
        let op = func[inst].op;
        let is_object = |index| {
            matches!(
                outcome.fact(func, func.args(inst)[index]),
                FlowFact::Reference { may_be_null: false, .. }
            )
        };
        func[inst].result.is_none_or(|result| use_counts[result] == 0)
            && null_checks.proves_object(op).is_some_and(is_object)
            && match op {
                Op::InstanceGet(_) => (effects.of(inst) - Effects::THROWS).is_removable(),
                Op::Invoke(_, callee) => {
                    callee == program.get_class() || null_checks.is_silent_call(func, inst)
                }
                _ => false,
            }
    };
    let checks: Vec<Inst> = func.insts().filter(is_needless).collect();
    let has_any = !checks.is_empty();
    func.remove_insts(checks);
    has_any
}

fn drop_idle_handlers(func: &mut Function, block: Block, outcome: &Outcome) -> bool {
    let is_idle = |&it: &Block| outcome.reach(it).stop == Some(func[it].insts[0]);
    let idle: Vec<Block> = func[block].handlers.iter().copied().filter(is_idle).collect();
    func[block].handlers.retain(|it| !idle.contains(it));
    idle.iter().for_each(|&landing| func.forget_pred(landing, block));
    !idle.is_empty()
}

/// Ends the block at an instruction that never completes.
fn cut(
    program: &Program<'_>,
    func: &mut Function,
    block: Block,
    stop: Inst,
    outcome: &Outcome,
) -> bool {
    let op = func[stop].op;
    if op.is_terminator() || matches!(op, Op::Catch(_)) {
        return false;
    }
    let host = program.names.method(func.method).class;
    let uses_null = op
        .dereferences()
        .is_some_and(|it| outcome.fact(func, func.args(stop)[it]) == FlowFact::NULL);
    let (is_guarded, null) = (func.guarded(block) == Some(stop), func.constant(Kind::Ref, 0));
    let throw = func.add_inst(Op::Throw, &[null], None);
    func[throw].position = func[stop].position;
    let index = func[block].insts.iter().position(|&it| it == stop).expect("it stops the block");

    if uses_null && func.always_links(program, host, op) {
        // `throw null` makes the same exception at the same place.
        if !is_guarded {
            func.replace_terminator(block, Op::Goto, &[], &[]);
        }
        std::mem::take(&mut func[block].succs)
            .into_iter()
            .for_each(|it| func.forget_pred(it, block));
        func[block].insts.truncate(index);
        func[block].insts.push(throw);
        return true;
    }
    let next = if is_guarded {
        func[block].succs[0]
    } else {
        func.split_block(block, func[block].insts[index + 1])
    };
    if func[func[next].insts[0]].op == Op::Throw {
        return false;
    }
    func.replace_terminator(next, Op::Goto, &[], &[]);
    func[next].insts.clear();
    func[next].insts.push(throw);
    true
}

fn narrow_terminator(
    func: &mut Function,
    block: Block,
    reach: &BlockFlow,
    outcome: &Outcome,
) -> bool {
    let (terminator, succs) = (func.terminator(block), func[block].succs.clone());
    let taken: Vec<Block> = succs.iter().copied().filter(|it| reach.edges.contains(it)).collect();
    if func[terminator].op == Op::Goto || taken.is_empty() {
        return false;
    }
    if taken.iter().all(|&it| it == taken[0]) {
        func.replace_terminator(block, Op::Goto, &[], &taken[..1]);
        return true;
    }
    let (Op::Switch(keys), &[subject]) = (func[terminator].op, func.args(terminator)) else {
        return false;
    };
    let Some(numbers) = outcome.fact(func, subject).numbers() else { return false };
    let case = |key: i32| func.keys[keys].binary_search(&key).map_or(succs[0], |it| succs[it + 1]);
    let mut cases: Vec<(i32, Block)> = numbers.map(|it| (it as i32, case(it as i32))).collect();
    // With every value accounted for, any case can be the default.
    let default = if taken.contains(&succs[0]) { succs[0] } else { cases[cases.len() - 1].1 };
    cases.retain(|case| case.1 != default);
    if cases.len() == succs.len() - 1 {
        return false;
    }
    let keys = func.keys.push(cases.iter().map(|case| case.0).collect());
    let succs: Vec<Block> = [default].into_iter().chain(cases.iter().map(|case| case.1)).collect();
    func.replace_terminator(block, Op::Switch(keys), &[subject], &succs);
    true
}

/// Gives each use of a value that has only one its constant. Returns whether there was any.
pub fn use_constants(func: &mut Function, outcome: &Outcome) -> bool {
    // The verifier follows a lock by its register, and makes up a type for an element of null.
    let mut needs_register = func.value_map(false);
    for inst in func.insts() {
        if let Some(index) = func[inst].op.dereferences() {
            needs_register[func.args(inst)[index]] = true;
        }
    }
    let mut constants = Substitution::default();
    for (value, &uses) in func.use_counts().iter() {
        let is_free = uses > 0 && !needs_register[value] && func.bits(value).is_none();
        if let Some(bits) = outcome.fact(func, value).bits().filter(|_| is_free) {
            constants.insert(value, func.constant(func.kind(value), bits));
        }
    }
    let has_any = constants.len() > 0;
    constants.apply(func);
    has_any
}
