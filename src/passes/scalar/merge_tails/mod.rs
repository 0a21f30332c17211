//! Merges equal blocks, and the equal ends of blocks that go on to the same place.
//!
//! ```text
//! b1: invoke-static 1, LA;->f(I)V @5      b1: goto -> b4
//!     goto -> b3                   =>     b2: goto -> b4
//! b2: invoke-static 2, LA;->f(I)V @5      b4: v0 = phi b1: 1, b2: 2
//!     goto -> b3                              invoke-static v0, LA;->f(I)V @5
//!                                             goto -> b3
//! ```
//!
//! Two tails are equal if they run the same operations, on the same lines and under the same
//! handlers, and their results are used nowhere else. A tail may span the blocks of a try range.
//! Operands that differ become phis.
//!
//! The [equal starts](heads) of a branch's successors are merged too.
//!
//! It declines instructions on different lines if both may throw, since a stack trace would name
//! the wrong one. It declines operands that ART's verifier cannot merge: different kinds or
//! classes, an object before its constructor, and a lock. It gives no loop a second entry, and unless
//! the goal is size it leaves the constants that ART's compiler folds.
//!
//! A merge must save more than it costs: a move for each differing operand that is used elsewhere
//! too, and a `goto` unless the tails ended in one already.

mod heads;
mod lines;

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use self::lines::Lines;
use crate::analysis::size::inst_units;
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Phi, RefType, Value, infer_classes};
use crate::transform::{Context, Decline, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "merge-tails",
    summary: "keeps one of equal blocks, and of the equal starts and ends of blocks",
    run,
};

/// A longer tail is merged over several rounds.
const MAX_LENGTH: usize = 32;
const MAX_ROUNDS: usize = 4;
/// How many earlier tails each one is compared with.
const MAX_PARTNERS: usize = 8;

/// The instructions that lead to a terminator with no way in between, the last first. A `goto` is
/// left out.
struct Tail {
    /// The block with the terminator.
    end: Block,
    insts: SmallVec<[(Block, Inst); 4]>,
}

/// A place where a tail hands over a value.
#[derive(Clone, Copy)]
enum Slot {
    Arg(Inst, usize),
    /// The phi of a block, and the predecessor.
    Input(Block, usize, Block),
}

/// The slots of the first tail whose values differ from the second's, each with both values.
type Differences = Vec<(Slot, Value, Value)>;

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    let program = context.program;
    if func[func.entry].succs.is_empty() {
        return;
    }
    let mut cfg = Cfg::of(func);
    heads::merge_heads(context, func, &cfg, stats);
    let declined_heads = stats.declined.len();
    for _ in 0..MAX_ROUNDS {
        let groups = similar_tails(func, &cfg);
        if groups.is_empty() {
            return;
        }
        let (use_counts, classes) = (func.use_counts(), infer_classes(&program.names, func, &cfg));
        let insts = groups.iter().flat_map(|group| on_different_lines(func, group));
        let lines = Lines::new(context, func, &cfg, insts.collect());
        let mut merger = Merger { context, func, lines, use_counts, classes };
        let before = stats.changes;
        stats.declined.truncate(declined_heads);
        groups.into_iter().for_each(|group| merger.merge_group(group, stats));
        if stats.changes == before {
            return;
        }
        cfg = func.remove_unreachable();
    }
}

/// Groups the tails that end in the same operation and go on to the same blocks.
fn similar_tails(func: &Function, cfg: &Cfg) -> Vec<SmallVec<[Tail; 2]>> {
    let mut groups: IndexMap<_, SmallVec<[Block; 4]>, FxBuildHasher> = IndexMap::default();
    let has_locks = func.insts().any(|inst| func[inst].op == Op::MonitorEnter);
    for &end in cfg.order() {
        let succs = &func[end].succs[..];
        // Nothing says that two throws which leave the method hold the same locks.
        if has_locks && func[func.terminator(end)].op == Op::Throw && func[end].handlers.is_empty()
        {
            continue;
        }
        if succs.len() > 2 || succs.iter().any(|&succ| cfg.preds(succ).len() < 2) {
            continue;
        }
        // A lone return or throw is no longer than the jump that would replace it.
        let mut ops = trail(func, cfg, end).map(|(_, inst)| func[inst].op);
        if let Some(last) = ops.nth(usize::from(succs.is_empty())) {
            let is_latch = succs.iter().map(|&succ| is_latch_of_shared_header(cfg, end, succ));
            let key = (
                func[func.terminator(end)].op,
                succs,
                last,
                SmallVec::<[_; 2]>::from_iter(is_latch),
            );
            groups.entry(key).or_default().push(end);
        }
    }
    let tail = |end| Tail { end, insts: trail(func, cfg, end).take(MAX_LENGTH).collect() };
    groups
        .into_values()
        .filter(|ends| ends.len() > 1)
        .map(|ends| ends.into_iter().map(tail).collect())
        .collect()
}

/// Merged with a tail before its loop, a latch becomes the header. Any other way into the old header
/// would then be a second entry.
fn is_latch_of_shared_header(cfg: &Cfg, block: Block, header: Block) -> bool {
    cfg.goes_back(block, header) && !cfg.goes_back(cfg.preds(header)[1], header)
}

/// The instructions that another tail could share but for their lines.
fn on_different_lines(func: &Function, group: &[Tail]) -> Vec<Inst> {
    // Each with a hash of the operations from there to the terminator.
    let hashed = || {
        group.iter().flat_map(|tail| {
            tail.insts.iter().scan(0, |hash, &(_, inst)| {
                *hash = FxBuildHasher.hash_one((*hash, func[inst].op));
                Some((*hash, inst))
            })
        })
    };
    let mut lines = FxHashMap::default();
    for (hash, inst) in hashed() {
        let line = func[inst].position;
        lines.entry(hash).or_insert(Some(line)).take_if(|it| *it != line);
    }
    hashed().filter(|(hash, _)| lines[hash].is_none()).map(|(_, inst)| inst).collect()
}

fn trail(func: &Function, cfg: &Cfg, end: Block) -> impl Iterator<Item = (Block, Inst)> {
    let earlier = |&block: &Block| match *cfg.preds(block) {
        [pred] if func[pred].succs[..] == [block] && func[block].phis.is_empty() => Some(pred),
        _ => None,
    };
    std::iter::successors(Some(end), earlier)
        .flat_map(|block| func[block].insts.iter().rev().map(move |&inst| (block, inst)))
        .filter(|&(_, inst)| func[inst].op != Op::Goto)
        .take_while(|&(_, inst)| !matches!(func[inst].op, Op::Catch(_) | Op::Switch(_)))
        .take_while(|&place| !throws_back(func, cfg, place))
}

/// The handler of a `synchronized` block covers its own `monitor-exit`, and so is a loop. Shared with
/// the normal path, that instruction would be the loop's second entry.
fn throws_back(func: &Function, cfg: &Cfg, (block, inst): (Block, Inst)) -> bool {
    func[block].handlers.iter().any(|&handler| cfg.goes_back(block, handler))
        && func.guarded(block) == Some(inst)
}

struct Merger<'m, 'p, 'a> {
    context: &'m Context<'p, 'a>,
    func: &'m mut Function,
    lines: Lines,
    use_counts: SecondaryMap<Value, u32>,
    classes: SecondaryMap<Value, RefType>,
}

impl Merger<'_, '_, '_> {
    fn merge_group(&mut self, group: SmallVec<[Tail; 2]>, stats: &mut PassStats) {
        let mut kept: Vec<Tail> = Vec::new();
        for tail in group {
            let partners = (0..kept.len()).rev().take(MAX_PARTNERS);
            let plans =
                partners.map(|index| self.plan(&kept[index], &tail).map(|plan| (plan, index)));
            // Any plan beats any refusal.
            match plans.max_by_key(|plan| plan.map(|plan| plan.0).ok()) {
                Some(Ok(((_, length), index))) => {
                    self.merge(&mut kept[index], &tail, length);
                    stats.changes += 1;
                }
                refusal => {
                    stats.declined.extend(refusal.and_then(Result::err));
                    kept.push(tail);
                }
            }
        }
    }

    /// The greatest gain, in code units, and the length that has it.
    fn plan(&self, a: &Tail, b: &Tail) -> Result<(u32, usize), Decline> {
        let mut best = Err(Decline::NoGain);
        let mut saved = 0;
        for (length, (&(block_a, inst_a), &(block_b, inst_b))) in
            (1..).zip(a.insts.iter().zip(&b.insts))
        {
            let (first, second) = (&self.func[inst_a], &self.func[inst_b]);
            let kind = |result: Option<Value>| result.map(|it| self.func.kind(it));
            if first.op != second.op
                || kind(first.result) != kind(second.result)
                || self.func.args(inst_a).len() != self.func.args(inst_b).len()
            {
                break;
            } else if !self.lines.can_merge(self.func, inst_a, inst_b) {
                return best.or(Err(Decline::DifferentLines));
            } else if self.handlers(block_a, inst_a) != self.handlers(block_b, inst_b) {
                return best.or(Err(Decline::DifferentHandlers));
            }
            saved += inst_units(self.func, inst_a);
            match self.differences(a, b, length).map(|it| saved.saturating_sub(self.cost(a, &it))) {
                Ok(gain) if gain > best.map_or(0, |best| best.0) => best = Ok((gain, length)),
                Ok(_) => best = best.or(Err(Decline::NoGain)),
                Err(reason) => best = best.or(Err(reason)),
            }
        }
        best
    }

    fn handlers(&self, block: Block, inst: Inst) -> &[Block] {
        if self.func.guarded(block) == Some(inst) { &self.func[block].handlers } else { &[] }
    }

    /// Every slot of the last `length` instructions and of the edges out of them, with its value.
    fn slots(&self, tail: &Tail, length: usize) -> Vec<(Slot, Value)> {
        let func = &*self.func;
        let mut slots = Vec::new();
        let mut edges: SmallVec<[(Block, Block); 4]> =
            func[tail.end].succs.iter().map(|&it| (tail.end, it)).collect();
        for &(block, inst) in &tail.insts[..length] {
            slots.extend(
                func.args(inst)
                    .iter()
                    .enumerate()
                    .map(|(index, &arg)| (Slot::Arg(inst, index), arg)),
            );
            edges.extend(self.handlers(block, inst).iter().map(|&handler| (block, handler)));
        }
        edges.dedup();
        for (pred, succ) in edges {
            let phis = func[succ].phis.iter().enumerate();
            slots
                .extend(phis.map(|(index, phi)| (Slot::Input(succ, index, pred), phi.input(pred))));
        }
        slots
    }

    fn differences(&self, a: &Tail, b: &Tail, length: usize) -> Result<Differences, Decline> {
        let place = |tail: &Tail, value| {
            tail.insts[..length].iter().position(|it| self.func[it.1].result == Some(value))
        };
        // The phis come first, where such an object is not constructed yet.
        let is_constructed_inside = |value: Value| {
            a.insts[..length].iter().any(|&(_, inst)| {
                self.func[inst].op.is_constructor_call(&self.context.program.names)
                    && self.func.args(inst)[0] == value
            })
        };
        let mut uses_inside: SmallVec<[u32; MAX_LENGTH]> = smallvec![0; length];
        let mut differences = Vec::new();
        for ((slot, first), (_, second)) in
            self.slots(a, length).into_iter().zip(self.slots(b, length))
        {
            match (place(a, first), place(b, second)) {
                (Some(in_a), Some(in_b)) if in_a == in_b => uses_inside[in_a] += 1,
                (None, None) if first == second => {}
                (None, None) if self.is_folded(slot, [first, second]) => {
                    return Err(Decline::FoldedByArt);
                }
                (None, None)
                    if self.can_merge(slot, first, second)
                        && ![first, second].into_iter().any(is_constructed_inside) =>
                {
                    differences.push((slot, first, second))
                }
                _ => return Err(Decline::UnmergeableOperands),
            }
        }
        let is_contained = |tail: &Tail| {
            let results = tail.insts.iter().map(|it| self.func[it.1].result);
            results
                .zip(&uses_inside)
                .all(|(result, &uses)| result.is_none_or(|it| self.use_counts[it] == uses))
        };
        if is_contained(a) && is_contained(b) {
            Ok(differences)
        } else {
            Err(Decline::UnmergeableOperands)
        }
    }

    fn is_folded(&self, slot: Slot, values: [Value; 2]) -> bool {
        let Slot::Arg(inst, index) = slot else { return false };
        values.iter().any(|&value| self.func.bits(value).is_some())
            && self.context.folds_operand(self.func, inst, index)
    }

    fn can_merge(&self, slot: Slot, first: Value, second: Value) -> bool {
        let Slot::Arg(inst, index) = slot else { return true };
        let op = self.func[inst].op;
        let is_tracked = matches!(op, Op::MonitorEnter | Op::MonitorExit)
            || index == 0 && op.is_constructor_call(&self.context.program.names);
        let has_one_class = self.classes[first].join(self.classes[second]) != RefType::Mixed;
        let kind = self.func.kind(first);
        kind == self.func.kind(second) && (kind != Kind::Ref || has_one_class && !is_tracked)
    }

    fn cost(&self, tail: &Tail, differences: &Differences) -> u32 {
        let func = &*self.func;
        let operand_cost = |slot: Slot, value: Value| match (slot, func.bits(value)) {
            (Slot::Input(..), _) => 0,
            // The constant may have been a literal.
            (Slot::Arg(inst, _), Some(_)) => {
                u32::from(matches!(func[inst].op, Op::Binary(..) | Op::If(_)))
            }
            (_, None) => u32::from(self.use_counts[value] > 1 || func.params.contains(&value)),
        };
        let moves =
            differences.iter().map(|&(slot, a, b)| operand_cost(slot, a) + operand_cost(slot, b));
        moves.sum::<u32>() + u32::from(func[func.terminator(tail.end)].op != Op::Goto)
    }

    /// Sends the second tail's predecessor into the first tail, which then ends its `Tail`.
    fn merge(&mut self, a: &mut Tail, b: &Tail, length: usize) {
        let differences = self.differences(a, b, length).expect("the plan was made of them");
        for (_, value) in self.slots(b, length) {
            self.use_counts[value] -= 1;
        }
        for (kept, dropped) in a.insts.iter().zip(&b.insts).take(length) {
            self.lines.merge(self.func, kept.1, dropped.1);
        }
        let (pred_a, pred_b) = (a.insts[length - 1].0, b.insts[length - 1].0);
        let mut phis: Vec<Phi> = Vec::new();
        for (slot, first, second) in differences {
            let inputs = smallvec![(pred_a, first), (pred_b, second)];
            let result = phis.iter().find(|phi| phi.inputs == inputs).map(|phi| phi.result);
            let result = result.unwrap_or_else(|| {
                let result = self.func.add_value(self.func.kind(first));
                self.classes[result] = self.classes[first].join(self.classes[second]);
                self.use_counts[first] += 1;
                self.use_counts[second] += 1;
                phis.push(Phi { result, inputs });
                result
            });
            self.use_counts[first] -= 1;
            self.use_counts[result] += 1;
            match slot {
                Slot::Arg(inst, index) => self.func.args_mut(inst)[index] = result,
                Slot::Input(block, index, pred) => {
                    self.func[block].phis[index].set_input(pred, result)
                }
            }
        }
        let shared = self.func.split_block(pred_a, a.insts[length - 1].1);
        let dropped = self.func.split_block(pred_b, b.insts[length - 1].1);
        self.func.retarget(pred_b, dropped, shared);
        self.func[shared].phis = phis.into();

        a.insts.truncate(length);
        for block in a.insts.iter_mut().map(|it| &mut it.0).chain([&mut a.end]) {
            if *block == pred_a {
                *block = shared;
            }
        }
    }
}
