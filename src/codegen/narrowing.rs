//! Gives casts to the uses that lean on a type test.
//!
//! ```text
//! instance-of v0, v1, LB;
//! if-eqz v0, :other
//! iget v0, v1, LB;->f:I        # no check-cast
//! ```
//!
//! Where a branch directly follows an `instance-of`, ART's verifier gives the tested register the
//! class, provided that it can load it and that it is below the register's own. The IR knows nothing
//! of that, so a pass may move or remove any test. Nor does D8, so such casts stay in the new code:
//! without them, it would no longer verify once D8 has compiled it again.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::analysis::needs::{Needs, Use};
use crate::dex::{Condition, TypeId};
use crate::ir::{
    Block, Cfg, Function, Inst, Kind, Op, RefType, Value, fold_copies, infer_classes,
    source_classes, update_ssa,
};
use crate::program::Program;

/// An edge that is taken only if an `instance-of` has passed.
#[derive(Clone, Copy)]
struct Passed {
    test: Inst,
    class: TypeId,
    branch: Block,
    target: Block,
}

/// Adds a cast behind each passed test, for the uses that may not verify without one.
pub fn restore_casts(program: &Program, func: &mut Function) {
    let mut tested: IndexMap<Value, SmallVec<[Passed; 2]>, FxBuildHasher> = IndexMap::default();
    for block in func.blocks() {
        if let Some(passed) = passed_test(program, func, block) {
            tested.entry(func.args(passed.test)[0]).or_default().push(passed);
        }
    }
    tested.retain(|&value, _| func.bits(value).is_none());
    if tested.is_empty() {
        return;
    }
    let cfg = Cfg::of(func);
    let classes = infer_classes(&program.names, func, &cfg);
    let needs = Needs::new(program, func);
    let mut casts = Vec::new();
    for (value, mut edges) in tested {
        let sources = source_classes(func, &classes, value);
        edges.retain(|edge| sources.iter().any(|&it| narrows(program, it, edge.class)));
        let is_needy = |&found: &Use| !sources.iter().all(|&it| needs.accepts(found, it));
        let needy: Vec<Use> = needs.uses(value).iter().copied().filter(is_needy).collect();
        if !edges.is_empty() && !needy.is_empty() {
            casts.push((value, edges, needy));
        }
    }
    if casts.is_empty() {
        return;
    }
    // The needy uses read a variable that is the value, and after a passed test its cast.
    let mut variables = func.value_map(None);
    for (value, _, needy) in &casts {
        let variable = func.add_value(Kind::Ref);
        variables[*value] = Some(variable);
        for &found in needy {
            match found {
                Use::Operand(inst, index) => func.args_mut(inst)[index] = variable,
                Use::Input(block, index, pred) => func[block].phis[index].set_input(pred, variable),
            }
        }
    }
    copy_at_definitions(func, &cfg, &variables);
    let mut added = Vec::new();
    for (value, edges, _) in casts {
        for Passed { test, class, branch, target } in edges {
            let cast = func.add_inst(Op::CheckCast(class), &[value], variables[value]);
            func[cast].position = func[test].position;
            let edge = func.split_edge(branch, target);
            func.prepend(edge, cast);
            added.push(cast);
        }
    }
    let cfg = Cfg::of(func);
    update_ssa(func, &cfg);
    fold_copies(func);
    let use_counts = func.use_counts();
    added.retain(|&cast| func[cast].result.is_some_and(|result| use_counts[result] == 0));
    func.remove_insts(added);
}

/// The test for a class that ends the block, or ends the one before it inside a try.
fn passed_test(program: &Program, func: &Function, block: Block) -> Option<Passed> {
    let (test, branch) = match func.guarded(block) {
        Some(test) => (test, *func[block].succs.first().filter(|&&it| func[it].insts.len() == 1)?),
        None => (*func[block].insts.iter().nth_back(1)?, block),
    };
    let (Op::InstanceOf(class), terminator) = (func[test].op, func.terminator(branch)) else {
        return None;
    };
    let (&[flag, zero], &[if_true, if_false]) = (func.args(terminator), &func[branch].succs[..])
    else {
        return None;
    };
    let target = match func[terminator].op {
        Op::If(Condition::Eq) => if_false,
        Op::If(Condition::Ne) => if_true,
        _ => return None,
    };
    let is_test = func[test].result == Some(flag) && func.bits(zero) == Some(0);
    let is_class = program.is_interface(class) == Some(false) && program.always_loads(class);
    (is_test && is_class && if_true != if_false).then_some(Passed { test, class, branch, target })
}

/// Whether a passed test may tell the verifier more than the declared type.
fn narrows(program: &Program, declared: RefType, tested: TypeId) -> bool {
    match declared {
        RefType::Null => false,
        RefType::Class(class) => class != tested && program.is_always_subtype(tested, class),
        RefType::Mixed => true,
    }
}

/// Sets each variable to its value, as soon as that is defined.
fn copy_at_definitions(
    func: &mut Function,
    cfg: &Cfg,
    variables: &SecondaryMap<Value, Option<Value>>,
) {
    for &block in cfg.order() {
        let params = if block == func.entry { &func.params[..] } else { &[] };
        let at_start = params.iter().copied().chain(func[block].phis.iter().map(|it| it.result));
        let results = func[block].insts.iter().filter_map(|&it| Some((func[it].result?, Some(it))));
        let mut defined: Vec<_> = at_start.map(|value| (value, None)).chain(results).collect();
        defined.retain(|&(value, _)| variables[value].is_some());
        for (value, definition) in defined {
            let copy = func.add_inst(Op::Copy, &[value], variables[value]);
            match definition {
                Some(inst) => func.insert_after(block, inst, copy),
                None => func.prepend(block, copy),
            }
        }
    }
}
