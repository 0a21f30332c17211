//! The mapping of a run: reading the input's, and composing the output's.
//!
//! After the passes, each instruction that can throw still shows the input's line. Composing asks
//! the input's mapping what that line stands for, gives the instruction the line that is cheapest
//! to store, and writes down that the new line stands for the same.
//!
//! | Module | Job |
//! |---|---|
//! | `file` | text or partitions, in and out |
//! | `fit` | whether the input's mapping is that of its dex |
//! | `origin` | what a member was in the source, and the frames behind its old lines |
//! | `source_names` | its name there as text, for the report and `explain` |
//! | `inlined` | the frames behind the lines of code that a pass has moved |
//! | `numbering` | the new lines, and the debug items that show them |
//! | `methods`, `classes` | the text |
//! | `id` | the header, and the id that ties the dex to its mapping |

mod classes;
mod file;
mod fit;
mod id;
mod inlined;
mod methods;
mod numbering;
mod origin;
mod source_names;
#[cfg(test)]
mod tests;

use std::io::{self, Seek, Write};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::codegen::Devices;
use crate::dex::{Class, LineTable};
use crate::mapping::{Mapping, Record};
use crate::program::Program;
use crate::report::Report;
pub use file::{MappingFile, NewMapping};
pub use fit::check_fit;
use methods::Outlines;
use numbering::Numbered;
use origin::Origin;
pub use origin::Sources;

/// Tells the program where the input's mapping gives a frame a meaning that depends on its place in
/// the stack: in outlines, and at the null checks of inlined calls.
pub fn mark_special_frames(mapping: &Mapping, program: &mut Program<'_>) {
    let sources = Sources { mapping: Some(mapping), program };
    let rewrites = |record: &Record| matches!(record, Record::RewriteFrame { .. });
    let has_any = |class: &&Class<'_>| {
        let mut records =
            sources.mapped_class(class.ty).into_iter().flat_map(|it| it.entries().records());
        records.any(|it| *it == Record::Outline || rewrites(it))
    };
    let null_checks = |origin: &Origin<'_>| {
        // The branches of a method that R8 has merged pass for overloads.
        let entries = origin.overloads().flat_map(|member| member.entries.iter());
        let checks = entries.filter(|entry| entry.records.iter().any(rewrites));
        checks.map(|it| it.lines.map_or(0..=u32::MAX, |span| span.first..=span.last)).collect()
    };
    let classes = program.classes.par_iter().filter(has_any);
    let methods = classes.flat_map_iter(|class| &class.methods).map(|method| {
        let origin = sources.named_method(method.id, false);
        (origin.is_outline().then_some(method.id), (method.id, null_checks(&origin)))
    });
    let (outlines, null_checks): (Vec<_>, _) = methods.unzip();
    program.set_special_frames(outlines.into_iter().flatten().collect(), null_checks);
}

/// Writes the mapping from the output to the source. The program's lines become its keys.
pub fn compose(
    mapping: Option<&Mapping>,
    program: &mut Program<'_>,
    devices: Devices,
    out: impl Write + Seek + Send,
    report: &mut Report,
) -> io::Result<()> {
    match mapping {
        Some(Mapping { place, newer_version: Some(version), .. }) => report.warn(format!(
            "{place}: format {version} is newer than Dexhone, which copies records that it does \
             not know without adjusting them"
        )),
        None if id::in_markers(program).next().is_some() => report.warn(
            "the input was built with a mapping, and the new one leads only back to the input. \
             Pass --mapping-in for one that leads to the source"
                .to_owned(),
        ),
        _ => {}
    }

    let mut out = id::HashingWriter::new(out, mapping, program)?;
    let tables = renumber(Sources { mapping, program }, devices, |text| out.write(text))?;
    let classes = program.classes.iter_mut();
    for (method, table) in classes.flat_map(|class| &mut class.methods).zip(tables) {
        if let Some(code) = &mut method.code {
            code.set_lines(table);
        }
    }
    id::stamp(program, &out.finish()?);
    Ok(())
}

/// Hands `take` the text of each class. Gives the debug item of each method, in the program's order.
fn renumber(
    sources: Sources<'_>,
    devices: Devices,
    take: impl FnMut(&str) -> io::Result<()> + Send,
) -> io::Result<Vec<Option<LineTable>>> {
    let Program { names, classes, .. } = sources.program;
    let mut numbered: Vec<Vec<Numbered<'_>>> =
        classes.par_iter().map(|class| numbering::number(sources, class, devices)).collect();
    let mut rest = &mut numbered[..];
    for file in sources.program.classes_by_file() {
        let of_file = rest.split_off_mut(..file.len()).expect("each class was numbered");
        numbering::share_tables(names, of_file.iter_mut().flatten());
    }

    let outlines = Outlines::new(numbered.iter().flatten());
    classes::write(sources, &numbered, &outlines, take)?;
    Ok(numbered.into_iter().flatten().map(|method| method.table).collect())
}

/// About how many bytes writing a mapping would save: the debug items, but for those of overloads,
/// which stay, and for those that are shared where the devices need some.
pub fn bytes_left_behind(program: &Program<'_>, devices: Devices) -> u64 {
    let of_file = |classes: &[Class<'_>]| {
        let (mut items, mut method_names) = (FxHashSet::default(), FxHashSet::default());
        for class in classes {
            method_names.clear();
            for method in &class.methods {
                if let Some(code) = &method.code
                    && method_names.insert(program.names.method(method.id).name)
                    && (devices.show_addresses_as_lines() || !code.shares_debug())
                {
                    items.extend(code.debug_item());
                }
            }
        }
        items.iter().map(|item| item.len() as u64).sum::<u64>()
    };
    program.classes_by_file().into_par_iter().map(of_file).sum()
}
