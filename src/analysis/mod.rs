//! What passes and the code generator ask about a function. Nothing here changes one.

pub mod calls;
pub mod effects;
pub mod fold;
pub mod size;
