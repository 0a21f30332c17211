//! What the tests of several layers share: random functions, an interpreter, and file tests.

pub mod art;
mod exclusions;
mod files;
mod generate;
mod heap;
mod interpret;
mod objects;
pub mod programs;

pub use files::access;
pub use generate::{random_function, random_ssa, random_ssa_with_objects};
pub use interpret::assert_same_behaviour;
pub use programs::run_case;

pub fn full_plan(min_api: u32) -> crate::transform::Plan {
    crate::pipeline::table::plan(min_api, |_| true)
}
