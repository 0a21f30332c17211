//! What can flow where in a closed world: the constants and classes of every value, and the code
//! that can run.
//!
//! This is conditional constant propagation over the whole program, joined with a type analysis
//! (as in Kozak et al., "SkipFlow", 2025). Each parameter, result and field is a *cell* that holds
//! one [`FlowFact`]. Nothing runs and every cell is empty until a pin or running code says
//! otherwise, so a branch that a constant decides keeps values, calls and whole classes out.
//!
//! Unseen code is one more place that objects flow to. A class has *escaped* once an instance may
//! have gone to the library, into an array or a handler, or into a set that has grown too large.
//! What comes from such a place is any escaped object, and the library can call methods only on
//! those.
//!
//! | Module | Job |
//! |---|---|
//! | `fact` | the lattice |
//! | `cells` | the cells, and who has to look again when one grows |
//! | `solver` | pins, classes and fields |
//! | `calls` | from a call to its targets |
//! | `body` | one method's values and branches |
//! | `assigned` | which fields are written before anything can read their defaults |

mod assigned;
mod body;
mod calls;
mod cells;
mod fact;
mod solver;
mod targets;
mod transfer;

pub use body::{BlockFlow, Bodies, Outcome};
pub use fact::FlowFact;
pub use solver::solve;
