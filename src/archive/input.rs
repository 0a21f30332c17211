//! Finding and mapping the files that a list of paths stands for.

use std::borrow::Cow;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use rustc_hash::FxHashMap;

use super::naming::{has_extension, is_archive_path, loose_dex_number};
use super::{Archive, Error, Problem};

/// The most that one dex file, or any other entry that has to be inflated, may hold.
pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;
/// The most that is read from one path, counted after inflating.
pub(super) const MAX_TOTAL_BYTES: u64 = 2048 << 20;
/// No larger archive could be written, or installed.
pub(super) const MAX_ARCHIVE_BYTES: u64 = 4 << 30;
/// What is streamed takes no memory, so this bounds only the time.
pub(super) const MAX_STREAMED_BYTES: u64 = 16 << 30;
/// How many times their packed size the entries that are read may have, beyond [`FREE_BYTES`].
/// Dex inflates to about 3 times, and a mapping to about 15.
pub(super) const MAX_INFLATION: u64 = 100;
/// So little does no harm, however well it packs.
const FREE_BYTES: u64 = 64 << 20;

/// One path of the command line, opened.
pub enum Input {
    Archive(Archive),
    /// One file, or the dex files of a directory in their natural order.
    Files(Vec<(PathBuf, Mmap)>),
}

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
    path: PathBuf,
    bytes: Mmap,
}

impl MappedFile {
    pub fn open(path: &Path) -> Result<MappedFile, Error> {
        Ok(MappedFile { path: path.to_owned(), bytes: map(path)? })
    }

    /// The file as an archive, if it starts as one does.
    pub fn archive(&self) -> Result<Option<Archive>, Error> {
        self.bytes.starts_with(b"PK\x03\x04").then(|| Archive::open(&self.path)).transpose()
    }

    pub fn content(&self) -> InputFile<'_> {
        let place = self.path.display().to_string();
        InputFile { name: file_name(&self.path), place, bytes: Cow::Borrowed(&self.bytes) }
    }
}

impl Archive {
    pub fn open(path: &Path) -> Result<Archive, Error> {
        Archive::new(path, map(path)?)
    }
}

impl Input {
    pub fn open(path: &Path) -> Result<Input, Error> {
        match Input::open_even_if_empty(path)? {
            Input::Files(files) if files.is_empty() => Err(Problem::NoDexInDirectory.at(path)),
            input => Ok(input),
        }
    }

    pub fn open_even_if_empty(path: &Path) -> Result<Input, Error> {
        if path.is_dir() {
            let mut paths = files_in(path, "dex")?;
            paths.sort_by_cached_key(|it| loose_dex_number(&file_name(it)).unwrap_or(usize::MAX));
            let files = paths.into_iter().map(|path| map(&path).map(|bytes| (path, bytes)));
            return Input::of_files(files.collect::<Result<_, _>>()?);
        }
        let bytes = map(path)?;
        if is_archive_path(path) || bytes.starts_with(b"PK") {
            return Ok(Input::Archive(Archive::new(path, bytes)?));
        }
        Input::of_files(vec![(path.to_owned(), bytes)])
    }

    fn of_files(files: Vec<(PathBuf, Mmap)>) -> Result<Input, Error> {
        let sizes =
            files.iter().map(|(path, bytes)| (path.display().to_string(), bytes.len() as u64));
        check_limits(sizes)?;
        Ok(Input::Files(files))
    }

    pub fn archive(&self) -> Option<&Archive> {
        match self {
            Input::Archive(archive) => Some(archive),
            Input::Files(_) => None,
        }
    }

    /// The files on disk that were opened.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Input::Archive(archive) => vec![archive.path()],
            Input::Files(files) => files.iter().map(|(path, _)| path.as_path()).collect(),
        }
    }

    /// The dex files that make up a program, in the order in which Android searches them. Dex
    /// elsewhere in an archive is data, which the app may load or check in its own way.
    pub fn program(&self) -> Result<Vec<InputFile<'_>>, Error> {
        let Some(archive) = self.archive() else { return self.files(|_| true) };
        let positions: FxHashMap<&str, usize> = archive.dex_names().into_iter().zip(0..).collect();
        let mut files = archive.read_all(|name| positions.contains_key(name))?;
        files.sort_by_key(|file| positions[file.name.as_str()]);
        Ok(files)
    }

    /// The loose files, or those entries of the archive whose name is `wanted`.
    pub fn files(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<InputFile<'_>>, Error> {
        match self {
            Input::Archive(archive) => archive.read_all(wanted),
            Input::Files(files) => Ok(files
                .iter()
                .map(|(path, bytes)| InputFile {
                    name: file_name(path),
                    place: path.display().to_string(),
                    bytes: Cow::Borrowed(&bytes[..]),
                })
                .collect()),
        }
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

pub(super) fn is_bomb(packed: u64, inflated: u64) -> bool {
    inflated > FREE_BYTES + packed * MAX_INFLATION
}

/// The APKs of a directory that has no dex files. Any other path has none.
pub fn apks_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if path.is_dir() && files_in(path, "dex")?.is_empty() {
        return files_in(path, "apk");
    }
    Ok(Vec::new())
}

/// Sorted by name.
fn files_in(directory: &Path, extension: &str) -> Result<Vec<PathBuf>, Error> {
    let mut paths: Vec<PathBuf> = fs::read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(|error| Problem::Unreadable(error).at(directory))?;
    // Hidden files include the `._classes.dex` that macOS leaves on foreign disks.
    paths.retain(|path| has_extension(path, extension) && !file_name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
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
