//! What the indexes in encoded bytes stand for.

use std::fmt;
use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{CallSiteId, FieldId, MethodHandleId, MethodId, ProtoId, StringId, TypeId};

/// The seven tables that an index can point into.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum IdKind {
    String,
    Type,
    Proto,
    Field,
    Method,
    CallSite,
    MethodHandle,
}

impl IdKind {
    /// In the order of a file's sections.
    pub const ALL: [IdKind; 7] = {
        use IdKind::*;
        [String, Type, Proto, Field, Method, CallSite, MethodHandle]
    };
}

impl fmt::Display for IdKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["string", "type", "proto", "field", "method", "call site", "method handle"];
        f.write_str(names[*self as usize])
    }
}

/// An id of [`Names`](super::Names) that a file refers to by index.
pub trait Id: EntityRef {
    const KIND: IdKind;
}

macro_rules! kinds {
    ($($id:ident $kind:ident)*) => {$(impl Id for $id { const KIND: IdKind = IdKind::$kind; })*};
}

kinds! {
    StringId String
    TypeId Type
    ProtoId Proto
    FieldId Field
    MethodId Method
    CallSiteId CallSite
    MethodHandleId MethodHandle
}

/// One `T` for each kind of id.
#[derive(Clone, Default, Debug)]
pub struct PerKind<T>([T; 7]);

impl<T> PerKind<T> {
    pub fn from_fn(make: impl FnMut(IdKind) -> T) -> Self {
        PerKind(IdKind::ALL.map(make))
    }
}

impl<T> Index<IdKind> for PerKind<T> {
    type Output = T;

    fn index(&self, kind: IdKind) -> &T {
        &self.0[kind as usize]
    }
}

impl<T> IndexMut<IdKind> for PerKind<T> {
    fn index_mut(&mut self, kind: IdKind) -> &mut T {
        &mut self.0[kind as usize]
    }
}

/// The id behind each index of one file, or of one generated method.
#[derive(Default)]
pub struct IdTable(PerKind<Vec<u32>>);

impl IdTable {
    pub fn get<I: Id>(&self, index: u32) -> Option<I> {
        self.raw(I::KIND, index).map(|id| I::new(id as usize))
    }

    /// The number of the id, for code that treats all kinds alike.
    pub fn raw(&self, kind: IdKind, index: u32) -> Option<u32> {
        self.0[kind].get(index as usize).copied()
    }

    pub fn count(&self, kind: IdKind) -> usize {
        self.0[kind].len()
    }

    pub fn set<I: Id>(&mut self, ids: impl IntoIterator<Item = I>) {
        self.0[I::KIND] = ids.into_iter().map(|id| id.index() as u32).collect();
    }
}

/// Gives the ids of one generated method their indexes.
#[derive(Default)]
pub struct IdTableBuilder {
    table: IdTable,
    indexes: FxHashMap<(IdKind, u32), u32>,
}

impl IdTableBuilder {
    pub fn index<I: Id>(&mut self, id: I) -> u32 {
        self.raw_index(I::KIND, id.index() as u32)
    }

    pub fn raw_index(&mut self, kind: IdKind, id: u32) -> u32 {
        *self.indexes.entry((kind, id)).or_insert_with(|| {
            let ids = &mut self.table.0[kind];
            ids.push(id);
            ids.len() as u32 - 1
        })
    }

    pub fn finish(self) -> IdTable {
        self.table
    }
}
