//! Passes on the values and branches of one method.

pub mod constant_propagation;
pub mod copy_propagation;
pub mod dead_code;
pub mod merge_tails;
pub mod redundant_checks;
pub mod simplify_branches;
pub mod value_numbering;
