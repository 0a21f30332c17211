//! A file's bytes, mapped or out of an archive, with the name that errors give it.

use std::borrow::Cow;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use super::limits::{MAX_FILE_BYTES, MAX_TOTAL_BYTES};
use super::{Error, Problem};

/// A file, or an entry of an archive.
pub struct InputFile<'a> {
    /// The entry's name, or the last part of the file's path.
    pub name: String,
    /// Where the file is, for messages: its path, or `archive!entry`.
    pub place: String,
    pub bytes: Cow<'a, [u8]>,
}

/// A file of any kind and size, such as a mapping.
pub struct MappedFile {
    pub(super) path: PathBuf,
    pub(super) bytes: Mmap,
}

impl MappedFile {
    pub fn open(path: &Path) -> Result<MappedFile, Error> {
        Ok(MappedFile { path: path.to_owned(), bytes: map(path)? })
    }

    pub fn content(&self) -> InputFile<'_> {
        let place = self.path.display().to_string();
        InputFile { name: file_name(&self.path), place, bytes: Cow::Borrowed(&self.bytes) }
    }
}

/// Refuses, from their places and declared sizes alone, files that are too large to read.
pub(super) fn check_limits(sizes: impl Iterator<Item = (String, u64)>) -> Result<(), Error> {
    let mut total = 0;
    for (place, size) in sizes {
        if size > MAX_FILE_BYTES {
            return Err(Problem::FileTooLarge(size).named(place));
        }
        total += size;
        if total > MAX_TOTAL_BYTES {
            return Err(Problem::TotalTooLarge.named(place));
        }
    }
    Ok(())
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn map(path: &Path) -> Result<Mmap, Error> {
    let unreadable = |error| Problem::Unreadable(error).at(path);
    // Asked before opening, which on a named pipe would wait for a writer.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(Problem::NotAFile.at(path));
    }
    let file = File::open(path).map_err(unreadable)?;
    // SAFETY: The map is only read. As for any compiler, an input must not change during the run,
    // and Dexhone itself never writes to one.
    unsafe { Mmap::map(&file) }.map_err(unreadable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_files_within_their_own_limit_can_pass_the_total() {
        let sizes = |count| (0..count).map(|n| (format!("file{n}"), MAX_FILE_BYTES));
        assert!(check_limits(sizes(8)).is_ok());
        let message = check_limits(sizes(9)).unwrap_err().to_string();
        assert!(message.starts_with("file8: takes the input over its limit of 2048 MiB"));
    }
}
