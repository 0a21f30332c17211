//! The dex format: its instructions, its classes, and the reader and writer.
//!
//! Indexes that are local to a file end here. Everything above sees the ids of [`Names`].

mod action;
mod class;
mod code;
mod insn;
mod names;
mod opcode;

pub use action::*;
pub use class::*;
pub use code::*;
pub use insn::*;
pub use names::*;
pub use opcode::*;
