//! The lists of a class's members, which programs and libraries have alike.

use super::error::{Fault, require};
use crate::dex::bytes::Cursor;
use crate::dex::{Access, TypeId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    StaticFields,
    InstanceFields,
    DirectMethods,
    VirtualMethods,
}

pub(super) struct Entry {
    /// Where it stands in the file.
    pub at: usize,
    pub list: List,
    /// Of its field or method id.
    pub index: u32,
    pub access: Access,
    /// Zero if it has no code.
    pub code_offset: u32,
}

pub(super) struct ClassData<'a> {
    pub cursor: Cursor<'a>,
    /// For each [`List`], the entries that are still to come.
    pub counts: [u32; 4],
    last: Option<(List, u32)>,
}

impl<'a> ClassData<'a> {
    pub fn new(mut cursor: Cursor<'a>) -> Result<Self, Fault> {
        let counts = [cursor.uleb()?, cursor.uleb()?, cursor.uleb()?, cursor.uleb()?];
        Ok(ClassData { cursor, counts, last: None })
    }

    pub fn read(&mut self) -> Result<Option<Entry>, Fault> {
        use List::*;
        let mut lists = [StaticFields, InstanceFields, DirectMethods, VirtualMethods].into_iter();
        let Some(list) = lists.find(|&it| self.counts[it as usize] > 0) else { return Ok(None) };
        self.counts[list as usize] -= 1;
        // Each index counts from the one before it in its list.
        let (at, before) =
            (self.cursor.at, self.last.filter(|it| it.0 == list).map_or(0, |it| it.1));
        let index = before.saturating_add(self.cursor.uleb()?);
        self.last = Some((list, index));
        let access = Access::from_bits_retain(self.cursor.uleb()?);
        let code_offset = if list.has_fields() { 0 } else { self.cursor.uleb()? };
        Ok(Some(Entry { at, list, index, access, code_offset }))
    }
}

impl List {
    pub fn has_fields(self) -> bool {
        matches!(self, List::StaticFields | List::InstanceFields)
    }
}

pub(super) fn require_own(at: usize, class: TypeId, owner: TypeId) -> Result<(), Fault> {
    require(owner == class, at, "a class defines a member of another class")
}

/// `letter` starts the descriptor of a class or of one of its supertypes.
pub(super) fn require_class(at: usize, letter: u8) -> Result<(), Fault> {
    require(letter == b'L', at, "a class or a supertype is not a class type")
}
