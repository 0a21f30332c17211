//! Which entries of a class belong to which field or method of the dex.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Class, Entry, Record, Signature, text};

/// The entries of one field or method.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Its own frame, which is the outermost.
    pub source: Signature<'a>,
    /// What the records under its own frames say.
    pub is_synthesized: bool,
    pub is_outline: bool,
    entries: &'a [Entry<'a>],
}

pub(super) struct Indexed<'a> {
    name: &'a str,
    descriptor: String,
    source: usize,
    entries: Range<usize>,
    is_synthesized: bool,
    is_outline: bool,
}

impl<'a> Member<'a> {
    /// Each has its innermost frame first. A field has one stack of one entry.
    pub fn stacks(&self) -> impl Iterator<Item = &'a [Entry<'a>]> + use<'a> {
        self.entries.chunk_by(Entry::is_inlined_in)
    }
}

impl Class<'_> {
    /// The member that has this name in the dex, and a descriptor such as `I` or `(J)V`. R8 leaves
    /// out one that it did not rename and that has no lines.
    pub fn member(&self, name: &[u8], descriptor: &[u8]) -> Option<Member<'_>> {
        let (named, descriptor) = (self.named(name), text(descriptor));
        let exact = named.get(named.partition_point(|it| *it.descriptor < *descriptor));
        let found = exact.filter(|it| it.descriptor == descriptor).or_else(|| {
            // Older formats do not say where R8 has changed a signature.
            let is_method = |descriptor: &str| descriptor.starts_with('(');
            let (methods, fields) =
                named.split_at(named.partition_point(|it| is_method(&it.descriptor)));
            let alike = if is_method(&descriptor) { methods } else { fields };
            alike.first().filter(|_| alike.len() == 1 && !self.version.has_residual_signatures())
        });
        found.map(|it| self.at(it))
    }

    pub fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.members.iter().map(|it| self.at(it))
    }

    /// All that have this name in the dex. A stack trace cannot tell them apart but by lines.
    pub fn overloads(&self, name: &[u8]) -> impl Iterator<Item = Member<'_>> {
        self.named(name).iter().map(|it| self.at(it))
    }

    fn named(&self, name: &[u8]) -> &[Indexed<'_>] {
        let name = &*text(name);
        let rest = &self.members[self.members.partition_point(|it| it.name < name)..];
        &rest[..rest.partition_point(|it| it.name == name)]
    }

    fn at(&self, member: &Indexed<'_>) -> Member<'_> {
        let entries = &self.entries[member.entries.clone()];
        let Indexed { is_synthesized, is_outline, .. } = *member;
        Member { source: self.entries[member.source].source, is_synthesized, is_outline, entries }
    }
}

/// `renamed` gives the name in the dex of each class of the source.
pub(super) fn index<'a>(
    entries: &[Entry<'a>],
    renamed: &FxHashMap<&'a str, &'a str>,
) -> Vec<Indexed<'a>> {
    let mut members: Vec<Indexed<'a>> = Vec::new();
    // The stacks that an outline's lines select follow their method's, and may lack its frame.
    let mut selected = FxHashSet::default();
    let mut end = 0;
    for stack in entries.chunk_by(Entry::is_inlined_in) {
        let range = end..end + stack.len();
        end = range.end;
        let Entry { name, lines, source, records, .. } = &entries[end - 1];
        let residual = records.iter().find_map(|record| match record {
            Record::ResidualSignature(descriptor) => Some(descriptor),
            _ => None,
        });
        let continued = members.last_mut().filter(|last| {
            let is_same = entries[last.source].source == *source
                && residual.is_none_or(|descriptor| *descriptor == last.descriptor);
            last.name == *name && lines.is_some_and(|it| is_same || selected.contains(&it.first))
        });
        if let Some(last) = continued {
            last.entries.end = end;
        } else {
            let rename = |class| renamed.get(class).copied().unwrap_or(class);
            let descriptor = residual.cloned().unwrap_or_else(|| source.descriptor(rename));
            let (is_synthesized, is_outline) = (false, false);
            members.push(Indexed {
                name,
                descriptor,
                source: end - 1,
                entries: range,
                is_synthesized,
                is_outline,
            });
            selected = FxHashSet::default();
        }
        for record in records {
            if let Record::OutlineCallsite { positions, .. } = record {
                selected.extend(positions.values().copied());
            }
        }
    }
    for member in &mut members {
        let source = entries[member.source].source;
        let own = entries[member.entries.clone()]
            .iter()
            .filter(|it| !it.records.is_empty() && it.source == source);
        for record in own.flat_map(|entry| &entry.records) {
            member.is_synthesized |= *record == Record::Synthesized;
            member.is_outline |= *record == Record::Outline;
        }
    }
    members
        .sort_by(|left, right| (left.name, &left.descriptor).cmp(&(right.name, &right.descriptor)));
    members
}
