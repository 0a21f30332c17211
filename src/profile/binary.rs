//! `baseline.prof` and `baseline.profm`, as profgen writes them.
//!
//! Inline caches are read past and never written: they hold addresses, which change with the code.

use std::collections::BTreeMap;

use super::Flags;
use super::wire::{BinaryError, Reader, Writer, inflate};

const MAGIC: &[u8] = b"pro\0";
const METADATA_MAGIC: &[u8] = b"prm\0";

/// The sections of version 015.
const DEX_FILES: usize = 0;
const CLASSES: usize = 2;
const METHODS: usize = 3;

/// Inline caches with these in place of a count have no classes.
const MISSING_TYPES: usize = 6;
const MEGAMORPHIC: usize = 7;

/// A bitmap has a row for each of these. Version 015 leaves out the empty rows.
const BITMAP_FLAGS: Flags = Flags::STARTUP.union(Flags::POST_STARTUP);
/// The most that profgen reads, and that the counts of one byte hold.
const MAX_FILES: usize = 255;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Binary {
    pub version: Version,
    pub files: Vec<DexRecord>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Version {
    /// Android 9 to 11, and the only one that ProfileInstaller reads.
    V010,
    /// From Android 12.
    V015,
}

/// The metadata has what ProfileInstaller needs to turn version 010 into the device's own.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MetadataVersion {
    V001,
    V002,
}

/// What a profile says of one dex file.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct DexRecord {
    /// Such as `classes2.dex` or `base.apk!classes2.dex`.
    pub key: Vec<u8>,
    /// The CRC-32 of the whole file.
    pub checksum: u32,
    pub method_count: usize,
    /// Version 010 leaves it to the metadata, which is never read: all of it follows from the dex.
    pub type_count: usize,
    pub methods: BTreeMap<u16, Flags>,
    /// The startup classes by type index, rising.
    pub types: Vec<u16>,
    /// The same by the index of their definition, for the metadata.
    pub definitions: Vec<u16>,
}

impl MetadataVersion {
    pub fn of(bytes: &[u8]) -> Result<MetadataVersion, BinaryError> {
        match Reader(bytes).version(METADATA_MAGIC)? {
            "001" => Ok(MetadataVersion::V001),
            "002" => Ok(MetadataVersion::V002),
            other => Err(BinaryError::Version(other.into())),
        }
    }
}

impl Binary {
    pub fn read(bytes: &[u8]) -> Result<Binary, BinaryError> {
        let mut reader = Reader(bytes);
        match reader.version(MAGIC)? {
            "010" => Ok(Binary { version: Version::V010, files: read_010(reader)? }),
            "015" => Ok(Binary { version: Version::V015, files: read_015(reader, bytes)? }),
            other => Err(BinaryError::Version(other.into())),
        }
    }

    pub fn write(&self) -> Result<Vec<u8>, BinaryError> {
        if self.files.len() > MAX_FILES {
            return Err(BinaryError::TooManyFiles);
        }
        let mut out = Writer(MAGIC.to_vec());
        match self.version {
            Version::V010 => write_010(out.bytes(b"010\0"), &self.files),
            Version::V015 => write_015(out.bytes(b"015\0"), &self.files),
        }
        Ok(out.0)
    }

    /// The metadata of a profile that could be written.
    pub fn write_metadata(&self, version: MetadataVersion) -> Vec<u8> {
        let (mut out, mut body) = (Writer(METADATA_MAGIC.to_vec()), Writer::default());
        match version {
            MetadataVersion::V001 => {
                out.bytes(b"001\0").int::<1>(self.files.len());
                for DexRecord { key, definitions, .. } in &self.files {
                    body.int::<2>(key.len()).int::<2>(definitions.len()).bytes(key);
                }
                for file in &self.files {
                    body.deltas(&file.definitions);
                }
            }
            MetadataVersion::V002 => {
                out.bytes(b"002\0").int::<2>(self.files.len());
                for (index, file) in self.files.iter().enumerate() {
                    body.int::<2>(index).int::<2>(file.key.len()).bytes(&file.key);
                    body.int::<4>(file.type_count);
                    body.int::<2>(file.definitions.len()).deltas(&file.definitions);
                }
            }
        }
        out.compressed(&body);
        out.0
    }
}

fn read_010(mut reader: Reader<'_>) -> Result<Vec<DexRecord>, BinaryError> {
    let (count, size, packed) = (reader.int::<1>()?, reader.int::<4>()?, reader.int::<4>()?);
    let body = inflate(reader.take(packed)?, size)?;
    let mut body = Reader(&body);
    let mut headers = Vec::new();
    for _ in 0..count {
        let (key, classes, hot_bytes) = (body.int::<2>()?, body.int::<2>()?, body.int::<4>()?);
        let (checksum, method_count) = (body.int::<4>()? as u32, body.int::<4>()?);
        let key = body.take(key)?.to_vec();
        let file = DexRecord { key, checksum, method_count, ..DexRecord::default() };
        headers.push((file, classes, hot_bytes));
    }
    let read = |(mut file, classes, hot_bytes): (DexRecord, usize, usize)| {
        file.read_hot_methods(Reader(body.take(hot_bytes)?), Version::V010)?;
        file.types = body.deltas(classes)?;
        file.read_bitmap(&mut body, BITMAP_FLAGS)?;
        Ok(file)
    };
    headers.into_iter().map(read).collect()
}

fn write_010(out: &mut Writer, files: &[DexRecord]) {
    let (mut headers, mut data) = (Writer::default(), Writer::default());
    for file in files {
        let hot = file.hot_methods();
        headers.int::<2>(file.key.len()).int::<2>(file.types.len()).int::<4>(hot.len());
        headers.int::<4>(file.checksum as usize).int::<4>(file.method_count).bytes(&file.key);
        data.bytes(&hot).deltas(&file.types).bytes(&file.bitmap(BITMAP_FLAGS));
    }
    out.int::<1>(files.len()).compressed(headers.bytes(&data.0));
}

fn read_015(mut reader: Reader<'_>, whole: &[u8]) -> Result<Vec<DexRecord>, BinaryError> {
    let mut sections = BTreeMap::new();
    for _ in 0..reader.int::<4>()? {
        let (kind, offset) = (reader.int::<4>()?, reader.int::<4>()?);
        sections.insert(kind, (offset, reader.int::<4>()?, reader.int::<4>()?));
    }
    let section = |kind| {
        let Some(&(offset, packed, size)) = sections.get(&kind) else { return Ok(Vec::new()) };
        let bytes = whole.get(offset..).and_then(|rest| rest.get(..packed));
        let bytes = bytes.ok_or(BinaryError::Damaged)?;
        if size == 0 { Ok(bytes.to_vec()) } else { inflate(bytes, size) }
    };
    let (list, classes, methods) = (section(DEX_FILES)?, section(CLASSES)?, section(METHODS)?);
    let (mut list, mut classes, mut methods) = (Reader(&list), Reader(&classes), Reader(&methods));

    let mut files = Vec::new();
    for _ in 0..list.int::<2>()? {
        let (checksum, type_count) = (list.int::<4>()? as u32, list.int::<4>()?);
        let (method_count, key) = (list.int::<4>()?, list.int::<2>()?);
        let key = list.take(key)?.to_vec();
        files.push(DexRecord { key, checksum, method_count, type_count, ..DexRecord::default() });
    }
    if files.len() > MAX_FILES {
        return Err(BinaryError::TooManyFiles);
    }
    while !classes.0.is_empty() {
        let file = files.get_mut(classes.int::<2>()?).ok_or(BinaryError::Damaged)?;
        let count = classes.int::<2>()?;
        file.types = classes.deltas(count)?;
        // Higher indexes stand for types that the file does not name, let alone define.
        file.types.retain(|&ty| usize::from(ty) < file.type_count);
    }
    while !methods.0.is_empty() {
        let file = files.get_mut(methods.int::<2>()?).ok_or(BinaryError::Damaged)?;
        // A small file could otherwise repeat a full bitmap thousands of times.
        if !file.methods.is_empty() {
            return Err(BinaryError::Damaged);
        }
        let size = methods.int::<4>()?;
        let mut data = Reader(methods.take(size)?);
        // Only the profiles of the boot image have other flags.
        let flags = u8::try_from(data.int::<2>()?).ok().and_then(Flags::from_bits);
        file.read_bitmap(&mut data, flags.ok_or(BinaryError::Damaged)? & BITMAP_FLAGS)?;
        file.read_hot_methods(data, Version::V015)?;
    }
    Ok(files)
}

fn write_015(out: &mut Writer, files: &[DexRecord]) {
    let [mut list, mut classes, mut methods] = <[Writer; 3]>::default();
    list.int::<2>(files.len());
    for (index, file) in files.iter().enumerate() {
        list.int::<4>(file.checksum as usize).int::<4>(file.type_count);
        list.int::<4>(file.method_count).int::<2>(file.key.len()).bytes(&file.key);
        if !file.types.is_empty() {
            classes.int::<2>(index).int::<2>(file.types.len()).deltas(&file.types);
        }
        if !file.methods.is_empty() {
            let flags: Flags = file.methods.values().copied().collect();
            let (bitmap, hot) = (file.bitmap(flags & BITMAP_FLAGS), file.hot_methods());
            methods.int::<2>(index).int::<4>(2 + bitmap.len() + hot.len());
            methods.int::<2>(flags.bits().into()).bytes(&bitmap).bytes(&hot);
        }
    }
    let mut sections = vec![(DEX_FILES, list.0, 0)];
    for (kind, body) in [(CLASSES, classes), (METHODS, methods)] {
        if !body.0.is_empty() {
            sections.push((kind, body.deflate(), body.0.len()));
        }
    }
    let mut offset = out.int::<4>(sections.len()).0.len() + 16 * sections.len();
    for (kind, bytes, size) in &sections {
        out.int::<4>(*kind).int::<4>(offset).int::<4>(bytes.len()).int::<4>(*size);
        offset += bytes.len();
    }
    out.0.extend(sections.into_iter().flat_map(|(_, bytes, _)| bytes));
}

impl DexRecord {
    fn read_hot_methods(
        &mut self,
        mut region: Reader<'_>,
        version: Version,
    ) -> Result<(), BinaryError> {
        let mut method = 0;
        while !region.0.is_empty() {
            method = region.delta(method)?;
            *self.methods.entry(method).or_default() |= Flags::HOT;
            for _ in 0..region.int::<2>()? {
                let (_address, count) = (region.int::<2>()?, region.int::<1>()?);
                match (count, version) {
                    (MISSING_TYPES | MEGAMORPHIC, _) => {}
                    (_, Version::V015) => _ = region.take(2 * count)?,
                    (_, Version::V010) => {
                        for _ in 0..count {
                            let (_file, classes) = (region.int::<1>()?, region.int::<1>()?);
                            region.take(2 * classes)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn hot_methods(&self) -> Vec<u8> {
        let (mut out, mut last, inline_caches) = (Writer::default(), 0, 0);
        for (&method, _) in self.methods.iter().filter(|(_, flags)| flags.contains(Flags::HOT)) {
            out.int::<2>((method - last).into()).int::<2>(inline_caches);
            last = method;
        }
        out.0
    }

    fn read_bitmap(&mut self, reader: &mut Reader<'_>, rows: Flags) -> Result<(), BinaryError> {
        if self.method_count > 1 << 16 {
            return Err(BinaryError::Damaged);
        }
        let bitmap = reader.take((rows.iter().count() * self.method_count).div_ceil(8))?;
        for (row, flag) in rows.iter().enumerate() {
            for method in 0..self.method_count {
                let bit = row * self.method_count + method;
                if bitmap[bit / 8] >> (bit % 8) & 1 != 0 {
                    *self.methods.entry(method as u16).or_default() |= flag;
                }
            }
        }
        Ok(())
    }

    fn bitmap(&self, rows: Flags) -> Vec<u8> {
        let mut bitmap = vec![0; (rows.iter().count() * self.method_count).div_ceil(8)];
        for (row, flag) in rows.iter().enumerate() {
            for (&method, _) in self.methods.iter().filter(|(_, flags)| flags.contains(flag)) {
                let bit = row * self.method_count + usize::from(method);
                bitmap[bit / 8] |= 1 << (bit % 8);
            }
        }
        bitmap
    }
}
