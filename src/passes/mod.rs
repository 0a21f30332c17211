//! The passes, by kind. `pipeline::table` puts them in order, and `transform` has what they share.
//!
//! A method pass takes a valid function without unreachable blocks, and leaves one. A whole-program
//! pass asks `Program::keep_flags` what may change, and has `Program::rewrite` change it.

pub mod classes;
pub mod encoding;
pub mod interprocedural;
pub mod memory;
pub mod outlining;
pub mod scalar;
