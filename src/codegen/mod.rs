//! From SSA back to dex, in the fewest bytes that we can find.
//!
//! [`prepare`] shapes the graph, [`select`] picks an instruction for each operation, [`regalloc`]
//! assigns registers and proves its answer, and [`flow`] orders the blocks. Each asks [`devices`]
//! what old phones forbid. [`narrowing`] adds the casts that the input left to ART's verifier.
//! [`typecheck`](crate::typecheck) reads the result as ART would, and knows none of the rest.

mod devices;
mod flow;
mod literals;
mod locks;
mod narrowing;
mod prepare;
mod regalloc;
mod select;
mod switches;

pub use devices::{Devices, pad};
pub use narrowing::restore_casts;

use crate::dex::{Action, Body, Insn};
use crate::ir::Function;
use crate::program::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CodegenError {
    #[error("the method is too large for the register allocator")]
    TooLarge,
    #[error("the code would meet a bug of old devices: {0}")]
    DeviceBug(devices::Hazard),
    #[error("the registers do not hold what the code reads")]
    WrongAllocation,
    #[error("no instruction has room for its operands")]
    NoEncoding,
}

impl CodegenError {
    /// Whether the generator went wrong, and did not merely decline.
    pub fn is_fault(self) -> bool {
        matches!(self, CodegenError::WrongAllocation | CodegenError::NoEncoding)
    }
}

/// What the generator does where a choice costs either bytes or time.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Favour {
    /// A frame has just the registers that it uses. Calls are cheapest so, and ART inlines most.
    Speed,
    /// Frames come in few sizes, so that parameters lie alike in most methods and the code deflates
    /// well. A constant is kept in a register if that is shorter than its [`literals`]. Switches become
    /// longer chains of tests, and far jumps take several hops.
    Size,
}

pub fn generate(
    program: &Program,
    devices: Devices,
    favour: Favour,
    mut func: Function,
) -> Result<Body, CodegenError> {
    prepare::prepare(program, devices, favour, &mut func);
    let mut code = select::select(program, devices, func);
    let mut allocation = regalloc::allocate(&code, favour)?;
    if favour == Favour::Size {
        allocation = literals::share(&mut code, allocation)?;
    }
    let mut body = flow::arrange(&code, &allocation)?;
    devices::separate(&mut body, hides_payload);
    devices.mend(&program.names, code.func.method, &mut body).map_err(CodegenError::DeviceBug)?;
    if favour == Favour::Size && devices.can_have_lone_goto() {
        flow::shorten_jumps(&mut body.insns);
    }
    Ok(body)
}

/// A resource shrinker takes a payload to be of the array that is made just before it, and looks for
/// ids only in one of ints.
fn hides_payload(first: &Insn, second: &Insn) -> bool {
    first.action() == Action::NewArray
        && second.action() == Action::FillArrayData
        && first.regs[0] != second.regs[0]
}

#[cfg(test)]
mod tests;
