//! How often methods are lifted and generated, which is most of what the passes cost.

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct Work {
    lifts: AtomicUsize,
    generations: AtomicUsize,
}

impl Work {
    pub fn count_lift(&self) {
        self.lifts.fetch_add(1, Relaxed);
    }

    pub fn count_generation(&self) {
        self.generations.fetch_add(1, Relaxed);
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (lifts, generations) = (self.lifts.load(Relaxed), self.generations.load(Relaxed));
        write!(f, "lifted {lifts} times and generated {generations} times")
    }
}
