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
mod failure;
mod goal;
pub mod helpers;
pub mod mentions;
mod pass;
pub mod restructure;
pub mod schedule;
mod shrink;
mod stats;

pub use context::LiftedMethod;
pub use failure::{Failure, PANICKED, contain};
pub use goal::Goal;
pub use pass::{Context, Pass, Plan, ProgramPass, Step};
pub use stats::{Decline, PassStats};
