//! The order in which the checker works, and the limit on how much.

use smallvec::SmallVec;

use super::Reason;

/// A set of instruction indexes, taken in sweeps from top to bottom.
///
/// Compilers lay out blocks close to reverse postorder, and a sweep lets all branches back to the
/// head of a loop arrive before it runs again.
#[derive(Default)]
pub struct Worklist {
    words: SmallVec<[u64; 4]>,
    /// Where the sweep has got to.
    next: u32,
}

impl Worklist {
    pub fn insert(&mut self, index: u32) {
        let word = (index / u64::BITS) as usize;
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        self.words[word] |= 1 << (index % u64::BITS);
    }

    pub fn pop(&mut self, budget: &mut Budget) -> Option<u32> {
        let index = self.first_from(self.next).or_else(|| {
            budget.spend(self.words.len());
            self.first_from(0)
        })?;
        self.words[(index / u64::BITS) as usize] &= !(1 << (index % u64::BITS));
        self.next = index + 1;
        Some(index)
    }

    fn first_from(&self, start: u32) -> Option<u32> {
        let mut word = start / u64::BITS;
        let mut bits = self.words.get(word as usize)? & (u64::MAX << (start % u64::BITS));
        while bits == 0 {
            word += 1;
            bits = *self.words.get(word as usize)?;
        }
        Some(word * u64::BITS + bits.trailing_zeros())
    }
}

/// Bounds the time and the memory of one check. A step takes a few nanoseconds at most.
#[derive(Default)]
pub struct Budget(usize);

impl Budget {
    const STEPS: usize = 1 << 27;
    const STEPS_PER_WORD: usize = 16;

    /// Counts steps that are about as costly as comparing two registers.
    pub fn spend(&mut self, steps: usize) {
        self.0 = self.0.saturating_add(steps);
    }

    /// Counts 32-bit words that are kept until the check ends, which allows 32 MB of them.
    pub fn store(&mut self, words: usize) {
        self.spend(words * Budget::STEPS_PER_WORD);
    }

    pub fn check(&self) -> Result<(), Reason> {
        if self.0 > Budget::STEPS { Err(Reason::OverBudget) } else { Ok(()) }
    }
}
