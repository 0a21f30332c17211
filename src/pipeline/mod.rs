//! Which passes run, in what order, and running them.
//!
//! | Module | Job |
//! |---|---|
//! | `table`, `order` | the passes in their order, and the reasons for it |
//! | `selection` | those that the options choose |
//! | `run`, `method` | running them: all of the plan, and the method passes on a batch |
//! | `totals`, `observer`, `progress` | who is told what they do |
//! | `recovery` | what a panic in a pass costs |

pub mod method;
pub mod observer;
#[cfg(test)]
mod order;
pub mod progress;
pub mod recovery;
mod run;
pub mod selection;
pub mod table;
#[cfg(test)]
mod tests;
mod totals;

pub use run::run;
