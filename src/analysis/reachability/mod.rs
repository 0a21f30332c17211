//! What can run or be used, starting from the pins, and why.

mod derivation;
mod derive;
mod liveness;
mod search;
mod trace;

pub use derivation::{Derivation, RuleSet};
pub use derive::is_guess;
pub use liveness::Liveness;
pub use search::{Link, Strength};
pub use trace::{Reached, trace};
