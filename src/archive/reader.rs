//! A zip archive, mapped.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use rayon::prelude::*;
use zip::result::{ZipError, ZipResult};
use zip::{CompressionMethod, ZipArchive};

use super::input::check_limits;
use super::{Error, InputFile, Problem, manifest, signature};

pub struct Archive {
    path: PathBuf,
    bytes: SharedMap,
    zip: Zip,
    /// The name and the inflated size of each entry, in the archive's order.
    entries: Vec<(String, u64)>,
}

pub(super) type Zip = ZipArchive<Cursor<SharedMap>>;

/// Lets each thread have a cursor of its own over one map.
#[derive(Clone)]
pub(super) struct SharedMap(Arc<Mmap>);

impl AsRef<[u8]> for SharedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Archive {
    pub(super) fn new(path: &Path, bytes: Mmap) -> Result<Archive, Error> {
        let damaged = |error| Problem::BadArchive(error).at(path);
        let bytes = SharedMap(Arc::new(bytes));
        let mut zip = ZipArchive::new(Cursor::new(bytes.clone())).map_err(damaged)?;
        if zip.has_duplicate_names() {
            return Err(Problem::DuplicateEntries.at(path));
        }
        // Copying such entries one by one could make an output of any size.
        if zip.has_overlapping_files().map_err(damaged)? {
            return Err(Problem::OverlappingEntries.at(path));
        }
        if zip.index_for_name("BundleConfig.pb").is_some() {
            return Err(Problem::Bundle.at(path));
        }
        let entries = (0..zip.len()).map(|index| {
            let entry = zip.by_index_data(index)?;
            Ok((String::from_utf8_lossy(entry.name_raw()).into_owned(), entry.size()))
        });
        let entries = entries.collect::<ZipResult<_>>().map_err(damaged)?;
        Ok(Archive { path: path.to_owned(), bytes, zip, entries })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(name, _)| name.as_str())
    }

    /// The bytes that an entry takes in the archive.
    pub fn packed_size(&self, name: &str) -> Option<u64> {
        let entry = self.zip.by_index_data(self.zip.index_for_name(name)?).ok()?;
        Some(entry.compressed_size())
    }

    /// The `minSdkVersion` of an APK, if its manifest gives one as a number.
    pub fn min_sdk_version(&self) -> Result<Option<u32>, Error> {
        let manifest = self.read_all(|name| name == "AndroidManifest.xml")?.pop();
        Ok(manifest.and_then(|file| manifest::min_sdk_version(&file.bytes)))
    }

    /// Whether there is a signature of any scheme. None of them survives `write_archive`.
    pub fn is_signed(&self) -> bool {
        let before_directory = self.bytes.0.get(..self.zip.central_directory_start() as usize);
        before_directory.is_some_and(signature::ends_with_signing_block)
            || self.names().any(signature::is_signature_entry)
    }

    /// Borrows the stored ones among the `wanted` entries, and inflates the others in parallel.
    pub(super) fn read_all(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<InputFile<'_>>, Error> {
        let indexes: Vec<usize> =
            (0..self.entries.len()).filter(|&index| wanted(&self.entries[index].0)).collect();
        check_limits(indexes.iter().map(|&index| (self.place(index), self.entries[index].1)))?;
        let read = |index: usize| {
            let bytes = self.content(index).map_err(|error| self.bad_entry(index, error))?;
            Ok(InputFile { name: self.entries[index].0.clone(), place: self.place(index), bytes })
        };
        // Collected in two steps, so that the error is the first entry's at any thread count.
        let files: Vec<_> = indexes.into_par_iter().map(read).collect();
        files.into_iter().collect()
    }

    fn content(&self, index: usize) -> ZipResult<Cow<'_, [u8]>> {
        let mut zip = self.zip();
        let entry = zip.by_index(index)?;
        let size = entry.size();
        let wrong_size = || ZipError::InvalidArchive("its size is not the declared one".into());
        if entry.compression() == CompressionMethod::Stored {
            let start = entry.data_start().filter(|_| entry.compressed_size() == size);
            let bytes = start.and_then(|at| self.bytes.0.get(at as usize..)?.get(..size as usize));
            return bytes.map(Cow::Borrowed).ok_or_else(wrong_size);
        }
        // One byte more than declared shows an entry that lies, without inflating the rest of it.
        let mut bytes = Vec::with_capacity(size as usize + 1);
        entry.take(size + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == size { Ok(Cow::Owned(bytes)) } else { Err(wrong_size()) }
    }

    pub(super) fn zip(&self) -> Zip {
        self.zip.clone()
    }

    pub(super) fn bad_entry(&self, index: usize, error: ZipError) -> Error {
        Problem::BadEntry(error).named(self.place(index))
    }

    /// Blames a failed copy on the entry if the bytes were at fault, else on the `output`.
    pub(super) fn bad_copy(&self, index: usize, output: &Path, error: ZipError) -> Error {
        use io::ErrorKind::{InvalidData, UnexpectedEof};
        match error {
            ZipError::Io(error) if !matches!(error.kind(), InvalidData | UnexpectedEof) => {
                Problem::Unwritable(error).at(output)
            }
            error => self.bad_entry(index, error),
        }
    }

    fn place(&self, index: usize) -> String {
        format!("{}!{}", self.path.display(), self.entries[index].0)
    }
}
