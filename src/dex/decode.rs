//! From a code item to a [`Body`].

use smallvec::SmallVec;

use super::bytes::{u16_at, u32_at};
use super::code_item::{
    ARRAY_PAYLOAD, CodeItem, HandlerList, PACKED_PAYLOAD, SPARSE_PAYLOAD, payload_bytes,
};
use super::debug::Lines;
use super::id_table::IdTable;
use super::{
    Action, ArrayData, Body, Catch, Code, Format, IdKind, Insn, Opcode, Operand, Reg, Try,
};

/// Code that no [`Body`] stands for. The writer still carries it over.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{flaw} at address {address:#x}")]
pub struct MalformedCode {
    /// In code units.
    pub address: u32,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Flaw {
    #[error("no instruction")]
    Empty,
    #[error("the undefined opcode {0:#04x}")]
    Opcode(u8),
    #[error("an instruction that runs past the end of the code")]
    CutShort,
    #[error("a list of registers that cannot exist")]
    Registers,
    #[error("a {0} index out of range")]
    Index(IdKind),
    #[error("a branch or handler that leads to no other instruction")]
    Target,
    #[error("a missing or malformed payload")]
    Payload,
    #[error("code that runs into a payload")]
    FallsIntoPayload,
    #[error("a try range that is empty or starts inside an instruction")]
    TryRange,
    #[error("payloads or handlers shared until they are {MAX_EXPANSION} times the code's size")]
    Expansion,
}

/// A body has its own copy of each shared payload and handler list. This bounds the copies.
const MAX_EXPANSION: usize = 64;

impl Code<'_> {
    pub fn decode(&self) -> Result<Body, MalformedCode> {
        Ok(self.decode_with_addresses()?.0)
    }

    /// Quicker, since it reads no debug item. Each line is the instruction's address.
    pub fn decode_without_lines(&self) -> Result<Body, MalformedCode> {
        Ok(self.decode_with(Lines::new(None))?.0)
    }

    /// Also gives the address of each instruction.
    pub(super) fn decode_with_addresses(&self) -> Result<(Body, Vec<u32>), MalformedCode> {
        self.decode_with(Lines::new(self.debug_item()))
    }

    fn decode_with(&self, lines: Lines<'_>) -> Result<(Body, Vec<u32>), MalformedCode> {
        let item = self.parts();
        // Instructions average a little under two units.
        let expected = item.insns.len() / 3 + 1;
        let mut decoder = Decoder {
            item: &item,
            ids: &self.ids,
            insns: Vec::with_capacity(expected),
            addresses: Vec::with_capacity(expected),
            payloads: Vec::new(),
            allowance: self.item.len().saturating_mul(MAX_EXPANSION),
        };
        let unlinked = decoder.sweep(lines)?;
        for (index, offset) in unlinked {
            let address = decoder.addresses[index];
            let linked = decoder.link(decoder.insns[index].opcode, address, offset);
            decoder.insns[index].operand =
                linked.map_err(|flaw| MalformedCode { address, flaw })?;
        }
        let tries = decoder.tries(&self.handler_lists())?;
        let body = Body {
            registers: item.registers,
            ins: item.ins,
            insns: decoder.insns,
            tries,
            frames: self.frames.clone(),
        };
        Ok((body, decoder.addresses))
    }
}

struct Decoder<'a> {
    item: &'a CodeItem<'a>,
    ids: &'a IdTable,
    insns: Vec<Insn>,
    addresses: Vec<u32>,
    /// The addresses of the payloads, rising.
    payloads: Vec<u32>,
    /// The bytes of payloads and handlers that may still be copied.
    allowance: usize,
}

/// The indexes of the instructions that hold an offset, with that offset.
type Unlinked = SmallVec<[(usize, i32); 16]>;

impl Decoder<'_> {
    fn sweep(&mut self, mut lines: Lines<'_>) -> Result<Unlinked, MalformedCode> {
        let mut unlinked = Unlinked::new();
        let mut rest = self.item.insns;
        let mut after_payload = false;
        while !rest.is_empty() {
            let address = ((self.item.insns.len() - rest.len()) / 2) as u32;
            let fail = |flaw| MalformedCode { address, flaw };
            if let Some(length) = payload_bytes(rest) {
                rest = rest.get(length..).ok_or(fail(Flaw::CutShort))?;
                while self.insns.pop_if(|insn| insn.action() == Action::Nop).is_some() {
                    self.addresses.pop();
                }
                self.payloads.push(address);
                after_payload = true;
                continue;
            }
            let opcode = Opcode::from_byte(rest[0]).ok_or(fail(Flaw::Opcode(rest[0])))?;
            let split = rest.split_at_checked(2 * opcode.units() as usize);
            let (bytes, tail) = split.ok_or(fail(Flaw::CutShort))?;
            // With the payload gone, what ran into it would run on into this instruction.
            if std::mem::take(&mut after_payload)
                && self.insns.last().is_none_or(|last| last.action().falls_through())
            {
                return Err(fail(Flaw::FallsIntoPayload));
            }
            let (regs, value) = fields(opcode, bytes).ok_or(fail(Flaw::Registers))?;
            let operand = if let Some(kind) = opcode.id_kind() {
                self.reference(kind, value as u32, bytes).ok_or(fail(Flaw::Index(kind)))?
            } else if opcode.format().has_literal() {
                Operand::Literal(value)
            } else {
                if opcode.format().has_offset() {
                    unlinked.push((self.insns.len(), value as i32));
                }
                Operand::None
            };
            self.insns.push(Insn { opcode, regs, operand, line: lines.at(address) });
            self.addresses.push(address);
            rest = tail;
        }
        if self.insns.is_empty() {
            return Err(MalformedCode { address: 0, flaw: Flaw::Empty });
        }
        Ok(unlinked)
    }

    #[inline]
    fn reference(&self, kind: IdKind, index: u32, bytes: &[u8]) -> Option<Operand> {
        let ids = self.ids;
        Some(match kind {
            IdKind::Method if bytes.len() == 8 => {
                Operand::Polymorphic(ids.get(index)?, ids.get(u16_at(bytes, 6).into())?)
            }
            IdKind::Method => Operand::Method(ids.get(index)?),
            IdKind::String => Operand::String(ids.get(index)?),
            IdKind::Type => Operand::Type(ids.get(index)?),
            IdKind::Proto => Operand::Proto(ids.get(index)?),
            IdKind::Field => Operand::Field(ids.get(index)?),
            IdKind::CallSite => Operand::CallSite(ids.get(index)?),
            IdKind::MethodHandle => Operand::MethodHandle(ids.get(index)?),
        })
    }

    /// The operand that an instruction's offset leads to.
    fn link(&mut self, opcode: Opcode, address: u32, offset: i32) -> Result<Operand, Flaw> {
        if opcode.format() != Format::F31t {
            if offset == 0 && opcode.format() != Format::F30t {
                return Err(Flaw::Target);
            }
            return self.target(address, offset).map(Operand::Target);
        }
        let start = address.checked_add_signed(offset);
        let start = start.filter(|it| it % 2 == 0 && self.payloads.binary_search(it).is_ok());
        let payload = &self.item.insns[2 * start.ok_or(Flaw::Payload)? as usize..];
        self.spend(payload_bytes(payload).ok_or(Flaw::Payload)?)?;
        let size = u16_at(payload, 2);
        let word = |index: usize| u32_at(payload, 4 + 4 * index) as i32;
        let count = usize::from(size);
        let cases: Result<Box<[_]>, Flaw> = match (opcode, u16_at(payload, 0)) {
            (Opcode::PACKED_SWITCH, PACKED_PAYLOAD) => (0..count)
                .map(|it| {
                    let key = word(0).checked_add(it as i32).ok_or(Flaw::Payload)?;
                    Ok((key, self.target(address, word(1 + it))?))
                })
                .collect(),
            (Opcode::SPARSE_SWITCH, SPARSE_PAYLOAD)
                if (1..count).all(|it| word(it - 1) < word(it)) =>
            {
                (0..count)
                    .map(|it| Ok((word(it), self.target(address, word(count + it))?)))
                    .collect()
            }
            (_, ARRAY_PAYLOAD) if opcode.action() == Action::FillArrayData && size > 0 => {
                let bytes = payload[8..][..count * u32_at(payload, 4) as usize].into();
                return Ok(Operand::ArrayData(Box::new(ArrayData { width: size, bytes })));
            }
            _ => Err(Flaw::Payload),
        };
        cases.map(Operand::Cases)
    }

    fn target(&self, address: u32, offset: i32) -> Result<u32, Flaw> {
        let target = address.checked_add_signed(offset).ok_or(Flaw::Target)?;
        Ok(self.addresses.binary_search(&target).map_err(|_| Flaw::Target)? as u32)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Flaw> {
        self.allowance = self.allowance.checked_sub(bytes).ok_or(Flaw::Expansion)?;
        Ok(())
    }

    fn tries(&mut self, lists: &[HandlerList]) -> Result<Vec<Try>, MalformedCode> {
        let item = self.item;
        let mut tries = Vec::with_capacity(item.tries().len());
        for range in item.tries() {
            let fail = |flaw| MalformedCode { address: range.start, flaw };
            let list =
                &lists[HandlerList::find(lists, &range).expect("the reader checked the range")];
            self.spend(2 * list.typed.len()).map_err(fail)?;
            let start = self.target(range.start, 0).map_err(|_| fail(Flaw::TryRange))?;
            let limit = u64::from(range.start) + u64::from(range.units);
            if range.units == 0 || limit > item.insns.len() as u64 / 2 {
                return Err(fail(Flaw::TryRange));
            }
            let end = self.addresses.partition_point(|&address| u64::from(address) < limit) as u32;
            let typed = list.typed.iter().map(|it| (self.ids.get(it.type_index), it.address));
            let catches = typed.chain(list.catch_all.map(|address| (None, address)));
            let catches =
                catches.map(|(class, at)| Ok(Catch { class, target: self.target(at, 0)? }));
            tries.push(Try {
                start,
                end,
                catches: catches.collect::<Result<_, _>>().map_err(fail)?,
            });
        }
        Ok(tries)
    }
}

/// An instruction's registers, and its literal, offset or index.
#[inline]
fn fields(opcode: Opcode, bytes: &[u8]) -> Option<(SmallVec<[Reg; 8]>, i64)> {
    use Format::*;
    let byte = |at: usize| Reg::from(bytes[at]);
    let unit = |at: usize| u16_at(bytes, 2 * at);
    let (aa, a, b) = (byte(1), byte(1) & 15, byte(1) >> 4);
    let short = || i64::from(unit(1) as i16);
    let int = || i64::from(u32_at(bytes, 2) as i32);
    let first =
        |count, [a, b, c]: [Reg; 3]| SmallVec::from_buf_and_len([a, b, c, 0, 0, 0, 0, 0], count);
    let (none, one, two) = (SmallVec::new, |a| first(1, [a, 0, 0]), |a, b| first(2, [a, b, 0]));
    Some(match opcode.format() {
        F10x => (none(), 0),
        F12x if matches!(opcode.action(), Action::Binary(..)) => (first(3, [a, a, b]), 0),
        F12x => (two(a, b), 0),
        F11n => (one(a), i64::from(bytes[1] as i8 >> 4)),
        F11x => (one(aa), 0),
        F10t => (none(), i64::from(bytes[1] as i8)),
        F20t => (none(), short()),
        F22x => (two(aa, unit(1)), 0),
        F21t | F21s => (one(aa), short()),
        F21h => (one(aa), short() << opcode.high16_shift()),
        F21c => (one(aa), unit(1).into()),
        F23x => (first(3, [aa, byte(2), byte(3)]), 0),
        F22b => (two(aa, byte(2)), i64::from(bytes[3] as i8)),
        F22t | F22s => (two(a, b), short()),
        F22c => (two(a, b), unit(1).into()),
        F30t => (none(), int()),
        F32x => (two(unit(1), unit(2)), 0),
        F31i | F31t | F31c => (one(aa), int()),
        F35c | F45cc if b > 5 => return None,
        F35c | F45cc => {
            let list = unit(2);
            let regs = [list & 15, list >> 4 & 15, list >> 8 & 15, list >> 12, a, 0, 0, 0];
            (SmallVec::from_buf_and_len(regs, b.into()), unit(1).into())
        }
        F3rc | F4rcc => {
            unit(2).checked_add(aa.saturating_sub(1))?;
            ((0..aa).map(|it| unit(2) + it).collect(), unit(1).into())
        }
        F51l => (one(aa), i64::from(u32_at(bytes, 2)) | i64::from(u32_at(bytes, 6)) << 32),
    })
}
