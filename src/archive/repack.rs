//! Making an archive from another one's entries, some of them replaced.

use std::io::{self, BufWriter, Read};

use indexmap::IndexMap;

use super::deflate::{BEST_LEVEL, deflate_stream};
use super::writer::{Header, STORED, ZipWriter, crc32};
use super::{Archive, Error, Staged, deflate, signature};

/// Stages an archive with the entries of `source` in their order, each of them copied as it is
/// packed unless one of `entries` has its name. The rest of `entries` follow. Those that are
/// `removed` are left out, and so are signatures, since no scheme holds for a changed archive.
pub fn write_archive(
    staged: &Staged,
    source: Option<&Archive>,
    mut entries: Vec<Entry>,
    removed: &[&str],
) -> Result<(), Error> {
    entries.extend(source.map(manifest_without_digests).transpose()?.flatten());
    let mut entries: IndexMap<_, _> = entries.iter().map(|it| (&it.header.name, it)).collect();

    let unwritable = |error| staged.unwritable(error);
    let file = staged.create_file()?;
    let mut writer = ZipWriter::new(BufWriter::with_capacity(1 << 16, file));
    if let Some(source) = source {
        let stays = |name: &str| !signature::is_signature_entry(name) && !removed.contains(&name);
        for record in source.records().iter().filter(|record| stays(&record.name)) {
            let result = match entries.shift_remove(&record.header.name) {
                Some(entry) => writer.add(&entry.header, &entry.packed),
                // Checking these costs next to nothing.
                None if record.header.method == STORED => {
                    writer.add(&record.header, &source.content(record)?)
                }
                None => writer.add(&record.header, source.packed(record)),
            };
            result.map_err(unwritable)?;
        }
    }
    for entry in entries.into_values() {
        writer.add(&entry.header, &entry.packed).map_err(unwritable)?;
    }
    writer.finish(source.map_or(&[], Archive::comment)).map_err(unwritable)?;
    Ok(())
}

/// A new entry. It is packed on creation, so that many can be packed in parallel.
pub struct Entry {
    header: Header,
    packed: Vec<u8>,
}

impl Entry {
    /// Stores `bytes` if `source` stores the entry of that name, and else deflates them.
    /// `deflated` spares that work if the caller has done it, at [`BEST_LEVEL`].
    pub fn new(
        name: &str,
        bytes: &[u8],
        deflated: Option<Vec<u8>>,
        source: Option<&Archive>,
    ) -> Entry {
        let header = header_like(source, name);
        let packed = match header.method {
            STORED => bytes.to_vec(),
            _ => deflated.unwrap_or_else(|| deflate(bytes, BEST_LEVEL)),
        };
        Entry { header: Header { crc: crc32(bytes), size: bytes.len() as u64, ..header }, packed }
    }

    /// As [`Entry::new`], for content that is too large to hold.
    pub fn read(
        name: &str,
        mut reader: impl Read,
        level: u32,
        source: &Archive,
    ) -> io::Result<Entry> {
        let (header, mut packed) = (header_like(Some(source), name), Vec::new());
        if header.method == STORED {
            reader.read_to_end(&mut packed)?;
            return Ok(Entry::new(name, &packed, None, Some(source)));
        }
        let (mut crc, mut size) = (flate2::Crc::new(), 0);
        packed = deflate_stream(reader, level, |bytes| {
            crc.update(bytes);
            size += bytes.len() as u64;
        })?;
        Ok(Entry { header: Header { crc: crc.sum(), size, ..header }, packed })
    }

    pub fn renamed(mut self, name: &str) -> Entry {
        self.header.name = name.into();
        self
    }

    /// The bytes that the entry will take in the archive.
    pub fn packed_size(&self) -> usize {
        self.packed.len()
    }
}

fn header_like(source: Option<&Archive>, name: &str) -> Header {
    let old = source.and_then(|source| source.find(name));
    old.map_or_else(|| Header::new(name), |record| record.header.clone())
}

fn manifest_without_digests(source: &Archive) -> Result<Option<Entry>, Error> {
    if !source.names().any(signature::is_signature_entry) {
        return Ok(None);
    }
    let manifest = source.read_all(signature::is_jar_manifest)?.pop();
    let strip = signature::strip_digests;
    Ok(manifest.map(|file| Entry::new(&file.name, &strip(&file.bytes), None, Some(source))))
}
