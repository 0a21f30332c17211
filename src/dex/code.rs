//! A method's code, encoded.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::code_item::{CodeItem, HandlerList};
use super::id_table::IdTable;
use super::{
    Action, CallSiteId, Dispatch, FieldId, Frames, IdKind, MethodHandleId, MethodId, ProtoId,
    StringId, TypeId,
};

const WHOLE: &str = "the reader and the assembler make whole items";

/// A code item and its debug item, as the input has them or as [`Code::assemble`] made them.
///
/// The frame of both is sound: lengths, handler lists, and the indexes outside instructions.
/// The instructions may be anything, which [`Code::decode`] finds out.
#[derive(Clone)]
pub struct Code<'a> {
    /// Resolves the indexes in both items.
    pub(super) ids: Arc<IdTable>,
    pub(super) item: Bytes<'a>,
    pub(super) debug: Option<DebugItem<'a>>,
    pub(super) origin: Origin,
    pub(super) frames: Frames,
    /// Kept apart from the item, which is seldom in the processor's cache when this is asked for.
    pub(super) units: u32,
    /// Both follow from `item` and `ids`.
    pub(super) references: OnceLock<Arc<[Reference]>>,
    pub(super) strings: OnceLock<Arc<[StringId]>>,
    /// The same code as a later layer has it. It goes when the ids or the lines change.
    pub(super) ir: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl<'a> Code<'a> {
    pub(super) fn new(
        ids: Arc<IdTable>,
        item: Bytes<'a>,
        debug: Option<DebugItem<'a>>,
        origin: Origin,
    ) -> Self {
        let units = (CodeItem::split(&item).expect(WHOLE).insns.len() / 2) as u32;
        let (frames, references, strings, ir) = Default::default();
        Code { ids, item, debug, origin, frames, units, references, strings, ir }
    }

    /// The bytes of the code item, with its padding. A caught type's index takes one to three
    /// bytes, so this is exact as long as the writer moves none across 128 or 16,384.
    pub fn item_bytes(&self) -> usize {
        self.item.len().next_multiple_of(4)
    }

    /// The bytes of the debug item, whether it is shared or not.
    pub fn debug_bytes(&self) -> usize {
        self.debug.as_ref().map_or(0, |debug| debug.bytes.len())
    }

    pub fn frames(&self) -> &Frames {
        &self.frames
    }

    pub fn ir<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        Arc::clone(self.ir.get()?).downcast().ok()
    }

    /// Does nothing if there is IR already.
    pub fn attach_ir<T: Any + Send + Sync>(&self, ir: Arc<T>) {
        self.ir.get_or_init(|| ir);
    }

    pub fn has_ir(&self) -> bool {
        self.ir.get().is_some()
    }

    pub fn drop_ir(&mut self) {
        self.ir.take();
    }

    /// Whether the code is not the input's.
    pub fn is_generated(&self) -> bool {
        matches!(self.item, Bytes::Generated(_))
    }

    /// Whether other methods of the input use this code item, so that dropping it saves nothing.
    pub fn shares_item(&self) -> bool {
        self.origin.shared && matches!(self.item, Bytes::Input(_))
    }

    /// Whether other methods of the input use this debug item, so that dropping it saves nothing
    /// and keeping it costs nothing.
    pub fn shares_debug(&self) -> bool {
        self.debug.as_ref().is_some_and(|debug| debug.shared)
    }

    /// The length of the instructions and payloads, in 16-bit units.
    pub fn units(&self) -> usize {
        self.units as usize
    }

    pub fn registers(&self) -> u16 {
        self.parts().registers
    }

    pub(super) fn parts(&self) -> CodeItem<'_> {
        CodeItem::split(&self.item).expect(WHOLE)
    }

    pub(super) fn handler_lists(&self) -> Vec<HandlerList> {
        self.parts().handler_lists().expect(WHOLE).0
    }

    /// The id behind an index of the debug item.
    pub(super) fn named(&self, kind: IdKind, index: u32) -> u32 {
        self.ids.raw(kind, index).expect("the reader checked the debug item")
    }
}

impl fmt::Debug for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Code({} units)", self.units())
    }
}

#[derive(Clone)]
pub(super) struct DebugItem<'a> {
    pub bytes: Bytes<'a>,
    /// Whether it tells of parameter names, locals or files, and so of more than lines.
    pub has_locals: bool,
    pub shared: bool,
}

/// The input's code item that this code is, or replaces.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    /// Orders the output, since the input's order is what deflates well and starts fast.
    pub offset: u32,
    pub shared: bool,
}

impl Origin {
    pub const NEW: Origin = Origin { offset: u32::MAX, shared: false };
}

#[derive(Clone)]
pub(super) enum Bytes<'a> {
    Input(&'a [u8]),
    Generated(Arc<[u8]>),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Bytes::Input(bytes) => bytes,
            Bytes::Generated(bytes) => bytes,
        }
    }
}

/// An id other than a string, in an instruction or a handler.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reference {
    Type(Action, TypeId),
    Caught(TypeId),
    Field(Action, FieldId),
    Method(Dispatch, MethodId),
    Proto(ProtoId),
    CallSite(CallSiteId),
    MethodHandle(MethodHandleId),
}
