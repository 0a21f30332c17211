//! What code refers to, read and changed without decoding it.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bytes::u16_at;
use super::code::Reference;
use super::debug::{DebugOp, DebugProgram, name_kinds};
use super::id_table::{Id, IdTable};
use super::{
    Action, CallSiteId, Code, Dispatch, FieldId, IdKind, Method, MethodHandleId, MethodId, ProtoId,
    StringId, TypeId,
};

impl Code<'_> {
    /// How many instructions do this.
    pub fn count(&self, action: Action) -> usize {
        self.parts().sweep().filter(|(_, opcode)| opcode.action() == action).count()
    }

    /// All that the writer would find, even in code that cannot be decoded. Nearly every
    /// whole-program pass asks this of every method, so the answer is kept.
    pub fn references(&self) -> &[Reference] {
        self.references.get_or_init(|| self.find_references()[..].into())
    }

    /// Those of the references that are calls.
    pub fn calls(&self) -> impl Iterator<Item = (Dispatch, MethodId)> {
        self.references().iter().filter_map(|&reference| match reference {
            Reference::Method(dispatch, callee) => Some((dispatch, callee)),
            _ => None,
        })
    }

    /// The strings that its instructions load. The answer is kept.
    pub fn strings(&self) -> &[StringId] {
        self.strings.get_or_init(|| {
            let mut strings = SmallVec::<[_; 16]>::new();
            self.parts().for_each_index(|slot| {
                if slot.kind == IdKind::String {
                    strings.extend(self.ids.get::<StringId>(slot.index));
                }
            });
            if strings.is_empty() { Arc::default() } else { strings[..].into() }
        })
    }

    fn find_references(&self) -> SmallVec<[Reference; 64]> {
        let (item, ids, mut found) = (self.parts(), &*self.ids, SmallVec::new());
        for (at, opcode) in item.sweep() {
            let Some(kind) = opcode.id_kind() else { continue };
            let (action, index) = (opcode.action(), u16_at(item.insns, at + 2).into());
            let reference = match (kind, action) {
                (IdKind::Type, _) => ids.get(index).map(|id| Reference::Type(action, id)),
                (IdKind::Field, _) => ids.get(index).map(|id| Reference::Field(action, id)),
                (IdKind::Proto, _) => ids.get(index).map(Reference::Proto),
                (IdKind::CallSite, _) => ids.get(index).map(Reference::CallSite),
                (IdKind::MethodHandle, _) => ids.get(index).map(Reference::MethodHandle),
                (_, Action::Invoke(how)) => ids.get(index).map(|id| Reference::Method(how, id)),
                _ => None,
            };
            reference.inspect(|&it| found.push(it));
            if action == Action::Invoke(Dispatch::Polymorphic)
                && let Some(proto) = ids.get(u16_at(item.insns, at + 6).into())
            {
                found.push(Reference::Proto(proto));
            }
        }
        let lists = self.handler_lists();
        let handlers = lists.iter().flat_map(|list| &list.typed);
        found.extend(handlers.filter_map(|it| ids.get(it.type_index)).map(Reference::Caught));
        found
    }

    /// The kind and number of each id in the instructions and handlers, strings included.
    pub(super) fn for_each_id(&self, mut visit: impl FnMut(IdKind, usize)) {
        self.strings().iter().for_each(|id| visit(IdKind::String, id.index()));
        for &reference in self.references() {
            match reference {
                Reference::Type(_, id) | Reference::Caught(id) => visit(IdKind::Type, id.index()),
                Reference::Field(_, id) => visit(IdKind::Field, id.index()),
                Reference::Method(_, id) => visit(IdKind::Method, id.index()),
                Reference::Proto(id) => visit(IdKind::Proto, id.index()),
                Reference::CallSite(id) => visit(IdKind::CallSite, id.index()),
                Reference::MethodHandle(id) => visit(IdKind::MethodHandle, id.index()),
            }
        }
    }

    /// The kind and number of each id in the debug item.
    pub(super) fn for_each_debug_id(&self, mut visit: impl FnMut(IdKind, usize)) {
        let Some(item) = self.debug_item() else { return };
        let mut resolve = |kind: IdKind, name: u32| {
            if let Some(id) = name.checked_sub(1).and_then(|index| self.ids.raw(kind, index)) {
                visit(kind, id as usize);
            }
        };
        for step in DebugProgram::new(item).steps(|name| resolve(IdKind::String, name)) {
            if let DebugOp::Note { opcode, names, .. } = step {
                name_kinds(opcode).iter().zip(names).for_each(|(&kind, name)| resolve(kind, name));
            }
        }
    }
}

impl Method<'_> {
    /// Those of its code, if it has any.
    pub fn references(&self) -> &[Reference] {
        self.code.as_ref().map_or(&[], Code::references)
    }

    pub fn calls(&self) -> impl Iterator<Item = (Dispatch, MethodId)> {
        self.code.iter().flat_map(Code::calls)
    }
}

/// A new id for each old one. Code takes it on by a new table, with its bytes as they were.
#[derive(Default)]
pub struct Renumbering {
    ids: IdTable,
    /// By its address, each old table, held so that the address stays its own, and the new one.
    tables: FxHashMap<usize, [Arc<IdTable>; 2]>,
}

impl Renumbering {
    /// `ids` has the replacement of each id of its kind, in order. Later ids stay, as all strings do.
    pub fn set<I: Id>(&mut self, ids: Vec<I>) {
        self.ids.set(ids);
    }

    pub fn get<I: Id>(&self, id: I) -> I {
        self.ids.get(id.index() as u32).unwrap_or(id)
    }

    pub fn apply(&mut self, code: &mut Code<'_>) {
        let keeps_all = code.references().iter().all(|&it| self.keeps(it));
        // Generated code has a table to itself, with no id that the code lacks but for its locals'.
        if keeps_all && code.is_generated() && !code.debug.as_ref().is_some_and(|it| it.has_locals)
        {
            return;
        }
        let key = Arc::as_ptr(&code.ids).addr();
        if !self.tables.contains_key(&key) {
            let mut new = IdTable::default();
            self.copy::<StringId>(&code.ids, &mut new);
            self.copy::<TypeId>(&code.ids, &mut new);
            self.copy::<ProtoId>(&code.ids, &mut new);
            self.copy::<FieldId>(&code.ids, &mut new);
            self.copy::<MethodId>(&code.ids, &mut new);
            self.copy::<CallSiteId>(&code.ids, &mut new);
            self.copy::<MethodHandleId>(&code.ids, &mut new);
            self.tables.insert(key, [Arc::clone(&code.ids), Arc::new(new)]);
        }
        if !keeps_all {
            code.references.take();
            code.drop_ir();
        }
        code.ids = Arc::clone(&self.tables[&key][1]);
    }

    fn keeps(&self, reference: Reference) -> bool {
        match reference {
            Reference::Type(_, id) | Reference::Caught(id) => self.get(id) == id,
            Reference::Field(_, id) => self.get(id) == id,
            Reference::Method(_, id) => self.get(id) == id,
            Reference::Proto(id) => self.get(id) == id,
            Reference::CallSite(id) => self.get(id) == id,
            Reference::MethodHandle(id) => self.get(id) == id,
        }
    }

    fn copy<I: Id>(&self, old: &IdTable, new: &mut IdTable) {
        new.set((0..).map_while(|index| old.get::<I>(index)).map(|id| self.get(id)));
    }
}
