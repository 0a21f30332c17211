//! How far a run has come, and stopping it early.
//!
//! A run that its hook cancels unwinds, so that no loop between the meter and the entry point has
//! to know of it. Outputs are staged until the very end, and unwinding drops them.

use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::error::Error;

/// The stages of a run, in order.
///
/// ```no_run
/// use std::ops::ControlFlow;
/// use std::time::{Duration, Instant};
///
/// # let options = dexhone::Options::default();
/// // Gives up after a minute, unless the work is done by then.
/// let start = Instant::now();
/// dexhone::optimize_with_progress(&options, |progress| {
///     if progress.stage != dexhone::Stage::Saving && start.elapsed() > Duration::from_secs(60) {
///         return ControlFlow::Break(());
///     }
///     ControlFlow::Continue(())
/// })?;
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// One step.
    Reading,
    /// Starts again for each run of method passes, with a step for each method, and for each
    /// whole-program pass, with no steps.
    Optimizing,
    /// A step for each dex file.
    Writing,
    /// One step. Its start is the last chance to cancel.
    Saving,
}

/// `done` of a stage's `total` steps. Threads report on their own, so not always in order.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// dexhone::optimize_with_progress(&options, |dexhone::Progress { stage, done, total, .. }| {
///     if let Some(percent) = (100 * done).checked_div(total) {
///         eprintln!("{stage:?}: {percent}%");
///     }
///     std::ops::ControlFlow::Continue(())
/// })?;
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub stage: Stage,
    pub done: usize,
    pub total: usize,
}

pub type Hook<'h> = &'h ProgressHook<'h>;

/// The host's hook, and whether it has cancelled the run.
pub struct ProgressHook<'h> {
    hook: &'h (dyn Fn(Progress) -> ControlFlow<()> + Sync),
    is_cancelled: AtomicBool,
}

impl ProgressHook<'_> {
    /// Returns what `work` does, unless `hook` cancels it.
    pub fn watch<T>(
        hook: &(dyn Fn(Progress) -> ControlFlow<()> + Sync),
        work: impl FnOnce(Hook<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let observer = ProgressHook { hook, is_cancelled: AtomicBool::new(false) };
        match panic::catch_unwind(AssertUnwindSafe(|| work(&observer))) {
            Ok(result) => result,
            Err(payload) if payload.is::<Cancelled>() => Err(Error::Cancelled),
            Err(payload) => panic::resume_unwind(payload),
        }
    }

    fn tell(&self, progress: Progress) {
        if (self.hook)(progress).is_break() {
            self.is_cancelled.store(true, Ordering::Relaxed);
        }
        self.stop_if_cancelled();
    }

    fn stop_if_cancelled(&self) {
        if self.is_cancelled.load(Ordering::Relaxed) {
            // Unlike a panic, this prints nothing.
            panic::resume_unwind(Box::new(Cancelled));
        }
    }
}

struct Cancelled;

/// Counts the steps of one stage, from any thread. Each function unwinds if the run is cancelled.
pub struct Meter<'h> {
    hook: Hook<'h>,
    stage: Stage,
    done: AtomicUsize,
    total: usize,
}

impl<'h> Meter<'h> {
    pub fn start(hook: Hook<'h>, stage: Stage, total: usize) -> Meter<'h> {
        hook.tell(Progress { stage, done: 0, total });
        Meter { hook, stage, done: AtomicUsize::new(0), total }
    }

    /// For the top of a parallel task: rayon starts all of a loop's tasks even while one unwinds.
    pub fn stop_if_cancelled(&self) {
        self.hook.stop_if_cancelled();
    }

    pub fn advance(&self, steps: usize) {
        let done = self.done.fetch_add(steps, Ordering::Relaxed) + steps;
        self.hook.tell(Progress { stage: self.stage, done, total: self.total });
    }
}
