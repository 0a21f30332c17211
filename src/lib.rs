//! Dexhone makes Android dex smaller after R8 or D8.
//!
//! [`optimize`] is the one entry that the command and the build systems share:
//!
//! ```no_run
//! let mut options = dexhone::Options::default();
//! options.inputs = vec!["app.apk".into()];
//! options.output = Some("out.apk".into());
//! let report = dexhone::optimize(&options)?;
//! println!("{} methods changed", report.methods.changed);
//! # Ok::<(), dexhone::Error>(())
//! ```

mod analysis;
mod archive;
mod codegen;
mod dex;
mod driver;
mod evidence;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
#[cfg(fuzzing)]
pub mod fuzzing;
mod ir;
mod mapping;
mod passes;
mod profile;
mod program;
mod rules;
mod spelling;
#[cfg(test)]
mod testing;

pub use archive::abandon_outputs;
pub use driver::{
    Allocations, Bytes, Culprit, Error, FileReport, Goal, MethodCounts, Options, PackageSize,
    PassReport, Password, Progress, Reason, Removed, Report, RuleCost, Saving, Selection, Size,
    Stage, Verification, bisect, diff, dump, explain, optimize, optimize_with_progress, passes,
    verify,
};
