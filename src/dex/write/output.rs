//! The file as it grows, with its map and header.

use sha1::{Digest, Sha1};

use super::error::WriteError;
use super::indexes::Indexes;
use crate::dex::IdKind;
use crate::dex::bytes::{Put, set_u32};
use crate::dex::header::{self, Section};

pub struct Output {
    pub bytes: Vec<u8>,
    /// The sections that have items, in the order of the file.
    map: Vec<MapEntry>,
    /// Where each table of ids starts, by its code in the map.
    tables: [usize; 9],
    data_start: usize,
}

struct MapEntry {
    section: Section,
    count: usize,
    offset: usize,
}

impl Output {
    /// Leaves room for the header and for the tables, which [`Output::set_row`] fills.
    pub fn new(indexes: &Indexes, class_count: usize, expected_size: usize) -> Output {
        let bytes = Vec::with_capacity(expected_size);
        let mut out = Output { bytes, map: Vec::new(), tables: [0; 9], data_start: 0 };
        for (section, count, row_bytes) in [
            (Section::Header, 1, header::BYTES),
            (Section::StringIds, indexes.count(IdKind::String), 4),
            (Section::TypeIds, indexes.count(IdKind::Type), 4),
            (Section::ProtoIds, indexes.count(IdKind::Proto), 12),
            (Section::FieldIds, indexes.count(IdKind::Field), 8),
            (Section::MethodIds, indexes.count(IdKind::Method), 8),
            (Section::ClassDefs, class_count, 32),
            (Section::CallSiteIds, indexes.count(IdKind::CallSite), 4),
            (Section::MethodHandles, indexes.count(IdKind::MethodHandle), 8),
        ] {
            out.tables[section as usize] = out.data_start;
            if count > 0 {
                out.map.push(MapEntry { section, count, offset: out.data_start });
            }
            out.data_start += count * row_bytes;
        }
        out.bytes.resize(out.data_start, 0);
        out
    }

    pub fn set_row<const N: usize>(&mut self, table: Section, index: usize, words: [u32; N]) {
        let start = self.tables[table as usize] + 4 * N * index;
        for (position, word) in words.into_iter().enumerate() {
            set_u32(&mut self.bytes, start + 4 * position, word);
        }
    }

    /// Aligns and counts the item that the caller is about to append, and gives its offset.
    pub fn begin(&mut self, section: Section) -> u32 {
        if section.is_aligned() {
            self.bytes.align();
        }
        let offset = self.bytes.len();
        match self.map.last_mut() {
            Some(entry) if entry.section == section => entry.count += 1,
            _ => self.map.push(MapEntry { section, count: 1, offset }),
        }
        offset as u32
    }

    pub fn finish(mut self, version: u8) -> Result<Vec<u8>, WriteError> {
        let map_offset = self.begin(Section::Map);
        let Output { mut bytes, map, data_start, .. } = self;
        bytes.put_u32(map.len() as u32);
        for MapEntry { section, count, offset } in map {
            [section as usize, count, offset].into_iter().for_each(|it| bytes.put_u32(it as u32));
            if let Some(at) = section.header_field() {
                set_u32(&mut bytes, at, count as u32);
                set_u32(&mut bytes, at + 4, offset as u32);
            }
        }
        let size = u32::try_from(bytes.len()).or(Err(WriteError::TooLarge))?;
        bytes[..8].copy_from_slice(format!("dex\n{version:03}\0").as_bytes());
        for (at, value) in [
            (header::FILE_SIZE_AT, size),
            (header::HEADER_SIZE_AT, header::BYTES as u32),
            (header::ENDIAN_AT, header::LITTLE_ENDIAN),
            (header::MAP_AT, map_offset),
            (header::DATA_AT, size - data_start as u32),
            (header::DATA_AT + 4, data_start as u32),
        ] {
            set_u32(&mut bytes, at, value);
        }
        let signature = Sha1::digest(&bytes[header::FILE_SIZE_AT..]);
        bytes[header::SIGNATURE_AT..header::FILE_SIZE_AT].copy_from_slice(&signature);
        let checksum = header::checksum(&bytes);
        set_u32(&mut bytes, header::CHECKSUM_AT, checksum);
        Ok(bytes)
    }
}
