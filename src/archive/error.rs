//! What can be wrong with a file or an archive, and the cure for it.

use std::io;
use std::path::Path;

use super::limits::{
    MAX_ARCHIVE_BYTES, MAX_FILE_BYTES, MAX_INFLATION, MAX_STREAMED_BYTES, MAX_TOTAL_BYTES,
};

#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    /// A path, or `archive!entry`.
    place: String,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("cannot be read: {0}. Check the path and its permissions")]
    Unreadable(io::Error),
    #[error("cannot be written: {0}. Check the path, its permissions and the free space")]
    Unwritable(io::Error),
    #[error("is the same file as another output. Name a different one")]
    SameOutput,
    #[error("is not a regular file. Name a file on disk")]
    NotAFile,
    #[error("is not a directory. Name a directory, or a file that ends in .apk, .zip or .jar")]
    NotADirectory,
    #[error("is damaged, cut short or not a zip archive ({0}). Build or copy it again")]
    BadArchive(rawzip::Error),
    #[error("cannot be unpacked ({0}). Build or copy the archive again")]
    BadEntry(io::Error),
    #[error("is encrypted, which Android cannot read. Pack the archive without a password")]
    Encrypted,
    #[error("has two entries of one name, which Android refuses. Build it again")]
    DuplicateEntries,
    #[error("has entries that overlap. Build it again")]
    OverlappingEntries,
    #[error("is no app bundle: it lacks {0}. Build it again")]
    NotABundle(&'static str),
    #[error("has no dex/classes.dex in any module. Pass a bundle that has code")]
    NoDexInBundle,
    #[error("has no classes.dex at its root. Pass an archive that D8 or R8 has compiled")]
    NoDexInArchive,
    #[error("is a set of APKs. Pass those that `bundletool extract-apks` takes out of it")]
    ApkSet,
    #[error("holds no .dex file. Pass the directory that D8 or R8 wrote to")]
    NoDexInDirectory,
    #[error(
        "is {0} bytes, over the limit of {limit} MiB for one file. Check that it is the right one",
        limit = MAX_FILE_BYTES >> 20
    )]
    FileTooLarge(u64),
    #[error(
        "takes the input over its limit of {limit} MiB, unpacked. Pass one app at a time",
        limit = MAX_TOTAL_BYTES >> 20
    )]
    TotalTooLarge,
    #[error(
        "is over the limit of {limit} GiB for an archive. Pass its dex files alone",
        limit = MAX_ARCHIVE_BYTES >> 30
    )]
    ArchiveTooLarge,
    #[error(
        "has over {limit} GiB of entries to scan, unpacked. Check that it is the right one",
        limit = MAX_STREAMED_BYTES >> 30
    )]
    StreamTooLarge,
    #[error(
        "would inflate to over {MAX_INFLATION} times its packed size. If that is right, pack it \
         without compression"
    )]
    Bomb,
}

impl Problem {
    pub(super) fn at(self, path: &Path) -> Error {
        self.named(path.display().to_string())
    }

    pub(super) fn named(self, place: String) -> Error {
        Error { place, problem: self }
    }
}
