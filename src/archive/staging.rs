//! Outputs that change together or not at all.
//!
//! Each is written into a [`Stage`] on the file system of its destination. Then the old files are
//! renamed into the stages, and the new ones out of them. The app is the first to go and the last
//! to come, so wherever a run is killed, no app lies beside the mapping of another.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Component, Path, PathBuf};

use rayon::prelude::*;

use super::files::MappedFile;
use super::reader::Archive;
use super::stage::{self, Stage};
use super::{Error, Problem, crc32, dex_name, dex_number};

const STAGE_PREFIX: &str = ".dexhone-";
/// File systems allow 255 bytes, and the prefix takes some.
const MAX_NAME_BYTES: usize = 200;

/// The outputs of one run, locked against other runs. Dropping it leaves them as they were.
#[must_use]
pub struct Transaction {
    /// The app comes first.
    outputs: Vec<Staged>,
}

/// The place to write one output to.
pub struct Staged {
    /// The destination as the user spelled it.
    path: PathBuf,
    target: PathBuf,
    /// Whether the target is a directory that exists, and so has the stage inside.
    is_merged: bool,
    stage: Stage,
}

/// A file in an output's stage. It goes with the transaction, unless it becomes that output.
pub struct Draft<'s>(&'s Staged);

struct Move<'s> {
    output: &'s Staged,
    from: PathBuf,
    to: PathBuf,
}

impl Transaction {
    /// Waits until no other run writes the app or any of the files that describe it.
    pub fn begin<'p>(
        app: &'p Path,
        companions: impl Iterator<Item = &'p Path>,
    ) -> Result<Transaction, Error> {
        let paths = [app].into_iter().chain(companions);
        let mut targets: Vec<_> = paths.map(|path| (Staged::resolve(path), path)).collect();
        for (target, path) in &targets {
            let created = target.parent().map_or(Ok(()), fs::create_dir_all);
            created.map_err(|error| Problem::Unwritable(error).at(path))?;
        }
        // Every run takes its locks in one order, so no two wait for each other.
        targets.sort();
        targets.dedup_by(|a, b| a.0 == b.0);
        let mut outputs = Vec::new();
        for (target, path) in targets {
            outputs.push(Staged::new(path, target, &outputs)?);
        }
        outputs.sort_by_key(|it| it.path != app);
        Ok(Transaction { outputs })
    }

    pub fn app(&self) -> &Staged {
        &self.outputs[0]
    }

    pub fn output(&self, path: &Path) -> &Staged {
        let target = Staged::resolve(path);
        let staged = self.outputs.iter().find(|it| it.path == path || it.target == target);
        staged.expect("each output is named at the start")
    }

    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let staged = self.output(path);
        staged.create_file()?.write_all(bytes).map_err(|error| staged.unwritable(error))
    }

    /// Forgets all that has been staged so far.
    pub fn clear(&self) -> Result<(), Error> {
        self.written().try_for_each(|it| {
            let aside = it.stage.work().join("dropped");
            fs::rename(it.content(), aside).map_err(|error| it.unwritable(error))
        })
    }

    /// Puts what has been staged in place, or else none of it.
    pub fn commit(self) -> Result<(), Error> {
        stage::uninterrupted(|| rename_all(&self.moves()?))
    }

    fn written(&self) -> impl Iterator<Item = &Staged> {
        self.outputs.iter().filter(|it| it.content().exists())
    }

    fn moves(&self) -> Result<Vec<Move<'_>>, Error> {
        let (mut leaving, mut coming) = (Vec::new(), Vec::new());
        for output in self.written() {
            let planned = output.plan(&mut leaving, &mut coming);
            planned.map_err(|error| output.unwritable(error))?;
        }
        // One rename replaces one file, which is then never missing.
        if let ([old], [new]) = (&leaving[..], &coming[..])
            && old.from == new.to
        {
            leaving.clear();
        }
        leaving.extend(coming.into_iter().rev());
        Ok(leaving)
    }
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

    /// The archive that has been staged.
    pub fn read_back(&self) -> Result<Archive, Error> {
        Archive::open(&self.content())
    }

    pub fn draft(&self, write: impl FnOnce(File) -> io::Result<()>) -> Result<Draft<'_>, Error> {
        let draft = Draft(self);
        draft.rewrite(write).map(|()| draft)
    }

    pub(super) fn create_file(&self) -> Result<File, Error> {
        File::create(self.content()).map_err(|error| self.unwritable(error))
    }

    /// Stages `classes.dex`, `classes2.dex` and so on. In a directory that exists, they will take
    /// the place of all files so named, and of no others.
    pub fn write_directory(&self, dex_files: &[impl AsRef<[u8]> + Sync]) -> Result<(), Error> {
        let write = |(position, bytes)| fs::write(self.content().join(dex_name(position)), bytes);
        fs::create_dir(self.content())
            .and_then(|()| dex_files.par_iter().enumerate().try_for_each(write))
            .map_err(|error| self.unwritable(error))
    }

    /// Replaces a staged file by what `tool` makes of it. The tool gets the file's path, and one to
    /// write to. Whatever else it leaves next to them goes.
    pub fn transform<E: From<Error>>(
        &self,
        tool: impl FnOnce(&Path, &Path) -> Result<(), E>,
    ) -> Result<(), E> {
        let result = self.stage.work().join("transformed");
        tool(&self.content(), &result)?;
        Ok(fs::rename(result, self.content()).map_err(|error| self.unwritable(error))?)
    }

    pub(super) fn unwritable(&self, error: io::Error) -> Error {
        Problem::Unwritable(error).at(&self.path)
    }

    fn new(path: &Path, target: PathBuf, others: &[Staged]) -> Result<Staged, Error> {
        let beside = target.with_file_name(stage_name(target.file_name().unwrap_or_default()));
        // A directory that exists may be a mount point, or the only place that can be written to.
        let inside = target.join(stage_name(dex_name(0).as_ref()));
        loop {
            let is_merged = target.is_dir();
            let place = if is_merged { &inside } else { &beside };
            if others.iter().any(|it| it.stage.is_at(place)) {
                return Err(Problem::SameOutput.at(path));
            }
            let stage = Stage::acquire(place, path);
            let stage = stage.map_err(|error| Problem::Unwritable(error).at(path))?;
            if is_merged {
                Stage::sweep(&beside);
            }
            // The run that this one has waited for may have made the directory.
            if target.is_dir() == is_merged {
                return Ok(Staged { path: path.to_owned(), target, is_merged, stage });
            }
        }
    }

    fn content(&self) -> PathBuf {
        self.stage.work().join("new")
    }

    /// Lists the renames that take the old files away and that bring the new ones, each with
    /// `classes.dex` first.
    fn plan<'s>(
        &'s self,
        leaving: &mut Vec<Move<'s>>,
        coming: &mut Vec<Move<'s>>,
    ) -> io::Result<()> {
        let (target, work, content) = (&self.target, self.stage.work(), self.content());
        // A directory that has taken a file's place stays, or it would go with the stage.
        let is_file = |it: &Move<'_>| it.from.symlink_metadata().is_ok_and(|it| !it.is_dir());
        let step = |from, to| Move { output: self, from, to };
        if self.is_merged && content.is_dir() {
            let steps = |from: &Path, to: &Path| -> io::Result<Vec<_>> {
                Ok(dex_names_in(from)?.iter().map(|it| step(from.join(it), to.join(it))).collect())
            };
            leaving.extend(steps(target, &work)?.into_iter().filter(is_file));
            coming.extend(steps(&content, target)?);
        } else {
            leaving.extend(Some(step(target.clone(), work.join("old"))).filter(is_file));
            coming.push(step(content, target.clone()));
        }
        Ok(())
    }
}

impl Draft<'_> {
    pub fn rewrite(&self, write: impl FnOnce(File) -> io::Result<()>) -> Result<(), Error> {
        File::create(self.path()).and_then(write).map_err(|error| self.0.unwritable(error))
    }

    pub fn read<T>(&self, read: impl FnOnce(File) -> io::Result<T>) -> Result<T, Error> {
        File::open(self.path()).and_then(read).map_err(|error| self.0.unwritable(error))
    }

    pub fn map(&self) -> Result<MappedFile, Error> {
        MappedFile::open(&self.path())
    }

    pub fn stage(self) -> Result<(), Error> {
        fs::rename(self.path(), self.0.content()).map_err(|error| self.0.unwritable(error))
    }

    fn path(&self) -> PathBuf {
        self.0.stage.work().join("draft")
    }
}

fn stage_name(output: &OsStr) -> OsString {
    let mut name = OsString::from(STAGE_PREFIX);
    match output.len() {
        ..=MAX_NAME_BYTES => name.push(output),
        _ => name.push(format!("{:08x}", crc32(output.as_encoded_bytes()))),
    }
    name
}

/// Makes all of the renames, or undoes those that it made. If that fails too, it stops there, with
/// the app still missing.
fn rename_all(moves: &[Move<'_>]) -> Result<(), Error> {
    for (done, Move { output, from, to }) in moves.iter().enumerate() {
        if let Err(error) = fs::rename(from, to) {
            let undone = moves[..done].iter().rev().try_for_each(|it| fs::rename(&it.to, &it.from));
            return Err(output.unwritable(match undone {
                Ok(()) => error,
                Err(_) => io::Error::other(format!("{error}, and the old outputs are lost")),
            }));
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

    /// Replaces two dex files by three, and a mapping.
    fn staged(directory: &Path) -> Transaction {
        let (app, mapping) = (directory.join("out"), directory.join("a.map"));
        fs::create_dir(&app).unwrap();
        for old in [&app.join("classes.dex"), &app.join("classes2.dex"), &mapping] {
            fs::write(old, "old").unwrap();
        }
        let transaction = Transaction::begin(&app, [&*mapping].into_iter()).unwrap();
        transaction.output(&app).write_directory(&["new"; 3]).unwrap();
        transaction.write(&mapping, b"new").unwrap();
        transaction
    }

    fn contents(directory: &Path) -> [String; 4] {
        ["out/classes.dex", "out/classes2.dex", "out/classes3.dex", "a.map"]
            .map(|name| fs::read_to_string(directory.join(name)).unwrap_or_default())
    }

    const OLD: [&str; 4] = ["old", "old", "", "old"];

    #[test]
    fn between_any_two_renames_there_is_no_app() {
        let directory = tempfile::tempdir().unwrap();
        let transaction = staged(directory.path());
        let moves = transaction.moves().unwrap();
        let (last, others) = moves.split_last().unwrap();
        for step in others {
            fs::rename(&step.from, &step.to).unwrap();
            assert_eq!(contents(directory.path())[0], "");
        }
        fs::rename(&last.from, &last.to).unwrap();
        assert_eq!(contents(directory.path()), ["new"; 4]);
    }

    #[test]
    fn a_failed_rename_undoes_the_ones_before_it() {
        let directory = tempfile::tempdir().unwrap();
        let transaction = staged(directory.path());
        for failing in 0..transaction.moves().unwrap().len() {
            let mut moves = transaction.moves().unwrap();
            moves[failing].to.push("missing/file");
            assert!(rename_all(&moves).is_err());
            assert_eq!(contents(directory.path()), OLD);
        }
    }

    #[test]
    fn outputs_that_are_not_committed_leave_no_trace() {
        let directory = tempfile::tempdir().unwrap();
        drop(staged(directory.path()));
        assert_eq!(contents(directory.path()), OLD);
        let count = |name| fs::read_dir(directory.path().join(name)).unwrap().count();
        assert_eq!((count("."), count("out")), (2, 2));
    }

    #[test]
    fn an_outputs_name_may_be_as_long_as_any() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a".repeat(255));
        let transaction = Transaction::begin(&path, [].into_iter()).unwrap();
        transaction.write(&path, b"new").unwrap();
        transaction.commit().unwrap();
        assert_eq!(fs::read(path).unwrap(), b"new");
    }
}
