//! The names of a function's parts.

use std::fmt;
use std::num::NonZeroU32;

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};

/// An id holds its index plus one. So an `Option` of it, which most side tables hold, is no larger.
macro_rules! dense_ids {
    ($($name:ident $prefix:literal)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(NonZeroU32);

        impl EntityRef for $name {
            fn new(index: usize) -> Self {
                $name(NonZeroU32::MIN.saturating_add(index as u32))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl ReservedValue for $name {
            fn reserved_value() -> Self {
                $name(NonZeroU32::MAX)
            }

            fn is_reserved_value(&self) -> bool {
                self.0 == NonZeroU32::MAX
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $prefix, self.index())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

dense_ids! {
    Block "b"
    Inst "inst"
    Value "v"
}

impl Default for Block {
    fn default() -> Self {
        Block::new(0)
    }
}

/// The keys of a switch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Keys(u32);
entity_impl!(Keys, "keys");

/// The elements of an array literal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Data(u32);
entity_impl!(Data, "data");

/// A side table that has room for so many ids from the start, and so never grows.
pub fn table<Id: EntityRef, T: Clone>(ids: usize, default: T) -> SecondaryMap<Id, T> {
    let mut table = SecondaryMap::with_default(default);
    table.resize(ids);
    table
}
