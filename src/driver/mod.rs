//! A run from end to end: the entry points that the command and every other host share.
//!
//! The driver speaks only through `log` and the progress hook. Of the environment it reads only
//! the passwords that the options name.

mod audit;
mod bisect;
mod bodies;
mod builds;
mod bundle;
mod census;
mod config;
mod crash_reporters;
mod destination;
mod diff;
mod dump;
mod error;
mod exclusions;
mod explain;
mod fit;
mod guard;
mod load;
mod mappings;
mod method;
mod min_api;
mod optimize;
mod options;
mod page;
mod parts;
mod password;
mod plan;
mod profiles;
mod progress;
mod recovery;
mod report;
mod resources;
mod rewrite;
mod setup;
mod signing;
mod size_budget;
mod slots;
mod stats;
mod verify;
mod witness;
mod world;

pub use crate::passes::Goal;
pub use bisect::{Culprit, bisect};
pub use diff::diff;
pub use dump::{Selection, dump};
pub use error::Error;
pub use explain::explain;
pub use optimize::{optimize, optimize_with_progress};
pub use options::Options;
pub use password::Password;
pub use plan::passes;
pub use progress::{Progress, Stage};
pub use report::{
    Allocations, Bytes, FileReport, MethodCounts, PackageSize, PassReport, Reason, Removed, Report,
    RuleCost, Saving, Size,
};
pub use verify::{Verification, verify};
