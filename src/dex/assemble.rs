//! From a [`Body`] to code: the choice of its debug item, and of what it inherits.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::bytes::u32_at;
use super::code::{Bytes, DebugItem, Origin};
use super::debug::{DebugProgram, Lines, Position, line_table};
use super::encode::{Encoded, encode};
use super::{AssembleError, Body, Code, IdKind, MethodId, Names, Opcode, StringId, TypeId};

impl<'a> Code<'a> {
    /// Encodes `body` as the code of `method`, in the place of `original`.
    ///
    /// Each instruction keeps its opcode, with these exceptions. A `goto` gets the width that it
    /// needs. A conditional branch that cannot reach becomes its negation over a `goto`. A string
    /// that the original had to load with `const-string/jumbo` is loaded so again, since the
    /// writer would widen it anyway and the size should say so.
    ///
    /// Every instruction that can throw shows its [`line`](super::Insn::line) in a stack trace.
    pub fn assemble(
        body: &Body,
        names: &Names<'_>,
        method: MethodId,
        original: Option<&Code<'a>>,
    ) -> Result<Code<'a>, AssembleError> {
        let jumbo = original.map(Code::jumbo_strings).unwrap_or_default();
        let caught = original.map(Code::caught_types).unwrap_or_default();
        let encoded = encode(body, |string| jumbo.contains(&string), &caught)?;
        let parameters = names.parameter_count(method);
        let original_debug = original.and_then(|code| code.debug.as_ref());
        let debug = cheapest_debug(&encoded.positions(body), parameters, original_debug);
        let origin = original.map_or(Origin::NEW, |code| code.origin);
        Ok(Code { frames: body.frames.clone(), ..Code::generated(encoded, debug, origin) })
    }

    pub(super) fn generated(
        encoded: Encoded,
        debug: Option<DebugItem<'a>>,
        origin: Origin,
    ) -> Self {
        let item = Bytes::Generated(encoded.item.into());
        Code::new(Arc::new(encoded.ids.finish()), item, debug, origin)
    }

    fn jumbo_strings(&self) -> FxHashSet<StringId> {
        // The indexes of generated code say nothing of the file, but its opcodes do.
        let least = if matches!(self.item, Bytes::Input(_)) { 0x1_0000 } else { 0 };
        if self.ids.count(IdKind::String) <= least as usize {
            return FxHashSet::default();
        }
        let item = self.parts();
        let jumbo = item.sweep().filter(|&(_, opcode)| opcode == Opcode::CONST_STRING_JUMBO);
        let indexes = jumbo.map(|(at, _)| u32_at(item.insns, at + 2));
        indexes.filter(|&index| index >= least).filter_map(|index| self.ids.get(index)).collect()
    }

    /// The types that the handlers catch, sorted, with the bytes that their indexes take.
    pub(super) fn caught_types(&self) -> Vec<(TypeId, usize)> {
        let lists = self.handler_lists();
        let handlers = lists.iter().flat_map(|list| &list.typed);
        let mut types: Vec<_> = handlers
            .filter_map(|it| Some((self.ids.get(it.type_index)?, it.index_bytes)))
            .collect();
        types.sort_unstable();
        types
    }
}

/// The debug item that shows `positions` for the fewest bytes.
pub(super) fn cheapest_debug<'a>(
    positions: &[Position],
    parameters: usize,
    original: Option<&DebugItem<'a>>,
) -> Option<DebugItem<'a>> {
    // Without an item ART shows no file name either, so code that had one needs one.
    if positions.is_empty() || original.is_none() && Lines::new(None).agree_with(positions) {
        return None;
    }
    let reusable = original.filter(|item| {
        !item.has_locals
            && DebugProgram::new(&item.bytes).parameters as usize == parameters
            && Lines::new(Some(&item.bytes)).agree_with(positions)
    });
    if let Some(item) = reusable.filter(|item| item.shared) {
        return Some(item.clone());
    }
    let has_not_moved = |it: &&Position| original.is_none() && it.line == it.address;
    let table =
        line_table(positions, positions.iter().take_while(has_not_moved).count(), parameters);
    Some(match reusable {
        Some(item) if item.bytes.len() <= table.len() => item.clone(),
        _ => DebugItem { bytes: Bytes::Generated(table.into()), has_locals: false, shared: false },
    })
}
