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
    /// The number tells apart equal items that are not to be shared.
    items: IndexSet<(u32, Box<[u8]>), FxBuildHasher>,
    scratch: Vec<u8>,
}

impl Pool {
    pub fn add(&mut self, encode: impl FnOnce(&mut Vec<u8>)) -> Item {
        self.add_to_group(0, encode)
    }

    /// Shares the item only with equal ones of its group.
    pub fn add_to_group(&mut self, group: u32, encode: impl FnOnce(&mut Vec<u8>)) -> Item {
        self.scratch.clear();
        encode(&mut self.scratch);
        if self.scratch.is_empty() {
            return Item::NONE;
        }
        Item::nth(self.items.insert_full((group, self.scratch[..].into())).0)
    }

    pub fn write(&self, out: &mut Output, section: Section) -> Offsets {
        Offsets::new(self.items.iter().map(|(_, bytes)| {
            let offset = out.begin(section);
            out.bytes.extend_from_slice(bytes);
            offset
        }))
    }
}
