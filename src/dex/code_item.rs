//! The layout of a code item: header, instructions, try ranges and handler lists.

use smallvec::SmallVec;

use super::bytes::{Cursor, Overrun, Put, u16_at, u32_at};
use super::{Format, IdKind, Opcode};

pub const HEADER_BYTES: usize = 16;
/// Where the header holds the offset of the debug item.
pub const DEBUG_OFFSET_AT: usize = 8;

/// The first units of the three payloads, which pass for a `nop` with a high byte.
pub const PACKED_PAYLOAD: u16 = 0x100;
pub const SPARSE_PAYLOAD: u16 = 0x200;
pub const ARRAY_PAYLOAD: u16 = 0x300;

pub struct CodeItem<'a> {
    pub registers: u16,
    pub ins: u16,
    pub outs: u16,
    pub debug_offset: u32,
    pub insns: &'a [u8],
    tries: &'a [[u8; 8]],
    /// All that follows the try ranges.
    handlers: &'a [u8],
}

/// An index that an instruction holds.
pub struct IndexSlot {
    /// In bytes, from the first instruction.
    pub at: usize,
    pub kind: IdKind,
    pub index: u32,
    /// Whether it has 32 bits and not 16.
    pub is_jumbo: bool,
}

pub struct TryRange {
    pub start: u32,
    pub units: u16,
    /// The [`HandlerList::offset`] of its handlers.
    pub handlers: u16,
}

pub struct HandlerList {
    /// Counts from the start of all lists.
    pub offset: usize,
    pub typed: SmallVec<[TypedHandler; 2]>,
    pub catch_all: Option<u32>,
}

pub struct TypedHandler {
    pub type_index: u32,
    /// The bytes that the index takes.
    pub index_bytes: usize,
    pub address: u32,
}

impl<'a> CodeItem<'a> {
    /// `bytes` starts with the item and may go on after it.
    pub fn split(bytes: &'a [u8]) -> Result<Self, Overrun> {
        let mut cursor = Cursor::new(bytes, 0);
        let header = cursor.take(HEADER_BYTES)?;
        let insns = cursor.rows::<2>(u32_at(header, 12))?.as_flattened();
        let try_count = u16_at(header, 6);
        if try_count > 0 {
            cursor.at = cursor.at.next_multiple_of(4);
        }
        Ok(CodeItem {
            registers: u16_at(header, 0),
            ins: u16_at(header, 2),
            outs: u16_at(header, 4),
            debug_offset: u32_at(header, DEBUG_OFFSET_AT),
            insns,
            tries: cursor.rows(try_count.into())?,
            handlers: cursor.rest(),
        })
    }

    pub fn tries(&self) -> impl ExactSizeIterator<Item = TryRange> + use<'a> {
        self.tries.iter().map(|row| TryRange {
            start: u32_at(row, 0),
            units: u16_at(row, 4),
            handlers: u16_at(row, 6),
        })
    }

    /// The lists by rising offset, and the length of the whole item, which ends with them.
    pub fn handler_lists(&self) -> Result<(Vec<HandlerList>, usize), Overrun> {
        let insns_end = HEADER_BYTES + self.insns.len();
        if self.tries.is_empty() {
            return Ok((Vec::new(), insns_end));
        }
        let mut cursor = Cursor::new(self.handlers, 0);
        let lists = (0..cursor.uleb()?).map(|_| HandlerList::read(&mut cursor));
        let lists = lists.collect::<Result<_, _>>()?;
        Ok((lists, insns_end.next_multiple_of(4) + 8 * self.tries.len() + cursor.at))
    }

    /// The offset in bytes and the opcode of each instruction, found as ART's verifier finds them:
    /// in one sweep. This steps over what is no instruction, and ends at one that is cut short.
    pub fn sweep(&self) -> impl Iterator<Item = (usize, Opcode)> {
        let (insns, mut next) = (self.insns, 0);
        std::iter::from_fn(move || {
            while next < insns.len() {
                let at = next;
                if let Some(length) = payload_bytes(&insns[at..]) {
                    next = at.saturating_add(length);
                } else if let Some(opcode) = Opcode::from_byte(insns[at]) {
                    next += 2 * opcode.units() as usize;
                    return (next <= insns.len()).then_some((at, opcode));
                } else {
                    next += 2;
                }
            }
            None
        })
    }

    #[inline]
    pub fn for_each_index(&self, mut visit: impl FnMut(IndexSlot)) {
        let slot = |at, kind, is_jumbo| {
            let index =
                if is_jumbo { u32_at(self.insns, at) } else { u16_at(self.insns, at).into() };
            IndexSlot { at, kind, index, is_jumbo }
        };
        for (at, opcode) in self.sweep() {
            let Some(kind) = opcode.id_kind() else { continue };
            visit(slot(at + 2, kind, opcode == Opcode::CONST_STRING_JUMBO));
            if matches!(opcode.format(), Format::F45cc | Format::F4rcc) {
                visit(slot(at + 6, IdKind::Proto, false));
            }
        }
    }
}

impl HandlerList {
    fn read(cursor: &mut Cursor<'_>) -> Result<HandlerList, Overrun> {
        let offset = cursor.at;
        let count = cursor.sleb()?;
        let mut typed = SmallVec::new();
        for _ in 0..count.unsigned_abs() {
            let start = cursor.at;
            let type_index = cursor.uleb()?;
            let index_bytes = cursor.at - start;
            typed.push(TypedHandler { type_index, index_bytes, address: cursor.uleb()? });
        }
        let catch_all = (count <= 0).then(|| cursor.uleb()).transpose()?;
        Ok(HandlerList { offset, typed, catch_all })
    }

    /// Pads each type index to its `index_bytes`.
    pub fn write(&self, out: &mut Vec<u8>) {
        let count = self.typed.len() as i32;
        out.put_sleb(if self.catch_all.is_some() { -count } else { count });
        for handler in &self.typed {
            let end = out.len() + handler.index_bytes;
            out.put_uleb(handler.type_index);
            for last in out.len() - 1..end.saturating_sub(1) {
                out[last] |= 0x80;
                out.push(0);
            }
            out.put_uleb(handler.address);
        }
        if let Some(address) = self.catch_all {
            out.put_uleb(address);
        }
    }

    /// The position among `lists` of the one that a try range names.
    pub fn find(lists: &[HandlerList], range: &TryRange) -> Option<usize> {
        lists.binary_search_by_key(&usize::from(range.handlers), |list| list.offset).ok()
    }
}

/// Appends try ranges and the handler lists that they name. A range's `handlers` is a position in
/// `lists` here. Gives `None` if a list would start beyond the 16 bits that point to it.
pub fn write_tries(out: &mut Vec<u8>, ranges: &[TryRange], lists: &[HandlerList]) -> Option<()> {
    if ranges.is_empty() {
        return Some(());
    }
    let mut encoded = Vec::new();
    encoded.put_uleb(lists.len() as u32);
    let mut offsets = Vec::with_capacity(lists.len());
    for list in lists {
        offsets.push(encoded.len());
        list.write(&mut encoded);
    }
    out.align();
    for range in ranges {
        out.put_u32(range.start);
        out.put_u16(range.units);
        out.put_u16(offsets[usize::from(range.handlers)].try_into().ok()?);
    }
    out.extend(encoded);
    Some(())
}

/// The length of the payload that starts `insns`, if one does. It may be longer than `insns`.
#[inline]
pub fn payload_bytes(insns: &[u8]) -> Option<usize> {
    let [0, kind @ 1..=3, ..] = *insns else { return None };
    let field = |at: usize| insns.get(at..at + 2).map_or(0, |unit| u64::from(u16_at(unit, 0)));
    let length = match u16::from(kind) << 8 {
        PACKED_PAYLOAD => 8 + 4 * field(2),
        SPARSE_PAYLOAD => 4 + 8 * field(2),
        _ => 8 + (field(2) * (field(4) | field(6) << 16)).next_multiple_of(2),
    };
    Some(length.try_into().unwrap_or(usize::MAX))
}
