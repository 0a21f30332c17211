//! What can run or be used, starting from the pins, and why.

mod derivation;
mod derive;
mod liveness;
mod trace;

pub use derivation::{Derivation, Link, RuleSet};
pub use liveness::Liveness;
pub use trace::{Reached, trace};
