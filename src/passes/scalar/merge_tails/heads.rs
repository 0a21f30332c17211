//! Moves what every successor of a branch starts with above the branch.
//!
//! ```text
//! b0: if-eq v0, 0 -> b1, b2               b0: v2 = iget v1, LA;->f:I
//! b1: v2 = iget v1, LA;->f:I       =>         if-eq v0, 0 -> b1, b2
//! b2: v3 = iget v1, LA;->f:I
//! ```

use smallvec::SmallVec;

use super::lines::Lines;
use crate::ir::{Block, Cfg, Function, Inst, Substitution, Value};
use crate::transform::{Context, Decline, PassStats};

/// The most successors whose heads are compared, each with each.
const MAX_SUCCESSORS: usize = 32;

pub fn merge_heads(context: &Context, func: &mut Function, cfg: &Cfg, stats: &mut PassStats) {
    let mut same = Substitution::default();
    let branches = cfg.order().iter().filter_map(|&it| Some((it, own_successors(func, cfg, it)?)));
    let mut branches: Vec<_> = branches.collect();
    branches.retain(|(_, succs)| equal_heads(func, succs, &mut same).is_some());
    if branches.is_empty() {
        return;
    }
    let succs = branches.iter().flat_map(|(_, succs)| succs);
    let insts = succs.flat_map(|&succ| func[succ].insts.iter().copied()).collect();
    let mut lines = Lines::new(context, func, cfg, insts);
    for (branch, succs) in branches {
        while let Some(heads) = equal_heads(func, &succs, &mut same) {
            let pairs = || heads.iter().flat_map(|&a| heads.iter().map(move |&b| (a, b)));
            if !pairs().all(|(a, b)| lines.can_merge(func, a, b)) {
                stats.declined.push(Decline::DifferentLines);
                break;
            }
            for &other in &heads[1..] {
                lines.merge(func, heads[0], other);
                if let Some((old, new)) = func[other].result.zip(func[heads[0]].result) {
                    same.insert(old, new);
                }
            }
            succs.iter().for_each(|&succ| _ = func[succ].insts.remove(0));
            func.insert_before(branch, func.terminator(branch), heads[0]);
            stats.changes += 1;
        }
    }
    same.apply(func);
}

/// The successors of a branch, if nothing else leads to any of them.
fn own_successors(func: &Function, cfg: &Cfg, block: Block) -> Option<SmallVec<[Block; 2]>> {
    let is_own = |&succ: &Block| cfg.preds(succ).len() == 1 && func[succ].phis.is_empty();
    if !(2..=MAX_SUCCESSORS).contains(&func[block].succs.len()) {
        return None;
    }
    let mut succs = func[block].succs.clone();
    succs.sort_unstable();
    succs.dedup();
    (succs.len() > 1 && succs.iter().all(is_own)).then_some(succs)
}

/// The first instruction of each block, if they all do the same and no handler covers any.
fn equal_heads(
    func: &Function,
    blocks: &[Block],
    same: &mut Substitution,
) -> Option<SmallVec<[Inst; 2]>> {
    let mut form = |inst: Inst| {
        let args: SmallVec<[Value; 4]> =
            func.args(inst).iter().map(|&it| same.resolve(it)).collect();
        (func[inst].op, args, func[inst].result.map(|result| func.kind(result)))
    };
    let first = form(func[blocks[0]].insts[0]);
    let head = |&block: &Block| {
        let inst = func[block].insts[0];
        let can_move = !first.0.is_terminator() && func.guarded(block) != Some(inst);
        (can_move && form(inst) == first).then_some(inst)
    };
    blocks.iter().map(head).collect()
}
