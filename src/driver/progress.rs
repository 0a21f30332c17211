//! How far a run has come.

use std::sync::atomic::{AtomicUsize, Ordering};

/// The stages of a run, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// One step.
    Reading,
    /// A step for each method.
    Optimizing,
    /// A step for each dex file.
    Writing,
}

/// `done` of a stage's `total` steps. Threads report on their own, so not always in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub stage: Stage,
    pub done: usize,
    pub total: usize,
}

pub(super) type Hook<'h> = &'h (dyn Fn(Progress) + Sync);

/// Counts the steps of one stage, from any thread.
pub(super) struct Meter<'h> {
    hook: Hook<'h>,
    stage: Stage,
    done: AtomicUsize,
    total: usize,
}

impl<'h> Meter<'h> {
    pub fn start(hook: Hook<'h>, stage: Stage, total: usize) -> Meter<'h> {
        hook(Progress { stage, done: 0, total });
        Meter { hook, stage, done: AtomicUsize::new(0), total }
    }

    pub fn advance(&self, steps: usize) {
        let done = self.done.fetch_add(steps, Ordering::Relaxed) + steps;
        (self.hook)(Progress { stage: self.stage, done, total: self.total });
    }
}
