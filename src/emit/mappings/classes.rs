//! The text of the classes: those of the output, those that are gone, and those of other code.

use std::borrow::Cow;
use std::fmt::Write;
use std::io;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::methods::{self, MemberWriter, Outlines};
use super::numbering::Numbered;
use super::origin::Sources;
use crate::dex::{Class, FieldRef, FileInfo};
use crate::mapping::{self, Record, java_name, text};

/// With a number, R8's name for a class that is gone, but whose file a frame may still need.
const REMOVED: &str = "R8$$REMOVED$$CLASS$$";

/// So many classes have their text in memory together.
const BATCH: usize = 256;

/// A class of the new mapping.
struct Section<'s> {
    /// Its first line.
    heading: String,
    content: Content<'s>,
}

enum Content<'s> {
    Output(&'s Class<'s>, &'s [Numbered<'s>]),
    OtherCode(&'s mapping::Class),
    /// With the name of its source file.
    Removed(Cow<'s, str>),
}

/// Hands `take` the text of each class, sorted by the names in the source.
pub fn write(
    sources: Sources<'_>,
    numbered: &[Vec<Numbered<'_>>],
    outlines: &Outlines,
    mut take: impl FnMut(&str) -> io::Result<()> + Send,
) -> io::Result<()> {
    let mut texts = Vec::<String>::new();
    for batch in sections(sources, numbered).chunks(BATCH).chain([&[][..]]) {
        let (taken, next) = rayon::join(
            || texts.iter().try_for_each(|text| take(text)),
            || batch.par_iter().with_max_len(8).map(|it| it.text(sources, outlines)).collect(),
        );
        taken?;
        texts = next;
    }
    Ok(())
}

fn sections<'s>(sources: Sources<'s>, numbered: &'s [Vec<Numbered<'s>>]) -> Vec<Section<'s>> {
    let classes = &sources.program.classes;
    let of_output = |(class, methods): (&'s Class<'s>, &'s Vec<_>)| {
        let name = java_name(sources.names().descriptor(class.ty));
        Section::new(&source_name(sources, class), &name, Content::Output(class, methods))
    };
    let mut sections: Vec<_> = classes.iter().zip(numbered).map(of_output).collect();

    let names = sources.names();
    let read = sources.program.files.iter().flat_map(FileInfo::classes_as_read);
    let surviving: FxHashSet<_> =
        classes.iter().filter_map(|class| sources.program.input_class(class.ty)).collect();
    let mut removed: Vec<_> = (read.clone().filter(|(ty, _)| !surviving.contains(ty)))
        .filter_map(|&(ty, file)| Some((sources.source_type(ty), sources.source_file(ty, file)?)))
        .collect();

    // What the mapping says of other code stays, unless the output has taken its name.
    let input_types = read.map(|&(ty, _)| ty).chain(surviving.iter().copied());
    let of_input: FxHashSet<_> =
        input_types.filter_map(|ty| sources.mapped_class(ty)).map(std::ptr::from_ref).collect();
    let taken: FxHashSet<_> = classes.iter().map(|it| java_name(names.descriptor(it.ty))).collect();
    let mapped = sources.mapping.map_or(&[][..], |mapping| mapping.classes());
    let others = mapped.iter().filter(|&class| !of_input.contains(&std::ptr::from_ref(class)));
    let (displaced, others): (Vec<_>, Vec<_>) = others.partition(|it| taken.contains(&it.name));
    sections.extend(
        others.into_iter().map(|it| Section::new(&it.source, &it.name, Content::OtherCode(it))),
    );
    let with_file =
        |class: &'s mapping::Class| Some(((*class.source).into(), class.source_file()?.into()));
    removed.extend(displaced.into_iter().filter_map(with_file));

    let number = |class: &mapping::Class| class.name.strip_prefix(REMOVED)?.parse().ok();
    let first = mapped.iter().filter_map(number).max().map_or(0, |last: u32| u64::from(last) + 1);
    removed.sort();
    for ((source, file), number) in removed.into_iter().zip(first..) {
        sections.push(Section::new(&source, &format!("{REMOVED}{number}"), Content::Removed(file)));
    }
    sections.sort_by(|left, right| left.heading.cmp(&right.heading));
    sections
}

impl<'s> Section<'s> {
    fn new(source: &str, name: &str, content: Content<'s>) -> Self {
        Section { heading: format!("{source} -> {name}:\n"), content }
    }

    fn text(&self, sources: Sources<'_>, outlines: &Outlines) -> String {
        let mut out = self.heading.clone();
        match self.content {
            Content::Output(class, methods) => {
                write_records(&mut out, &records_of(sources, class));
                write_members(&mut out, sources, class, methods, outlines);
            }
            Content::OtherCode(class) => {
                write_records(&mut out, &class.records);
                class.entries().iter().for_each(|entry| entry.write(&mut out));
            }
            Content::Removed(ref file) => {
                write_records(&mut out, &[Record::SourceFile(file.to_string())]);
            }
        }
        out
    }
}

fn source_name<'s>(sources: Sources<'s>, class: &Class<'_>) -> Cow<'s, str> {
    let own = || java_name(sources.names().descriptor(class.ty)).into();
    sources.program.input_class(class.ty).map_or_else(own, |input| sources.source_type(input))
}

fn records_of(sources: Sources<'_>, class: &Class<'_>) -> Vec<Record> {
    let Some(input) = sources.program.input_class(class.ty) else {
        return vec![Record::Synthesized];
    };
    let file = sources.source_file(input, class.source_file);
    let others = sources.mapped_class(input).into_iter().flat_map(|it| &it.records);
    let others = others.filter(|record| !matches!(record, Record::SourceFile(_)));
    let file = file.map(|name| Record::SourceFile(name.into_owned()));
    file.into_iter().chain(others.cloned()).collect()
}

fn write_records(out: &mut String, records: &[Record]) {
    for record in records {
        let _ = writeln!(out, "# {record}");
    }
}

fn write_members(
    out: &mut String,
    sources: Sources<'_>,
    class: &Class<'_>,
    methods: &[Numbered<'_>],
    outlines: &Outlines,
) {
    let (names, source) = (sources.names(), source_name(sources, class));
    for field in &class.fields {
        let origin = sources.field(field.id);
        if origin.member.is_some() || sources.program.input_field(field.id) != Some(field.id) {
            let FieldRef { name, ty, .. } = names.field(field.id);
            let (name, descriptor) = (text(names.string(name)), text(names.descriptor(ty)));
            MemberWriter::new(out, &source, &name).declare(&origin, &descriptor, None);
        }
    }
    let name = |it: &Numbered<'_>| names.string(names.method(it.method.id).name);
    let mut methods: Vec<_> = methods.iter().collect();
    methods.sort_by_key(|it| name(it));
    for overloads in methods.chunk_by(|left, right| name(left) == name(right)) {
        methods::write(out, sources, outlines, &source, overloads);
    }
}
