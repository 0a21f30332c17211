//! Reading and replacing the lines of code that stays as it is.
//!
//! Nothing here decodes, so it serves malformed code too. Whatever lines the code is given, the
//! writer keeps them: if a wider `const-string` moves an instruction, its line moves with it.

use std::sync::Arc;

use super::bytes::u16_at;
use super::code::{Bytes, DebugItem};
use super::debug::{Lines, Position, line_table};
use super::{Action, Code, Dispatch, MethodId};

/// An instruction that a stack trace can show.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ThrowSite {
    pub address: u32,
    /// The address after it.
    pub end: u32,
    /// As [`Insn::line`](super::Insn::line).
    pub line: u32,
    /// What an `invoke-static` names.
    pub callee: Option<MethodId>,
}

/// A debug item that tells of lines alone. Clones share their bytes.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct LineTable(Arc<[u8]>);

impl LineTable {
    /// Shows each line at its address. The addresses must rise.
    pub fn new(lines: impl Iterator<Item = (u32, u32)>, parameters: usize) -> LineTable {
        let positions: Vec<_> = lines.map(|(address, line)| Position { address, line }).collect();
        LineTable(line_table(&positions, 0, parameters).into())
    }

    /// Shows `first_line` plus the address, up to the address `last`, at a byte for each address.
    /// It fits all code that has as many parameters and throws no later.
    pub fn by_address(first_line: u32, last: u32, parameters: usize) -> LineTable {
        LineTable::new((0..=last).map(|address| (address, first_line + address)), parameters)
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Code<'_> {
    /// By rising address.
    pub fn throw_sites(&self) -> Vec<ThrowSite> {
        let (item, mut lines) = (self.parts(), Lines::new(self.debug_item()));
        let throwing = item.sweep().filter(|(_, opcode)| opcode.action().can_throw());
        let sites = throwing.map(|(at, opcode)| {
            let address = (at / 2) as u32;
            let is_static_call = opcode.action() == Action::Invoke(Dispatch::Static);
            let callee = is_static_call.then(|| self.ids.get(u16_at(item.insns, at + 2).into()));
            let end = address + opcode.units();
            ThrowSite { address, end, line: lines.at(address), callee: callee.flatten() }
        });
        sites.collect()
    }

    pub fn debug_item(&self) -> Option<&[u8]> {
        self.debug.as_ref().map(|debug| &*debug.bytes)
    }

    /// Replaces the debug item, and with it the names of parameters and locals.
    pub fn set_lines(&mut self, table: Option<LineTable>) {
        self.drop_ir();
        self.frames = Default::default();
        self.debug = table.map(|LineTable(bytes)| DebugItem {
            bytes: Bytes::Generated(bytes),
            has_locals: false,
            shared: true,
        });
    }
}
