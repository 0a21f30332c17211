//! What passes and the code generator ask about a function. Nothing here changes one.

pub mod calls;
pub mod effects;
pub mod escape;
pub mod facts;
pub mod fit;
pub mod flow;
pub mod fold;
pub mod guards;
pub mod intrinsics;
pub mod java_lang;
pub mod needs;
pub mod relations;
pub mod release;
pub mod size;
pub mod summaries;

/// A data flow needs a sweep over the blocks for each level of loops. Past this many it gives up.
pub const MAX_SWEEPS: usize = 16;
