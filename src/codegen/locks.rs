//! Gives locks registers of their own where ART's verifier, which follows them by register, would
//! lose track.
//!
//! ```text
//! b0: monitor-enter v0                    b0: v3 = copy v0
//!     ...                                     monitor-enter v3
//! b1: v2 = phi b0: v0, b2: v1      =>     b1: v2 = phi b0: v0, b2: v1
//!     monitor-enter v2                        v4 = copy v2
//!                                             monitor-enter v4
//! ```
//!
//! A move out of a locked register takes its locks along, so `v2` would hold other locks on each
//! path. A lock on null needs a copy too, since a constant is loaded anew wherever it is needed.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Value, update_ssa};

struct Monitor {
    block: Block,
    inst: Inst,
    /// How many locks are held around the one that it takes or releases.
    depth: usize,
}

/// Each depth gets a variable, so an exit needs to know nothing of its own operand.
pub fn separate_locks(func: &mut Function) {
    if !func.has_monitors() {
        return;
    }
    let (monitors, definitions) = (find_monitors(func), func.definitions());
    if !monitors.iter().any(|monitor| confuses_verifier(func, &definitions, monitor)) {
        return;
    }
    let depths = monitors.iter().map(|it| it.depth + 1).max().unwrap_or(0);
    let locks: Vec<Value> = (0..depths).map(|_| func.add_value(Kind::Ref)).collect();
    for Monitor { block, inst, depth } in monitors {
        let object = std::mem::replace(&mut func.args_mut(inst)[0], locks[depth]);
        if func[inst].op == Op::MonitorEnter {
            let copy = func.add_inst(Op::Copy, &[object], Some(locks[depth]));
            func.insert_before(block, inst, copy);
        }
    }
    update_ssa(func, &Cfg::of(func));
}

/// Those that the verifier reaches: to it `monitor-exit` never throws. Locks nest, or the code would
/// not have passed the type checker, so any path gives the depth.
fn find_monitors(func: &Function) -> Vec<Monitor> {
    let (mut monitors, mut is_seen) = (Vec::new(), func.block_map(false));
    let mut work = vec![(func.entry, 0)];
    while let Some((block, mut depth)) = work.pop() {
        if std::mem::replace(&mut is_seen[block], true) {
            continue;
        }
        for &inst in &func[block].insts {
            let op = func[inst].op;
            if func.guarded(block) == Some(inst) && op != Op::MonitorExit {
                work.extend(func[block].handlers.iter().map(|&handler| (handler, depth)));
            }
            if op == Op::MonitorEnter {
                monitors.push(Monitor { block, inst, depth });
                depth += 1;
            } else if op == Op::MonitorExit && depth > 0 {
                depth -= 1;
                monitors.push(Monitor { block, inst, depth });
            }
        }
        work.extend(func[block].succs.iter().map(|&succ| (succ, depth)));
    }
    monitors
}

fn confuses_verifier(
    func: &Function,
    definitions: &SecondaryMap<Value, Option<Inst>>,
    monitor: &Monitor,
) -> bool {
    let object = func.args(monitor.inst)[0];
    // Whatever is no parameter and no new result has been in another register, which may be locked.
    let is_fresh = || {
        let definition = definitions[object].map(|inst| func[inst].op);
        func.params.contains(&object)
            || definition.is_some_and(|it| !matches!(it, Op::CheckCast(_)))
    };
    let is_nested = monitor.depth > 0 && func[monitor.inst].op == Op::MonitorEnter;
    func.bits(object).is_some() || (is_nested && !is_fresh())
}
