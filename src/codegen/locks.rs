//! Gives a lock a value of its own where ART's verifier, which follows locks by register, would
//! lose track of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::prepare::add_entry;
use crate::ir::{Function, Inst, Kind, Op, Value};

/// ```text
/// b0: monitor-enter v0                    b0: v3 = copy v0
///     ...                                     monitor-enter v3
/// b1: v2 = phi b0: v0, b2: v1      =>     b1: v2 = phi b0: v0, b2: v1
///     monitor-enter v2                        monitor-enter v2
/// ```
///
/// A move out of a locked register takes its locks along, so `v2` would hold other locks on each
/// path. Null needs a copy too, since a constant is loaded anew wherever it is needed.
pub fn separate_locks(func: &mut Function) {
    if !func.has_monitors() {
        return;
    }
    let definitions = func.definitions();
    let operand_of_cast = |&value: &Value| {
        let cast = definitions[value].filter(|&it| matches!(func[it].op, Op::CheckCast(_)));
        cast.map(|it| func.args(it)[0])
    };
    let object =
        |value| std::iter::successors(Some(value), operand_of_cast).fold(value, |_, it| it);
    let is_monitor = |&inst: &Inst| matches!(func[inst].op, Op::MonitorEnter | Op::MonitorExit);
    let monitors = func.insts().filter(is_monitor).map(|it| (it, object(func.args(it)[0])));
    let mut monitors: Vec<(Inst, Value)> = monitors.collect();

    let mut phis: FxHashMap<_, _> = func.phis().map(|phi| (phi.result, &phi.inputs)).collect();
    let enters = monitors.iter().filter(|it| func[it.0].op == Op::MonitorEnter);
    let (mut work, mut merged) = (Vec::from_iter(enters.map(|it| it.1)), FxHashSet::default());
    while let Some(value) = work.pop() {
        let inputs = phis.remove(&value).into_iter().flatten().map(|input| object(input.1));
        work.extend(inputs.filter(|&input| merged.insert(input)));
    }
    monitors.retain(|&(inst, it)| merged.contains(&it) || func.bits(func.args(inst)[0]).is_some());

    let mut copies = FxHashMap::default();
    for (monitor, object) in monitors {
        let copy = *copies.entry(object).or_insert_with(|| copy_at_definition(func, object));
        func.args_mut(monitor)[0] = copy;
    }
}

fn copy_at_definition(func: &mut Function, object: Value) -> Value {
    let result = func.add_value(Kind::Ref);
    let copy = func.add_inst(Op::Copy, &[object], Some(result));
    let definition = func.placed_insts().find(|it| func[it.1].result == Some(object));
    if let Some((block, inst)) = definition {
        func.insert_after(block, inst, copy);
    } else {
        let join = func.blocks().find(|&it| func[it].phis.iter().any(|phi| phi.result == object));
        let block = join.unwrap_or_else(|| add_entry(func));
        func.prepend(block, copy);
    }
    result
}
