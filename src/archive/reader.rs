//! A zip archive, mapped.
//!
//! Extra fields go unread, as on Android. Aligning tools fill them with padding that a strict
//! reader refuses.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use memmap2::Mmap;
use rawzip::{ZipArchive, ZipFileHeaderRecord, ZipSliceArchive};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::files::check_limits;
use super::limits::{MAX_ARCHIVE_BYTES, MAX_STREAMED_BYTES, MAX_TOTAL_BYTES, is_bomb};
use super::naming::{dex_number, is_bundle_path, split_entry_name};
use super::writer::{DEFLATED, Header, STORED, crc32};
use super::{Error, InputFile, Problem, Split, manifest, proto_manifest, signature};

const APK_MANIFEST: &str = "AndroidManifest.xml";
const BUNDLE_CONFIG: &str = "BundleConfig.pb";
const BASE_MANIFEST: &str = "base/manifest/AndroidManifest.xml";

/// Finds an API level in a manifest.
type ReadLevel = fn(&[u8]) -> Option<u32>;

pub struct Archive {
    path: PathBuf,
    zip: ZipSliceArchive<Mmap>,
    records: Vec<Record>,
}

/// An entry of the central directory.
pub(super) struct Record {
    /// For matching and for messages. The header has the exact bytes.
    pub name: String,
    pub header: Header,
    packed: Range<usize>,
}

impl Archive {
    pub(super) fn new(path: &Path, bytes: Mmap) -> Result<Archive, Error> {
        if bytes.len() as u64 > MAX_ARCHIVE_BYTES {
            return Err(Problem::ArchiveTooLarge.at(path));
        }
        let damaged = |error| Problem::BadArchive(error).at(path);
        let zip = ZipArchive::from_slice(bytes).map_err(damaged)?;
        let records = zip.entries().map(|entry| Record::new(&zip, &entry?));
        let records = records.collect::<Result<_, _>>().map_err(damaged)?;
        let archive = Archive { path: path.to_owned(), zip, records };
        archive.check()?;
        Ok(archive)
    }

    fn check(&self) -> Result<(), Error> {
        if let Some(record) = self.records.iter().find(|record| record.header.is_encrypted()) {
            return Err(Problem::Encrypted.named(self.place(record)));
        }
        let mut names = FxHashSet::default();
        if !self.records.iter().all(|record| names.insert(&record.header.name)) {
            return Err(Problem::DuplicateEntries.at(&self.path));
        }
        // Copying such entries one by one could make an output of any size.
        let mut ranges: Vec<_> = self.records.iter().map(|record| &record.packed).collect();
        ranges.sort_unstable_by_key(|range| (range.start, range.end));
        if ranges.windows(2).any(|pair| pair[0].end > pair[1].start) {
            return Err(Problem::OverlappingEntries.at(&self.path));
        }
        let lacking = [BUNDLE_CONFIG, BASE_MANIFEST].into_iter().find(|it| self.find(it).is_none());
        match lacking.filter(|_| self.is_bundle() || is_bundle_path(&self.path)) {
            Some(name) => Err(Problem::NotABundle(name).at(&self.path)),
            None => Ok(()),
        }
    }

    pub fn is_bundle(&self) -> bool {
        // An APK carries the Java resources of its libraries, whatever their names.
        self.find(BUNDLE_CONFIG).is_some() && self.find(APK_MANIFEST).is_none()
    }

    pub fn is_apk(&self) -> bool {
        self.find(APK_MANIFEST).is_some()
    }

    /// Whether it has all of an app, or of a split, and not just code.
    pub fn is_app(&self) -> bool {
        self.is_apk() || self.is_bundle()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file_size(&self) -> u64 {
        self.zip.get_ref().len() as u64
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.records.iter().map(|record| record.name.as_str())
    }

    /// The modules of an app bundle, `base` first and the rest by name. Other archives have none.
    pub fn modules(&self) -> Vec<&str> {
        if !self.is_bundle() {
            return Vec::new();
        }
        let names = self.names().filter_map(|it| it.strip_suffix("/manifest/AndroidManifest.xml"));
        let mut modules: Vec<_> = names.filter(|name| !name.contains('/')).collect();
        modules.sort_unstable_by_key(|&name| (name != "base", name));
        modules
    }

    /// The entries that are the program's dex: by module, and then by number.
    pub fn dex_names(&self) -> Vec<&str> {
        let mut directories: Vec<_> =
            self.modules().iter().map(|it| format!("{it}/dex/")).collect();
        if !self.is_bundle() {
            directories.push(String::new());
        }
        let rank = |entry| {
            let (directory, name) = split_entry_name(entry);
            Some((dex_number(name)?, directories.iter().position(|it| it == directory)?))
        };
        let mut names: Vec<_> = self.names().filter(|name| rank(name).is_some()).collect();
        names.sort_by_cached_key(|name| rank(name).map(|(number, module)| (module, number)));
        names
    }

    pub fn require_dex(&self) -> Result<(), Error> {
        match (self.dex_names().is_empty(), self.is_bundle()) {
            (true, true) => Err(Problem::NoDexInBundle.at(&self.path)),
            (true, false) if self.find("toc.pb").is_some() => Err(Problem::ApkSet.at(&self.path)),
            (true, false) => Err(Problem::NoDexInArchive.at(&self.path)),
            (false, _) => Ok(()),
        }
    }

    /// The first stored entry that Android could not map in place.
    pub fn misaligned_entry(&self) -> Option<&str> {
        let mut stored = self.records.iter().filter(|record| record.header.method == STORED);
        let found = stored.find(|it| !it.packed.start.is_multiple_of(it.header.alignment().into()));
        found.map(|record| record.name.as_str())
    }

    /// The bytes that an entry takes in the archive.
    pub fn packed_size(&self, name: &str) -> Option<usize> {
        Some(self.find(name)?.packed.len())
    }

    /// The `minSdkVersion` of an APK or a bundle's base, if it is a number, and the manifest's place.
    pub fn min_sdk_version(&self) -> Result<Option<(u32, String)>, Error> {
        self.level(manifest::min_sdk_version, proto_manifest::min_sdk_version)
    }

    pub fn compile_sdk_version(&self) -> Result<Option<u32>, Error> {
        let found =
            self.level(manifest::compile_sdk_version, proto_manifest::compile_sdk_version)?;
        Ok(found.map(|(level, _)| level))
    }

    fn level(
        &self,
        of_apk: ReadLevel,
        of_bundle: ReadLevel,
    ) -> Result<Option<(u32, String)>, Error> {
        let (wanted, parse) =
            if self.is_bundle() { (BASE_MANIFEST, of_bundle) } else { (APK_MANIFEST, of_apk) };
        let manifest = self.read_all(|name| name == wanted)?.pop();
        Ok(manifest.and_then(|file| Some((parse(&file.bytes)?, file.place))))
    }

    /// Says nothing unless this is an APK.
    pub fn split(&self) -> Result<Split, Error> {
        let manifest = self.read_all(|name| name == APK_MANIFEST)?.pop();
        Ok(manifest.map(|file| manifest::split(&file.bytes)).unwrap_or_default())
    }

    /// Whether there is a signature of any scheme. None of them survives `write_archive`.
    pub fn is_signed(&self) -> bool {
        let before_directory = self.zip.get_ref().get(..self.zip.directory_offset() as usize);
        before_directory.is_some_and(signature::ends_with_signing_block)
            || self.names().any(signature::is_signature_entry)
    }

    /// Borrows the stored ones among the `wanted` entries, and inflates the others in parallel.
    pub fn read_all(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<InputFile<'_>>, Error> {
        let records: Vec<_> = self.records.iter().filter(|record| wanted(&record.name)).collect();
        check_limits(records.iter().map(|record| (self.place(record), record.header.size)))?;
        self.check_inflation(&records)?;
        let read = |record: &Record| {
            let bytes = self.content(record)?;
            Ok(InputFile { name: record.name.clone(), place: self.place(record), bytes })
        };
        // Collected in two steps, so that the error is the first entry's at any thread count.
        let files: Vec<_> = records.into_par_iter().with_max_len(1).map(read).collect();
        files.into_iter().collect()
    }

    /// Reads an entry that may be as large as a whole input, such as a mapping.
    pub fn read_large(&self, name: &str) -> Result<Option<InputFile<'_>>, Error> {
        let Some(record) = self.find(name) else { return Ok(None) };
        let place = self.place(record);
        if record.header.size > MAX_TOTAL_BYTES {
            return Err(Problem::TotalTooLarge.named(place));
        }
        self.check_inflation(&[record])?;
        Ok(Some(InputFile { name: name.into(), place, bytes: self.content(record)? }))
    }

    /// Hands each of the `wanted` entries to `consume` as a stream, so they may be of any size.
    pub fn stream_all(
        &self,
        wanted: impl Fn(&str) -> bool,
        mut consume: impl FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> Result<(), Error> {
        let records: Vec<_> = self.records.iter().filter(|record| wanted(&record.name)).collect();
        let total = records.iter().fold(0, |sum, it| it.header.size.saturating_add(sum));
        if total > MAX_STREAMED_BYTES {
            return Err(Problem::StreamTooLarge.at(&self.path));
        }
        records.into_iter().try_for_each(|record| {
            stream(&record.header, self.packed(record), &mut consume)
                .map_err(|error| Problem::BadEntry(error).named(self.place(record)))
        })
    }

    /// Goes by the sums, so that many small entries gain nothing over one large one.
    fn check_inflation(&self, records: &[&Record]) -> Result<(), Error> {
        let (mut packed, mut inflated) = (0, 0);
        for record in records {
            (packed, inflated) =
                (packed + record.packed.len() as u64, inflated + record.header.size);
            if is_bomb(packed, inflated) {
                return Err(Problem::Bomb.named(self.place(record)));
            }
        }
        Ok(())
    }

    /// The entry's bytes, checked against its header.
    pub(super) fn content(&self, record: &Record) -> Result<Cow<'_, [u8]>, Error> {
        unpack(&record.header, self.packed(record))
            .map_err(|error| Problem::BadEntry(error).named(self.place(record)))
    }

    pub(super) fn packed(&self, record: &Record) -> &[u8] {
        &self.zip.get_ref()[record.packed.clone()]
    }

    pub(super) fn records(&self) -> &[Record] {
        &self.records
    }

    pub(super) fn find(&self, name: &str) -> Option<&Record> {
        self.records.iter().find(|record| record.name == name)
    }

    pub(super) fn comment(&self) -> &[u8] {
        self.zip.comment().as_bytes()
    }

    /// A name may hold anything, and a message has to stay one line of plain text.
    fn place(&self, record: &Record) -> String {
        format!("{}!{}", self.path.display(), record.name.replace(char::is_control, "\u{fffd}"))
    }
}

impl Record {
    fn new(
        zip: &ZipSliceArchive<Mmap>,
        entry: &ZipFileHeaderRecord<'_>,
    ) -> Result<Record, rawzip::Error> {
        let (start, end) = zip.get_entry(entry.wayfinder())?.compressed_data_range();
        let modified = entry.last_modified_dos();
        let header = Header {
            name: entry.file_path().as_bytes().to_vec(),
            comment: entry.comment().as_bytes().to_vec(),
            made_by: entry.version_made_by().as_u16(),
            attributes: entry.external_attributes(),
            flags: entry.flags().bits(),
            method: entry.compression_method().as_u16(),
            time: modified.packed_time(),
            date: modified.packed_date(),
            crc: entry.crc32(),
            size: entry.uncompressed_size_hint(),
        };
        let name = String::from_utf8_lossy(&header.name).into_owned();
        Ok(Record { name, header, packed: start as usize..end as usize })
    }
}

fn unpack<'a>(header: &Header, packed: &'a [u8]) -> io::Result<Cow<'a, [u8]>> {
    if header.method == STORED {
        check_content(header, packed.len() as u64, crc32(packed))?;
        return Ok(Cow::Borrowed(packed));
    }
    let mut bytes = Vec::with_capacity(header.size as usize + 1);
    stream(header, packed, |content| content.read_to_end(&mut bytes).map(drop))?;
    Ok(Cow::Owned(bytes))
}

/// Checks the whole entry against its header, however much of it `consume` reads.
fn stream(
    header: &Header,
    packed: &[u8],
    consume: impl FnOnce(&mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let content: Box<dyn Read> = match header.method {
        STORED => Box::new(packed),
        DEFLATED => Box::new(DeflateDecoder::new(packed)),
        method => return Err(io::Error::other(format!("compression method {method} is unknown"))),
    };
    // One byte more than declared shows an entry that lies, without inflating the rest.
    let limit = header.size + 1;
    let mut content = CrcReader::new(content.take(limit));
    consume(&mut content)?;
    io::copy(&mut content, &mut io::sink())?;
    check_content(header, limit - content.get_ref().limit(), content.crc().sum())
}

fn check_content(header: &Header, size: u64, crc: u32) -> io::Result<()> {
    if size != header.size {
        return Err(io::Error::other("its size is not the declared one"));
    }
    if crc != header.crc {
        return Err(io::Error::other("its CRC is wrong"));
    }
    Ok(())
}
