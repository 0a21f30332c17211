//! The text of the classes: those of the output, those that are gone, and those of other code.

use std::borrow::Cow;
use std::fmt::Write;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::methods::{self, MemberWriter, Outlines};
use super::numbering::Numbered;
use super::origin::Sources;
use crate::dex::{Class, FieldRef, FileInfo};
use crate::mapping::{self, Record, java_name, text};

/// With a number, R8's name for a class that is gone, but whose file a frame may still need.
const REMOVED: &str = "R8$$REMOVED$$CLASS$$";

/// Sorted by the names in the source.
pub fn write(
    sources: Sources<'_>,
    classes: &[Class<'_>],
    numbered: Vec<Vec<Numbered<'_>>>,
    outlines: &Outlines,
) -> Vec<String> {
    let defined = classes.par_iter().zip(numbered);
    let mut texts: Vec<String> =
        defined.map(|(class, methods)| of_output(sources, class, &methods, outlines)).collect();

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
    texts.par_extend(others.par_iter().copied().map(of_other_code));
    let with_file = |class: &mapping::Class| {
        Some((class.source.clone(), Cow::Owned(class.source_file()?.to_owned())))
    };
    removed.extend(displaced.into_iter().filter_map(with_file));

    let number = |class: &mapping::Class| class.name.strip_prefix(REMOVED)?.parse().ok();
    let first = mapped.iter().filter_map(number).max().map_or(0, |last: u32| u64::from(last) + 1);
    removed.sort();
    for ((source, file), number) in removed.into_iter().zip(first..) {
        let records = [Record::SourceFile(file.into_owned())];
        texts.push(heading(&source, &format!("{REMOVED}{number}"), &records));
    }
    texts.par_sort();
    texts
}

fn heading(source: &str, name: &str, records: &[Record]) -> String {
    let mut out = format!("{source} -> {name}:\n");
    for record in records {
        let _ = writeln!(out, "# {record}");
    }
    out
}

fn of_other_code(class: &mapping::Class) -> String {
    let mut out = heading(&class.source, &class.name, &class.records);
    for entry in class.entries().iter() {
        let _ = write!(out, "{entry}");
    }
    out.shrink_to_fit();
    out
}

fn of_output(
    sources: Sources<'_>,
    class: &Class<'_>,
    methods: &[Numbered<'_>],
    outlines: &Outlines,
) -> String {
    let names = sources.names();
    let name = java_name(names.descriptor(class.ty));
    let (source, records) = match sources.program.input_class(class.ty) {
        Some(input) => {
            let file = sources.source_file(input, class.source_file);
            let others = sources.mapped_class(input).into_iter().flat_map(|it| &it.records);
            let others = others.filter(|record| !matches!(record, Record::SourceFile(_)));
            let file = file.map(|name| Record::SourceFile(name.into_owned()));
            (sources.source_type(input), file.into_iter().chain(others.cloned()).collect())
        }
        None => (name.clone(), vec![Record::Synthesized]),
    };
    let mut out = heading(&source, &name, &records);

    for field in &class.fields {
        let origin = sources.field(field.id);
        if origin.member.is_some() || sources.program.input_field(field.id) != Some(field.id) {
            let FieldRef { name, ty, .. } = names.field(field.id);
            let (name, descriptor) = (text(names.string(name)), text(names.descriptor(ty)));
            MemberWriter::new(&mut out, &source, &name).declare(&origin, &descriptor, None);
        }
    }
    let name = |it: &Numbered<'_>| names.string(names.method(it.method.id).name);
    let mut methods: Vec<_> = methods.iter().collect();
    methods.sort_by_key(|it| name(it));
    for overloads in methods.chunk_by(|left, right| name(left) == name(right)) {
        methods::write(&mut out, sources, outlines, &source, overloads);
    }
    out.shrink_to_fit();
    out
}
