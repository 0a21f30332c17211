//! Items of one section, of which equal ones are written once.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::output::Output;
use crate::dex::header::Section;

/// An item of a [`Pool`] that has no offset yet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Item(u32);

impl Item {
    /// What has no bytes, and gets the offset 0.
    pub const NONE: Item = Item(0);

    /// The item at a position of the section.
    pub fn nth(position: usize) -> Item {
        Item(position as u32 + 1)
    }
}

/// Where the items of a section went.
pub struct Offsets(Vec<u32>);

impl Offsets {
    pub fn new(offsets: impl Iterator<Item = u32>) -> Offsets {
        Offsets([0].into_iter().chain(offsets).collect())
    }

    pub fn of(&self, item: Item) -> u32 {
        self.0[item.0 as usize]
    }
}

/// Keeps its items in the order in which they first came.
#[derive(Default)]
pub struct Pool {
    items: IndexSet<Box<[u8]>, FxBuildHasher>,
    scratch: Vec<u8>,
}

impl Pool {
    pub fn add(&mut self, encode: impl FnOnce(&mut Vec<u8>)) -> Item {
        self.scratch.clear();
        encode(&mut self.scratch);
        if self.scratch.is_empty() {
            return Item::NONE;
        }
        Item::nth(self.items.insert_full(self.scratch[..].into()).0)
    }

    pub fn write(&self, out: &mut Output, section: Section) -> Offsets {
        Offsets::new(self.items.iter().map(|bytes| {
            let offset = out.begin(section);
            out.bytes.extend_from_slice(bytes);
            offset
        }))
    }
}
