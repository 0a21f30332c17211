//! A run from end to end, which the command and every other host share.
//!
//! A run speaks only through `log` and the progress hook. Of the environment it reads only the
//! passwords that the options name.

mod exclusions;
mod fit;
mod optimize;
pub mod setup;
#[cfg(test)]
mod tests;
pub mod world;

pub use optimize::{optimize, optimize_with_progress};
