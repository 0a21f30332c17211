//! The entries of some neighbouring classes, stored apart from the file's text.
//!
//! A mapping is ten times as large as its dex, since each inlined frame spells out its signature.
//! A table has each signature and each name once, so the text need not stay in memory.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::entry::EntryText;
use super::{Entry, Record, Signature, SourceLines, Span};

pub(super) struct Table {
    rows: Vec<Row>,
    signatures: Vec<StoredSignature>,
    /// String `i` lies between `bounds[i]` and the next.
    text: String,
    bounds: Vec<usize>,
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
    table: Table,
    /// The index of each, by its text in the file.
    signatures: FxHashMap<&'t str, u32>,
    strings: FxHashMap<&'t str, u32>,
    parameter_lists: FxHashMap<&'t str, u32>,
}

impl Table {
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

    fn string(&self, index: u32) -> &str {
        &self.text[self.bounds[index as usize]..self.bounds[index as usize + 1]]
    }

    fn add_string<'p>(&mut self, parts: impl IntoIterator<Item = &'p str>) -> u32 {
        self.text.extend(parts);
        self.bounds.push(self.text.len());
        self.bounds.len() as u32 - 2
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

    pub fn records(self) -> impl Iterator<Item = &'a Record> {
        self.rows.iter().flat_map(|row| &self.table.records[row.records as usize])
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
    pub fn new() -> Self {
        let (rows, signatures, text) = Default::default();
        let table = Table { rows, signatures, text, bounds: vec![0], records: vec![Vec::new()] };
        let (signatures, strings, parameter_lists) = Default::default();
        TableBuilder { table, signatures, strings, parameter_lists }
    }

    /// The index that the next entry will have.
    pub fn end(&self) -> usize {
        self.table.rows.len()
    }

    /// The entry's records come after it, by [`Self::add_record`]. The error is what was expected.
    pub fn push(&mut self, line: &'t str) -> Result<(), &'static str> {
        let EntryText { lines, source, source_lines, name } = EntryText::parse(line)?;
        let (source, name) = (self.signature(source)?, self.string(name));
        self.table.rows.push(Row { lines, source_lines, source, name, records: 0 });
        Ok(())
    }

    pub fn add_record(&mut self, record: Record) {
        let Table { rows, records, .. } = &mut self.table;
        let row = rows.last_mut().expect("a record follows its entry");
        if row.records == 0 {
            row.records = records.len() as u32;
            records.push(vec![record]);
        } else {
            records[row.records as usize].push(record);
        }
    }

    pub fn finish(self) -> Table {
        let mut table = self.table;
        table.rows.shrink_to_fit();
        table.signatures.shrink_to_fit();
        table.text.shrink_to_fit();
        table.bounds.shrink_to_fit();
        table.records.shrink_to_fit();
        table
    }

    fn signature(&mut self, text: &'t str) -> Result<u32, &'static str> {
        if let Some(&index) = self.signatures.get(text) {
            return Ok(index);
        }
        let signature = Signature::parse(text)?;
        let parameters = signature.parameters.map(|list| {
            let tidy = signature.parameter_types().flat_map(|ty| [",", ty]).skip(1);
            *self.parameter_lists.entry(list).or_insert_with(|| self.table.add_string(tidy))
        });
        let class = signature.class.map(|class| self.string(class));
        let (name, ty) = (self.string(signature.name), self.string(signature.ty));
        let index = self.table.signatures.len() as u32;
        self.table.signatures.push(StoredSignature { class, name, ty, parameters });
        self.signatures.insert(text, index);
        Ok(index)
    }

    fn string(&mut self, text: &'t str) -> u32 {
        *self.strings.entry(text).or_insert_with(|| self.table.add_string([text]))
    }
}
