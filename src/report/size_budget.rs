//! How large a build may be, and how much larger than an earlier one.

use std::fs;
use std::path::Path;

use bytesize::ByteSize;
use indicatif::HumanCount;
use serde_json::Value;

use super::Report;
use crate::error::{Error, usage};
use crate::options::Options;

/// The options' limits, read before any work is done.
pub struct Budget<'o> {
    options: &'o Options,
    baseline: Option<Baseline<'o>>,
}

/// What a stored report says of its output.
struct Baseline<'o> {
    path: &'o Path,
    growth: Growth,
    dex: u64,
    download: Option<u64>,
    is_whole_app: bool,
}

#[derive(Clone, Copy)]
enum Growth {
    Bytes(u64),
    Percent(f64),
}

impl<'o> Budget<'o> {
    pub fn read(options: &'o Options) -> Result<Budget<'o>, Error> {
        let baseline = match (&options.baseline_report, &options.max_growth) {
            (Some(path), Some(growth)) => Some(Baseline::read(path, Growth::parse(growth)?)?),
            (Some(path), None) => return Err(usage(path, "is no budget yet. Add --max-growth")),
            (None, Some(_)) => {
                return Err(Error::Usage(
                    "--max-growth has nothing to compare with. Pass the JSON report of an earlier \
                     build with --baseline-report"
                        .into(),
                ));
            }
            (None, None) => None,
        };
        Ok(Budget { options, baseline })
    }

    /// Measuring that takes about as long as the rest of a run.
    pub fn needs_download_size(&self) -> bool {
        self.options.max_download_size.is_some()
            || self.baseline.as_ref().is_some_and(|it| it.download.is_some())
    }

    pub fn check(&self, report: &Report) -> Result<(), Error> {
        let (options, is_whole_app) = (self.options, report.archive.is_some());
        let dex = ("the dex", Some(report.bytes.after.raw));
        let subject = if is_whole_app { "the download" } else { "the dex's download" };
        let download = (subject, report.download.map(|it| it.after));
        let mut limits = vec![
            (dex, options.max_dex_size, "of --max-dex-size".to_owned()),
            (download, options.max_download_size, "of --max-download-size".to_owned()),
        ];
        if let Some(baseline) = &self.baseline {
            let old_download = baseline.download.filter(|_| baseline.is_whole_app == is_whole_app);
            for (measure, old) in [(dex, Some(baseline.dex)), (download, old_download)] {
                limits.extend(old.map(|old| {
                    let (count, path) = (HumanCount(old), baseline.path.display());
                    let reason = format!("that --max-growth allows over the {count} of {path}");
                    (measure, Some(baseline.growth.limit(old)), reason)
                }));
            }
        }
        let excess = limits.into_iter().find_map(|((subject, size), limit, reason)| {
            let (size, limit) = size.zip(limit).filter(|(size, limit)| size > limit)?;
            let [size, excess, limit] = [size, size - limit, limit].map(HumanCount);
            Some(format!("{subject} has {size} bytes, {excess} more than the {limit} {reason}"))
        });
        let Some(excess) = excess else { return Ok(()) };
        let hint = match options.report.last() {
            Some(report) => format!("{} shows where the bytes are", report.display()),
            None => "Pass --report FILE.html to see where the bytes are".into(),
        };
        Err(Error::Failed(format!("{excess}. Make the app smaller, or raise the budget. {hint}")))
    }
}

impl<'o> Baseline<'o> {
    fn read(path: &'o Path, growth: Growth) -> Result<Baseline<'o>, Error> {
        let failed = |problem: String| {
            let cure = "Pass what --report FILE.json wrote for an earlier build";
            Error::Failed(format!("{}: {problem}. {cure}", path.display()))
        };
        let text =
            fs::read_to_string(path).map_err(|it| failed(format!("cannot be read: {it}")))?;
        let report: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| failed(format!("is not JSON: {error}")))?;
        let dex = report["bytes"]["after"]["raw"].as_u64();
        Ok(Baseline {
            dex: dex.ok_or_else(|| failed("has no bytes.after.raw".into()))?,
            download: report["download"]["after"].as_u64(),
            is_whole_app: report["archive"].is_object(),
            path,
            growth,
        })
    }
}

impl Growth {
    fn parse(text: &str) -> Result<Growth, Error> {
        let growth = match text.trim().strip_suffix('%') {
            Some(number) => {
                let percent = number.trim_end().parse().ok();
                percent.filter(|it| (0.0..f64::INFINITY).contains(it)).map(Growth::Percent)
            }
            None => text.trim().parse().ok().map(|size: ByteSize| Growth::Bytes(size.as_u64())),
        };
        growth.ok_or_else(|| {
            Error::Usage(format!("--max-growth is `{text}`. Give a size such as 20kB, or 0.5%"))
        })
    }

    fn limit(self, old: u64) -> u64 {
        old.saturating_add(match self {
            Growth::Bytes(bytes) => bytes,
            Growth::Percent(percent) => (old as f64 * percent / 100.0) as u64,
        })
    }
}
