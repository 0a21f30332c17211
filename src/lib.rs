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
mod audit;
mod codegen;
mod dex;
mod driver;
mod emit;
mod error;
mod evidence;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
#[cfg(fuzzing)]
pub mod fuzzing;
mod input;
mod ir;
mod mapping;
mod options;
mod passes;
mod pipeline;
mod platform;
mod profile;
mod program;
mod report;
mod rules;
mod spelling;
#[cfg(test)]
mod testing;
mod tools;
mod transform;
mod typecheck;

pub use archive::abandon_outputs;
pub use driver::{optimize, optimize_with_progress};
pub use error::Error;
pub use options::{Options, Password};
pub use pipeline::progress::{Progress, Stage};
pub use pipeline::selection::passes;
pub use report::{
    Allocations, Bytes, FileReport, MethodCounts, OwnerSize, PackageSize, PassReport, Reason,
    Removed, Report, RuleCost, RuleSource, Saving, Size, SizeChange,
};
pub use tools::{
    Culprit, DiffFormat, DiffOptions, Selection, Verification, bisect, diff, diff_with, dump,
    explain, verify,
};
pub use transform::Goal;
