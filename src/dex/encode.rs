//! From a [`Body`] to a code item: addresses, instructions, payloads and try ranges.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::bytes::{Put, set_u16, set_u32};
use super::code_item::{
    ARRAY_PAYLOAD, HEADER_BYTES, HandlerList, PACKED_PAYLOAD, SPARSE_PAYLOAD, TryRange,
    TypedHandler, write_tries,
};
use super::debug::Position;
use super::id_table::IdTableBuilder;
use super::{Action, Body, Catch, Format, IdKind, Insn, Opcode, Operand, StringId, TypeId};

/// A body that no code item can hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum AssembleError {
    #[error("the body has no instruction")]
    Empty,
    #[error("the arguments, or those of a call, take more registers than the body has")]
    Registers,
    #[error("the operands of instruction {index} do not fit {opcode:?}")]
    Operands { index: usize, opcode: Opcode },
    #[error("try range {0} is empty, out of order or out of bounds, or its handlers are")]
    Try(usize),
    #[error("the body has more {0} than a code item can hold")]
    TooMany(&'static str),
}

pub(super) struct Encoded {
    pub item: Vec<u8>,
    pub ids: IdTableBuilder,
    /// The address of each instruction, and of the end of the last.
    pub addresses: Vec<u32>,
}

impl Encoded {
    /// What stack traces are to show.
    pub fn positions(&self, body: &Body) -> Vec<Position> {
        let throwing =
            body.insns.iter().zip(&self.addresses).filter(|it| it.0.action().can_throw());
        throwing.map(|(insn, &address)| Position { address, line: insn.line }).collect()
    }
}

/// `caught` says how many bytes the indexes of caught types take in the file, sorted by type.
pub(super) fn encode(
    body: &Body,
    is_jumbo: impl Fn(StringId) -> bool,
    caught: &[(TypeId, usize)],
) -> Result<Encoded, AssembleError> {
    if body.insns.is_empty() {
        return Err(AssembleError::Empty);
    }
    let mut units = Vec::with_capacity(body.insns.len());
    let mut outs = 0;
    for (index, insn) in body.insns.iter().enumerate() {
        if !is_encodable(insn) || insn.targets().any(|it| it as usize >= body.insns.len()) {
            return Err(AssembleError::Operands { index, opcode: insn.opcode });
        }
        if let Action::Invoke(_) = insn.action() {
            outs = outs.max(insn.regs.len() as u16);
        }
        units.push(match insn.operand {
            Operand::String(string) if is_jumbo(string) => 3,
            _ if insn.action() == Action::Goto => 1,
            _ => insn.opcode.units(),
        });
    }
    if body.ins > body.registers || outs > body.registers.max(5) {
        return Err(AssembleError::Registers);
    }

    let addresses = lay_out(&body.insns, &mut units);
    let mut item = Vec::with_capacity(HEADER_BYTES + 2 * addresses[body.insns.len()] as usize);
    [body.registers, body.ins, outs].into_iter().for_each(|count| item.put_u16(count));
    item.resize(HEADER_BYTES, 0);
    let mut encoded = Encoded { item, ids: IdTableBuilder::default(), addresses };
    for (index, insn) in body.insns.iter().enumerate() {
        encoded.insn(index, insn)?;
    }
    encoded.payloads(&body.insns);
    let length = i32::try_from((encoded.item.len() - HEADER_BYTES) / 2);
    set_u32(&mut encoded.item, 12, length.or(Err(AssembleError::TooMany("code units")))? as u32);
    encoded.tries(body, caught)?;
    Ok(encoded)
}

fn is_encodable(insn: &Insn) -> bool {
    let (action, format) = (insn.action(), insn.opcode.format());
    let kind = insn.opcode.id_kind();
    let is_polymorphic = matches!(format, Format::F45cc | Format::F4rcc);
    let operand_matches = match &insn.operand {
        Operand::None => kind.is_none() && !format.has_literal() && !format.has_offset(),
        Operand::Literal(_) => format.has_literal(),
        Operand::Target(_) => format.has_offset() && format != Format::F31t,
        Operand::Cases(cases) => {
            action == Action::Switch
                && cases.len() <= 0xffff
                && cases.is_sorted_by(|left, right| left.0 < right.0)
        }
        Operand::ArrayData(data) => {
            action == Action::FillArrayData
                && data.bytes.len().checked_rem(data.width.into()) == Some(0)
        }
        Operand::String(_) => kind == Some(IdKind::String),
        Operand::Type(_) => kind == Some(IdKind::Type),
        Operand::Field(_) => kind == Some(IdKind::Field),
        Operand::Method(_) => kind == Some(IdKind::Method) && !is_polymorphic,
        Operand::Proto(_) => kind == Some(IdKind::Proto),
        Operand::Polymorphic(..) => is_polymorphic,
        Operand::CallSite(_) => kind == Some(IdKind::CallSite),
        Operand::MethodHandle(_) => kind == Some(IdKind::MethodHandle),
    };
    operand_matches
        && insn.opcode.register_count().is_none_or(|count| count == insn.regs.len())
        && insn.fits()
}

/// Widens branches until all of them reach, and gives the addresses.
fn lay_out(insns: &[Insn], units: &mut [u32]) -> Vec<u32> {
    // Each widening can push another branch out of reach. Past this many rounds every branch gets
    // its widest form, so that a contrived chain cannot take quadratic time.
    const ROUNDS: usize = 32;
    let mut addresses = vec![0; insns.len() + 1];
    for round in 0.. {
        for (index, length) in units.iter().enumerate() {
            addresses[index + 1] = addresses[index] + length;
        }
        let mut settled = true;
        for (index, insn) in insns.iter().enumerate() {
            let Operand::Target(target) = insn.operand else { continue };
            let offset = addresses[target as usize].wrapping_sub(addresses[index]) as i32;
            let offset = if round < ROUNDS { offset } else { i32::MAX };
            let needed = match insn.action() {
                Action::Goto => goto_units(offset),
                _ if units[index] == 2 && goto_units(offset) <= 2 => 2,
                _ => 2 + goto_units(offset - 2),
            };
            settled &= needed <= units[index];
            units[index] = units[index].max(needed);
        }
        if settled {
            break;
        }
    }
    addresses
}

/// Only `goto/32` may branch to itself.
fn goto_units(offset: i32) -> u32 {
    match offset {
        0 => 3,
        -0x80..0x80 => 1,
        -0x8000..0x8000 => 2,
        _ => 3,
    }
}

impl Encoded {
    fn insn(&mut self, index: usize, insn: &Insn) -> Result<(), AssembleError> {
        let units = self.addresses[index + 1] - self.addresses[index];
        let mut opcode = insn.opcode;
        let mut proto = 0;
        let id = match insn.operand {
            Operand::Target(target) => {
                self.branch(insn, units, self.offset(index, target));
                return Ok(());
            }
            Operand::Literal(value) => {
                put_insn(&mut self.item, opcode, &insn.regs, value);
                return Ok(());
            }
            Operand::None | Operand::Cases(_) | Operand::ArrayData(_) => 0,
            Operand::String(id) => {
                if units == 3 {
                    opcode = Opcode::CONST_STRING_JUMBO;
                }
                self.ids.index(id)
            }
            Operand::Type(id) => self.ids.index(id),
            Operand::Field(id) => self.ids.index(id),
            Operand::Method(id) => self.ids.index(id),
            Operand::Proto(id) => self.ids.index(id),
            Operand::CallSite(id) => self.ids.index(id),
            Operand::MethodHandle(id) => self.ids.index(id),
            Operand::Polymorphic(method, at_call) => {
                proto = self.ids.index(at_call);
                self.ids.index(method)
            }
        };
        if id.max(proto) > 0xffff && opcode != Opcode::CONST_STRING_JUMBO {
            return Err(AssembleError::TooMany("references"));
        }
        put_insn(&mut self.item, opcode, &insn.regs, i64::from(id) | i64::from(proto) << 32);
        Ok(())
    }

    fn offset(&self, from: usize, to: u32) -> i32 {
        self.addresses[to as usize].wrapping_sub(self.addresses[from]) as i32
    }

    fn branch(&mut self, insn: &Insn, units: u32, offset: i32) {
        let goto = |units: u32| Opcode::encodings(Action::Goto)[units as usize - 1];
        let negation = match insn.action() {
            Action::If(condition) if units > 2 => Action::If(condition.negated()),
            Action::IfZero(condition) if units > 2 => Action::IfZero(condition.negated()),
            Action::Goto => return put_insn(&mut self.item, goto(units), &[], offset.into()),
            _ => return put_insn(&mut self.item, insn.opcode, &insn.regs, offset.into()),
        };
        put_insn(&mut self.item, Opcode::encodings(negation)[0], &insn.regs, units.into());
        put_insn(&mut self.item, goto(units - 2), &[], i64::from(offset) - 2);
    }

    /// Appends the payloads and points their instructions at them. Switches come first, as in
    /// D8's code: their payloads are a multiple of four bytes, so they need padding once at most.
    fn payloads(&mut self, insns: &[Insn]) {
        for (index, insn) in insns.iter().enumerate() {
            let Operand::Cases(cases) = &insn.operand else { continue };
            self.item.align();
            self.point(index, self.item.len());
            let is_packed = insn.opcode == Opcode::PACKED_SWITCH;
            self.item.put_u16(if is_packed { PACKED_PAYLOAD } else { SPARSE_PAYLOAD });
            self.item.put_u16(cases.len() as u16);
            if is_packed {
                self.item.put_u32(cases.first().map_or(0, |case| case.0 as u32));
            } else {
                cases.iter().for_each(|case| self.item.put_u32(case.0 as u32));
            }
            for case in cases {
                let offset = self.offset(index, case.1);
                self.item.put_u32(offset as u32);
            }
        }
        // D8 cannot read code in which two instructions share a payload.
        for (index, insn) in insns.iter().enumerate() {
            let Operand::ArrayData(data) = &insn.operand else { continue };
            self.item.align();
            self.point(index, self.item.len());
            self.item.put_u16(ARRAY_PAYLOAD);
            self.item.put_u16(data.width);
            self.item.put_u32((data.bytes.len() / usize::from(data.width)) as u32);
            self.item.extend_from_slice(&data.bytes);
            self.item.resize(self.item.len().next_multiple_of(2), 0);
        }
    }

    fn point(&mut self, index: usize, payload: usize) {
        let insn = HEADER_BYTES + 2 * self.addresses[index] as usize;
        set_u32(&mut self.item, insn + 2, ((payload - insn) / 2) as u32);
    }

    fn tries(&mut self, body: &Body, caught: &[(TypeId, usize)]) -> Result<(), AssembleError> {
        let count = body.insns.len() as u32;
        let mut distinct = IndexSet::<&[Catch], FxBuildHasher>::default();
        let mut ranges = Vec::with_capacity(body.tries.len());
        let mut covered = 0;
        for (index, range) in body.tries.iter().enumerate() {
            let is_valid = (covered..range.end).contains(&range.start)
                && range.end <= count
                && range.catches.iter().all(|catch| catch.target < count)
                && range
                    .catches
                    .split_last()
                    .is_some_and(|(_, earlier)| earlier.iter().all(|catch| catch.class.is_some()));
            if !is_valid {
                return Err(AssembleError::Try(index));
            }
            covered = range.end;
            let handlers = distinct.insert_full(&range.catches).0 as u16;
            let mut bounds = &self.addresses[range.start as usize..=range.end as usize];
            while let [start, _, ..] = *bounds {
                let last = bounds.partition_point(|end| end - start <= 0xffff) - 1;
                ranges.push(TryRange { start, units: (bounds[last] - start) as u16, handlers });
                bounds = &bounds[last..];
            }
        }
        let range_count = ranges.len().try_into().or(Err(AssembleError::TooMany("try ranges")))?;
        set_u16(&mut self.item, 6, range_count);
        let lists: Vec<_> = distinct.iter().map(|it| self.handler_list(it, caught)).collect();
        write_tries(&mut self.item, &ranges, &lists).ok_or(AssembleError::TooMany("handlers"))
    }

    fn handler_list(&mut self, catches: &[Catch], caught: &[(TypeId, usize)]) -> HandlerList {
        let mut list = HandlerList { offset: 0, typed: Default::default(), catch_all: None };
        for catch in catches {
            let address = self.addresses[catch.target as usize];
            let Some(class) = catch.class else {
                list.catch_all = Some(address);
                continue;
            };
            // Padded to its width in the file, or else to the widest, so that the size is honest.
            let known = caught.binary_search_by_key(&class, |entry| entry.0);
            let index_bytes = known.map_or(3, |at| caught[at].1);
            list.typed.push(TypedHandler {
                type_index: self.ids.index(class),
                index_bytes,
                address,
            });
        }
        list
    }
}

/// `value` is the literal, the offset or the index. A second index is in its high half.
fn put_insn(out: &mut Vec<u8>, opcode: Opcode, regs: &[u16], value: i64) {
    use Format::*;
    let reg = |index: usize| regs.get(index).copied().unwrap_or(0);
    let [low, high, third, fourth] = [0, 16, 32, 48].map(|shift| (value >> shift) as u16);
    let count = regs.len() as u16;
    let (byte, rest) = match opcode.format() {
        F10x | F11x | F21t | F21s | F21c | F31i | F31t | F31c | F51l | F20t | F30t => {
            (reg(0), [low, high, third, fourth])
        }
        F12x => (reg(0) | reg(regs.len() - 1) << 4, [0; 4]),
        F11n => (reg(0) | (low & 15) << 4, [0; 4]),
        F10t => (low & 0xff, [0; 4]),
        F22x => (reg(0), [reg(1), 0, 0, 0]),
        F21h => (reg(0), [(value >> opcode.high16_shift()) as u16, 0, 0, 0]),
        F23x => (reg(0), [reg(1) | reg(2) << 8, 0, 0, 0]),
        F22b => (reg(0), [reg(1) | low << 8, 0, 0, 0]),
        F22t | F22s | F22c => (reg(0) | reg(1) << 4, [low, 0, 0, 0]),
        F32x => (0, [reg(0), reg(1), 0, 0]),
        F35c | F45cc => {
            let list = reg(0) | reg(1) << 4 | reg(2) << 8 | reg(3) << 12;
            (reg(4) | count << 4, [low, list, third, 0])
        }
        F3rc | F4rcc => (count, [low, reg(0), third, 0]),
    };
    out.extend([opcode.byte(), byte as u8]);
    rest[..opcode.units() as usize - 1].iter().for_each(|&unit| out.put_u16(unit));
}
