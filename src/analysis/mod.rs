//! What passes and the code generator ask about a function. Nothing here changes one.

pub mod calls;
pub mod effects;
pub mod escape;
pub mod facts;
pub mod fit;
pub mod flow;
pub mod fold;
pub mod initializers;
pub mod intrinsics;
pub mod java_lang;
pub mod needs;
pub mod null_checks;
pub mod reachability;
pub mod relations;
pub mod release;
pub mod resource_ids;
pub mod size;
pub mod stack_readers;
pub mod summaries;

use crate::dex::Method;
use crate::ir::{self, Function};
use crate::program::{Item, KeepFlags, Program};

/// A data flow needs a sweep over the blocks for each level of loops. Past this many it gives up.
pub const MAX_SWEEPS: usize = 16;

/// A method to be read, and not generated again. `None` if nothing may be concluded from its code.
fn lift(program: &Program<'_>, method: &Method<'_>) -> Option<Function> {
    // The code of every other class has passed the type checker, as lifting demands.
    if program.is_rejected(program.names.method(method.id).class)
        || program.keep_flags(Item::Method(method.id)).contains(KeepFlags::CODE)
    {
        return None;
    }
    let body = method.code.as_ref()?.decode().ok()?;
    ir::lift(&program.names, method.id, method.access, &body).ok()
}
