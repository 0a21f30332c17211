//! The format's numbers: little-endian words and LEB128.

/// A read ran past the end of the data, or a LEB128 number past five bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Overrun {
    pub offset: usize,
}

/// A position in untrusted bytes.
#[derive(Clone)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Cursor { bytes, at }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or(&[])
    }

    /// What has been read since the cursor stood at `start`.
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.bytes[start..self.at]
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Overrun> {
        let taken = self.bytes.get(self.at..).and_then(|rest| rest.get(..length));
        let taken = taken.ok_or(Overrun { offset: self.at })?;
        self.at += length;
        Ok(taken)
    }

    /// A table of `count` rows of `N` bytes. Nothing is allocated on the word of `count`.
    pub fn rows<const N: usize>(&mut self, count: u32) -> Result<&'a [[u8; N]], Overrun> {
        Ok(self.take((count as usize).saturating_mul(N))?.as_chunks().0)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Overrun> {
        let byte = *self.bytes.get(self.at).ok_or(Overrun { offset: self.at })?;
        self.at += 1;
        Ok(byte)
    }

    pub fn u32(&mut self) -> Result<u32, Overrun> {
        Ok(u32_at(self.take(4)?, 0))
    }

    #[inline]
    pub fn uleb(&mut self) -> Result<u32, Overrun> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.u8()?;
            value |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Overrun { offset: self.at - 5 })
    }

    pub fn sleb(&mut self) -> Result<i32, Overrun> {
        let start = self.at;
        let value = self.uleb()?;
        let unused = 32usize.saturating_sub(7 * (self.at - start));
        Ok(((value << unused) as i32) >> unused)
    }
}

#[inline]
pub fn u16_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

#[inline]
pub fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}

pub fn set_u16(bytes: &mut [u8], at: usize, value: u16) {
    bytes[at..at + 2].copy_from_slice(&value.to_le_bytes());
}

pub fn set_u32(bytes: &mut [u8], at: usize, value: u32) {
    bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
}

/// Appends the format's numbers to a buffer.
pub trait Put {
    fn put_u16(&mut self, value: u16);
    fn put_u32(&mut self, value: u32);
    fn put_uleb(&mut self, value: u32);
    fn put_sleb(&mut self, value: i32);
    /// Pads with zeros to a multiple of four bytes.
    fn align(&mut self);
}

impl Put for Vec<u8> {
    fn put_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_uleb(&mut self, mut value: u32) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn put_sleb(&mut self, mut value: i32) {
        while !(-0x40..0x40).contains(&value) {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8 & 0x7f);
    }

    fn align(&mut self) {
        self.resize(self.len().next_multiple_of(4), 0);
    }
}
