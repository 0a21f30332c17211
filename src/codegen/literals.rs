//! Trades literals for a register that several instructions share.
//!
//! ```text
//! add-int/lit8 v0, v0, 1           const/4 v2, 1
//! add-int/lit8 v1, v1, -1    =>    add-int/2addr v0, v2
//!                                  sub-int/2addr v1, v2
//! ```
//!
//! That saves a code unit wherever the result overwrites the operand, which only an allocation can
//! tell. So the registers are allocated a second time, and the shorter result wins.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::regalloc::{self, Allocation};
use super::select::{Selected, Shape, Step};
use super::{CodegenError, Favour};
use crate::analysis::size::constant_units;
use crate::dex::{Action, BinaryOp, LOW, Number, Operand, Width};
use crate::ir::Kind;

/// Returns the allocation for the steps as it leaves them.
pub fn share(code: &mut Selected, first: Allocation) -> Result<Allocation, CodegenError> {
    let candidates = worthwhile(code, &first);
    if candidates.is_empty() {
        return Ok(first);
    }
    let limit = first.variable_units(code) + candidates.len() as u32;
    let mut old_steps = Vec::with_capacity(candidates.len());
    for (index, op, bits) in candidates {
        let old = &code.steps[index];
        let new = Step {
            action: Some(Action::Binary(op, Number::Int)),
            operand: Operand::None,
            uses: smallvec![old.uses[0], code.func.constant(Kind::Int, bits)],
            shape: Shape::TwoAddress { commutes: op.commutes(Number::Int) },
            ..*old
        };
        old_steps.push((index, std::mem::replace(&mut code.steps[index], new)));
    }
    match regalloc::allocate(code, Favour::Size) {
        Ok(second) if second.variable_units(code) < limit => return Ok(second),
        Err(error) if error.is_fault() => return Err(error),
        _ => old_steps.into_iter().for_each(|(index, step)| code.steps[index] = step),
    }
    Ok(first)
}

/// The steps that would gain more than their constant costs, each with its new operation and that.
fn worthwhile(code: &Selected, allocation: &Allocation) -> Vec<(usize, BinaryOp, i64)> {
    let in_place = code.steps.iter().zip(&allocation.steps).enumerate();
    let in_place = in_place.filter_map(|(index, (step, placed))| {
        let (op, bits) = match (step.action?, &step.operand) {
            // This one subtracts from its literal.
            (Action::BinaryLiteral(BinaryOp::Sub), _) => return None,
            (Action::BinaryLiteral(BinaryOp::Add), &Operand::Literal(bits @ ..0)) => {
                (BinaryOp::Sub, -bits)
            }
            (Action::BinaryLiteral(op), &Operand::Literal(bits)) => (op, bits),
            _ => return None,
        };
        let can_overwrite = placed.def == placed.uses[0] && placed.def <= LOW;
        (can_overwrite && code.devices.can_use_two_address_form(op)).then_some((index, op, bits))
    });
    let mut in_place: Vec<_> = in_place.collect();
    if in_place.is_empty() {
        return in_place;
    }
    let operands = code.steps.iter().flat_map(|step| &step.uses);
    let ints = operands.filter(|&&value| code.func.kind(value) == Kind::Int);
    let loaded: FxHashSet<i64> = ints.filter_map(|&value| code.func.bits(value)).collect();
    let mut counts: FxHashMap<i64, u32> = FxHashMap::default();
    in_place.iter().for_each(|&(.., bits)| *counts.entry(bits).or_default() += 1);
    in_place.retain(|(.., bits)| {
        loaded.contains(bits) || counts[bits] > constant_units(*bits, Width::Single, 0)
    });
    in_place
}
