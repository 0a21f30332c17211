//! The zip format, written from entries that are packed already and aligned as Android needs.
//!
//! Zip crates offer one or the other: they align only what they pack themselves, or put data
//! descriptors after stored entries, which Java's streams refuse.

use std::io::{self, Write};

pub const STORED: u16 = 0;
pub const DEFLATED: u16 = 8;

const ENCRYPTED: u16 = 1;
const HAS_DATA_DESCRIPTOR: u16 = 1 << 3;
const VERSION_NEEDED: u16 = 20;
const ZIP64_VERSION: u16 = 45;
/// Android's extra field: the alignment, then padding. Signing tools go by it.
const ALIGNMENT_FIELD: u16 = 0xd935;

/// What an archive says of an entry, but for its place and its packed size.
#[derive(Clone)]
pub struct Header {
    pub name: Vec<u8>,
    pub comment: Vec<u8>,
    pub made_by: u16,
    pub attributes: u32,
    pub flags: u16,
    pub method: u16,
    pub time: u16,
    pub date: u16,
    pub crc: u32,
    pub size: u64,
}

/// Appends integers in little-endian order, each as wide as its type.
macro_rules! put {
    ($out:expr, $($value:expr),+) => {{ $($out.extend_from_slice(&$value.to_le_bytes());)+ }};
}

pub struct ZipWriter<W> {
    out: W,
    offset: u64,
    directory: Vec<u8>,
    entries: u64,
}

impl<W: Write> ZipWriter<W> {
    pub fn new(out: W) -> ZipWriter<W> {
        ZipWriter { out, offset: 0, directory: Vec::new(), entries: 0 }
    }

    pub fn add(&mut self, header: &Header, packed: &[u8]) -> io::Result<()> {
        // The local and the central header have these fields in common.
        let mut common = Vec::new();
        let flags = header.flags & !HAS_DATA_DESCRIPTOR;
        put!(common, VERSION_NEEDED, flags, header.method, header.time, header.date, header.crc);
        put!(common, narrow(packed.len() as u64)?, narrow(header.size)?, header.name.len() as u16);

        let mut local = [b"PK\x03\x04", &common[..]].concat();
        let extra = header.padding(self.offset + (local.len() + 2 + header.name.len()) as u64);
        put!(local, extra.len() as u16);
        local.extend(header.name.iter().chain(&extra));

        let directory = &mut self.directory;
        directory.extend(b"PK\x01\x02");
        put!(directory, header.made_by);
        directory.extend(common);
        let (extra_length, disk, internal_attributes) = (0u16, 0u16, 0u16);
        put!(directory, extra_length, header.comment.len() as u16, disk, internal_attributes);
        put!(directory, header.attributes, narrow(self.offset)?);
        directory.extend(header.name.iter().chain(&header.comment));

        self.entries += 1;
        self.offset += (local.len() + packed.len()) as u64;
        self.out.write_all(&local)?;
        self.out.write_all(packed)
    }

    pub fn finish(self, comment: &[u8]) -> io::Result<()> {
        let ZipWriter { mut out, offset, directory: mut tail, entries } = self;
        let size = tail.len() as u64;
        let count = u16::try_from(entries).unwrap_or(u16::MAX);
        if entries > u64::from(count) {
            let (record_size, disk, disks) = (44u64, 0u32, 1u32);
            tail.extend(b"PK\x06\x06");
            put!(tail, record_size, ZIP64_VERSION, ZIP64_VERSION, disk, disk);
            put!(tail, entries, entries, size, offset);
            tail.extend(b"PK\x06\x07");
            put!(tail, disk, offset + size, disks);
        }
        let disk = 0u16;
        tail.extend(b"PK\x05\x06");
        put!(tail, disk, disk, count, count, narrow(size)?, narrow(offset)?, comment.len() as u16);
        tail.extend(comment);
        out.write_all(&tail)?;
        out.flush()
    }
}

impl Header {
    /// An empty deflated file whose header tells nothing of the time or the host.
    pub fn new(name: &str) -> Header {
        const UNIX: u16 = 3 << 8;
        const FIRST_OF_1981: u16 = 1 << 9 | 1 << 5 | 1;
        Header {
            name: name.into(),
            comment: Vec::new(),
            made_by: UNIX | VERSION_NEEDED,
            attributes: 0o100_644 << 16,
            flags: 0,
            method: DEFLATED,
            time: 0,
            date: FIRST_OF_1981,
            crc: 0,
            size: 0,
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.flags & ENCRYPTED != 0
    }

    /// Android maps stored entries in place: libraries by pages of up to 16 KiB, the rest by words.
    pub fn alignment(&self) -> u16 {
        if self.name.ends_with(b".so") { 16384 } else { 4 }
    }

    /// The extra field at `offset` after which the data is aligned.
    fn padding(&self, offset: u64) -> Vec<u8> {
        let alignment = self.alignment();
        let mut field = Vec::new();
        if self.method == STORED && (alignment != 4 || !offset.is_multiple_of(4)) {
            let length = (offset + 6).next_multiple_of(alignment.into()) - offset;
            put!(field, ALIGNMENT_FIELD, length as u16 - 4, alignment);
            field.resize(length as usize, 0);
        }
        field
    }
}

pub fn crc32(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// The highest value is not available: it says that the real one is in a zip64 field.
fn narrow(value: u64) -> io::Result<u32> {
    let narrow = u32::try_from(value).ok().filter(|&value| value != u32::MAX);
    narrow.ok_or_else(|| io::Error::other("an archive and its entries must stay under 4 GiB"))
}
