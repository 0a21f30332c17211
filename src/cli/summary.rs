//! The lines that close a run.

use std::io::{self, Write};
use std::path::PathBuf;

use dexhone::{Bytes, MethodCounts, Options, PassReport, Reason, Removed, Report};
use indicatif::HumanCount;

pub fn write(out: &mut impl Write, options: &Options, report: &Report) -> io::Result<()> {
    write_sizes(out, options, report)?;
    let MethodCounts { total, changed, skipped, reverted, .. } = report.methods;
    let [total, changed, skipped, reverted] =
        [total, changed, skipped, reverted].map(|count| HumanCount(count as u64));
    writeln!(out, "methods  {changed} of {total} changed, {skipped} skipped, {reverted} reverted")?;
    if report.removed != Removed::default() {
        let Removed { classes, methods, fields, files, .. } = report.removed;
        let counts = [
            (classes, "class", "es"),
            (methods, "method", "s"),
            (fields, "field", "s"),
            (files, "dex file", "s"),
        ];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0).map(counted);
        writeln!(out, "removed  {}", counts.collect::<Vec<_>>().join(", "))?;
    }
    if report.moved_classes > 0 {
        let classes = counted((report.moved_classes, "class", "es"));
        writeln!(out, "moved    {classes} out of full dex files")?;
    }
    let unchanged = report.files.iter().filter(|file| file.unchanged).count();
    if unchanged > 0 {
        let total = report.files.len();
        writeln!(
            out,
            "files    {unchanged} of {total} left as they were: new ones were no smaller"
        )?;
    }
    if report.bytes_left_behind > 0 {
        let bytes = HumanCount(report.bytes_left_behind);
        writeln!(
            out,
            "lines    about {bytes} bytes stay in the dex that --mapping-out would save"
        )?;
    }
    for mapping in options.mapping_out.iter().chain(&options.partitioned_mapping_out) {
        writeln!(out, "mapping  {}: retrace crashes with this file only", mapping.display())?;
    }
    if report.signed {
        writeln!(out, "signed   by apksigner")?;
    }
    // It is 0 under --no-times.
    if report.millis > 0 {
        writeln!(out, "time     {:.2} s", report.millis as f64 / 1000.0)?;
    }
    Ok(())
}

fn write_sizes(out: &mut impl Write, options: &Options, report: &Report) -> io::Result<()> {
    let Bytes { before, after, .. } = report.bytes;
    let remark = if report.deflated_is_exact { "" } else { ", estimated" };
    let mut rows = vec![
        ("dex", before.raw, after.raw, ""),
        ("deflated", before.deflated, after.deflated, remark),
    ];
    if let Some(archive) = report.archive {
        let is_bundle = options
            .output
            .iter()
            .flat_map(|it| it.extension())
            .any(|it| it.eq_ignore_ascii_case("aab"));
        // The new mapping can make a bundle grow while its download shrinks.
        let (label, remark) =
            if is_bundle { ("bundle", ", with files that no device gets") } else { ("APK", "") };
        rows.push((label, archive.before, archive.after, remark));
        rows.extend(report.download.map(|it| ("download", it.before, it.after, "")));
    }
    let largest = rows.iter().map(|row| row.1.max(row.2)).max().unwrap_or(0);
    let width = HumanCount(largest).to_string().len();
    for (label, before, after, remark) in rows {
        let percent = (after as f64 / before as f64 - 1.0) * 100.0;
        let [before, after] = [before, after].map(|bytes| HumanCount(bytes).to_string());
        writeln!(
            out,
            "{label:9}{before:>width$} -> {after:>width$} bytes ({percent:+.2}%{remark})"
        )?;
    }
    Ok(())
}

/// What the files around a run that wrote no mapping have to do with it.
pub fn write_hints(out: &mut impl Write, options: &Options) -> io::Result<()> {
    let is_unread = |path: &PathBuf| options.mapping_in.as_ref() != Some(path);
    if let Some(old) = options.default_mapping_out().filter(|it| it.exists() && is_unread(it)) {
        log::warn!("{}: is of an earlier run, and does not fit this output", old.display());
    }
    let unused = options.keep_rules.is_empty().then(|| options.find_build_dir()).flatten();
    let Some(folder) = unused else { return Ok(()) };
    let folder = if folder.as_os_str().is_empty() { ".".into() } else { folder };
    writeln!(
        out,
        "hint     to save far more with R8's files, pass --build-dir {}",
        folder.display()
    )
}

/// What each pass did, and the methods that kept their code because Dexhone could not handle them.
pub fn write_details(out: &mut impl Write, report: &Report) -> io::Result<()> {
    writeln!(out, "{:>9} {:>9} {:>9}  pass", "changes", "declined", "ms")?;
    for PassReport { name, changes, millis, declined, .. } in &report.passes {
        writeln!(out, "{changes:9} {:9} {millis:9}  {name}", declined.values().sum::<u64>())?;
    }
    for (label, reasons) in [("skipped", &report.skipped), ("reverted", &report.reverted)] {
        for Reason { reason, methods, .. } in reasons {
            methods.iter().try_for_each(|method| writeln!(out, "{label:9}{method}: {reason}"))?;
        }
    }
    Ok(())
}

fn counted((count, noun, plural): (usize, &str, &str)) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { plural })
}
