//! A comparison as text for a terminal, as Markdown for a pull request, and as JSON.

use std::io::{self, Write};

use indicatif::HumanCount;

use super::comparison::{Comparison, Row};

pub fn text(out: &mut dyn Write, comparison: &Comparison, rows: usize) -> io::Result<()> {
    let Comparison { archive, dex, contents, sections, .. } = comparison;
    if let Some(archive) = archive {
        text_table(out, "contents", contents.iter().chain([archive]))?;
        writeln!(out)?;
    }
    text_table(out, "section", sections.iter().chain([dex]))?;
    for (title, shown, more) in source_tables(comparison, rows) {
        writeln!(out)?;
        text_table(out, &title.to_lowercase(), shown.iter())?;
        if more > 0 {
            writeln!(out, "and {more} more")?;
        }
    }
    Ok(())
}

fn text_table<'r>(
    out: &mut dyn Write,
    title: &str,
    rows: impl Iterator<Item = &'r Row>,
) -> io::Result<()> {
    for measure in ["raw", "deflated"] {
        write!(out, "{measure:>10} {:>10} {:>9}  ", "after", "change")?;
    }
    writeln!(out, "{title}")?;
    for Row { name, before, after } in rows {
        for (before, after) in [(before.raw, after.raw), (before.deflated, after.deflated)] {
            write!(out, "{before:10} {after:10} {:+9}  ", after as i64 - before as i64)?;
        }
        writeln!(out, "{}", printable(name))?;
    }
    Ok(())
}

pub fn markdown(out: &mut dyn Write, comparison: &Comparison, rows: usize) -> io::Result<()> {
    let Comparison { archive, dex, contents, warnings, .. } = comparison;
    let raw = |name: &str, row: &Row| (name.to_owned(), row.before.raw, row.after.raw);
    let deflated =
        |name: &str, row: &Row| (name.to_owned(), row.before.deflated, row.after.deflated);
    let whole = archive.iter().flat_map(|row| [deflated("**Download**", row), raw("File", row)]);
    markdown_table(out, "Bytes", whole.chain([raw("Dex", dex), deflated("Dex, deflated", dex)]))?;
    for warning in warnings {
        writeln!(out, "\n> {}", code_span(warning))?;
    }
    let changed: Vec<_> =
        contents.iter().filter(|it| it.before.deflated != it.after.deflated).collect();
    if !changed.is_empty() {
        writeln!(out)?;
        markdown_table(out, "Download", changed.iter().map(|row| deflated(&row.name, row)))?;
    }
    for (title, shown, more) in source_tables(comparison, rows) {
        writeln!(out)?;
        markdown_table(out, title, shown.iter().map(|row| raw(&code_span(&row.name), row)))?;
        if more > 0 {
            writeln!(out, "| and {} more | | | |", HumanCount(more as u64))?;
        }
    }
    Ok(())
}

fn markdown_table(
    out: &mut dyn Write,
    title: &str,
    rows: impl Iterator<Item = (String, u64, u64)>,
) -> io::Result<()> {
    writeln!(out, "| {title} | Before | After | Change |\n|---|--:|--:|--:|")?;
    for (name, before, after) in rows {
        let sign = if after < before { "-" } else { "+" };
        let share = match (before, after) {
            (0, _) => "new".into(),
            (_, 0) => "gone".into(),
            _ => format!("{:+.1}%", (after as f64 / before as f64 - 1.0) * 100.0),
        };
        let [change, before, after] = [before.abs_diff(after), before, after].map(HumanCount);
        writeln!(out, "| {name} | {before} | {after} | {sign}{change} ({share}) |")?;
    }
    Ok(())
}

/// Text that ends neither its span nor its cell, and so never becomes markup or a mention.
fn code_span(text: &str) -> String {
    format!("`{}`", printable(text).replace(['`', '|'], "\u{fffd}"))
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

pub fn json(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, comparison)?;
    writeln!(out)
}

/// Each that has any rows, with its title and how many rows are left out.
fn source_tables(
    comparison: &Comparison,
    rows: usize,
) -> impl Iterator<Item = (&str, &[Row], usize)> {
    let Comparison { packages, classes, methods, .. } = comparison;
    let tables = [("Package", packages), ("Class", classes), ("Method", methods)].into_iter();
    tables.filter_map(move |(title, all)| {
        let (shown, rest) = all.split_at(rows.min(all.len()));
        (!shown.is_empty()).then_some((title, shown, rest.len()))
    })
}
