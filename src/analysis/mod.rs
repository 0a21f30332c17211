//! What passes and the code generator ask about a function. Nothing here changes one.

pub mod calls;
pub mod effects;
pub mod effects_model;
pub mod escape;
pub mod facts;
pub mod fit;
pub mod flow;
pub mod fold;
pub mod initializers;
pub mod intrinsics;
pub mod java_lang;
pub mod lifting;
pub mod multimap;
pub mod needs;
pub mod null_checks;
pub mod reachability;
pub mod relations;
mod release;
pub mod resource_ids;
pub mod size;
pub mod stack_readers;
pub mod summaries;
mod summarize;

/// A data flow needs a sweep over the blocks for each level of loops. Past this many it gives up.
pub const MAX_SWEEPS: usize = 16;
