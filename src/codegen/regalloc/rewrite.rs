//! Turns the assignment, the reloads and the windows into the registers and moves of each step.

use smallvec::SmallVec;

use super::assignment::Assignment;
use super::regions::{before, during, straight};
use super::reloads::{Reloads, is_consecutive};
use super::windows::Windows;
use super::{Allocation, Placed, Source, Transfer, moves};
use crate::codegen::Favour;
use crate::codegen::select::{Selected, Shape};
use crate::dex::{BYTE, LOW, Reg, TypeId};
use crate::ir::{Op, RefType, Value};

/// Nearly all methods need no more locals, and have room for as many beside their parameters.
const UNIFORM_LOCALS: usize = 10;

/// `None` if some moves form a cycle and no register is free to break it.
pub fn rewrite(
    assignment: &Assignment,
    reloads: &Reloads,
    windows: &Windows,
    favour: Favour,
) -> Option<Allocation> {
    let code = assignment.code;
    let mut steps: Vec<Placed> = code.steps.iter().map(|_| Placed::default()).collect();
    let mut arrival = assignment.locals;
    for &param in &code.func.params {
        let (to, width) = (assignment.of(param)?, code.width(param));
        if to != arrival {
            steps[0].before.push(Transfer { to, from: Source::Register(arrival), width });
        }
        arrival += width.words();
    }
    for reload in reloads.iter() {
        let constant = code.func.bits(reload.source).map(Source::Constant);
        let from = constant.or_else(|| assignment.of(reload.source).map(Source::Register))?;
        steps[reload.step].before.push(Transfer {
            to: reload.reg,
            from,
            width: code.width(reload.source),
        });
    }
    for (index, (step, placed)) in code.steps.iter().zip(&mut steps).enumerate() {
        if placed.before.len() > 1 || placed.before.iter().any(|transfer| transfer.to > BYTE) {
            placed.before.sort_unstable_by_key(|transfer| transfer.to);
            let taken = assignment.frame.taken(straight(before(index), during(index)));
            placed.before =
                moves::sequence(std::mem::take(&mut placed.before).into_vec(), taken)?.into();
        }
        if let Some(def) = step.def {
            let (assigned, borrowed) = (assignment.of(def)?, reloads.result(index));
            placed.def = borrowed.unwrap_or(assigned);
            let width = code.width(def);
            placed.after =
                borrowed.map(|reg| Transfer { to: assigned, from: Source::Register(reg), width });
        }
        let mut slot = if step.shape == Shape::Window { windows[&index] } else { placed.def };
        let is_range = step.shape == Shape::Listed && is_consecutive(assignment, step);
        for &value in &step.uses {
            placed.uses.push(match step.shape {
                Shape::Window | Shape::InPlace => slot,
                _ if is_range => assignment.of(value)?,
                _ => reloads.operand(index, value).or(assignment.of(value))?,
            });
            slot += code.words(value);
        }
    }
    let mut allocation = Allocation { registers: arrival, ins: arrival - assignment.locals, steps };
    close_gaps(code, &mut allocation, favour);
    Some(allocation)
}

/// Drops the locals that nothing names. Numbers only fall and neighbours stay neighbours, so every
/// operand still fits.
fn close_gaps(code: &Selected, allocation: &mut Allocation, favour: Favour) {
    let locals = allocation.registers - allocation.ins;
    let mut numbers: SmallVec<[Reg; 32]> =
        (0..allocation.registers).map(|reg| (reg >= locals).into()).collect();
    for_each_register(code, allocation, |reg, words| {
        numbers[usize::from(*reg)] = 1;
        numbers[usize::from(*reg + words - 1)] = 1;
    });
    if favour == Favour::Size && allocation.registers <= LOW + 1 {
        keep_spare_locals(&mut numbers[..usize::from(locals)]);
    }
    allocation.registers = 0;
    for number in &mut numbers {
        allocation.registers += std::mem::replace(number, allocation.registers);
    }
    for_each_register(code, allocation, |reg, _| *reg = numbers[usize::from(*reg)]);
}

/// Sets more of the flags that say which locals stay, so that a frame has none of them,
/// [`UNIFORM_LOCALS`], or all that the low registers have room for.
fn keep_spare_locals(stays: &mut [Reg]) {
    let named = stays.iter().filter(|&&flag| flag == 1).count();
    let wanted = match named {
        0 => 0,
        1..=UNIFORM_LOCALS => UNIFORM_LOCALS,
        _ => stays.len(),
    };
    stays.iter_mut().filter(|flag| **flag == 0).take(wanted - named).for_each(|flag| *flag = 1);
}

fn for_each_register(
    code: &Selected,
    allocation: &mut Allocation,
    mut visit: impl FnMut(&mut Reg, Reg),
) {
    for (step, placed) in code.steps.iter().zip(&mut allocation.steps) {
        for transfer in placed.before.iter_mut().chain(&mut placed.after) {
            visit(&mut transfer.to, transfer.width.words());
            if let Source::Register(from) = &mut transfer.from {
                visit(from, transfer.width.words());
            }
        }
        step.uses
            .iter()
            .zip(&mut placed.uses)
            .for_each(|(&value, reg)| visit(reg, code.words(value)));
        if let Some(def) = step.def {
            visit(&mut placed.def, code.words(def));
        }
    }
}

/// Whether a `String`'s constructor gets another register than its `new-instance` wrote, on
/// devices that lose track of it then.
pub fn moves_new_string(code: &Selected, allocation: &Allocation) -> bool {
    let placed = || code.steps.iter().zip(&allocation.steps);
    let is_made_in = |value: Value, reg: Reg| {
        placed().any(|(step, placed)| {
            step.def == Some(value) && placed.def == reg && placed.after.is_none()
        })
    };
    !code.devices.can_move_new_string()
        && placed().any(|(step, placed)| {
            let op @ Op::Invoke(..) = code.func[step.inst].op else { return false };
            op.is_constructor_call(&code.program.names)
                && code.classes[step.uses[0]] == RefType::Class(TypeId::STRING)
                && code.func.receiver() != Some(step.uses[0])
                && !is_made_in(step.uses[0], placed.uses[0])
        })
}
