//! Passes on the objects, loads and stores of one method.

pub mod escape_analysis;
pub mod load_store;
