//! What can run or be used, starting from the pins, and why.

mod derivation;
mod trace;

pub use derivation::{Derivation, Link, RuleSet};
pub use trace::{Liveness, Reached, trace};
