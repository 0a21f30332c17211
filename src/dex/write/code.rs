//! Code items and debug items, copied with their indexes replaced.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::classes::SortedClass;
use super::code_order::{self, Encoded};
use super::error::WriteError;
use super::indexes::Indexes;
use super::output::Output;
use super::pool::{Item, Pool};
use super::{WriteOptions, jumbo};
use crate::dex::bytes::{set_u16, set_u32};
use crate::dex::code_item::{DEBUG_OFFSET_AT, HEADER_BYTES, HandlerList, TryRange, write_tries};
use crate::dex::debug::{DebugOp, DebugProgram};
use crate::dex::header::Section;
use crate::dex::{Action, Code, Dispatch, IdKind, Layout, MethodId, Names};

/// Appends both sections, and gives the offset of each method's code by the method's index.
pub fn write(
    out: &mut Output,
    names: &Names<'_>,
    indexes: &Indexes,
    classes: &[SortedClass<'_, '_>],
    layout: &Layout,
    options: WriteOptions,
) -> Result<Vec<u32>, WriteError> {
    let methods = classes.iter().flat_map(SortedClass::methods).map(|method| method.definition);
    let mut methods: Vec<_> = methods.filter_map(|it| Some((it.id, it.code.as_ref()?))).collect();
    methods.sort_by_cached_key(|(_, code)| code.origin.offset);

    let mut writer = CodeWriter {
        indexes,
        options,
        shared_items: FxHashMap::default(),
        debug_items: Pool::default(),
        shared_debug_items: FxHashMap::default(),
        debug_links: Vec::new(),
    };
    let encoder = || Encoder { names, indexes, item: Vec::new() };
    let encoded =
        methods.into_par_iter().map_init(encoder, |it, (method, code)| it.encode(method, code));
    // Collected in two steps, so that the error is the first on any number of threads.
    let mut encoded = encoded.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
    if let Some(order) = &layout.code_order {
        encoded = code_order::arrange(encoded, order);
    }
    let mut offsets = vec![0; indexes.count(IdKind::Method)];
    for item in encoded {
        let index = indexes.of(item.method) as usize;
        offsets[index] = writer.append(out, item);
    }
    let debug_offsets = writer.debug_items.write(out, Section::DebugInfo);
    for (code, debug) in writer.debug_links {
        set_u32(&mut out.bytes, code as usize + DEBUG_OFFSET_AT, debug_offsets.of(debug));
    }
    Ok(offsets)
}

struct Encoder<'w> {
    names: &'w Names<'w>,
    indexes: &'w Indexes,
    /// The item at hand.
    item: Vec<u8>,
}

struct CodeWriter<'w> {
    indexes: &'w Indexes,
    options: WriteOptions,
    shared_items: FxHashMap<(Sharing, Item, Box<[u8]>), u32>,
    debug_items: Pool,
    /// The debug items that the input shares, by their address, so that each is copied once.
    shared_debug_items: FxHashMap<*const u8, Item>,
    /// The offset of each code item, and its debug item.
    debug_links: Vec<(u32, Item)>,
}

/// With which equal items a code item may be one.
#[derive(PartialEq, Eq, Hash)]
enum Sharing {
    Any,
    /// Those that had this offset in the input.
    AsBefore(u32),
}

impl Encoder<'_> {
    fn encode<'c, 'a>(
        &mut self,
        method: MethodId,
        code: &'c Code<'a>,
    ) -> Result<Encoded<'c, 'a>, WriteError> {
        let mut code = Cow::Borrowed(code);
        if !self.copy_instructions(&code) {
            code = Cow::Owned(jumbo::widen(self.names, self.indexes, method, &code)?);
            let fits = self.copy_instructions(&code);
            assert!(fits, "only strings outgrow their instructions");
        }
        let too_large = || WriteError::CodeTooLarge(self.names.show(method).to_string());
        self.copy_tries(&code).ok_or_else(too_large)?;
        Ok(Encoded { method, code, bytes: self.item[..].into() })
    }

    fn index(&self, code: &Code<'_>, kind: IdKind, index: u32) -> Option<u32> {
        code.ids.raw(kind, index).map(|id| self.indexes.of_raw(kind, id))
    }

    /// Says whether every index fits its instruction. One that was out of range, as in junk that
    /// never runs, gets all ones.
    fn copy_instructions(&mut self, code: &Code<'_>) -> bool {
        let parts = code.parts();
        self.item.clear();
        self.item.extend_from_slice(&code.item[..HEADER_BYTES + parts.insns.len()]);
        set_u32(&mut self.item, DEBUG_OFFSET_AT, 0);
        let mut fits = true;
        parts.for_each_index(|slot| {
            let (at, index) = (HEADER_BYTES + slot.at, self.index(code, slot.kind, slot.index));
            if slot.is_jumbo {
                set_u32(&mut self.item, at, index.unwrap_or(u32::MAX));
            } else {
                fits &= index <= Some(0xffff);
                set_u16(&mut self.item, at, index.unwrap_or(u32::MAX) as u16);
            }
        });
        fits
    }

    fn copy_tries(&mut self, code: &Code<'_>) -> Option<()> {
        let mut lists = code.handler_lists();
        for handler in lists.iter_mut().flat_map(|list| &mut list.typed) {
            handler.type_index = self.index(code, IdKind::Type, handler.type_index)?;
            handler.index_bytes = 1;
        }
        let by_position = |range: TryRange| {
            Some(TryRange { handlers: HandlerList::find(&lists, &range)? as u16, ..range })
        };
        let ranges = code.parts().tries().map(by_position).collect::<Option<Vec<_>>>()?;
        write_tries(&mut self.item, &ranges, &lists)
    }
}

impl CodeWriter<'_> {
    /// Gives the offset of the item, or of an earlier one that will do.
    fn append(&mut self, out: &mut Output, Encoded { code, bytes, .. }: Encoded<'_, '_>) -> u32 {
        let debug = self.debug_item(&code);
        let sharing = self.sharing(&code);
        let mut append = |bytes: &[u8]| {
            let offset = out.begin(Section::Code);
            out.bytes.extend_from_slice(bytes);
            self.debug_links.push((offset, debug));
            offset
        };
        match sharing {
            Some(sharing) => {
                let entry = self.shared_items.entry((sharing, debug, bytes));
                *entry.or_insert_with_key(|(_, _, bytes)| append(bytes))
            }
            None => append(&bytes),
        }
    }

    fn sharing(&self, code: &Code<'_>) -> Option<Sharing> {
        // What `invoke-super` calls depends on the class that holds the code.
        let calls_super =
            || code.parts().sweep().any(|it| it.1.action() == Action::Invoke(Dispatch::Super));
        if self.options.share_code && !calls_super() {
            return Some(Sharing::Any);
        }
        let stays_shared = code.shares_item() || code.origin.shared && !calls_super();
        stays_shared.then_some(Sharing::AsBefore(code.origin.offset))
    }

    fn debug_item(&mut self, code: &Code<'_>) -> Item {
        let Some(debug) = &code.debug else { return Item::NONE };
        let mut copy = || {
            self.debug_items.add(|out| {
                if debug.has_locals {
                    let index = |kind, index| self.indexes.of_raw(kind, code.named(kind, index));
                    DebugProgram::new(&debug.bytes).rewrite(out, index, DebugOp::write);
                } else {
                    out.extend_from_slice(&debug.bytes);
                }
            })
        };
        if debug.shared {
            *self.shared_debug_items.entry(debug.bytes.as_ptr()).or_insert_with(copy)
        } else {
            copy()
        }
    }
}
