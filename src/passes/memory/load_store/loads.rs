//! Forwards contents to loads.
//!
//! The data flow only says *that* a location's content is known. Each location with such a load
//! then becomes a variable, which is set wherever its content becomes known. The SSA updater makes
//! the phis, across merges and loops, and only those that a load needs.

use rustc_hash::FxHashSet;

use super::memory::{Access, Content, Event, Memory, Set};
use crate::ir::{Cfg, Function, Inst, Op, Value, fold_copies, update_ssa};
use crate::transform::Decline;

/// Returns how many loads it has replaced.
pub fn forward(func: &mut Function, cfg: &Cfg, memory: &Memory) -> usize {
    let (mut known, mut wanted) = (FxHashSet::<Inst>::default(), Set::default());
    memory.solve(func, cfg, transfer, |event, facts| {
        if let Some(Access::Load { location }) = event.access.filter(|it| it.is_in(facts)) {
            known.insert(event.inst);
            wanted |= 1 << location;
        }
    });
    if known.is_empty() {
        return 0;
    }
    let variables: Vec<Value> = memory.kinds.iter().map(|&kind| func.add_value(kind)).collect();
    for &block in cfg.order() {
        for event in &memory.events[block] {
            match event.access {
                Some(Access::Load { location }) if known.contains(&event.inst) => {
                    func.replace_by_copy(block, event.inst, variables[location]);
                }
                _ => {
                    for deposit in event.leaves.iter().filter(|it| it.fits) {
                        if wanted & 1 << deposit.location != 0 {
                            let copy = copy(func, deposit.content, variables[deposit.location]);
                            func.insert_after(block, event.inst, copy);
                        }
                    }
                }
            }
        }
    }
    let cfg = func.remove_unreachable();
    update_ssa(func, &cfg);
    fold_copies(func);
    known.len()
}

/// One for each store whose value could not stand for the loads of its location.
pub fn refusals(memory: &Memory) -> impl Iterator<Item = Decline> {
    let events = || memory.events.values().flatten();
    let loads = events().filter(|event| matches!(event.access, Some(Access::Load { .. })));
    let loaded =
        loads.flat_map(|event| &event.leaves).fold(0, |set: Set, it| set | 1 << it.location);
    let stores = events().filter(|event| matches!(event.access, Some(Access::Store { .. })));
    let unfit = stores.flat_map(|event| &event.leaves).filter(|it| !it.fits);
    unfit.filter(move |it| loaded & 1 << it.location != 0).map(|_| Decline::Unproven)
}

fn transfer(event: &Event) -> (Set, Set) {
    let (mut ended, mut begun) = (event.clobbers, 0);
    for deposit in &event.leaves {
        if deposit.fits {
            begun |= 1 << deposit.location;
        } else {
            ended |= 1 << deposit.location;
        }
    }
    (ended, begun)
}

fn copy(func: &mut Function, content: Content, variable: Value) -> Inst {
    let content = match content {
        Content::Value(value) => value,
        Content::Constant(bits) => func.constant(func.kind(variable), bits),
    };
    func.add_inst(Op::Copy, &[content], Some(variable))
}
