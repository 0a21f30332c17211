//! A run from end to end: the entry points that the command and every other host share.
//!
//! The driver speaks only through `log` and the progress hook, and reads no environment.

mod bodies;
mod destination;
mod dump;
mod error;
mod guard;
mod load;
mod mappings;
mod method;
mod min_api;
mod optimize;
mod options;
mod plan;
mod progress;
mod report;
mod rewrite;
mod stats;
mod verify;
mod world;

pub use dump::{Selection, dump};
pub use error::Error;
pub use optimize::{optimize, optimize_with_progress};
pub use options::{Goal, Options};
pub use plan::passes;
pub use progress::{Progress, Stage};
pub use report::{Bytes, FileReport, MethodCounts, PassReport, Reason, Report, Size};
pub use verify::{Verification, verify};
