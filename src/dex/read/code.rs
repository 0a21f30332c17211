//! Finds the bounds of code and debug items, and checks all of them that is no instruction.

use std::collections::hash_map::Entry;

use super::classes::ClassReader;
use super::error::{Fault, Problem, require};
use super::seen::SeenDebug;
use crate::dex::bytes::{Cursor, Overrun};
use crate::dex::code::{Bytes, DebugItem, Origin};
use crate::dex::code_item::{CodeItem, DEBUG_OFFSET_AT, HandlerList};
use crate::dex::debug::{DebugOp, name_kinds};
use crate::dex::id_table::IdTable;
use crate::dex::{Code, IdKind};

impl<'a> ClassReader<'_, 'a> {
    pub fn code(&mut self, from: usize, offset: u32) -> Result<Code<'a>, Fault> {
        let (at, bytes) = (offset as usize, self.file.follow(from, offset)?.rest());
        let overrun = |_: Overrun| Problem::Overrun.at(at);
        let item = CodeItem::split(bytes).map_err(overrun)?;
        let (lists, length) = item.handler_lists().map_err(overrun)?;
        self.file.budget.spend(at, length)?;
        let frame_fits = item.ins <= item.registers && item.outs <= item.registers.max(5);
        require(frame_fits, at, "a method has more arguments than registers")?;
        for handler in lists.iter().flat_map(|list| &list.typed) {
            check_index(&self.ids, at, IdKind::Type, handler.type_index)?;
        }
        let mut covered = 0;
        for range in item.tries() {
            require(range.start >= covered, at, "try ranges overlap or are out of order")?;
            covered = range.start.saturating_add(range.units.into());
            require(
                HandlerList::find(&lists, &range).is_some(),
                at,
                "a try range has no handlers",
            )?;
        }
        let debug = Some(item.debug_offset).filter(|&offset| offset != 0);
        let debug =
            debug.map(|offset| self.debug_item(at + DEBUG_OFFSET_AT, offset)).transpose()?;
        self.code.uses.push((offset, item.debug_offset));
        let origin = Origin { offset, shared: false };
        Ok(Code::new(self.ids.clone(), Bytes::Input(&bytes[..length]), debug, origin))
    }

    fn debug_item(&mut self, from: usize, offset: u32) -> Result<DebugItem<'a>, Fault> {
        let seen = match self.code.debug_items.entry(offset) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let seen = check_debug_item(&self.ids, self.file.follow(from, offset)?)?;
                self.file.budget.spend(from, seen.bytes.len())?;
                *entry.insert(seen)
            }
        };
        self.file.budget.spend(from, seen.overhead)?;
        Ok(DebugItem {
            bytes: Bytes::Input(seen.bytes),
            has_locals: seen.has_locals,
            shared: false,
        })
    }
}

fn check_debug_item<'a>(ids: &IdTable, mut cursor: Cursor<'a>) -> Result<SeenDebug<'a>, Fault> {
    let start = cursor.at;
    let check_name = |kind, name: u32| {
        name.checked_sub(1).map_or(Ok(()), |index| check_index(ids, start, kind, index))
    };
    let (_first_line, parameters) = (cursor.uleb()?, cursor.uleb()?);
    let mut has_locals = false;
    for _ in 0..parameters {
        let name = cursor.uleb()?;
        check_name(IdKind::String, name)?;
        has_locals |= name != 0;
    }
    let mut overhead = parameters as usize;
    while let Some(step) = DebugOp::read(&mut cursor)? {
        overhead += usize::from(!matches!(step, DebugOp::Entry { address: 1.., .. }));
        if let DebugOp::Note { opcode, register, names } = step {
            let kinds = name_kinds(opcode);
            kinds.iter().zip(names).try_for_each(|(&kind, name)| check_name(kind, name))?;
            has_locals |= register.is_some() || !kinds.is_empty();
        }
    }
    Ok(SeenDebug { bytes: cursor.since(start), has_locals, overhead })
}

fn check_index(ids: &IdTable, at: usize, kind: IdKind, index: u32) -> Result<(), Fault> {
    ids.raw(kind, index).map(drop).ok_or(Problem::Index(kind, index).at(at))
}
