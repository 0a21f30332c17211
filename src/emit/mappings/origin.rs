//! From the output back to the source: by each definition's origin to the input, and from there by its mapping.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::id::SOURCE_FILE_PREFIX;
use crate::dex::{
    Class, FieldId, FieldRef, Frames, Method, MethodId, MethodRef, Names, ProtoId, StringId, TypeId,
};
use crate::mapping::{
    self, Entries, Entry, Mapping, Member, Record, Signature, Span, java_name, text,
};
use crate::program::Program;

/// The way back to the source: the program's origins, and then the input's mapping.
#[derive(Clone, Copy)]
pub struct Sources<'s> {
    pub mapping: Option<&'s Mapping>,
    pub program: &'s Program<'s>,
}

/// What a field or method of the output was in the source.
pub struct Origin<'s> {
    /// The source's name for the class that held it in the input.
    pub class: Cow<'s, str>,
    pub member: Option<Member<'s>>,
    /// Whether Dexhone made it.
    pub is_new: bool,
    is_new_outline: bool,
    mapped_class: Option<&'s mapping::Class>,
    input_name: &'s [u8],
    /// The input's name, type and parameters, for a member that its mapping leaves out.
    unmapped: (String, Cow<'s, str>, Option<String>),
    /// For a method with inlined code: what its lines stand for, and the methods that they name.
    pub(super) frames: Frames,
    /// Sorted by id.
    inlined: Vec<(MethodId, Origin<'s>)>,
}

/// Innermost first. The stack of code that a pass has inlined is the callee's, then the caller's.
/// It is empty for a line that the input's mapping skips, and that the new one must skip too.
pub type Stack<'o> = Vec<Frame<'o>>;

#[derive(Clone, PartialEq)]
pub struct Frame<'o> {
    /// The class that `signature` means if it names none.
    pub class: &'o str,
    pub signature: Signature<'o>,
    /// More than one line if the input's mapping leaves it open.
    pub lines: Span,
    /// Those that speak of this position, and not of the whole member.
    pub records: Vec<Record>,
}

impl Frame<'_> {
    /// Whether a retracer is to drop the frame, which is a branch of a merged method.
    pub fn is_hidden(&self) -> bool {
        self.records.contains(&Record::Synthesized)
    }
}

impl<'s> Sources<'s> {
    pub fn names(self) -> &'s Names<'s> {
        &self.program.names
    }

    /// `class` is a class of the input.
    pub fn mapped_class(self, class: TypeId) -> Option<&'s mapping::Class> {
        self.mapping?.class(self.names().descriptor(class))
    }

    /// `ty` is a type of the input.
    pub fn source_type(self, ty: TypeId) -> Cow<'s, str> {
        let descriptor = self.names().descriptor(ty);
        self.mapping.map_or_else(|| java_name(descriptor).into(), |it| it.source_type(descriptor))
    }

    /// The file that retracing is to show for a class of the input, which names `in_dex`.
    pub fn source_file(self, class: TypeId, in_dex: Option<StringId>) -> Option<Cow<'s, str>> {
        let recorded = self.mapped_class(class).and_then(mapping::Class::source_file);
        // What a shrinker has put in the name's place is worse than a retracer's guess.
        let is_real = |name: &Cow<'_, str>| self.mapping.is_none() || name.contains('.');
        let in_dex = in_dex.map(|name| text(self.names().string(name))).filter(is_real);
        recorded.map(Cow::Borrowed).or(in_dex)
    }

    /// ART shows no file for a method without a debug item. That is no loss if the name says
    /// nothing or the mapping restores it, but a name may also tell which mapping to use.
    pub fn can_hide_source_file(self, class: &Class<'_>) -> bool {
        let Some(name) = class.source_file else { return true };
        let name = text(self.names().string(name));
        let input = self.program.input_class(class.ty).unwrap_or(class.ty);
        let is_restored = || self.source_file(input, class.source_file).as_ref() == Some(&name);
        matches!(&*name, "" | "SourceFile")
            || !name.starts_with(SOURCE_FILE_PREFIX) && is_restored()
    }

    pub fn field(self, field: FieldId) -> Origin<'s> {
        let input = self.program.input_field(field);
        let FieldRef { class, name, ty } = self.names().field(input.unwrap_or(field));
        self.origin(input.is_none(), class, name, self.names().descriptor(ty), ty, None)
    }

    pub fn method(self, method: &Method<'_>) -> Origin<'s> {
        let input = self.program.input_method(method.id);
        let frames = method.code.as_ref().map(|code| code.frames().clone()).unwrap_or_default();
        let inlined: BTreeSet<MethodId> = frames.iter().map(|frame| frame.method).collect();
        let inlined = inlined.into_iter().map(|it| (it, self.named_method(it, false))).collect();
        let is_new_outline = input.is_none() && self.program.is_outline(method.id);
        Origin {
            frames,
            inlined,
            is_new_outline,
            ..self.named_method(input.unwrap_or(method.id), input.is_none())
        }
    }

    /// `method` is a name of the input, unless the method is new.
    pub fn named_method(self, method: MethodId, is_new: bool) -> Origin<'s> {
        let MethodRef { class, name, proto } = self.names().method(method);
        let descriptor = descriptor(self.names(), proto);
        let proto = self.names().proto(proto);
        self.origin(is_new, class, name, &descriptor, proto.returns, Some(&proto.params))
    }

    fn origin(
        self,
        is_new: bool,
        class: TypeId,
        name: StringId,
        descriptor: &[u8],
        ty: TypeId,
        parameters: Option<&[TypeId]>,
    ) -> Origin<'s> {
        // What Dexhone made is declared with the output's types.
        let source_type = |ty| match is_new.then(|| self.program.input_class(ty)) {
            Some(None) => java_name(self.names().descriptor(ty)).into(),
            input => self.source_type(input.flatten().unwrap_or(ty)),
        };
        let input_name = self.names().string(name);
        let mapped_class = self.mapped_class(class).filter(|_| !is_new);
        let member = mapped_class.and_then(|class| class.member(input_name, descriptor));
        let mut unmapped = Default::default();
        if member.is_none() {
            let list = |types: &[TypeId]| types.iter().map(|&ty| source_type(ty)).collect();
            let parameters = parameters.map(list).map(|list: Vec<_>| list.join(","));
            let mut name = text(input_name).into_owned();
            // Sentry's retracer would also hide the inlined frames of a namesake that the class had.
            if is_new && parameters.is_some() && self.program.input_class(class).is_some() {
                name = format!("{}$dexhone", name.trim_matches(['<', '>']));
            }
            unmapped = (name, source_type(ty), parameters);
        }
        let (frames, inlined) = Default::default();
        let class = source_type(class);
        Origin {
            class,
            member,
            is_new,
            is_new_outline: false,
            mapped_class,
            input_name,
            unmapped,
            frames,
            inlined,
        }
    }
}

pub fn descriptor(names: &Names<'_>, proto: ProtoId) -> Vec<u8> {
    let proto = names.proto(proto);
    let mut bytes = vec![b'('];
    proto.params.iter().for_each(|&ty| bytes.extend(names.descriptor(ty)));
    bytes.push(b')');
    bytes.extend(names.descriptor(proto.returns));
    bytes
}

impl<'s> Origin<'s> {
    /// The origin of a method that `frames` names.
    pub(super) fn inlined(&self, method: MethodId) -> &Origin<'s> {
        &self.inlined[self.inlined.partition_point(|it| it.0 < method)].1
    }

    pub fn is_outline(&self) -> bool {
        self.is_new_outline || self.member.is_some_and(|it| it.is_outline)
    }

    pub fn is_synthesized(&self) -> bool {
        self.is_new || self.was_synthesized()
    }

    /// Whether the input's mapping says so.
    pub(super) fn was_synthesized(&self) -> bool {
        self.member.is_some_and(|it| it.is_synthesized)
    }

    /// The records that speak of the whole member, but for its descriptor.
    pub fn records(&self) -> Vec<Record> {
        let synthesized = self.is_synthesized().then_some(Record::Synthesized);
        let outline = self.is_outline().then_some(Record::Outline);
        let unknown = self.first_entry().into_iter().flat_map(|entry| entry.records);
        let unknown = unknown.filter(|record| matches!(record, Record::Unknown(_)));
        synthesized.into_iter().chain(outline).chain(unknown.cloned()).collect()
    }

    /// All that the input's mapping has under the member's name.
    pub(super) fn overloads(&self) -> impl Iterator<Item = Member<'s>> {
        self.mapped_class.into_iter().flat_map(|class| class.overloads(self.input_name))
    }

    /// R8 puts what it says of a member under this entry.
    fn first_entry(&self) -> Option<Entry<'s>> {
        Some(self.member?.entries.stacks().next()?.outermost())
    }

    pub fn own_frame(&self, line: u32) -> Frame<'_> {
        let (name, ty, parameters) = &self.unmapped;
        let unmapped = Signature { class: None, name, ty, parameters: parameters.as_deref() };
        let signature = self.member.map_or(unmapped, |member| member.source);
        Frame { class: &self.class, signature, lines: Span::at(line), records: Vec::new() }
    }

    /// Calls `found` with the entries of each of these lines of the input, and the member that has
    /// them. Returns the lines that have none.
    ///
    /// A retracer knows only the method's name, and takes the first range that has the line. Here
    /// the method's own ranges come before those of its overloads, which can only be more exact.
    pub(super) fn find_entries(
        &self,
        lines: impl Iterator<Item = u32>,
        mut found: impl FnMut(u32, Entries<'s>, &Member<'s>),
    ) -> BTreeSet<u32> {
        let mut open: BTreeSet<u32> = lines.collect();
        let mut members =
            self.member.into_iter().chain(std::iter::once_with(|| self.overloads()).flatten());
        while let Some(member) = (!open.is_empty()).then(|| members.next()).flatten() {
            let is_own = self.is_own(&member);
            for entries in member.entries.stacks().filter(|it| is_own || it.lines().is_some()) {
                let range = entries.lines().map_or(0..=u32::MAX, |it| it.first..=it.last);
                open.extract_if(range, |_| true).for_each(|line| found(line, entries, &member));
            }
        }
        open
    }

    fn is_own(&self, member: &Member<'_>) -> bool {
        self.member.is_some_and(|own| own.source == member.source)
    }

    /// What each of these lines of the input stands for.
    pub(super) fn input_stacks(
        &self,
        lines: impl Iterator<Item = u32>,
    ) -> BTreeMap<u32, Stack<'_>> {
        let mut found = BTreeMap::new();
        let open = self.find_entries(lines, |line, entries, member| {
            let mut stack: Stack<'_> = entries.iter().map(|it| self.frame(it, line)).collect();
            // R8 says it once, under a stack that may not be written again.
            if member.is_synthesized
                && !self.is_own(member)
                && let Some(last) = stack.last_mut().filter(|it| it.signature == member.source)
            {
                last.records.push(Record::Synthesized);
            }
            found.insert(line, stack);
        });
        // R8 gives no range to code before a method's first line. Retracing line 0 names the method
        // then, but a range must not say so of a synthesized one, whose frame would vanish.
        let unmapped = |line| match self.member {
            Some(_) if line > 0 || self.was_synthesized() => Vec::new(),
            _ => vec![self.own_frame(if self.is_new { 0 } else { line })],
        };
        found.extend(open.into_iter().map(|line| (line, unmapped(line))));
        found
    }

    fn frame<'o>(&'o self, entry: Entry<'o>, line: u32) -> Frame<'o> {
        let is_about_position = |record: &&Record| match record {
            Record::ResidualSignature(_) | Record::Synthesized | Record::Outline => false,
            Record::Unknown(_) => {
                !self.first_entry().is_some_and(|it| std::ptr::eq(it.records, entry.records))
            }
            _ => true,
        };
        let records = entry.records.iter().filter(is_about_position).cloned().collect();
        let lines = entry.source_lines_at(line);
        Frame { class: &self.class, signature: entry.source, lines, records }
    }
}

/// The positions and the outline of a stack that calls one.
pub fn outline_call<'s>(
    stack: &'s Stack<'_>,
) -> Option<(&'s BTreeMap<u32, u32>, &'s Option<String>)> {
    stack.iter().flat_map(|frame| &frame.records).find_map(|record| match record {
        Record::OutlineCallsite { positions, outline } => Some((positions, outline)),
        _ => None,
    })
}
