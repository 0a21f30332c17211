//! Which entries of a class belong to which field or method of the dex.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Class, Entries, Entry, Record, Signature, text};

/// The entries of one field or method.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Its own frame, which is the outermost.
    pub source: Signature<'a>,
    /// What the records under its own frames say.
    pub is_synthesized: bool,
    pub is_outline: bool,
    pub entries: Entries<'a>,
}

#[derive(Default)]
pub(super) struct Index {
    /// Sorted by name and descriptor.
    members: Vec<Indexed>,
    /// All their names and descriptors, so that a search stays within few lines of the cache.
    keys: String,
}

struct Indexed {
    /// Where its name starts in [`Index::keys`], where its descriptor does, and where that ends.
    key: [usize; 3],
    /// The entry of its own frame.
    source: usize,
    entries: Range<usize>,
    is_synthesized: bool,
    is_outline: bool,
}

impl Index {
    fn name(&self, member: &Indexed) -> &str {
        &self.keys[member.key[0]..member.key[1]]
    }

    fn descriptor(&self, member: &Indexed) -> &str {
        &self.keys[member.key[1]..member.key[2]]
    }

    fn named(&self, name: &[u8]) -> &[Indexed] {
        let name = &*text(name);
        let rest = &self.members[self.members.partition_point(|it| self.name(it) < name)..];
        &rest[..rest.partition_point(|it| self.name(it) == name)]
    }
}

impl Class {
    /// The member that has this name in the dex, and a descriptor such as `I` or `(J)V`. R8 leaves
    /// out one that it did not rename and that has no lines.
    pub fn member(&self, name: &[u8], descriptor: &[u8]) -> Option<Member<'_>> {
        let (index, descriptor) = (&self.members, &*text(descriptor));
        let named = index.named(name);
        let exact = named.get(named.partition_point(|it| index.descriptor(it) < descriptor));
        let found = exact.filter(|it| index.descriptor(it) == descriptor).or_else(|| {
            // Older formats do not say where R8 has changed a signature.
            let is_method = |descriptor: &str| descriptor.starts_with('(');
            let (methods, fields) =
                named.split_at(named.partition_point(|it| is_method(index.descriptor(it))));
            let alike = if is_method(descriptor) { methods } else { fields };
            alike.first().filter(|_| alike.len() == 1 && !self.version.has_residual_signatures())
        });
        found.map(|it| self.at(it))
    }

    pub fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.members.members.iter().map(|it| self.at(it))
    }

    /// All that have this name in the dex. A stack trace cannot tell them apart but by lines.
    pub fn overloads(&self, name: &[u8]) -> impl Iterator<Item = Member<'_>> {
        self.members.named(name).iter().map(|it| self.at(it))
    }

    fn at(&self, member: &Indexed) -> Member<'_> {
        let entries = self.table.slice(member.entries.clone());
        let Indexed { is_synthesized, is_outline, .. } = *member;
        Member { source: self.table.source(member.source), is_synthesized, is_outline, entries }
    }
}

/// `renamed` gives the name in the dex of each class of the source.
pub(super) fn index(class: &Class, renamed: &FxHashMap<&str, &str>) -> Index {
    let (table, mut members, mut keys) = (&class.table, Vec::<Indexed>::new(), String::new());
    // The stacks that an outline's lines select follow their method's, and may lack its frame.
    let mut selected = FxHashSet::default();
    let mut end = class.rows.start;
    for stack in class.entries().stacks() {
        let range = end..end + stack.iter().len();
        end = range.end;
        let Entry { name, lines, source, records, .. } = stack.outermost();
        let residual = records.iter().find_map(|record| match record {
            Record::ResidualSignature(descriptor) => Some(descriptor),
            _ => None,
        });
        let continued = members.last_mut().filter(|last| {
            let is_same = table.source(last.source) == source
                && residual.is_none_or(|descriptor| *descriptor == keys[last.key[1]..]);
            table.name(last.source) == name
                && lines.is_some_and(|it| is_same || selected.contains(&it.first))
        });
        if let Some(last) = continued {
            last.entries.end = end;
        } else {
            let rename = |class| renamed.get(class).copied().unwrap_or(class);
            let start = keys.len();
            keys.extend([name, &residual.cloned().unwrap_or_else(|| source.descriptor(rename))]);
            let (is_synthesized, is_outline) = (false, false);
            members.push(Indexed {
                key: [start, start + name.len(), keys.len()],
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
        let (source, entries) = (table.source(member.source), table.slice(member.entries.clone()));
        let own = entries.iter().filter(|it| !it.records.is_empty() && it.source == source);
        for record in own.flat_map(|entry| entry.records) {
            member.is_synthesized |= *record == Record::Synthesized;
            member.is_outline |= *record == Record::Outline;
        }
    }
    members.sort_by_key(|&Indexed { key: [name, descriptor, end], .. }| {
        (&keys[name..descriptor], &keys[descriptor..end])
    });
    members.shrink_to_fit();
    keys.shrink_to_fit();
    Index { members, keys }
}
