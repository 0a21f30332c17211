//! The passes, and the one table that orders them.
//!
//! A pass takes a valid function without unreachable blocks, and leaves one.

mod constant_propagation;
mod copy_propagation;
mod dead_code;
mod merge_tails;
mod simplify_branches;
mod value_numbering;

#[cfg(test)]
mod tests;

use crate::ir::Function;
use crate::program::Program;

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&Program, &mut Function, &mut Tally),
}

/// A pass may run more than once.
pub static PIPELINE: &[&Pass] = &[
    &constant_propagation::PASS,
    // Folded branches leave chains of blocks, and phis with one input.
    &simplify_branches::PASS,
    &copy_propagation::PASS,
    // With the copies gone, equal operands have equal names.
    &value_numbering::PASS,
    &dead_code::PASS,
    // Dead instructions would make equal tails look different.
    &merge_tails::PASS,
    // Both leave empty blocks behind.
    &simplify_branches::PASS,
];

/// What a pass did to one function, and what it left alone.
#[derive(Default)]
pub struct Tally {
    pub changes: usize,
    pub declined: Vec<Decline>,
}

/// Why a pass left something that it had looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, thiserror::Error)]
pub enum Decline {
    #[error("the result is a NaN or an exception")]
    NotAConstant,
    #[error("the instruction may throw")]
    MayThrow,
    #[error("the read may initialize a class")]
    MayInitialize,
    #[error("the branch heads a loop")]
    LoopHeader,
    #[error("the instructions are on different lines")]
    DifferentLines,
    #[error("the instructions have different handlers")]
    DifferentHandlers,
    #[error("the verifier cannot merge the operands")]
    UnmergeableOperands,
    #[error("it would not be smaller")]
    NoGain,
}
