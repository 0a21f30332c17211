//! Outputs that appear whole or not at all.
//!
//! An output is written into a hidden directory on the file system of its destination, and then
//! renamed. What is created in there gets the usual permissions, which a temporary file would not.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Component, Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempDir;

use super::{Error, Problem, dex_name, dex_number};

/// An output that is written but not yet in place. Dropping it leaves the destination as it was.
#[must_use]
pub struct Staged {
    /// The destination as the user spelled it.
    path: PathBuf,
    target: PathBuf,
    stage: TempDir,
}

impl Staged {
    /// Refuses a path that no file can be renamed to, or only to the harm of what is there.
    pub fn check_file(path: &Path) -> Result<(), Error> {
        if path.exists() && !path.is_file() { Err(Problem::NotAFile.at(path)) } else { Ok(()) }
    }

    /// Refuses a path that cannot become a directory of dex files.
    pub fn check_directory(path: &Path) -> Result<(), Error> {
        if !path.exists() {
            return Ok(());
        }
        if !path.is_dir() {
            return Err(Problem::NotADirectory.at(path));
        }
        let old = dex_names_in(path).map_err(|error| Problem::Unreadable(error).at(path))?;
        old.iter().try_for_each(|name| Staged::check_file(&path.join(name)))
    }

    /// The absolute path, free of links, that writing to `path` reaches. It need not exist yet.
    pub fn resolve(path: &Path) -> PathBuf {
        let mut resolved = PathBuf::new();
        for part in path::absolute(path).as_deref().unwrap_or(path).components() {
            if part == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(part);
            }
            if matches!(part, Component::Normal(_))
                && let Ok(real) = resolved.canonicalize()
            {
                resolved = real;
            }
        }
        resolved
    }

    pub fn file(path: &Path, bytes: &[u8]) -> Result<Staged, Error> {
        let (staged, mut file) = Staged::create_file(path)?;
        file.write_all(bytes).map_err(|error| staged.unwritable(error))?;
        Ok(staged)
    }

    pub(super) fn create_file(path: &Path) -> Result<(Staged, File), Error> {
        Staged::check_file(path)?;
        let staged = Staged::new(path)?;
        let file = File::create(staged.content()).map_err(|error| staged.unwritable(error))?;
        Ok((staged, file))
    }

    /// Stages `classes.dex`, `classes2.dex` and so on. In a directory that exists, they will take
    /// the place of all files so named, and of no others.
    pub fn directory(path: &Path, dex_files: &[impl AsRef<[u8]> + Sync]) -> Result<Staged, Error> {
        Staged::check_directory(path)?;
        let staged = Staged::new(path)?;
        let write = |(position, bytes)| fs::write(staged.content().join(dex_name(position)), bytes);
        fs::create_dir(staged.content())
            .and_then(|()| dex_files.par_iter().enumerate().try_for_each(write))
            .map_err(|error| staged.unwritable(error))?;
        Ok(staged)
    }

    /// Replaces a staged file by what `tool` makes of it. The tool gets the file's path, and one to
    /// write to. Whatever else it leaves next to them goes.
    pub fn transform<E: From<Error>>(
        &self,
        tool: impl FnOnce(&Path, &Path) -> Result<(), E>,
    ) -> Result<(), E> {
        let result = self.stage.path().join("transformed");
        tool(&self.content(), &result)?;
        Ok(fs::rename(result, self.content()).map_err(|error| self.unwritable(error))?)
    }

    pub fn commit(self) -> Result<(), Error> {
        let result = if self.content().is_dir() && self.target.is_dir() {
            self.swap_dex_files()
        } else {
            fs::rename(self.content(), &self.target)
        };
        result.map_err(|error| self.unwritable(error))
    }

    fn new(path: &Path) -> Result<Staged, Error> {
        let target = Staged::resolve(path);
        // A directory that exists may be a mount point, or the only place that can be written to.
        let home = target.parent().filter(|_| !target.is_dir()).unwrap_or(&target);
        let stage = fs::create_dir_all(home)
            .and_then(|()| tempfile::Builder::new().prefix(".dexhone-").tempdir_in(home))
            .map_err(|error| Problem::Unwritable(error).at(path))?;
        Ok(Staged { path: path.to_owned(), target, stage })
    }

    fn content(&self) -> PathBuf {
        self.stage.path().join("new")
    }

    /// No single rename changes several files, so the old ones step aside first. `classes.dex` is
    /// the first to go and the last to come: a killed run leaves nothing that passes for an app.
    fn swap_dex_files(&self) -> io::Result<()> {
        let moves_of = |from: &Path, to: &Path| -> io::Result<Vec<_>> {
            Ok(dex_names_in(from)?.iter().map(|name| (from.join(name), to.join(name))).collect())
        };
        let mut moves = moves_of(&self.target, self.stage.path())?;
        moves.extend(moves_of(&self.content(), &self.target)?.into_iter().rev());
        rename_all(&moves)
    }

    fn unwritable(&self, error: io::Error) -> Error {
        Problem::Unwritable(error).at(&self.path)
    }
}

/// Makes all of the renames, or undoes those that it made.
fn rename_all(moves: &[(PathBuf, PathBuf)]) -> io::Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(error) = fs::rename(from, to) {
            moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from))?;
            return Err(error);
        }
    }
    Ok(())
}

fn dex_names_in(directory: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(directory)? {
        let name = entry?.file_name().into_string().ok();
        names.extend(name.filter(|name| dex_number(name).is_some()));
    }
    names.sort_by_key(|name| dex_number(name));
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_rename_undoes_the_ones_before_it() {
        let directory = tempfile::tempdir().unwrap();
        let path = |name: &str| directory.path().join(name);
        fs::write(path("a"), "old").unwrap();
        fs::write(path("new"), "new").unwrap();
        let moves = [("a", "aside"), ("new", "a"), ("missing", "b")];
        assert!(rename_all(&moves.map(|(from, to)| (path(from), path(to)))).is_err());
        assert_eq!(fs::read_to_string(path("a")).unwrap(), "old");
        assert!(!path("aside").exists());
    }

    #[test]
    fn an_output_that_is_not_committed_leaves_no_trace() {
        let directory = tempfile::tempdir().unwrap();
        drop(Staged::directory(&directory.path().join("out"), &[b"dex"]).unwrap());
        drop(Staged::file(&directory.path().join("out.json"), b"{}").unwrap());
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
    }
}
