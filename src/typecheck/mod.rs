//! Checks a method as ART's verifier does, so that no changed method is rejected on a device.
//!
//! The rules are the strictest of each kind from API 21 on, and unbalanced monitors are an error
//! although later releases only slow down for them. Two things differ from ART by design.
//!
//! - ART has the device's classes, and we do not. A question that only the device can answer, such
//!   as whether a `TextView` is a `View`, is recorded in [`Assumptions`]. New code is safe if it
//!   passes and assumes nothing that the old code did not.
//! - ART joins references to a common superclass, and checks uses against whatever has arrived so
//!   far, so its verdict can depend on the order of blocks. Here a register keeps the set of types
//!   that reach it, and each must suit each use, whatever the order.
//!
//! Not checked here: the encoding itself, which the assembler owns, and the faults of particular
//! releases that the code generator works around by min-api.

mod arrays;
mod assign;
mod assumptions;
mod calls;
mod error;
mod flow;
mod locks;
mod reg_type;
mod sets;
mod step;
mod structure;
#[cfg(test)]
mod tests;
mod worklist;

use rayon::prelude::*;

use crate::dex::{Access, Body, Class, Code, Method, MethodId};
use crate::program::{Item, Program};

pub use assumptions::{Assumptions, RecordedAssumptions, UnprovenAssumptions};
pub use error::{Reason, TypeError};

/// Checks `body` as the code of `method`, whose flags are `access`.
pub fn check<'p>(
    program: &'p Program<'p>,
    method: MethodId,
    access: Access,
    body: &Body,
) -> Result<Assumptions<'p>, TypeError> {
    let targets = structure::check(&program.names, body)?;
    flow::Checker::new(program, method, body, &targets).run(access)
}

/// Whether ART may reject the method, and with it the class.
pub fn may_reject(program: &Program<'_>, method: &Method<'_>) -> bool {
    let passes = |body| check(program, method.id, method.access, &body).is_ok();
    method.code.as_ref().is_some_and(|code| !code.decode_without_lines().is_ok_and(passes))
}

/// Initializing a class verifies it, so that has an effect wherever ART may reject a method.
pub fn rejected_classes(program: &Program<'_>) -> Vec<Item> {
    // Code is lifted only after it has passed.
    let fails =
        |it: &Method<'_>| !it.code.as_ref().is_some_and(Code::has_ir) && may_reject(program, it);
    let is_rejected = |class: &&Class<'_>| class.methods.iter().any(fails);
    program.classes.par_iter().filter(is_rejected).map(|class| Item::Class(class.ty)).collect()
}
