//! Puts the code items of a file in the order that its layout asks for.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::clustering;
use crate::dex::bytes::set_u16;
use crate::dex::code_item::{DEBUG_OFFSET_AT, HEADER_BYTES};
use crate::dex::{Code, CodeOrder, MethodId};

/// Code moves about this far at most. A longer way hardly deflates better.
const SORTED_STRETCH_BYTES: usize = 1 << 19;
const CLUSTERED_STRETCH_BYTES: usize = 1 << 21;

/// A code item with its final indexes, and without the offset of its debug item.
pub struct Encoded<'c, 'a> {
    pub method: MethodId,
    pub code: Cow<'c, Code<'a>>,
    pub bytes: Box<[u8]>,
}

/// An item stays in its part, and in its stretch of the present order.
pub fn arrange<'c, 'a>(mut items: Vec<Encoded<'c, 'a>>, order: &CodeOrder) -> Vec<Encoded<'c, 'a>> {
    let part = |item: &Encoded<'_, '_>| order.parts.get(&item.method).copied().unwrap_or(u8::MAX);
    items.sort_by_cached_key(part);
    let limit = if order.clusters { CLUSTERED_STRETCH_BYTES } else { SORTED_STRETCH_BYTES };
    let parts = items.chunk_by_mut(|a, b| part(a) == part(b));
    let stretches: Vec<_> = parts.flat_map(|part| stretches(part, limit)).collect();
    stretches.into_par_iter().for_each(|stretch| match order.clusters {
        true => cluster(stretch),
        false => stretch.sort_by(|a, b| sort_key(a).cmp(&sort_key(b))),
    });
    items
}

/// Ties go by what is the same in the next build, in which most indexes will have changed.
fn cluster(items: &mut [Encoded<'_, '_>]) {
    items.sort_by_cached_key(without_indexes);
    let order = clustering::order(&Vec::from_iter(items.iter().map(|item| &*item.bytes)));
    let places: FxHashMap<_, _> = order.into_iter().map(|it| items[it].method).zip(0..).collect();
    items.sort_by_cached_key(|item| places[&item.method]);
}

fn without_indexes(item: &Encoded<'_, '_>) -> Vec<u8> {
    let parts = item.code.parts();
    let mut bytes = item.bytes[..HEADER_BYTES + parts.insns.len()].to_vec();
    parts.for_each_index(|slot| set_u16(&mut bytes, HEADER_BYTES + slot.at, 0));
    bytes
}

/// Cuts a part into as few stretches of about one size as the limit allows.
fn stretches<'s, 'c, 'a>(
    mut part: &'s mut [Encoded<'c, 'a>],
    limit: usize,
) -> Vec<&'s mut [Encoded<'c, 'a>]> {
    let total: usize = part.iter().map(|item| item.bytes.len()).sum();
    let (length, mut all) = (total.div_ceil(total.div_ceil(limit)), Vec::new());
    while !part.is_empty() {
        let mut bytes = 0;
        let fits = |item: &&Encoded<'_, '_>| {
            bytes += item.bytes.len();
            bytes - item.bytes.len() < length
        };
        let count = part.iter().take_while(fits).count();
        all.extend(part.split_off_mut(..count));
    }
    all
}

/// A debug item of its own is written in the code's order, so its offset is like its neighbours'.
fn sort_key<'i>(item: &'i Encoded<'_, '_>) -> (&'i [u8], Option<&'i [u8]>, &'i [u8]) {
    let shared = item.code.debug.as_ref().filter(|debug| debug.shared);
    let (head, tail) = item.bytes.split_at(DEBUG_OFFSET_AT);
    (head, shared.map(|debug| &*debug.bytes), tail)
}
