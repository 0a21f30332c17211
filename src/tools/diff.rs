//! Where two builds differ in size: by section, package, class and method.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use crate::archive::DeflateCost;
use crate::dex::section_extents;
use crate::error::Error;
use crate::input::load::OpenInputs;
use crate::options::Options;
use crate::program::Program;
use crate::report::Size;

/// Prints the bytes of each section of two inputs, and of the `rows` packages, classes and methods
/// whose raw sizes differ most. They are matched by name.
///
/// ```no_run
/// dexhone::diff("app.apk".as_ref(), "out.apk".as_ref(), 10, &mut std::io::stdout())?;
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn diff(before: &Path, after: &Path, rows: usize, out: &mut dyn Write) -> Result<(), Error> {
    let (before, after) = rayon::join(|| Sizes::measure(before), || Sizes::measure(after));
    let (before, after) = (before?, after?);

    let mut sections = compare(&before.sections, &after.sections);
    let mut total = Row { name: "total", before: Size::default(), after: Size::default() };
    for row in &sections {
        total.before += row.before;
        total.after += row.after;
    }
    sections.push(total);
    write_table(out, "section", &sections)?;

    for (title, before, after) in [
        ("package", &before.packages, &after.packages),
        ("class", &before.classes, &after.classes),
        ("method", &before.methods, &after.methods),
    ] {
        let mut changed = compare(before, after);
        changed.retain(|row| row.before.raw != row.after.raw);
        let (shown, rest) = changed.split_at(rows.min(changed.len()));
        if !shown.is_empty() {
            writeln!(out)?;
            write_table(out, title, shown)?;
            if !rest.is_empty() {
                writeln!(out, "and {} more", rest.len())?;
            }
        }
    }
    Ok(())
}

type Table = BTreeMap<String, Size>;

/// A method has its code item. A class has its methods, its definition and its list of members.
#[derive(Default)]
struct Sizes {
    sections: Table,
    packages: Table,
    classes: Table,
    methods: Table,
}

impl Sizes {
    fn measure(input: &Path) -> Result<Sizes, Error> {
        let options = Options { inputs: vec![input.into()], ..Options::default() };
        let opened = OpenInputs::open(&options)?;
        let files = opened.unpack()?;
        let program = files.load()?;
        let costs: Vec<_> = files.dex.par_iter().map(|it| DeflateCost::new(&it.bytes)).collect();
        let mut sizes = Sizes::default();
        for (file, (input, cost)) in files.dex.iter().zip(&costs).enumerate() {
            sizes.add(&program, file, &input.bytes, cost);
        }
        Ok(sizes)
    }

    fn add(&mut self, program: &Program<'_>, file: usize, bytes: &[u8], cost: &DeflateCost) {
        let (names, extents) = (&program.names, program.files[file].class_extents(bytes));
        let size = |it: &Range<usize>| Size { raw: it.len() as u64, deflated: cost.of(it) as u64 };
        for (name, extent) in section_extents(bytes) {
            *self.sections.entry(name.into()).or_default() += size(&extent);
        }
        // An item that several methods share counts for the first.
        let mut items = BTreeSet::new();
        for (class, extents) in program.classes_in(file).iter().zip(extents) {
            let mut whole = Size::default();
            extents.iter().for_each(|extent| whole += size(extent));
            for method in &class.methods {
                let extent = method.code.as_ref().map(|code| code.extent());
                if let Some(extent) = extent.filter(|it| items.insert(it.start)) {
                    *self.methods.entry(names.show(method.id).to_string()).or_default() +=
                        size(&extent);
                    whole += size(&extent);
                }
            }
            let name = names.show(class.ty).to_string();
            let package = name[1..].rsplit_once('/').map_or("(default)", |(package, _)| package);
            *self.packages.entry(package.replace('/', ".")).or_default() += whole;
            *self.classes.entry(name).or_default() += whole;
        }
    }
}

struct Row<'r> {
    name: &'r str,
    before: Size,
    after: Size,
}

/// The largest changes come first.
fn compare<'t>(before: &'t Table, after: &'t Table) -> Vec<Row<'t>> {
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let size = |table: &Table, name| table.get(name).copied().unwrap_or_default();
    let row = |name: &'t String| Row { name, before: size(before, name), after: size(after, name) };
    let mut rows: Vec<Row> = names.into_iter().map(row).collect();
    rows.sort_by_key(|Row { before, after, .. }| {
        Reverse((before.raw.abs_diff(after.raw), before.deflated.abs_diff(after.deflated)))
    });
    rows
}

fn write_table(out: &mut dyn Write, title: &str, rows: &[Row]) -> io::Result<()> {
    for measure in ["raw", "deflated"] {
        write!(out, "{measure:>10} {:>10} {:>9}  ", "after", "change")?;
    }
    writeln!(out, "{title}")?;
    for Row { name, before, after } in rows {
        for (before, after) in [(before.raw, after.raw), (before.deflated, after.deflated)] {
            write!(out, "{before:10} {after:10} {:+9}  ", after as i64 - before as i64)?;
        }
        writeln!(out, "{name}")?;
    }
    Ok(())
}
