//! What all binary profiles are made of: little-endian integers, delta lists and zlib streams.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;

/// Far more than ART accepts.
const MAX_INFLATED_BYTES: usize = 64 << 20;

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum BinaryError {
    #[error("it is damaged or no profile")]
    Damaged,
    #[error("Dexhone does not know its version, {0}")]
    Version(String),
    #[error("its format cannot hold so many dex files")]
    TooManyFiles,
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], BinaryError> {
        self.0.split_off(..length).ok_or(BinaryError::Damaged)
    }

    /// An integer of `N` bytes.
    pub fn int<const N: usize>(&mut self) -> Result<usize, BinaryError> {
        Ok(self.take(N)?.iter().rfold(0, |high, &byte| high << 8 | usize::from(byte)))
    }

    /// The three digits after `magic`.
    pub fn version(&mut self, magic: &[u8]) -> Result<&'a str, BinaryError> {
        match self.take(8)?.strip_prefix(magic) {
            Some([digits @ .., 0]) if digits.iter().all(u8::is_ascii_digit) => {
                str::from_utf8(digits).map_err(|_| BinaryError::Damaged)
            }
            _ => Err(BinaryError::Damaged),
        }
    }

    /// The item of a delta list that comes after `last`.
    pub fn delta(&mut self, last: u16) -> Result<u16, BinaryError> {
        last.checked_add(self.int::<2>()? as u16).ok_or(BinaryError::Damaged)
    }

    pub fn deltas(&mut self, count: usize) -> Result<Vec<u16>, BinaryError> {
        let mut last = 0;
        (0..count).map(|_| self.delta(last).inspect(|&next| last = next)).collect()
    }
}

pub fn inflate(stream: &[u8], size: usize) -> Result<Vec<u8>, BinaryError> {
    let mut bytes = Vec::new();
    let limit = size.min(MAX_INFLATED_BYTES) as u64 + 1;
    match ZlibDecoder::new(stream).take(limit).read_to_end(&mut bytes) {
        Ok(length) if length == size && size <= MAX_INFLATED_BYTES => Ok(bytes),
        _ => Err(BinaryError::Damaged),
    }
}

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Writer {
        self.0.extend_from_slice(bytes);
        self
    }

    /// An integer of `N` bytes.
    pub fn int<const N: usize>(&mut self, value: usize) -> &mut Writer {
        self.bytes(&value.to_le_bytes()[..N])
    }

    /// `values` must rise.
    pub fn deltas(&mut self, values: &[u16]) -> &mut Writer {
        let mut last = 0;
        for &value in values {
            self.int::<2>((value - std::mem::replace(&mut last, value)).into());
        }
        self
    }

    /// The size of `body`, the size of its stream, and the stream.
    pub fn compressed(&mut self, body: &Writer) -> &mut Writer {
        let stream = body.deflate();
        self.int::<4>(body.0.len()).int::<4>(stream.len()).bytes(&stream)
    }

    pub fn deflate(&self) -> Vec<u8> {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(&self.0).and_then(|()| encoder.finish()).expect("a vector takes all")
    }
}
