//! What passes are made of, and share.
//!
//! | Module | Job |
//! |---|---|
//! | `pass`, `plan`, `stats` | what a pass is, is asked for, and reports |
//! | `context` | from a method's code to IR, and back to checked code |
//! | `shrink`, `restructure` | editing many methods: each by itself, or along with declarations |
//! | `helpers` | new static methods that take over repeated code |
//! | `mentions` | who names a class |
//! | `schedule` | spreading methods over the threads |

mod context;
pub mod helpers;
pub mod mentions;
mod pass;
mod plan;
pub mod restructure;
pub mod schedule;
mod shrink;
mod stats;

pub use context::{Context, Failure, LiftedMethod, PANICKED, contain};
pub use pass::{Pass, ProgramPass, Step};
pub use plan::{Goal, Plan};
pub use stats::{Decline, PassStats};
