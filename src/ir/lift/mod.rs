//! Lifts dex code to SSA, in three steps: one variable a register, the SSA updater, then kinds.

mod kinds;
mod translate;

use super::{Function, fold_copies, update_ssa};
use crate::dex::{Access, Body, MethodId, Names};

/// Why code has no SSA form. ART's verifier refuses all of these too, if it reaches them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LiftError {
    #[error("control runs off the end of the code")]
    RunsOffEnd,
    #[error("a move-result or move-exception is out of place")]
    StrayResult,
    #[error("the registers do not match a signature")]
    Signature,
    #[error("a register is read that holds no value of the right kind")]
    WrongKind,
}

/// The code has passed the type checker. Other code gives an error or a function that may mean
/// something else, since a register that is set on some paths only goes unnoticed.
pub fn lift(
    names: &Names,
    method: MethodId,
    access: Access,
    body: &Body,
) -> Result<Function, LiftError> {
    let (mut func, is_in_ssa) =
        translate::translate(names, method, !access.contains(Access::STATIC), body)?;
    let cfg = func.remove_unreachable();
    if !is_in_ssa {
        update_ssa(&mut func, &cfg);
        fold_copies(&mut func);
    }
    kinds::assign_kinds(names, &mut func, &cfg)?;
    // None of these steps changes an edge.
    func.cfg = cfg.into();
    Ok(func)
}
