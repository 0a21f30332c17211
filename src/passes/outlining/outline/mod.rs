//! Outlining: a sequence of instructions that many places have moves into a helper.
//!
//! ```text
//! v1 = new StringBuilder("id ")           v3 = h("id ", v0)
//! v2 = v1.append(v0)               =>     ...
//! v3 = v2.toString()                      static h(a, b) { new StringBuilder(a).append(b).toString() }
//! ```
//!
//! Sequences are compared in SSA form, so registers do not matter: an operand counts by how far
//! back its value last appeared, as in Baker's parameterized matching (1993). A constant is a
//! parameter, unless all the places that share a helper agree on it.
//!
//! The instructions run in the same order under the same handlers. At most one of their results is
//! used afterwards, and a new object is constructed on the side of the call where it is allocated.
//! Under a mapping each keeps its own line, by R8's records for outlines. Without one, those that
//! can fail must all be on one line.
//!
//! It declines hot methods, loops unless the goal is size, locks, type tests, operands whose type
//! only a device can check, and whatever would not pay.

mod candidates;
mod pairs;
mod segments;
mod sequence;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use self::pairs::FEWEST_SITES;
use crate::dex::Names;
use crate::program::Program;
use crate::transform::helpers::{self, Margin, ProgramScan, Proposal};
use crate::transform::{Context, Decline, PassStats, Plan, ProgramPass};
use candidates::Candidate;
use pairs::Pairs;
use segments::{Primitives, Segment};

pub static PASS: ProgramPass = ProgramPass {
    name: "outline",
    summary: "moves sequences of instructions that many places have into helpers",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    let primitives = Primitives::new(&mut program.names);
    let proposals = propose(&Context::new(program, plan), &primitives, stats);
    helpers::install(program, plan, proposals, stats);
}

fn propose(
    context: &Context<'_, '_>,
    primitives: &Primitives,
    stats: &mut PassStats,
) -> Vec<Proposal> {
    let mut scan = ProgramScan::new(context, stats);
    let pairs = Pairs::keep_promising(&mut scan);
    let segments = scan
        .examine(stats, |origin, declined| segments::find(origin, &pairs, primitives, declined));
    let (names, margin) = (&context.program.names, Margin::of(context.plan));
    let candidates = candidates::find(names, margin, &segments);
    choose(names, margin, &segments, candidates, stats)
}

/// Takes the best candidate first. Another is priced again only when it comes to the top, since
/// losing places to a better one hardly ever improves it.
fn choose(
    names: &Names<'_>,
    margin: Margin,
    segments: &[Segment],
    mut candidates: Vec<Candidate>,
    stats: &mut PassStats,
) -> Vec<Proposal> {
    let mut is_taken: Vec<Vec<bool>> =
        segments.iter().map(|it| vec![false; it.steps.len()]).collect();
    let ranked = candidates.iter().enumerate().map(|(index, it)| (it.profit, Reverse(index)));
    let (mut queue, mut proposals) = (ranked.collect::<BinaryHeap<_>>(), Vec::new());
    while let Some((profit, Reverse(index))) = queue.pop() {
        let sequence = &mut candidates[index].sequence;
        let length = sequence.length;
        sequence.starts.retain(|it| !is_taken[it.segment()][it.steps(length)].contains(&true));
        let Some(lifted) = sequence.lifted(names, margin, segments) else {
            // One that has lost its places to a better one has been served.
            stats
                .declined
                .extend((sequence.starts.len() >= FEWEST_SITES).then_some(Decline::NoGain));
            continue;
        };
        if lifted.profit < profit {
            queue.push((lifted.profit, Reverse(index)));
            continue;
        }
        for (start, _) in &lifted.sites {
            is_taken[start.segment()][start.steps(length)].fill(true);
        }
        proposals.push(sequence.propose(segments, lifted));
    }
    proposals
}
