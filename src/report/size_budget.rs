//! The most bytes of dex that a build may have.

use indicatif::HumanCount;

use super::Report;
use crate::error::Error;
use crate::options::Options;

/// Goes by raw bytes. The report's deflated sizes come from whichever level was needed to compare.
pub fn check(options: &Options, report: &Report) -> Result<(), Error> {
    let size = report.bytes.after.raw;
    let Some(budget) = options.max_dex_size.filter(|&budget| size > budget) else { return Ok(()) };
    let [size, excess, budget] = [size, size - budget, budget].map(HumanCount);
    let hint = match options.report.last() {
        Some(report) => format!("{} shows where the bytes are", report.display()),
        None => "Pass --report FILE.html to see where the bytes are".into(),
    };
    Err(Error::Failed(format!(
        "the dex has {size} bytes, {excess} more than the {budget} of --max-dex-size. Make the app \
         smaller, or raise the budget. {hint}"
    )))
}
