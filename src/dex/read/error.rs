//! Why a file is refused.

use smallvec::SmallVec;

use crate::dex::IdKind;
use crate::dex::bytes::Overrun;

/// Bounds the recursion of all that walks a value.
pub(super) const MAX_NESTING: usize = 64;

/// How many times its own size a file may be with every shared item copied out.
pub(super) const MAX_EXPANSION: usize = 8;

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("at offset {offset:#x}: {problem}")]
pub struct ReadError {
    /// The position of the file among those given.
    pub file: usize,
    pub offset: usize,
    pub problem: Problem,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Problem {
    #[error("not a dex file")]
    NotDex,
    #[error("unknown dex version {0:03}; the known ones are 035, 037, 038 and 039")]
    Version(u16),
    #[error("the file is cut short; it should have {0} bytes")]
    CutShort(u32),
    #[error("the file goes on after the size that its header gives")]
    TrailingBytes,
    #[error("wrong checksum: the header has {stored:#010x}, the content gives {actual:#010x}")]
    Checksum { stored: u32, actual: u32 },
    #[error("the offset {0:#x} is out of range")]
    Offset(u32),
    #[error("an item runs past the end of the file, or holds a number of over five bytes")]
    Overrun,
    #[error("the {0} index {1} is out of range")]
    Index(IdKind, u32),
    #[error("the file has more {0} ids than an index can reach")]
    TooMany(IdKind),
    #[error("the {0} ids are out of order or repeat")]
    Order(IdKind),
    #[error("a type has a malformed descriptor")]
    Descriptor,
    #[error("values are nested more than {MAX_NESTING} deep")]
    Nesting,
    #[error(
        "items are shared or overlap until they are over {MAX_EXPANSION} times the file's size"
    )]
    Expansion,
    #[error("the file has hidden API flags, so it is part of a platform and can only be a library")]
    HiddenApi,
    #[error("{0}")]
    Invalid(&'static str),
}

impl Problem {
    pub(super) fn at(self, offset: usize) -> Fault {
        Fault { offset, problem: self }
    }
}

/// A [`ReadError`] that does not know its file yet.
pub(super) struct Fault {
    pub offset: usize,
    pub problem: Problem,
}

impl Fault {
    pub fn in_file(self, file: usize) -> ReadError {
        ReadError { file, offset: self.offset, problem: self.problem }
    }
}

impl From<Overrun> for Fault {
    fn from(overrun: Overrun) -> Fault {
        Problem::Overrun.at(overrun.offset)
    }
}

/// Refuses the file with `otherwise` unless a rule of the format holds.
pub(super) fn require(holds: bool, offset: usize, otherwise: &'static str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Problem::Invalid(otherwise).at(offset)) }
}

/// For what the writer sorts by these keys: it can mend their order, but not a repeat.
pub(super) fn require_distinct<K: Ord>(
    keys: impl Iterator<Item = K>,
    offset: usize,
    otherwise: &'static str,
) -> Result<(), Fault> {
    let mut keys: SmallVec<[K; 8]> = keys.collect();
    keys.sort_unstable();
    require(keys.is_sorted_by(K::lt), offset, otherwise)
}
