//! Branch and block simplification.
//!
//! ```text
//! b1: goto -> b3                          b1: goto -> b5
//! b2: goto -> b3                   =>     b2: if-eq v0, 0 -> b4, b5
//! b3: v1 = phi b1: 1, b2: v0
//!     if-eq v1, 0 -> b4, b5
//! ```
//!
//! - An edge that brings a constant to a block that only branches on it goes straight to the
//!   outcome. The block's phis get a second definition on that edge, and the SSA updater mends it.
//! - An edge to an empty block goes on to that block's successor.
//! - A branch whose edges all lead to one block becomes a jump.
//! - A branch that only chooses between 0 and 1 gives way to the [boolean](booleans) that it tests.
//! - A block that only its predecessor jumps to becomes part of it.
//!
//! It declines to thread an edge past a loop header, which would give the loop a second entry.

mod booleans;

use smallvec::SmallVec;

use crate::ir::{Block, Cfg, Function, Op, Substitution, Value, fold_copies, update_ssa};
use crate::transform::{Context, Decline, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "simplify-branches",
    summary: "threads jumps, and removes empty blocks and needless branches",
    run,
};

/// Each kind of change can uncover another, but seldom more than twice.
const MAX_ROUNDS: usize = 6;

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    if func[func.entry].succs.is_empty() {
        return;
    }
    // Threading comes first: it needs the constants that a boolean would stand in for.
    let cfg = straighten(func, stats);
    let replaced = booleans::simplify(&context.program.names, func, &cfg);
    if replaced > 0 {
        stats.changes += replaced;
        stats.declined.clear();
        func.remove_unreachable();
        straighten(func, stats);
    }
}

/// Applies every rule but the one for booleans. Returns the new graph.
pub fn straighten(func: &mut Function, stats: &mut PassStats) -> Cfg {
    let mut cfg = Cfg::of(func);
    let mut loop_headers = 0;
    for _ in 0..MAX_ROUNDS {
        let skipped = skip_empty_blocks(func, &cfg);
        if skipped > 0 {
            cfg = func.remove_unreachable();
        }
        let joined = join_blocks(func, &cfg);
        if joined > 0 {
            cfg = Cfg::of(func);
        }
        let threaded;
        (threaded, loop_headers) = thread_jumps(func, &cfg, outcome);
        stats.changes += skipped + joined + threaded;
        if threaded == 0 {
            break;
        }
        cfg = Cfg::of(func);
    }
    stats.declined.extend(std::iter::repeat_n(Decline::LoopHeader, loop_headers));
    cfg
}

/// Goes backwards, so that a branch sees where its edges end up before it is judged.
fn skip_empty_blocks(func: &mut Function, cfg: &Cfg) -> usize {
    let mut changes = 0;
    for &block in cfg.order().iter().rev() {
        if !func[block].handlers.is_empty() {
            continue;
        }
        for index in 0..func[block].succs.len() {
            let empty = func[block].succs[index];
            let is_empty = func[empty].phis.is_empty() && func[func[empty].insts[0]].op == Op::Goto;
            if is_empty && func[empty].succs[0] != empty && bypass(func, block, empty) {
                changes += 1;
            }
        }
        if let [first, rest @ ..] = &func[block].succs[..]
            && func[func.terminator(block)].op != Op::Goto
            && rest.iter().all(|succ| succ == first)
        {
            func.replace_terminator(block, Op::Goto, &[], &[*first]);
            changes += 1;
        }
    }
    changes
}

/// Fails if the block has an edge to the target already, and brings its phis other values there.
fn bypass(func: &mut Function, block: Block, empty: Block) -> bool {
    let target = func[empty].succs[0];
    if !func[block].succs.contains(&target) {
        for phi in &mut func[target].phis {
            phi.inputs.push((block, phi.input(empty)));
        }
    } else if func[target].phis.iter().any(|phi| phi.input(block) != phi.input(empty)) {
        return false;
    }
    func.retarget(block, empty, target);
    true
}

fn join_blocks(func: &mut Function, cfg: &Cfg) -> usize {
    let mut changes = 0;
    let mut inputs = Substitution::default();
    for &block in cfg.order() {
        while let (&[succ], []) = (&func[block].succs[..], &func[block].handlers[..])
            && func[func.terminator(block)].op == Op::Goto
            && cfg.preds(succ).len() == 1
        {
            func[succ].phis.drain(..).for_each(|phi| inputs.insert(phi.result, phi.inputs[0].1));
            func.absorb_successor(block);
            changes += 1;
        }
    }
    inputs.apply(func);
    changes
}

/// Sends each edge into a block that only branches to the successor that `outcome` gives for the
/// predecessor and the block. Returns how many edges it threaded, and how many loop headers it left.
pub(super) fn thread_jumps(
    func: &mut Function,
    cfg: &Cfg,
    outcome: impl Fn(&Function, Block, Block) -> Option<Block>,
) -> (usize, usize) {
    let (mut changes, mut loop_headers) = (0, 0);
    // A phi that was given a second definition no longer names one value, so blocks that such an
    // edge leads to wait for the next round.
    let mut is_stale = func.block_map(false);
    for &block in cfg.order() {
        if cfg.preds(block).len() < 2 && func[block].phis.is_empty() {
            continue;
        }
        if func[block].insts.len() > 1 || is_stale[block] {
            continue;
        }
        for &pred in cfg.preds(block) {
            let Some(target) = outcome(func, pred, block) else { continue };
            if cfg.is_loop_header(block) {
                loop_headers += 1;
                break;
            }
            thread(func, pred, block, target);
            is_stale[target] = true;
            changes += 1;
        }
    }
    if changes > 0 {
        let cfg = func.remove_unreachable();
        update_ssa(func, &cfg);
        fold_copies(func);
    }
    (changes, loop_headers)
}

/// Where a block that only branches sends control that comes from `pred`, if that is certain.
fn outcome(func: &Function, pred: Block, block: Block) -> Option<Block> {
    func[block].phis.first()?;
    let known = |value: Value| {
        let phi = func[block].phis.iter().find(|phi| phi.result == value);
        func.bits(phi.map_or(value, |phi| phi.input(pred)))
    };
    Some(func[block].succs[func.taken_successor(func.terminator(block), known)?])
}

fn thread(func: &mut Function, pred: Block, block: Block, target: Block) {
    let copies: SmallVec<[(Value, Value); 4]> =
        func[block].phis.iter().map(|phi| (phi.result, phi.input(pred))).collect();
    let edge = func.add_block(func[pred].rank);
    for (result, input) in copies {
        func.append(edge, Op::Copy, &[input], Some(result));
    }
    func.append_terminator(edge, Op::Goto, &[], &[target]);
    for phi in &mut func[target].phis {
        phi.inputs.push((edge, phi.input(block)));
    }
    func.retarget(pred, block, edge);
    func.forget_pred(block, pred);
}
