//! Writing an archive: another one's entries, some of them replaced.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use indexmap::IndexMap;
use zip::result::ZipResult;
use zip::write::{PreparedZipFile, SimpleFileOptions};
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::reader::Zip;
use super::{Archive, Error, Problem, Staged, signature};

/// Stages an archive with the entries of `source` in their order, each of them copied as it is
/// packed unless one of `entries` has its name. The rest of `entries` follow. Signatures are left
/// out, since no scheme holds for a changed archive.
pub fn write_archive(
    path: &Path,
    source: Option<&Archive>,
    entries: Vec<Entry>,
) -> Result<Staged, Error> {
    let unwritable = |error: zip::result::ZipError| Problem::Unwritable(error.into()).at(path);
    let mut entries: IndexMap<String, PreparedZipFile> =
        entries.into_iter().map(|entry| (entry.name, entry.packed)).collect();
    let (staged, file) = Staged::create_file(path)?;
    let mut writer = ZipWriter::new(BufWriter::with_capacity(1 << 16, file));

    if let Some(source) = source {
        if let Some(manifest) = manifest_without_digests(source)? {
            entries.insert(manifest.name, manifest.packed);
        }
        let mut zip = source.zip();
        writer.set_raw_comment(zip.comment().into()).map_err(unwritable)?;
        for (index, name) in source.names().enumerate() {
            if let Some(entry) = entries.shift_remove(name) {
                writer.add_prepared_file(entry).map_err(unwritable)?;
            } else if !signature::is_signature_entry(name) {
                copy(&mut zip, index, name, &mut writer)
                    .map_err(|error| source.bad_copy(index, path, error))?;
            }
        }
    }
    for entry in entries.into_values() {
        writer.add_prepared_file(entry).map_err(unwritable)?;
    }
    let mut file = writer.finish().map_err(unwritable)?;
    file.flush().map_err(|error| unwritable(error.into()))?;
    Ok(staged)
}

/// A new entry. It is packed on creation, so that many can be packed in parallel.
pub struct Entry {
    name: String,
    packed: PreparedZipFile,
}

impl Entry {
    /// Packs `bytes` as the entry of that name in `source` is packed, or else deflates them.
    pub fn new(name: &str, bytes: &[u8], source: Option<&Archive>) -> Result<Entry, Error> {
        let old = source.and_then(|source| {
            let mut zip = source.zip();
            let index = zip.index_for_name(name)?;
            let entry = zip.by_index_raw(index).ok()?;
            Some((entry.options(), entry.compression()))
        });
        let (options, method) = old.unwrap_or_else(|| {
            // The defaults would tell the host's system.
            let options = SimpleFileOptions::default().system(System::Unix);
            (options.last_modified_time(DateTime::default()), CompressionMethod::Deflated)
        });
        let options = match method {
            CompressionMethod::Stored => aligned(options, name),
            // Lower levels of this encoder lose to zlib's default, which packed most inputs.
            _ => options.compression_method(CompressionMethod::Deflated).compression_level(Some(9)),
        };
        let packed = PreparedZipFile::from_data(name, options, bytes)
            .map_err(|error| Problem::Unwritable(error.into()).named(name.to_owned()))?;
        Ok(Entry { name: name.to_owned(), packed })
    }

    /// The bytes that the entry will take in the archive.
    pub fn packed_size(&self) -> u64 {
        self.packed.compressed_size()
    }
}

fn manifest_without_digests(source: &Archive) -> Result<Option<Entry>, Error> {
    if !source.names().any(signature::is_signature_entry) {
        return Ok(None);
    }
    let manifest = source.read_all(signature::is_jar_manifest)?.pop();
    manifest
        .map(|file| Entry::new(&file.name, &signature::strip_digests(&file.bytes), Some(source)))
        .transpose()
}

fn copy(
    zip: &mut Zip,
    index: usize,
    name: &str,
    writer: &mut ZipWriter<BufWriter<File>>,
) -> ZipResult<()> {
    let entry = zip.by_index_raw(index)?;
    if entry.compression() != CompressionMethod::Stored || entry.encrypted() {
        return writer.raw_copy_file(entry);
    }
    // A raw copy cannot be aligned. This one checks the old CRC as it computes the new one.
    writer.start_file_with_options(aligned(entry.options(), name).name(entry.name_raw()))?;
    drop(entry);
    io::copy(&mut zip.by_index(index)?, writer)?;
    Ok(())
}

/// Android maps stored entries in place: libraries by pages of up to 16 KiB, the rest by words.
fn aligned(options: SimpleFileOptions, name: &str) -> SimpleFileOptions {
    options.with_android_alignment(if name.ends_with(".so") { 16384 } else { 4 })
}
