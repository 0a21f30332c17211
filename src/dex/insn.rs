//! Decoded code: what the decoder gives and the assembler takes.

use smallvec::SmallVec;

use super::{
    Action, CallSiteId, FieldId, Format, Frames, MethodHandleId, MethodId, Opcode, ProtoId,
    StringId, TypeId,
};

/// A register number.
pub type Reg = u16;

/// The highest registers that fit 4 and 8 bits.
pub const LOW: Reg = 15;
pub const BYTE: Reg = 255;

/// A method's instructions, with branches and try ranges that count instructions, not code units.
/// Payloads are operands here, and the padding before them is gone.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Body {
    pub registers: u16,
    /// The words of the arguments, which arrive in the last registers.
    pub ins: u16,
    pub insns: Vec<Insn>,
    /// Sorted and disjoint.
    pub tries: Vec<Try>,
    pub frames: Frames,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Try {
    pub start: u32,
    /// The first instruction after the range.
    pub end: u32,
    /// In the order in which they are tried. Only the last may catch everything.
    pub catches: SmallVec<[Catch; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Catch {
    /// `None` catches everything.
    pub class: Option<TypeId>,
    pub target: u32,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Insn {
    pub opcode: Opcode,
    /// The registers as [`Action`] lists them, whatever the format: a `/2addr` form repeats its
    /// first register, and a range is spelled out.
    pub regs: SmallVec<[Reg; 8]>,
    pub operand: Operand,
    /// The line that a stack trace shows here. Where the code has no line, ART shows the
    /// instruction's address and R8's mapping relies on that, so the decoder gives the address.
    pub line: u32,
}

/// What an instruction holds besides registers.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    None,
    /// The value as it reaches the register: sign-extended, and shifted for the `high16` forms.
    Literal(i64),
    /// The index of an instruction.
    Target(u32),
    /// Keys, rising, and the indexes of their instructions.
    Cases(Box<[(i32, u32)]>),
    ArrayData(Box<ArrayData>),
    String(StringId),
    Type(TypeId),
    Field(FieldId),
    Method(MethodId),
    Proto(ProtoId),
    /// The method of an `invoke-polymorphic` and the signature at the call.
    Polymorphic(MethodId, ProtoId),
    CallSite(CallSiteId),
    MethodHandle(MethodHandleId),
}

/// The payload of `fill-array-data`.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ArrayData {
    /// The bytes of one element.
    pub width: u16,
    /// Little-endian elements.
    pub bytes: Box<[u8]>,
}

impl Insn {
    /// The shortest encoding that holds the operands, if any does. A branch gets its shortest form
    /// and a string its 16-bit one: the assembler and the writer widen those that need it.
    pub fn shortest(action: Action, regs: &[Reg], operand: Operand) -> Option<Insn> {
        let &opcode = Opcode::encodings(action).iter().find(|it| holds(**it, regs, &operand))?;
        Some(Insn { opcode, regs: SmallVec::from_slice(regs), operand, line: 0 })
    }

    pub fn action(&self) -> Action {
        self.opcode.action()
    }

    /// Whether the opcode's format has room for the registers and the literal.
    pub(super) fn fits(&self) -> bool {
        holds(self.opcode, &self.regs, &self.operand)
    }

    /// The instructions that this one branches to.
    pub fn targets(&self) -> impl Iterator<Item = u32> {
        let (one, cases) = match &self.operand {
            Operand::Target(target) => (Some(*target), &[][..]),
            Operand::Cases(cases) => (None, &cases[..]),
            _ => (None, &[][..]),
        };
        one.into_iter().chain(cases.iter().map(|case| case.1))
    }

    pub fn targets_mut(&mut self) -> impl Iterator<Item = &mut u32> {
        let (one, cases) = match &mut self.operand {
            Operand::Target(target) => (Some(target), &mut [][..]),
            Operand::Cases(cases) => (None, &mut cases[..]),
            _ => (None, &mut [][..]),
        };
        one.into_iter().chain(cases.iter_mut().map(|case| &mut case.1))
    }
}

/// Whether an opcode's format has room for these registers and this literal.
fn holds(opcode: Opcode, regs: &[Reg], operand: &Operand) -> bool {
    use Format::*;
    let below = |limit: Reg| regs.iter().all(|&reg| reg < limit);
    let literal = if let Operand::Literal(value) = operand { *value } else { 0 };
    match opcode.format() {
        F10x | F10t | F20t | F30t | F32x => true,
        F12x => below(16) && (regs.len() == 2 || regs[0] == regs[1]),
        F11n => below(16) && (-8..8).contains(&literal),
        F22t | F22c => below(16),
        F22s => below(16) && i16::try_from(literal).is_ok(),
        F22x => regs[0] < 256,
        F22b => below(256) && i8::try_from(literal).is_ok(),
        F21s => below(256) && i16::try_from(literal).is_ok(),
        F31i => below(256) && i32::try_from(literal).is_ok(),
        F21h => {
            let shift = opcode.high16_shift();
            below(256)
                && literal.trailing_zeros() >= shift
                && i16::try_from(literal >> shift).is_ok()
        }
        F31t => {
            let has_gap = matches!(operand, Operand::Cases(cases)
                if cases.windows(2).any(|pair| pair[0].0.checked_add(1) != Some(pair[1].0)));
            below(256) && !(has_gap && opcode == Opcode::PACKED_SWITCH)
        }
        F11x | F21t | F21c | F23x | F31c | F51l => below(256),
        F35c | F45cc => regs.len() <= 5 && below(16),
        F3rc | F4rcc => {
            regs.len() <= 255 && regs.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
        }
    }
}
