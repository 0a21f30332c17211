//! Widens `const-string` where the string's index has outgrown 16 bits.

use super::error::WriteError;
use super::indexes::Indexes;
use crate::dex::assemble::cheapest_debug;
use crate::dex::code::{Bytes, DebugItem};
use crate::dex::debug::{DebugOp, DebugProgram, Lines};
use crate::dex::encode::{Encoded, encode};
use crate::dex::{Code, MethodId, Names};

/// A debug item may be shared, and far longer than the code. Past this ratio it gets no copy.
const MAX_DEBUG_RATIO: usize = 64;

pub fn widen<'a>(
    names: &Names<'_>,
    indexes: &Indexes,
    method: MethodId,
    code: &Code<'a>,
) -> Result<Code<'a>, WriteError> {
    let name = || names.show(method).to_string();
    let decoded = code.decode_with_addresses();
    let (body, before) =
        decoded.map_err(|cause| WriteError::Immovable { method: name(), cause })?;
    let encoded = encode(&body, |string| indexes.of(string) > 0xffff, &code.caught_types());
    let mut encoded = encoded.map_err(|_| WriteError::CodeTooLarge(name()))?;
    let positions = encoded.positions(&body);
    let with_locals = (code.debug.as_ref())
        .filter(|debug| debug.has_locals && debug.bytes.len() / MAX_DEBUG_RATIO <= code.item.len())
        .map(|debug| relocate(code, DebugProgram::new(&debug.bytes), &before, &mut encoded))
        .filter(|bytes| Lines::new(Some(bytes)).agree_with(&positions));
    let debug = match with_locals {
        Some(bytes) => Some(DebugItem {
            bytes: Bytes::Generated(bytes.into()),
            has_locals: true,
            shared: false,
        }),
        None => cheapest_debug(&positions, names.parameter_count(method), code.debug.as_ref()),
    };
    Ok(Code::generated(encoded, debug, code.origin))
}

/// Moves each step along with the first instruction at or after it.
fn relocate(
    code: &Code<'_>,
    program: DebugProgram<'_>,
    before: &[u32],
    encoded: &mut Encoded,
) -> Vec<u8> {
    let Encoded { ids, addresses, .. } = encoded;
    let (mut old, mut new) = (0u32, 0);
    let mut advance = |delta| {
        old = old.saturating_add(delta);
        let moved = addresses[before.partition_point(|&address| address < old)];
        moved - std::mem::replace(&mut new, moved)
    };
    let mut out = Vec::new();
    let index = |kind, index| ids.raw_index(kind, code.named(kind, index));
    program.rewrite(&mut out, index, |mut step, out| {
        if let DebugOp::AdvanceAddress(address) | DebugOp::Entry { address, .. } = &mut step {
            *address = advance(*address);
        }
        step.write(out);
    });
    out
}
