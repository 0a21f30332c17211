//! A run from end to end: the entry points that the command and every other host share.
//!
//! The driver speaks only through `log` and the progress hook. Of the environment it reads only
//! the passwords that the options name.

mod bisect;
mod bodies;
mod builds;
mod bundle;
mod census;
mod config;
mod destination;
mod diff;
mod dump;
mod error;
mod exclusions;
mod guard;
mod load;
mod mappings;
mod method;
mod min_api;
mod optimize;
mod options;
mod plan;
mod profiles;
mod progress;
mod report;
mod rewrite;
mod signing;
mod size_budget;
mod slots;
mod stats;
mod verify;
mod world;

pub use crate::passes::Goal;
pub use bisect::{Culprit, bisect};
pub use diff::diff;
pub use dump::{Selection, dump};
pub use error::Error;
pub use optimize::{optimize, optimize_with_progress};
pub use options::Options;
pub use plan::passes;
pub use progress::{Progress, Stage};
pub use report::{Bytes, FileReport, MethodCounts, PassReport, Reason, Removed, Report, Size};
pub use signing::Password;
pub use verify::{Verification, verify};
