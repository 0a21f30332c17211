//! The entries of one class, stored apart from the file's text.
//!
//! A mapping is ten times as large as its dex, since each inlined frame spells out its signature.
//! A table has each signature and each name once, so the text need not stay in memory.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Entry, Record, Signature, SourceLines, Span};

pub(super) struct Table {
    rows: Vec<Row>,
    signatures: Vec<StoredSignature>,
    strings: Vec<Box<str>>,
    /// The first list is empty, for the rows that have none.
    records: Vec<Vec<Record>>,
}

/// An [`Entry`], with indexes into its table.
struct Row {
    lines: Option<Span>,
    source_lines: SourceLines,
    source: u32,
    name: u32,
    records: u32,
}

struct StoredSignature {
    class: Option<u32>,
    name: u32,
    ty: u32,
    parameters: Option<u32>,
}

/// Neighbouring entries of a class: all of them, those of a member, or a stack.
#[derive(Clone, Copy)]
pub struct Entries<'a> {
    table: &'a Table,
    rows: &'a [Row],
}

pub(super) struct TableBuilder<'t> {
    rows: Vec<Row>,
    signatures: IndexSet<Signature<'t>, FxBuildHasher>,
    strings: IndexSet<&'t str, FxBuildHasher>,
    records: Vec<Vec<Record>>,
}

impl Table {
    pub fn entries(&self) -> Entries<'_> {
        Entries { table: self, rows: &self.rows }
    }

    pub fn slice(&self, range: Range<usize>) -> Entries<'_> {
        Entries { table: self, rows: &self.rows[range] }
    }

    /// The name in the dex of the entry at this index.
    pub fn name(&self, index: usize) -> &str {
        self.string(self.rows[index].name)
    }

    pub fn source(&self, index: usize) -> Signature<'_> {
        self.signature(self.rows[index].source)
    }

    /// Those of all its entries.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().flatten()
    }

    fn string(&self, index: u32) -> &str {
        &self.strings[index as usize]
    }

    fn signature(&self, index: u32) -> Signature<'_> {
        let StoredSignature { class, name, ty, parameters } = self.signatures[index as usize];
        let string = |index| self.string(index);
        let (class, parameters) = (class.map(string), parameters.map(string));
        Signature { class, name: string(name), ty: string(ty), parameters }
    }

    fn entry(&self, row: &Row) -> Entry<'_> {
        Entry {
            lines: row.lines,
            source: self.signature(row.source),
            source_lines: row.source_lines,
            name: self.string(row.name),
            records: &self.records[row.records as usize],
        }
    }
}

impl Row {
    /// Whether the two are neighbours in one stack. Overloads may have equal lines too, but only
    /// a caller has a single number for its own.
    fn is_inlined_in(&self, next: &Row) -> bool {
        self.lines.is_some()
            && (self.lines, self.name) == (next.lines, next.name)
            && matches!(next.source_lines, SourceLines::Call(_))
    }
}

impl<'a> Entries<'a> {
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Entry<'a>> + ExactSizeIterator {
        self.rows.iter().map(|row| self.table.entry(row))
    }

    pub fn is_empty(self) -> bool {
        self.rows.is_empty()
    }

    /// Each has its innermost frame first. A field has one stack of one entry.
    pub fn stacks(self) -> impl Iterator<Item = Entries<'a>> {
        self.rows.chunk_by(Row::is_inlined_in).map(move |rows| Entries { rows, ..self })
    }

    /// Of a stack: the lines that the device shows.
    pub fn lines(self) -> Option<Span> {
        self.rows[0].lines
    }

    /// Of a stack: its outermost frame.
    pub fn outermost(self) -> Entry<'a> {
        self.iter().next_back().expect("a stack has a frame")
    }
}

impl<'t> TableBuilder<'t> {
    pub fn with_capacity(entries: usize) -> Self {
        let (signatures, strings) = Default::default();
        let (rows, records) = (Vec::with_capacity(entries), vec![Vec::new()]);
        TableBuilder { rows, signatures, strings, records }
    }

    /// The entry's records come after it, by [`Self::records_of_last`].
    pub fn push(&mut self, entry: Entry<'t>) {
        let Entry { lines, source_lines, .. } = entry;
        let source = self.signatures.insert_full(entry.source).0 as u32;
        let name = self.strings.insert_full(entry.name).0 as u32;
        self.rows.push(Row { lines, source_lines, source, name, records: 0 });
    }

    /// `None` before the first entry.
    pub fn records_of_last(&mut self) -> Option<&mut Vec<Record>> {
        let row = self.rows.last_mut()?;
        if row.records == 0 {
            row.records = self.records.len() as u32;
            // Most lines that have a record have one.
            self.records.push(Vec::with_capacity(1));
        }
        self.records.last_mut()
    }

    pub fn finish(self) -> Table {
        let TableBuilder { rows, signatures, mut strings, mut records } = self;
        let mut index = |string| strings.insert_full(string).0 as u32;
        let signatures = signatures.iter().map(|it| StoredSignature {
            class: it.class.map(&mut index),
            name: index(it.name),
            ty: index(it.ty),
            parameters: it.parameters.map(&mut index),
        });
        let signatures = signatures.collect();
        records.shrink_to_fit();
        Table { rows, signatures, strings: strings.iter().map(|&it| it.into()).collect(), records }
    }
}
