//! Orders the chunks so that as many as possible fall into a successor.
//!
//! A chunk can fall into its `next`, or into the target of its `if` once that is negated, and each
//! chunk has room for one predecessor in front of it. That is a bipartite matching, except that it
//! must not close a cycle. The matching starts from the input's order, which keeps try ranges and
//! jumps short, and grows by augmenting paths.

use smallvec::{SmallVec, smallvec};

use super::{Few, Graph, Label};
use crate::dex::{Action, Operand};

/// The most fall-throughs that one augmenting path may rearrange.
const MAX_PATH: usize = 8;

/// The search stops once it has walked over each chunk this many times.
const EFFORT_PER_CHUNK: usize = 200;

pub fn order(graph: &Graph) -> Few<Label> {
    let mut ranked = graph.reachable();
    if ranked.len() == 1 {
        return ranked;
    }
    ranked.sort_by_key(|&label| (label != graph.entry, graph.chunk(label).rank));
    let mut chains = Chains {
        graph,
        after: smallvec![None; graph.chunks.len()],
        before: smallvec![None; graph.chunks.len()],
        budget: EFFORT_PER_CHUNK * ranked.len(),
    };
    for pair in ranked.windows(2) {
        if chains.options(pair[0]).contains(&pair[1]) {
            chains.link(pair[0], Some(pair[1]));
        }
    }
    for &label in &ranked {
        if chains.after[label as usize].is_none() {
            chains.augment(label, &mut SmallVec::new());
        }
    }
    chains.concatenate(&ranked)
}

struct Chains<'g> {
    graph: &'g Graph,
    after: Few<Option<Label>>,
    before: Few<Option<Label>>,
    budget: usize,
}

impl Chains<'_> {
    /// The chunks that `label` could fall into.
    fn options(&self, label: Label) -> SmallVec<[Label; 2]> {
        let chunk = self.graph.chunk(label);
        let negated =
            chunk.branch.as_ref().and_then(|branch| match (branch.action(), &branch.operand) {
                (Action::If(_) | Action::IfZero(_), &Operand::Target(target)) => Some(target),
                _ => None,
            });
        chunk.next.into_iter().chain(negated).filter(|&it| it != self.graph.entry).collect()
    }

    /// Finds a successor for a chunk that has none, if need be by taking it from another chunk
    /// that finds a new one in turn. `path` has the successors that are spoken for.
    fn augment(&mut self, label: Label, path: &mut SmallVec<[Label; MAX_PATH]>) -> bool {
        let mut options = self.options(label);
        options.retain(|succ| !path.contains(succ));
        options.sort_by_key(|&succ| self.before[succ as usize].is_some());
        for succ in options {
            let rival = self.before[succ as usize];
            if rival.is_some() && path.len() == MAX_PATH {
                continue;
            }
            if let Some(rival) = rival {
                self.link(rival, None);
            }
            if !self.may_lead_to(succ, label) {
                self.link(label, Some(succ));
                path.push(succ);
                if rival.is_none_or(|rival| self.augment(rival, path)) {
                    return true;
                }
                path.pop();
                self.link(label, None);
            }
            if let Some(rival) = rival {
                self.link(rival, Some(succ));
            }
        }
        false
    }

    /// Whether the chain from `start` holds `label`, or is too long to tell.
    fn may_lead_to(&mut self, start: Label, label: Label) -> bool {
        let mut ahead = Some(start);
        let mut behind = Some(label);
        // If either end of the would-be chain comes first, there is no cycle.
        while let (Some(a), Some(b)) = (ahead, behind) {
            if a == label || self.budget == 0 {
                return true;
            }
            self.budget -= 1;
            (ahead, behind) = (self.after[a as usize], self.before[b as usize]);
        }
        false
    }

    fn link(&mut self, label: Label, succ: Option<Label>) {
        if let Some(old) = std::mem::replace(&mut self.after[label as usize], succ) {
            self.before[old as usize] = None;
        }
        if let Some(succ) = succ {
            self.before[succ as usize] = Some(label);
        }
    }

    /// Each chain goes where its earliest chunk stood.
    fn concatenate(&self, ranked: &[Label]) -> Few<Label> {
        let mut is_placed: Few<bool> = smallvec![false; self.after.len()];
        let mut order = Few::with_capacity(ranked.len());
        for &label in ranked {
            if !is_placed[label as usize] {
                let head =
                    std::iter::successors(Some(label), |&it| self.before[it as usize]).last();
                for label in std::iter::successors(head, |&it| self.after[it as usize]) {
                    is_placed[label as usize] = true;
                    order.push(label);
                }
            }
        }
        order
    }
}
