//! What passes are made of, and share.
//!
//! | Module | Job |
//! |---|---|
//! | `pass`, `stats` | what a pass is, is asked for, and reports |
//! | `context` | from a method's code to IR, and back to checked code |
//! | `shrink`, `restructure` | editing many methods: each by itself, or along with declarations |
//! | `retry`, `callers` | candidates that are judged together, and withdrawn if they are to blame |
//! | `helpers` | new static methods that take over repeated code |
//! | `moving` | whether code may stand in another class |
//! | `mentions` | who names a class |
//! | `schedule` | spreading methods over the threads |

pub mod callers;
pub mod compiler;
mod context;
mod failure;
mod goal;
pub mod helpers;
pub mod mentions;
mod moving;
mod pass;
pub mod restructure;
pub mod retry;
pub mod schedule;
mod shrink;
mod stats;

pub use context::LiftedMethod;
pub use failure::{Failure, PANICKED, contain};
pub use goal::Goal;
pub use pass::{Context, Group, Pass, Plan, ProgramPass, Step};
pub use stats::{Decline, PassStats};
