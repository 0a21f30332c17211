//! Two builds side by side. The JSON of `diff` is this type.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::measure::{Build, Table};
use crate::report::Size;

#[derive(Serialize)]
pub struct Comparison {
    /// If both are APKs or bundles. The file's size is `raw`, and what it takes to download is `deflated`.
    pub archive: Option<Row>,
    pub dex: Row,
    /// The kinds of file in those archives.
    pub contents: Vec<Row>,
    pub sections: Vec<Row>,
    /// These three have only what differs in raw bytes.
    pub packages: Vec<Row>,
    pub classes: Vec<Row>,
    pub methods: Vec<Row>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Row {
    pub name: String,
    pub before: Size,
    pub after: Size,
}

impl Comparison {
    pub fn new(old: &Build, new: &Build, paths: [&Path; 2]) -> Comparison {
        // Names that R8 has made up mean the same only under one mapping.
        let is_same_mapping = old.unmapped_id == new.unmapped_id;
        let unmapped = [(old, paths[0], "before"), (new, paths[1], "after")].into_iter();
        let warnings = unmapped.filter_map(|(build, path, side)| {
            let id = build.unmapped_id.as_ref().filter(|_| !is_same_mapping)?;
            Some(format!(
                "{}: is minified, and its mapping {id} is not near it, so classes cannot be \
                 compared. Pass it with --{side}-mapping",
                path.display()
            ))
        });
        let changed = |table: fn(&Build) -> &Table| {
            let rows = compare(table(old), table(new)).into_iter();
            rows.filter(|row| is_same_mapping && row.before.raw != row.after.raw).collect()
        };
        let archive = old.archive.zip(new.archive);
        let archive = archive.map(|(before, after)| Row { name: "archive".into(), before, after });
        let total = |build: &Build| build.sections.values().copied().sum();
        Comparison {
            dex: Row { name: "total".into(), before: total(old), after: total(new) },
            contents: archive.iter().flat_map(|_| compare(&old.contents, &new.contents)).collect(),
            archive,
            sections: compare(&old.sections, &new.sections),
            packages: changed(|build| &build.packages),
            classes: changed(|build| &build.classes),
            methods: changed(|build| &build.methods),
            warnings: warnings.collect(),
        }
    }
}

/// The largest changes come first.
fn compare(before: &Table, after: &Table) -> Vec<Row> {
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let size = |table: &Table, name: &str| table.get(name).copied().unwrap_or_default();
    let row = |name: &String| Row {
        name: name.clone(),
        before: size(before, name),
        after: size(after, name),
    };
    let mut rows: Vec<Row> = names.into_iter().map(row).collect();
    rows.sort_by_key(|Row { before, after, .. }| {
        Reverse((before.raw.abs_diff(after.raw), before.deflated.abs_diff(after.deflated)))
    });
    rows
}
