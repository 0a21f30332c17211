//! Passes that move repeated code into new methods, through `transform::helpers`.

pub mod outline;
pub mod partial_application;
#[cfg(test)]
mod tests;
