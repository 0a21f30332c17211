//! What an instruction may do, and to which memory.

use crate::dex::{FieldId, Storage};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Effects: u8 {
        /// It may throw.
        const THROWS = 1;
        /// It may run a class initializer, which is idempotent but can do anything.
        const INITIALIZES = 2;
        /// Its result depends on memory that can change.
        const READS = 4;
        /// It changes memory, or the order in which this thread sees changes.
        const WRITES = 8;
        /// Its result is a new object each time.
        const ALLOCATES = 16;
        /// It may never end.
        const LOOPS = 32;
    }
}

impl Effects {
    /// Whether the instruction can go if nothing uses its result.
    pub fn is_removable(self) -> bool {
        !self.intersects(Effects::THROWS | Effects::INITIALIZES | Effects::WRITES | Effects::LOOPS)
    }

    /// Whether a stack trace can be taken while the instruction runs.
    pub fn can_show_in_trace(self) -> bool {
        self.intersects(Effects::THROWS | Effects::INITIALIZES)
    }

    /// Whether, once it has completed, it would do nothing new and give the same result again.
    pub fn is_idempotent(self) -> bool {
        !self.intersects(Effects::READS | Effects::WRITES | Effects::ALLOCATES)
    }
}

/// A part of memory that is apart from all others. Volatile fields belong to none.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Region {
    /// By its definition, however a reference names it.
    Field(FieldId),
    Elements(Storage),
}
