//! The entries of the methods that share one name, and so one space of lines.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::numbering::{Numbered, Run};
use super::origin::{Frame, Origin, Sources, Stack, descriptor, outline_call};
use crate::dex::{Access, MethodId, MethodRef, Names};
use crate::mapping::{Entry, Record, Signature, SourceLines, Span, text};

/// The lines of each outline: the new one, and the input's.
pub struct Outlines(FxHashMap<MethodId, BTreeMap<u32, u32>>);

impl Outlines {
    pub fn new<'m, 'o: 'm>(methods: impl Iterator<Item = &'m Numbered<'o>>) -> Outlines {
        let lines = |it: &Numbered<'_>| it.lines().map(|(site, new)| (new, site.line)).collect();
        let outlines = methods.filter(|it| it.is_outline);
        Outlines(outlines.map(|it| (it.method.id, lines(it))).collect())
    }
}

/// Writes the entries of the members that have one name in the output.
///
/// Where methods were merged or a constructor was inlined, a stack ends in the frame of a *branch*,
/// and not in the member's own. R8's retracer takes each branch for a member, and takes members with
/// one descriptor for the same. If one of those is synthesized, it drops the frames of all.
pub struct MemberWriter<'w> {
    out: &'w mut String,
    /// The source's name for the class that is being written.
    holder: &'w str,
    name: &'w str,
    /// The member that is being written, and its descriptor in the output.
    member: Option<(&'w Origin<'w>, &'w str)>,
    /// Whether its own frame has yet to take the records that are written once.
    is_undescribed: bool,
    /// The outermost frame of each stack, but for repeats.
    ends: Vec<End<'w>>,
    /// The descriptors that members and branches have. `None` if they need not differ.
    descriptors: Option<FxHashMap<String, Option<End<'w>>>>,
}

#[derive(Clone, Copy, PartialEq)]
struct End<'w> {
    source: Signature<'w>,
    is_hidden: bool,
}

impl<'w> MemberWriter<'w> {
    pub fn new(out: &'w mut String, holder: &'w str, name: &'w str) -> Self {
        let (member, ends, descriptors) = Default::default();
        MemberWriter { out, holder, name, member, is_undescribed: false, ends, descriptors }
    }

    /// Writes a member that has no stack but its own frame.
    pub fn declare(&mut self, origin: &'w Origin<'w>, descriptor: &'w str, line: Option<u32>) {
        self.begin(origin, descriptor);
        self.stack(line.map(Span::at), &[origin.own_frame(0)], None);
    }

    fn begin(&mut self, origin: &'w Origin<'w>, descriptor: &'w str) {
        (self.member, self.is_undescribed) = (Some((origin, descriptor)), true);
    }

    /// With its class, unless that is the one being written.
    fn source(&self, frame: &Frame<'w>) -> Signature<'w> {
        let class = frame.signature.class.unwrap_or(frame.class);
        Signature { class: Some(class).filter(|it| *it != self.holder), ..frame.signature }
    }

    fn is_own(&self, origin: &'w Origin<'w>, frame: &Frame<'w>) -> bool {
        self.source(frame) == self.source(&origin.own_frame(0))
    }

    /// `call` takes the place of the input's record of a call to an outline.
    fn stack(&mut self, lines: Option<Span>, frames: &[Frame<'w>], call: Option<&Record>) {
        for (depth, frame) in frames.iter().enumerate() {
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
            if depth + 1 == frames.len() {
                records.extend(self.records_of_end(frame));
            }
            let (source, name) = (self.source(frame), self.name);
            Entry { lines, source, source_lines, name, records: &records }.write(self.out);
        }
    }

    /// What says whose stack ends in this frame. It holds until a stack ends in another.
    fn records_of_end(&mut self, frame: &Frame<'w>) -> Vec<Record> {
        let (origin, descriptor) = self.member.expect("a member has begun");
        let end = End { source: self.source(frame), is_hidden: frame.is_hidden() };
        let is_own = self.is_own(origin, frame);
        let is_first = is_own && std::mem::take(&mut self.is_undescribed);
        let is_repeat = self.ends.last() == Some(&end);
        self.ends.extend((!is_repeat).then_some(end));
        if !is_first && (is_repeat || self.descriptors.is_none()) {
            return Vec::new();
        }
        let implied = end.source.descriptor(|class| class);
        let (mut records, descriptor) = match is_own {
            true => (origin.records(), descriptor.to_owned()),
            false => (Vec::new(), self.descriptor_of_branch(end, &implied)),
        };
        records.retain(|it| is_first || !matches!(it, Record::Unknown(_)));
        records.retain(|it| !frame.records.contains(it));
        records.extend((descriptor != implied).then_some(Record::ResidualSignature(descriptor)));
        records
    }

    /// The one that its signature implies, unless another has that. Any other will do then.
    fn descriptor_of_branch(&mut self, branch: End<'w>, implied: &str) -> String {
        let taken = self.descriptors.as_mut();
        let owner = taken.map(|taken| *taken.entry(implied.into()).or_insert(Some(branch)));
        match owner.is_none_or(|owner| owner == Some(branch)) {
            true => implied.to_owned(),
            false => format!("(LBranch{};)V", self.ends.len()),
        }
    }

    /// As [`Self::stack`], in two ranges where one would be misread.
    fn range(&mut self, span: Span, frames: &[Frame<'w>], call: Option<&Record>) {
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

/// A numbered method, with the stacks that its runs stand for.
struct Traced<'o> {
    numbered: &'o Numbered<'o>,
    origin: &'o Origin<'o>,
    stacks: BTreeMap<u32, Stack<'o>>,
}

impl<'o> Traced<'o> {
    fn new((&numbered, origin): (&&'o Numbered<'o>, &'o Origin<'o>)) -> Self {
        let stacks = origin.stacks(numbered.runs.iter().map(|run| numbered.old_line(run)));
        Traced { numbered, origin, stacks }
    }

    fn runs(&self) -> impl Iterator<Item = (&Run, &Stack<'o>)> {
        self.numbered.runs.iter().map(|run| (run, &self.stacks[&self.numbered.old_line(run)]))
    }

    fn outermost_frames(&self) -> impl Iterator<Item = &Frame<'o>> {
        self.runs().filter_map(|(_, stack)| stack.last())
    }

    /// Whether a retracer does more with some frame of the method than to show it.
    fn has_special_frames(&self) -> bool {
        self.origin.is_synthesized()
            || self.origin.is_outline()
            || self.outermost_frames().any(Frame::is_hidden)
    }
}

pub fn write(
    out: &mut String,
    sources: Sources<'_>,
    outlines: &Outlines,
    holder: &str,
    overloads: &[&Numbered<'_>],
) {
    let names = sources.names();
    let origins: Vec<_> = overloads.iter().map(|it| sources.method(it.method)).collect();
    let traced: Vec<_> = overloads.iter().zip(&origins).map(Traced::new).collect();
    let has_bare = overloads.iter().any(|it| it.is_bare());
    let mut spare_lines = overloads.iter().map(|it| it.end()).max().unwrap_or(0)..;
    let mut spare_line = || spare_lines.next().expect("the range has no end");
    let name = text(names.string(names.method(overloads[0].method.id).name));
    let descriptor_of = |it: &&Numbered<'_>| {
        text(&descriptor(names, names.method(it.method.id).proto)).into_owned()
    };
    let descriptors: Vec<String> = overloads.iter().map(descriptor_of).collect();
    let mut writer = MemberWriter::new(out, holder, &name);
    if traced.iter().any(Traced::has_special_frames) {
        writer.descriptors = Some(descriptors.iter().map(|it| (it.clone(), None)).collect());
    }
    for (traced, descriptor) in traced.iter().zip(&descriptors) {
        let Traced { numbered, origin, .. } = *traced;
        let Numbered { method, runs, .. } = numbered;
        if traced.outermost_frames().any(|it| writer.is_own(origin, it)) {
            writer.begin(origin, descriptor);
        } else {
            // An entry without lines would claim skipped lines, and line 0 of an overload.
            let needs_line =
                (has_bare || !runs.is_empty()) && !method.access.contains(Access::NATIVE);
            writer.declare(origin, descriptor, needs_line.then(&mut spare_line));
        }

        // The input's lines that outlines select, each with the spare line that replaces it.
        let mut selected = BTreeMap::new();
        for (index, (run, stack)) in traced.runs().enumerate().filter(|(_, it)| !it.1.is_empty()) {
            let select = |line| *selected.entry(line).or_insert_with(&mut spare_line);
            let call = call_record(names, outlines, numbered, run, stack, select);
            writer.range(numbered.span(index), stack, call.as_ref());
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
    if let [first, between @ .., last] = &writer.ends[..]
        && first.source == last.source
        && let Some(&End { source, is_hidden }) = between.iter().find(|it| it.source != last.source)
    {
        let records = Vec::from_iter(is_hidden.then_some(Record::Synthesized));
        let frame = Frame { class: holder, signature: source, lines: Span::at(0), records };
        writer.stack(Some(Span::at(spare_line())), &[frame], None);
    }
}

/// The record of a run that calls an outline. Both ends of its positions have new lines.
fn call_record(
    names: &Names<'_>,
    outlines: &Outlines,
    caller: &Numbered<'_>,
    run: &Run,
    stack: &Stack<'_>,
    mut select: impl FnMut(u32) -> u32,
) -> Option<Record> {
    let (callee, (positions, outline)) = (run.outline?, outline_call(stack)?);
    let Some(lines) = outlines.0.get(&callee) else {
        // The outline is in a part of the app that this run does not change.
        let positions = positions.iter().map(|(&line, &target)| (line, select(target))).collect();
        return Some(Record::OutlineCallsite { positions, outline: outline.clone() });
    };
    let call_line = caller.old_line(run);
    let target = |old| positions.get(old).copied().unwrap_or(call_line);
    let positions = lines.iter().map(|(&new, old)| (new, select(target(old)))).collect();
    let MethodRef { class, name, proto } = names.method(callee);
    let outline = [names.descriptor(class), names.string(name), &descriptor(names, proto)].concat();
    Some(Record::OutlineCallsite { positions, outline: Some(text(&outline).into_owned()) })
}
