//! The hidden directory in which one output is prepared, and the lock that makes it one run's own.
//!
//! Its name follows from the output's, so two runs on one output meet at one lock, and a run finds
//! what a killed one has left. The system releases the lock of a process that dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use same_file::Handle;

const LOCK: &str = "lock";
const WORK: &str = "work";
/// Making or removing a stage can fail while another run or thread changes it.
const ATTEMPTS: u32 = 20;
const PAUSE: Duration = Duration::from_millis(5);

/// The stages of this process, with their locked files. A signal concerns them all.
static HELD: Mutex<Vec<(PathBuf, Handle)>> = Mutex::new(Vec::new());

/// Dropping it removes the directory.
pub(super) struct Stage(PathBuf);

enum Claim {
    Won(Stage),
    /// With the file that another run has locked.
    Busy(File),
}

impl Stage {
    /// Waits while another run has the stage of `output`.
    pub fn acquire(path: &Path, output: &Path) -> io::Result<Stage> {
        loop {
            match retry(|| Stage::claim(path))? {
                Claim::Won(stage) => return Ok(stage),
                Claim::Busy(lock) => {
                    log::warn!("{}: waiting for another run that writes it", output.display());
                    lock.lock()?;
                }
            }
        }
    }

    /// Removes the stage at `path`, if a killed run has left one.
    pub fn sweep(path: &Path) {
        if path.exists() {
            drop(Stage::claim(path));
        }
    }

    /// An empty directory at first.
    pub fn work(&self) -> PathBuf {
        self.0.join(WORK)
    }

    /// Whether `path` leads here, however a file system lets it be spelled.
    pub fn is_at(&self, path: &Path) -> bool {
        same_file::is_same_file(&self.0, path).unwrap_or(false)
    }

    fn claim(path: &Path) -> io::Result<Claim> {
        let mut held = held();
        match fs::create_dir(path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ if !path.symlink_metadata()?.is_dir() => return Err(ErrorKind::AlreadyExists.into()),
            _ => {}
        }
        let opened = File::options().create(true).truncate(false).write(true).open(path.join(LOCK));
        let file = opened.inspect_err(|_| drop(fs::remove_dir(path)))?;
        // On a file system that has no locks, the run goes on without one.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Ok(Claim::Busy(file));
        }
        // The last holder may have removed the file since it was opened here.
        let lock = Handle::from_file(file)?;
        if lock != Handle::from_path(path.join(LOCK))? {
            return Err(ErrorKind::ResourceBusy.into());
        }
        let work = path.join(WORK);
        if let Err(error) = remove_all(&work).and_then(|()| fs::create_dir(work)) {
            release(path, lock);
            return Err(error);
        }
        held.push((path.to_owned(), lock));
        Ok(Claim::Won(Stage(path.to_owned())))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let mut held = held();
        if let Some(position) = held.iter().position(|it| it.0 == self.0) {
            release(&self.0, held.swap_remove(position).1);
        }
    }
}

/// Removes the unfinished outputs of every run in this process, which must be about to exit.
///
/// Outputs that are being put in place are finished first. After that no run can write or end.
/// The library handles no signal itself: call this from the thread that waits for them, and not
/// from a signal handler.
///
/// ```no_run
/// dexhone::abandon_outputs();
/// std::process::exit(130);
/// ```
pub fn abandon_outputs() {
    let mut held = held();
    held.drain(..).for_each(|(path, lock)| release(&path, lock));
    mem::forget(held);
}

/// Runs `work` before or after [`abandon_outputs`] would, and never at the same time.
pub(super) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = held();
    work()
}

fn held() -> MutexGuard<'static, Vec<(PathBuf, Handle)>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What cannot be removed is left to the next run. That includes a directory in which it has
/// already made its own lock.
fn release(path: &Path, lock: Handle) {
    let _ = retry(|| remove_all(&path.join(WORK)));
    let _ = fs::remove_file(path.join(LOCK));
    drop(lock);
    let _ = fs::remove_dir(path);
}

fn remove_all(directory: &Path) -> io::Result<()> {
    match fs::remove_dir_all(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn retry<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let after_a_pause = |_| attempt().inspect_err(|_| thread::sleep(PAUSE)).ok();
    (1..ATTEMPTS).find_map(after_a_pause).map_or_else(&attempt, Ok)
}
