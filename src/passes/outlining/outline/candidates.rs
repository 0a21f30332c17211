//! Finds the sequences that repeat, by splitting groups of equal ones as they grow a step longer.
//!
//! That is a walk of the suffix trie which stops where too few places are left, so it takes time
//! in proportion to the repeats.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::pairs::FEWEST_SITES;
use super::segments::{Segment, SegmentInst, Source};
use super::sequence::{Sequence, Shape, Start};
use crate::dex::{Names, TypeId};
use crate::ir::Op;
use crate::transform::helpers::{Bits, Margin};
use crate::transform::schedule::largest_first;

/// A longer repeat is covered by several helpers.
const MAX_STEPS: usize = 32;

pub struct Candidate {
    pub sequence: Sequence,
    pub profit: Bits,
}

/// A step, as far as it shows within a sequence.
#[derive(PartialEq, Eq, Hash)]
struct Token {
    op: Op,
    operands: SmallVec<[(TypeId, Link); 3]>,
}

#[derive(PartialEq, Eq, Hash)]
enum Link {
    Parameter,
    Earlier(u32, Option<u8>),
    Folded(i32),
}

impl Token {
    /// `offset` is the number of the sequence's steps before this one.
    fn new(step: &SegmentInst, offset: usize) -> Token {
        let link = |source| match source {
            Source::Earlier { back, operand } if back as usize <= offset => {
                Link::Earlier(back, operand)
            }
            Source::Folded(number) => Link::Folded(number),
            _ => Link::Parameter,
        };
        Token {
            op: step.op,
            operands: step.operands.iter().map(|it| (it.ty, link(it.source))).collect(),
        }
    }
}

/// The places that agree for so many steps.
struct Group {
    starts: Vec<Start>,
    length: usize,
    /// The best of the shorter sequences that have just these places.
    shorter: Vec<Candidate>,
}

/// The sequences that would pay if each were the only one.
pub fn find(names: &Names<'_>, margin: Margin, segments: &[Segment]) -> Vec<Candidate> {
    let starts = segments.iter().enumerate().flat_map(|(index, segment)| {
        (0..segment.steps.len() - 1).map(move |step| Start::new(index, step))
    });
    let first =
        |start: Start| Some((segments[start.segment()].module, start.step(segments, 0)?.op));
    let roots = split(starts, first);
    let grown = largest_first(roots, Vec::len, |starts| grow(names, margin, segments, starts));
    grown.into_iter().flatten().collect()
}

fn grow(
    names: &Names<'_>,
    margin: Margin,
    segments: &[Segment],
    starts: Vec<Start>,
) -> Vec<Candidate> {
    let profit = |all: &[Candidate]| all.iter().map(|it| it.profit).max();
    let mut found = Vec::new();
    let mut pending = vec![Group { starts, length: 0, shorter: Vec::new() }];
    while let Some(Group { starts, length, mut shorter }) = pending.pop() {
        if length >= 2 {
            let Some(shape) = Shape::of(segments, starts[0], length) else {
                found.extend(shorter);
                continue;
            };
            let own = variants(names, margin, segments, &shape, &starts, length);
            let is_split =
                |all: &[Candidate]| all.iter().any(|it| it.sequence.starts.len() < starts.len());
            if profit(&own) < profit(&shorter) {
                found.extend(own);
            } else if is_split(&own) {
                found.extend(std::mem::replace(&mut shorter, own));
            } else {
                shorter = own;
            }
        }
        let next = |start: Start| {
            let step = start.step(segments, length).filter(|_| length < MAX_STEPS)?;
            Some(Token::new(step, length))
        };
        for longer in split(starts.iter().copied(), next) {
            let shorter = if longer.len() == starts.len() {
                std::mem::take(&mut shorter)
            } else {
                Vec::new()
            };
            pending.push(Group { starts: longer, length: length + 1, shorter });
        }
        found.extend(shorter);
    }
    found
}

/// The helpers that a group could share: one for each result that its places need, and more for
/// those that also agree on all their constants.
fn variants(
    names: &Names<'_>,
    margin: Margin,
    segments: &[Segment],
    shape: &Shape,
    starts: &[Start],
    length: usize,
) -> Vec<Candidate> {
    let needs: Vec<_> =
        starts.iter().filter_map(|&it| Some((it, it.needed_result(segments, length)?))).collect();
    let mut results: Vec<Option<usize>> = needs.iter().map(|it| it.1).collect();
    results.sort_unstable();
    results.dedup();
    let mut sequences = Vec::new();
    for &result in results.iter().filter(|it| it.is_some() || results.len() == 1) {
        let served = needs.iter().filter(|it| it.1.is_none() || it.1 == result);
        let starts: Vec<Start> = served.map(|it| it.0).collect();
        let alike = split(starts.iter().copied(), |it| Some(shape.literals(segments, it)));
        let special = alike.into_iter().filter(|it| it.len() < starts.len());
        sequences.extend(special.map(|starts| Sequence { starts, length, result }));
        sequences.push(Sequence { starts, length, result });
    }
    let priced = |sequence: Sequence| {
        Some(Candidate { profit: sequence.lifted(names, margin, segments)?.profit, sequence })
    };
    sequences.into_iter().filter_map(priced).collect()
}

/// The places with each key, if they are enough.
fn split<Key: Hash + Eq>(
    starts: impl Iterator<Item = Start>,
    key: impl Fn(Start) -> Option<Key>,
) -> Vec<Vec<Start>> {
    let mut groups = IndexMap::<Key, Vec<Start>, FxBuildHasher>::default();
    for (start, key) in starts.filter_map(|start| Some((start, key(start)?))) {
        groups.entry(key).or_default().push(start);
    }
    groups.into_values().filter(|group| group.len() >= FEWEST_SITES).collect()
}
