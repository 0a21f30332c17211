//! The chunk that holds the strings of a binary document or resource table.

use std::borrow::Cow;

use super::chunk::{u16_at, u32_at};

#[derive(Clone, Copy, Default)]
pub struct StringPool<'a> {
    count: usize,
    offsets: &'a [u8],
    data: &'a [u8],
    is_utf8: bool,
}

impl<'a> StringPool<'a> {
    pub fn new(chunk: &'a [u8]) -> Option<StringPool<'a>> {
        Some(StringPool {
            count: u32_at(chunk, 8)?,
            offsets: chunk.get(u16_at(chunk, 2)?..)?,
            data: chunk.get(u32_at(chunk, 20)?..)?,
            is_utf8: u32_at(chunk, 16)? & 0x100 != 0,
        })
    }

    pub fn get(self, index: usize) -> Option<Cow<'a, str>> {
        self.decode(self.data.get(self.offset(index)?..)?)
    }

    /// Each string once, in the order of the data.
    pub fn all(self) -> Option<Vec<Cow<'a, str>>> {
        let mut offsets = (0..self.count).map(|it| self.offset(it)).collect::<Option<Vec<_>>>()?;
        offsets.sort_unstable();
        offsets.dedup();
        // Ending each at the next keeps the work linear.
        let ends = offsets.iter().skip(1).copied().chain([self.data.len()]);
        let strings =
            offsets.iter().zip(ends).filter_map(|(&start, end)| self.data.get(start..end));
        Some(strings.filter_map(|bytes| self.decode(bytes)).collect())
    }

    fn offset(self, index: usize) -> Option<usize> {
        u32_at(self.offsets, 4 * index).filter(|_| index < self.count)
    }

    fn decode(self, bytes: &'a [u8]) -> Option<Cow<'a, str>> {
        if self.is_utf8 { utf8(bytes) } else { utf16(bytes) }
    }
}

fn utf8(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let length = |at: usize| match usize::from(*bytes.get(at)?) {
        short @ ..0x80 => Some((short, at + 1)),
        high => Some(((high & 0x7f) << 8 | usize::from(*bytes.get(at + 1)?), at + 2)),
    };
    // The length in characters comes before that in bytes.
    let (length, start) = length(length(0)?.1)?;
    Some(String::from_utf8_lossy(bytes.get(start..start + length)?))
}

/// A string of 32,768 units or more is no name, and is left out.
fn utf16(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let length = u16_at(bytes, 0).filter(|&length| length < 0x8000)?;
    let units =
        bytes.get(2..2 + 2 * length)?.as_chunks().0.iter().map(|&it| u16::from_le_bytes(it));
    Some(char::decode_utf16(units).filter_map(Result::ok).collect())
}
