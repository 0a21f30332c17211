//! What the tests of several layers share: random functions, an interpreter, and file tests.

mod files;
mod generate;
mod interpret;
mod programs;

pub use files::access;
pub use generate::{random_function, random_ssa};
pub use interpret::assert_same_behaviour;
