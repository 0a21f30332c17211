//! Files that are only read, whether an archive or a directory holds them.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::files::{check_limits, file_name, map};
use super::naming::has_extension;
use super::{Archive, Error, InputFile, Problem};

pub enum Tree {
    Archive(Archive),
    Files(Vec<LooseFile>),
}

pub struct LooseFile {
    /// As an archive's entry would be named.
    name: String,
    path: PathBuf,
    size: u64,
}

impl Tree {
    /// Takes an archive, a directory with all that is below it, or one file of code.
    fn open(path: &Path) -> Result<Tree, Error> {
        if !path.is_dir() && !["so", "dex", "class"].iter().any(|it| has_extension(path, it)) {
            return Ok(Tree::Archive(Archive::open(path)?));
        }
        let unreadable = |error: walkdir::Error| {
            let place = error.path().unwrap_or(path).to_owned();
            Problem::Unreadable(error.into()).at(&place)
        };
        let mut files = Vec::new();
        // Bazel's sandboxes hold links in place of files.
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().is_file() {
                let name = match entry.path().strip_prefix(path).ok().filter(|_| entry.depth() > 0)
                {
                    Some(name) => name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
                    None => file_name(path),
                };
                let size = entry.metadata().map_err(unreadable)?.len();
                files.push(LooseFile { name, size, path: entry.into_path() });
            }
        }
        Ok(Tree::Files(files))
    }

    /// What [`Tree::open`] gives for each path, and then each APK and jar below a directory.
    pub fn open_all<'p>(paths: impl Iterator<Item = &'p Path>) -> Result<Vec<Tree>, Error> {
        let trees = paths.map(Tree::open).collect::<Result<Vec<_>, _>>()?;
        let files = trees.iter().flat_map(|tree| match tree {
            Tree::Archive(_) => &[][..],
            Tree::Files(files) => files,
        });
        let archives =
            files.filter(|it| has_extension(&it.path, "apk") || has_extension(&it.path, "jar"));
        let archives = archives.map(|it| Tree::open(&it.path)).collect::<Result<Vec<_>, _>>()?;
        Ok(trees.into_iter().chain(archives).collect())
    }

    pub fn is_bundle(&self) -> bool {
        matches!(self, Tree::Archive(archive) if archive.is_bundle())
    }

    pub fn names(&self) -> Vec<&str> {
        match self {
            Tree::Archive(archive) => archive.names().collect(),
            Tree::Files(files) => files.iter().map(|file| &*file.name).collect(),
        }
    }

    pub fn read_all(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<InputFile<'_>>, Error> {
        let files: Vec<_> = match self {
            Tree::Archive(archive) => return archive.read_all(wanted),
            Tree::Files(files) => files.iter().filter(|it| wanted(&it.name)).collect(),
        };
        check_limits(files.iter().map(|it| (it.path.display().to_string(), it.size)))?;
        // A process can map only so many files.
        let read = |LooseFile { name, path, .. }: &LooseFile| {
            let bytes = fs::read(path).map_err(|error| Problem::Unreadable(error).at(path))?;
            let place = path.display().to_string();
            Ok(InputFile { name: name.clone(), place, bytes: Cow::Owned(bytes) })
        };
        files.into_par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
    }

    /// Hands each of the `wanted` files to `consume` as a stream, so they may be of any size.
    pub fn stream_all(
        &self,
        wanted: impl Fn(&str) -> bool,
        mut consume: impl FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> Result<(), Error> {
        match self {
            Tree::Archive(archive) => archive.stream_all(wanted, consume),
            Tree::Files(files) => files.iter().filter(|it| wanted(&it.name)).try_for_each(|file| {
                let consumed = consume(&mut &map(&file.path)?[..]);
                consumed.map_err(|error| Problem::Unreadable(error).at(&file.path))
            }),
        }
    }
}
