//! The checks that need no types. ART applies these to unreachable code as well.

use smallvec::{SmallVec, smallvec};

use super::{Reason, TypeError};
use crate::dex::{Action, Body, Format, Insn, Names, Number, Operand, Storage, TypeId, Width};

/// For each instruction, whether it is a handler or the target of a branch.
pub type Targets = SmallVec<[bool; 64]>;

pub fn check(names: &Names<'_>, body: &Body) -> Result<Targets, TypeError> {
    if body.insns.is_empty() {
        return Err(TypeError { index: 0, reason: Reason::FallsOffEnd });
    }
    let mut is_target: Targets = smallvec![false; body.insns.len()];
    for (index, insn) in (0..).zip(&body.insns) {
        let error = |reason| TypeError { index, reason };
        check_registers(insn, body.registers).map_err(error)?;
        if insn.regs.is_empty() && matches!(insn.action(), Action::Invoke(it) if it.has_receiver())
        {
            return Err(error(Reason::ArgumentCount));
        }
        match insn.operand {
            Operand::Type(ty) => match (insn.action(), names.letter(ty)) {
                // Only the runtime itself makes a `Class`.
                (Action::NewInstance, _) if ty == TypeId::CLASS => {
                    return Err(error(Reason::WrongType));
                }
                (Action::NewInstance, b'L') | (Action::NewArray | Action::FilledNewArray, b'[') => {
                }
                (Action::CheckCast | Action::InstanceOf, b'L' | b'[') | (Action::ConstClass, _) => {
                }
                _ => return Err(error(Reason::WrongType)),
            },
            Operand::Target(target) if target == index && insn.opcode.format() != Format::F30t => {
                return Err(error(Reason::BadTarget));
            }
            Operand::Target(_) | Operand::Cases(_) => {
                for target in insn.targets() {
                    *is_target.get_mut(target as usize).ok_or(error(Reason::BadTarget))? = true;
                }
            }
            _ => {}
        }
    }
    let mut covered = 0;
    for range in &body.tries {
        let error = |reason| TypeError { index: range.start, reason };
        let is_inside = range.start < range.end && range.end as usize <= body.insns.len();
        if range.start < covered || !is_inside || range.catches.is_empty() {
            return Err(error(Reason::BadTry));
        }
        covered = range.end;
        for catch in &range.catches {
            let handler = body.insns.get(catch.target as usize).ok_or(error(Reason::BadTry))?;
            if matches!(handler.action(), Action::MoveResult(_)) {
                return Err(TypeError { index: catch.target, reason: Reason::MisplacedResult });
            }
            is_target[catch.target as usize] = true;
        }
    }
    Ok(is_target)
}

fn check_registers(insn: &Insn, count: u16) -> Result<(), Reason> {
    for (position, &reg) in insn.regs.iter().enumerate() {
        if reg >= count {
            return Err(Reason::RegisterOutOfRange(reg));
        }
        if reg == count - 1 && is_wide(insn.action(), position) {
            return Err(Reason::RegisterOutOfRange(count));
        }
    }
    Ok(())
}

/// Whether the register at this position names a pair. A call spells out both halves.
fn is_wide(action: Action, position: usize) -> bool {
    use Action::*;
    let wide = |number: Number| number.width() == Width::Wide;
    match action {
        Move(width) | MoveResult(width) | Return(width) => width == Width::Wide,
        ConstWide => true,
        ArrayGet(storage) | ArrayPut(storage) | InstanceGet(storage) | InstancePut(storage)
        | StaticGet(storage) | StaticPut(storage) => position == 0 && storage == Storage::Wide,
        Compare(comparison) => position > 0 && wide(comparison.operands()),
        Unary(op) => wide(if position == 0 { op.signature().1 } else { op.signature().0 }),
        Binary(op, number) => wide(number) && !(position == 2 && op.shifts()),
        _ => false,
    }
}
