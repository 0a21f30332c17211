//! Merges the equal ends of chunks that go on to the same place.
//!
//! That never costs a jump: of the chunks that shared a successor, one at most fell into it, and
//! one can still fall into the shared end. Returns are split off too, so that a branch can take any
//! equal one; where that leaves a `goto` to a return, [`emit`](super::emit) writes the return.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::loops::Loops;
use super::{Chunk, Few, Graph, Label};
use crate::dex::{Action, BYTE};

/// Each round finds the chunks whose successors the last one made the same.
const MAX_ROUNDS: usize = 8;

pub fn merge_tails(graph: &mut Graph, has_loop: bool) {
    for _ in 0..MAX_ROUNDS {
        let mut loops = if has_loop { Loops::find(graph) } else { Loops::default() };
        let mut work: SmallVec<[Few<Label>; 2]> = smallvec![graph.reachable()];
        let mut has_emptied = false;
        while let Some(labels) = work.pop() {
            for group in equal_ends(graph, &loops, &labels) {
                split_off_end(graph, &group);
                loops.add_shared_end(&group);
                has_emptied |= group.iter().any(|&label| graph.chunk(label).items.is_empty());
                work.push(Few::from_slice(&group));
            }
        }
        if !has_emptied {
            return;
        }
        graph.skip_empty_chunks();
    }
}

/// Turns `move v0, v1` on the way to `return v0` into `return v1`.
pub fn return_sources(graph: &mut Graph) {
    for label in 0..graph.chunks.len() {
        let chunk = &graph.chunks[label];
        let (Some(last), None, Some(next)) = (chunk.items.last(), &chunk.branch, chunk.next) else {
            continue;
        };
        if let (Action::Move(_), &[to, from]) = (last.insn.action(), &last.insn.regs[..])
            && graph.chunk(next).is_lone_return()
            && let mut terminator = graph.chunk(next).items[0].clone()
            && terminator.insn.regs[..] == [to]
            && from <= BYTE
        {
            terminator.insn.regs[0] = from;
            let chunk = &mut graph.chunks[label];
            chunk.items.pop();
            chunk.items.push(terminator);
            chunk.next = None;
        }
    }
}

/// Groups of chunks with the same last instruction and successor.
fn equal_ends(graph: &Graph, loops: &Loops, labels: &[Label]) -> Vec<SmallVec<[Label; 4]>> {
    if labels.len() < 2 {
        return Vec::new();
    }
    let mut groups: IndexMap<_, SmallVec<[Label; 4]>, FxBuildHasher> = IndexMap::default();
    for &label in labels {
        let chunk = graph.chunk(label);
        if let Some(last) =
            chunk.items.last().filter(|it| it.merge_key.is_some() && chunk.branch.is_none())
        {
            let is_apart = chunk.next.is_some_and(|next| loops.keeps_apart(label, next));
            groups.entry((chunk.next, last, is_apart)).or_default().push(label);
        }
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}

fn split_off_end(graph: &mut Graph, group: &[Label]) {
    let first = graph.chunk(group[0]);
    let shared_with = |&label: &Label| {
        let pairs = first.items.iter().rev().zip(graph.chunk(label).items.iter().rev());
        pairs.take_while(|(a, b)| a == b && a.merge_key.is_some()).count()
    };
    let length = group[1..].iter().map(shared_with).min().unwrap_or(0);
    let end = Chunk {
        items: first.items[first.items.len() - length..].to_vec(),
        next: first.next,
        rank: group.iter().map(|&label| graph.chunk(label).rank).max().unwrap_or(0),
        ..Chunk::default()
    };
    let end = graph.add(end);
    for &label in group {
        let chunk = &mut graph.chunks[label as usize];
        chunk.items.truncate(chunk.items.len() - length);
        chunk.next = Some(end);
    }
}
