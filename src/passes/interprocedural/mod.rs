//! Passes that follow calls and fields from one method to another.

pub mod fold_statics;
pub mod inline;
pub mod propagate_values;
pub mod quiet_initializers;
pub mod remove_unreachable;
pub mod unused_arguments;
pub mod unused_fields;
