//! The stack behind a line of code that a pass has inlined: the callee's, then the caller's.
//! Behind the call of an outline that a pass has made are the lines that it stands for.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::origin::{Frame, Origin, Stack};
use crate::dex::{Frames, MethodId};
use crate::mapping::{Record, Signature};

const ON_NULL: &str = "throws(Ljava/lang/NullPointerException;)";

impl Origin<'_> {
    /// What each of these lines of the method's present code stands for.
    pub fn stacks(&self, lines: impl Iterator<Item = u32> + Clone) -> BTreeMap<u32, Stack<'_>> {
        let last_outlined = |line| self.frames.outline_call(line)?.last().copied();
        let mut stacks =
            self.inlined_stacks(lines.clone().map(|it| last_outlined(it).unwrap_or(it)));
        for line in lines {
            let Some(outlined @ [.., last]) = self.frames.outline_call(line) else { continue };
            let positions = (0..).map(Frames::line_in_outline).zip(outlined.iter().copied());
            let call = Record::OutlineCallsite { positions: positions.collect(), outline: None };
            // This frame shows only if the call itself fails, as when the stack overflows.
            let outermost = stacks[last].last().cloned().unwrap_or_else(|| self.own_frame(0));
            stacks.insert(line, vec![Frame { records: vec![call], ..outermost }]);
        }
        stacks
    }

    /// The class and signature of the innermost frame of each line that has any. Most lines are the
    /// input's, and need no stack for this.
    pub fn innermost(
        &self,
        lines: impl Iterator<Item = u32>,
    ) -> FxHashMap<u32, (&str, Signature<'_>)> {
        let is_moved = |&line: &u32| {
            self.frames.get(line).is_some() || self.frames.outline_call(line).is_some()
        };
        let (moved, own): (Vec<_>, Vec<_>) = lines.partition(is_moved);
        let mut frames = FxHashMap::with_capacity_and_hasher(own.len(), Default::default());
        self.find_entries(own.into_iter(), |line, entries, _| {
            frames.extend(entries.iter().next().map(|it| (line, (&*self.class, it.source))));
        });
        if !moved.is_empty() {
            let stacks = self.stacks(moved.iter().copied());
            let first = |line| stacks[&line].first().map(|it| (line, (it.class, it.signature)));
            frames.extend(moved.into_iter().filter_map(first));
        }
        frames
    }

    fn inlined_stacks(&self, lines: impl Iterator<Item = u32> + Clone) -> BTreeMap<u32, Stack<'_>> {
        let mut stacks = self.input_stacks(lines.clone().filter_map(|it| self.frames.own_line(it)));
        let mut wanted = BTreeMap::<MethodId, Vec<u32>>::new();
        for frame in self.frames.iter() {
            wanted.entry(frame.method).or_default().push(frame.line);
        }
        let of_callee = |(method, lines): (_, Vec<_>)| {
            (method, self.inlined(method).input_stacks(lines.into_iter()))
        };
        let of_callees: BTreeMap<_, _> = wanted.into_iter().map(of_callee).collect();

        for line in lines.filter(|&line| self.frames.get(line).is_some()) {
            let mut joined = Joined::default();
            for frame in self.frames.stack(line) {
                let callee = self.inlined(frame.method);
                let mapped = &of_callees[&frame.method][&frame.line];
                let mut part = callee.or_own_frame(mapped);
                // A retracer hides a synthesized method's frame only where it is a real one. It
                // shows that of a line without a range, which may be code that had no line table.
                let is_hidden = |last: &Frame<'_>| {
                    let is_own = last.signature == callee.own_frame(0).signature;
                    last.is_hidden() || is_own && callee.was_synthesized()
                };
                if mapped.last().is_some_and(is_hidden) {
                    if frame.call.is_some() || part.len() > 1 {
                        part.pop();
                    } else if !part[0].is_hidden() {
                        // In a merged method, it is the real frame of its branch.
                        part[0].records.push(Record::Synthesized);
                    }
                }
                joined.add(part, frame.checks_receiver);
            }
            if let Some(own) = self.frames.own_line(line) {
                joined.add(self.or_own_frame(&stacks[&own]), false);
            }
            stacks.insert(line, joined.finish());
        }
        stacks
    }

    /// A line that the input's mapping skips still has a frame in a stack.
    pub(super) fn or_own_frame<'o>(&'o self, stack: &Stack<'o>) -> Stack<'o> {
        if stack.is_empty() { vec![self.own_frame(0)] } else { stack.clone() }
    }
}

/// Joins stacks, innermost first, and works out which frames a null receiver had not entered.
#[derive(Default)]
struct Joined<'o> {
    stack: Stack<'o>,
    unentered: usize,
    /// Whether a part has come that the instruction does not stand in for the null check of.
    is_settled: bool,
}

impl<'o> Joined<'o> {
    fn add(&mut self, mut part: Stack<'o>, checks_receiver: bool) {
        let own = part.iter().flat_map(|frame| &frame.records).find_map(removed_on_null);
        if !self.is_settled {
            self.unentered += if checks_receiver { part.len() } else { own.unwrap_or(0) };
        }
        self.is_settled |= !checks_receiver;
        for frame in &mut part {
            frame.records.retain(|it| removed_on_null(it).is_none());
        }
        self.stack.extend(part);
    }

    fn finish(mut self) -> Stack<'o> {
        if let Some(last) = self.stack.last_mut().filter(|_| self.unentered > 0) {
            last.records.push(Record::RewriteFrame {
                conditions: vec![ON_NULL.to_owned()],
                actions: vec![format!("removeInnerFrames({})", self.unentered)],
            });
        }
        self.stack
    }
}

fn removed_on_null(record: &Record) -> Option<usize> {
    let Record::RewriteFrame { conditions, actions } = record else { return None };
    let ([condition], [action]) = (&conditions[..], &actions[..]) else { return None };
    let count = action.strip_prefix("removeInnerFrames(")?.strip_suffix(')')?;
    count.parse().ok().filter(|_| condition == ON_NULL)
}
