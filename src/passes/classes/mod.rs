//! Passes that change which classes there are.

pub mod flatten_hierarchy;
pub mod merge_classes;
pub mod staticize;
