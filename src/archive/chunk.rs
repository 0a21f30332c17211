//! The chunks of Android's binary XML and resource table.
//!
//! A file is a chunk of chunks. Each starts with its type (u16), the size of its header (u16) and
//! its whole size (u32).

pub const STRING_POOL: usize = 0x0001;
pub const TABLE: usize = 0x0002;
pub const DOCUMENT: usize = 0x0003;
pub const START_ELEMENT: usize = 0x0102;
pub const RESOURCE_IDS: usize = 0x0180;

pub fn u16_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

pub fn u32_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
