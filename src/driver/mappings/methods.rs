//! The entries of the methods that share one name, and so one space of lines.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::numbering::{Numbered, Run};
use super::origin::{Frame, Origin, descriptor, outline_call};
use crate::dex::{Access, MethodId, MethodRef, Names};
use crate::mapping::{Entry, Record, Signature, SourceLines, Span, text};

/// The lines of each outline: the new one, and the input's.
pub struct Outlines(FxHashMap<MethodId, BTreeMap<u32, u32>>);

impl Outlines {
    pub fn new<'m, 'o: 'm>(methods: impl Iterator<Item = &'m Numbered<'o>>) -> Outlines {
        let lines = |it: &Numbered<'_>| it.lines().map(|(site, new)| (new, site.line)).collect();
        let outlines = methods.filter(|it| it.origin.is_outline());
        Outlines(outlines.map(|it| (it.method.id, lines(it))).collect())
    }
}

/// Writes the entries of one member.
pub struct MemberWriter<'w> {
    out: &'w mut String,
    /// The source's name for the class that is being written.
    holder: &'w str,
    name: &'w str,
    /// The member's own frame, if the input's mapping has it.
    own: Option<Signature<'w>>,
    /// The records of the whole member and its descriptor, until its own frame has taken them.
    pending: Option<(Vec<Record<'w>>, &'w str)>,
}

impl<'w> MemberWriter<'w> {
    /// `name` and `descriptor` are those in the output.
    pub fn new(
        out: &'w mut String,
        holder: &'w str,
        origin: &'w Origin<'w>,
        name: &'w str,
        descriptor: &'w str,
    ) -> Self {
        let own = origin.member.map(|member| member.source);
        MemberWriter { out, holder, name, own, pending: Some((origin.records(), descriptor)) }
    }

    /// Where R8 has merged methods or inlined a constructor, some stacks end in another's frame.
    fn is_own(&self, frame: &Frame<'_>) -> bool {
        self.own.is_none_or(|own| own == frame.signature)
    }

    /// `call` takes the place of the input's record of a call to an outline.
    pub fn stack(&mut self, lines: Option<Span>, frames: &[Frame<'_>], call: Option<&Record<'_>>) {
        for (depth, frame) in frames.iter().enumerate() {
            let moved_from = Some(frame.class).filter(|class| *class != self.holder);
            let source =
                Signature { class: frame.signature.class.or(moved_from), ..frame.signature };
            let source_lines = match lines {
                None => SourceLines::Same,
                Some(_) if depth == 0 => SourceLines::Span(frame.lines),
                Some(_) => SourceLines::Call(frame.lines.first),
            };
            let records = frame.records.iter().filter_map(|record| match record {
                Record::OutlineCallsite { .. } => call,
                record => Some(record),
            });
            let mut records: Vec<_> = records.cloned().collect();
            if depth + 1 == frames.len()
                && self.is_own(frame)
                && let Some((of_member, descriptor)) = self.pending.take()
            {
                records = [records, of_member].concat();
                if source.descriptor(|class| class) != descriptor {
                    records.push(Record::ResidualSignature(descriptor.to_owned()));
                }
            }
            let entry = Entry { lines, source, source_lines, name: self.name, records };
            let _ = write!(self.out, "{entry}");
        }
    }

    /// As [`Self::stack`], in two ranges where one would be misread.
    fn range(&mut self, span: Span, frames: &[Frame<'_>], call: Option<&Record<'_>>) {
        // Sentry's retracer takes line 0 for no line, and gives it frames only from a range `0:0`.
        // It also tries the outline positions of that range for every other line.
        let has_zero = span.first == 0 && call.is_none();
        // Ranges of equal width would pair off lines that the input left open.
        let pairs_off = span.width() == frames[0].lines.width();
        if span.width() > 0 && (has_zero || pairs_off) {
            self.stack(Some(Span::at(span.first)), frames, call);
            self.range(Span { first: span.first + 1, ..span }, frames, call);
        } else {
            self.stack(Some(span), frames, call);
        }
    }
}

pub fn write(
    out: &mut String,
    names: &Names<'_>,
    outlines: &Outlines,
    holder: &str,
    overloads: &[&Numbered<'_>],
) {
    let has_bare = overloads.iter().any(|it| it.is_bare());
    let mut spare_lines = overloads.iter().map(|it| it.end()).max().unwrap_or(0)..;
    let mut spare_line = || spare_lines.next().expect("the range has no end");
    let mut outermost = Vec::new();
    for numbered in overloads {
        let Numbered { method, origin, runs, .. } = numbered;
        let MethodRef { name, proto, .. } = names.method(method.id);
        let (name, descriptor) = (text(names.string(name)), descriptor(names, proto));
        let descriptor = text(&descriptor);
        let mut writer = MemberWriter::new(out, holder, origin, &name, &descriptor);
        let ends = runs.iter().filter_map(|run| run.stack.last());
        if !ends.clone().any(|frame| writer.is_own(frame)) {
            outermost.push(origin.own_frame(0).signature);
            // An entry without lines would claim skipped lines, and line 0 of an overload.
            let needs_line =
                (has_bare || !runs.is_empty()) && !method.access.contains(Access::NATIVE);
            writer.stack(needs_line.then(|| Span::at(spare_line())), &[origin.own_frame(0)], None);
        }

        outermost.extend(ends.map(|frame| frame.signature));

        // The input's lines that outlines select, each with the spare line that replaces it.
        let mut selected = BTreeMap::new();
        for (index, run) in runs.iter().enumerate().filter(|(_, run)| !run.stack.is_empty()) {
            let select = |line| *selected.entry(line).or_insert_with(&mut spare_line);
            let call = call_record(names, outlines, numbered, run, select);
            writer.range(numbered.span(index), &run.stack, call.as_ref());
        }
        let stacks = origin.stacks(selected.keys().copied());
        let mut selected: Vec<_> = selected.iter().map(|(old, &new)| (new, &stacks[old])).collect();
        selected.sort_unstable_by_key(|&(line, _)| line);
        for (line, stack) in selected {
            writer.stack(Some(Span::at(line)), &origin.or_own_frame(stack), None);
        }
    }

    // If the first and the last stack end in one frame, R8's retracer takes all for that method's,
    // and hides them all if it is synthesized.
    if let [first, between @ .., last] = &outermost[..]
        && let Some(&source) = between.iter().find(|it| first == last && *it != last)
    {
        let name = &text(names.string(names.method(overloads[0].method.id).name));
        let (lines, source_lines) = (Some(Span::at(spare_line())), SourceLines::Span(Span::at(0)));
        let _ = write!(out, "{}", Entry { lines, source, source_lines, name, records: Vec::new() });
    }
}

/// The record of a run that calls an outline. Both ends of its positions have new lines.
fn call_record(
    names: &Names<'_>,
    outlines: &Outlines,
    caller: &Numbered<'_>,
    run: &Run<'_>,
    mut select: impl FnMut(u32) -> u32,
) -> Option<Record<'static>> {
    let (callee, (positions, outline)) = (run.outline?, outline_call(&run.stack)?);
    let Some(lines) = outlines.0.get(&callee) else {
        // The outline is in a part of the app that this run does not change.
        let positions = positions.iter().map(|(&line, &target)| (line, select(target))).collect();
        return Some(Record::OutlineCallsite { positions, outline: outline.clone() });
    };
    let call_line = caller.sites[run.sites.start].line;
    let target = |old| positions.get(old).copied().unwrap_or(call_line);
    let positions = lines.iter().map(|(&new, old)| (new, select(target(old)))).collect();
    let MethodRef { class, name, proto } = names.method(callee);
    let outline = [names.descriptor(class), names.string(name), &descriptor(names, proto)].concat();
    Some(Record::OutlineCallsite { positions, outline: Some(text(&outline).into_owned()) })
}
