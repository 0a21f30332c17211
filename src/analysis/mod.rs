//! What passes and the code generator ask about a function. Nothing here changes one.

pub mod calls;
pub mod effects;
pub mod facts;
pub mod flow;
pub mod fold;
pub mod guards;
pub mod java_lang;
pub mod needs;
pub mod relations;
pub mod size;
