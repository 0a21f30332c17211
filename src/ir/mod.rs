//! The SSA form of one method.
//!
//! A [`Function`] is a graph of blocks. Each block has phis, then instructions, the last of which
//! is its terminator. Constants are values that no instruction defines: where to load them is the
//! code generator's choice. [`verify`] lists the invariants, and [`text`] shows what it all looks
//! like.

mod cfg;
mod classes;
mod compact;
mod dominator_tree;
mod dominators;
mod edit;
mod function;
mod ids;
mod instruction;
mod lift;
mod op;
mod renumber;
mod ssa;
mod substitution;
pub mod text;
mod verify;

pub use cfg::Cfg;
pub use classes::{RefType, infer_classes, source_classes};
pub use dominator_tree::Dominators;
pub use function::*;
pub use ids::*;
pub use lift::lift;
pub use op::*;
pub use ssa::{SigmaEdge, place_sigmas, update_ssa};
pub use substitution::{Substitution, fold_copies};
pub use verify::verify;
