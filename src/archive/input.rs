//! Finding and mapping the files that a list of paths stands for.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use rustc_hash::FxHashMap;

use super::files::{InputFile, MappedFile, check_limits, file_name, map};
use super::naming::{has_extension, is_archive_path, loose_dex_number};
use super::{Archive, Error, Problem};

/// One path of the command line, opened.
pub enum Input {
    Archive(Archive),
    /// One file, or the dex files of a directory in their natural order.
    Files(Vec<(PathBuf, Mmap)>),
}

impl MappedFile {
    /// The file as an archive, if it starts as one does.
    pub fn archive(&self) -> Result<Option<Archive>, Error> {
        self.bytes.starts_with(b"PK\x03\x04").then(|| Archive::open(&self.path)).transpose()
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
