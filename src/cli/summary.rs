//! The lines that close a run.

use std::io::{self, Write};

use dexhone::{Bytes, MethodCounts, Report};
use indicatif::HumanCount;

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Bytes { before, after, .. } = report.bytes;
    let width = HumanCount(before.raw.max(after.raw)).to_string().len();
    for (label, before, after) in
        [("dex", before.raw, after.raw), ("deflated", before.deflated, after.deflated)]
    {
        let percent = (after as f64 / before as f64 - 1.0) * 100.0;
        let [before, after] = [before, after].map(|bytes| HumanCount(bytes).to_string());
        writeln!(out, "{label:9}{before:>width$} -> {after:>width$} bytes ({percent:+.2}%)")?;
    }

    let MethodCounts { total, changed, skipped, reverted, .. } = report.methods;
    let [total, changed, skipped, reverted] =
        [total, changed, skipped, reverted].map(|count| HumanCount(count as u64));
    writeln!(out, "methods  {changed} of {total} changed, {skipped} skipped, {reverted} reverted")?;
    let unchanged = report.files.iter().filter(|file| file.unchanged).count();
    if unchanged > 0 {
        let total = report.files.len();
        writeln!(
            out,
            "files    {unchanged} of {total} left as they were: new ones were no smaller"
        )?;
    }
    writeln!(out, "time     {:.2} s", report.millis as f64 / 1000.0)
}
