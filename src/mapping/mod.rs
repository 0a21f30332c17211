//! The mapping files of R8 (up to format 2.2) and ProGuard, which lead from the names and lines
//! of a dex file back to those of the source.
//!
//! ```text
//! com.example.Shop -> a.b:
//! # {"id":"sourceFile","fileName":"Shop.kt"}
//!     int count -> a
//!     3:5:int com.example.Cart.size():17:17 -> b
//!     3:5:void pay(com.example.Cart):40 -> b
//! ```
//!
//! Lines 3 to 5 of `a.b.b` stand for a *stack* of two frames: line 17 of `size`, inlined at line
//! 40 of `pay`. A comment that holds JSON is a *record*, and says more of the line above it.

mod entry;
mod hash;
mod lines;
mod members;
mod names;
pub mod partitions;
mod read;
mod record;
mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use entry::{Entry, Signature, SourceLines, Span};
pub use hash::{HASH_PREFIX, hash_text};
pub use members::Member;
pub use names::{class_descriptor, java_name, split_package, text};
pub use record::Record;
pub use table::Entries;

pub struct Mapping {
    /// Where the file is, for messages.
    pub place: String,
    /// The `pg_map_id`, which the dex repeats.
    pub id: Option<String>,
    /// Whether a `pg_map_hash` or a list of partitions has shown that the text is whole.
    pub is_whole: bool,
    /// The other properties and records before the first class, without their `#`.
    pub header: Vec<String>,
    /// A version of the format that the file names, and that is newer than ours.
    pub newer_version: Option<String>,
    classes: Vec<Class>,
    /// Indexes `classes` by the descriptor in the dex.
    by_name: FxHashMap<Box<[u8]>, usize>,
}

/// Names are as Java writes them: `com.example.Outer$Inner`.
pub struct Class {
    pub source: String,
    pub name: String,
    pub records: Vec<Record>,
    /// Where its first line starts in the file.
    offset: usize,
    table: Arc<table::Table>,
    rows: Range<usize>,
    members: members::Index,
    version: record::Version,
}

impl Mapping {
    /// In the file's order.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// The class that has this descriptor in the dex.
    pub fn class(&self, descriptor: &[u8]) -> Option<&Class> {
        self.by_name.get(descriptor).map(|&index| &self.classes[index])
    }

    /// What the source calls any type of the dex, such as `int` or `com.example.Cart[]`.
    pub fn source_type(&self, descriptor: &[u8]) -> Cow<'_, str> {
        let dimensions = descriptor.iter().take_while(|&&byte| byte == b'[').count();
        match self.class(&descriptor[dimensions..]) {
            Some(class) if dimensions == 0 => Cow::Borrowed(&class.source),
            Some(class) => (class.source.clone() + &"[]".repeat(dimensions)).into(),
            None => java_name(descriptor).into(),
        }
    }
}

impl Class {
    /// In the file's order.
    pub fn entries(&self) -> Entries<'_> {
        self.table.slice(self.rows.clone())
    }

    pub fn source_file(&self) -> Option<&str> {
        self.records.iter().find_map(|record| match record {
            Record::SourceFile(name) => Some(&**name),
            _ => None,
        })
    }
}
