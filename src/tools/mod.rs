//! The commands beside `optimize`.

mod bisect;
mod diff;
mod dump;
mod explain;
mod verify;

pub use bisect::{Culprit, bisect};
pub use diff::{DiffFormat, DiffOptions, diff, diff_with};
pub use dump::{Selection, dump};
pub use explain::explain;
pub use verify::{Verification, verify};
