//! Where the file's header keeps what, and the codes of its map.

use super::IdKind;

pub const BYTES: usize = 0x70;
pub const CHECKSUM_AT: usize = 8;
pub const SIGNATURE_AT: usize = 12;
pub const FILE_SIZE_AT: usize = 32;
pub const HEADER_SIZE_AT: usize = 36;
pub const ENDIAN_AT: usize = 40;
pub const MAP_AT: usize = 52;
pub const DATA_AT: usize = 104;

pub const LITTLE_ENDIAN: u32 = 0x1234_5678;
pub const NO_INDEX: u32 = u32::MAX;
/// No runtime accepts 036, so nothing writes it.
pub const VERSIONS: [u8; 4] = [35, 37, 38, 39];

/// A section, by its code in the map.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Section {
    Header = 0,
    StringIds = 1,
    TypeIds = 2,
    ProtoIds = 3,
    FieldIds = 4,
    MethodIds = 5,
    ClassDefs = 6,
    CallSiteIds = 7,
    MethodHandles = 8,
    Map = 0x1000,
    TypeLists = 0x1001,
    AnnotationSetLists = 0x1002,
    AnnotationSets = 0x1003,
    ClassData = 0x2000,
    Code = 0x2001,
    StringData = 0x2002,
    DebugInfo = 0x2003,
    Annotations = 0x2004,
    EncodedArrays = 0x2005,
    AnnotationDirectories = 0x2006,
    HiddenApi = 0xf000,
}

impl Section {
    /// Whether each item starts at a multiple of four bytes.
    pub fn is_aligned(self) -> bool {
        use Section::*;
        !matches!(self, ClassData | StringData | DebugInfo | Annotations | EncodedArrays)
    }

    /// Where the header has the count and the offset. The other sections are only in the map.
    pub fn header_field(self) -> Option<usize> {
        (1..=6).contains(&(self as usize)).then_some(48 + 8 * self as usize)
    }
}

/// The most ids of a kind that one file can have.
pub fn id_limit(kind: IdKind) -> usize {
    match kind {
        IdKind::String => u32::MAX as usize,
        IdKind::Type | IdKind::Proto => 0xffff,
        _ => 0x1_0000,
    }
}

pub fn checksum(file: &[u8]) -> u32 {
    adler2::adler32_slice(&file[SIGNATURE_AT..])
}

/// The bytes with the size and the checksum that their header should have, if they have one.
#[cfg(any(test, fuzzing))]
pub fn sealed(bytes: &[u8]) -> Vec<u8> {
    let mut file = bytes.to_vec();
    if file.len() >= BYTES {
        super::bytes::set_u32(&mut file, FILE_SIZE_AT, bytes.len() as u32);
        let checksum = checksum(&file);
        super::bytes::set_u32(&mut file, CHECKSUM_AT, checksum);
    }
    file
}
