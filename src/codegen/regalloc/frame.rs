//! Which registers are taken at each point.

use std::ops::{Range, RangeInclusive};

use smallvec::{SmallVec, smallvec};

use super::regions::Point;
use crate::dex::{BYTE, Reg};

/// A pair that is never given out in a frame that passes v255. No load can name a register up
/// there, so constants go by way of this one.
pub const SCRATCH: Reg = BYTE - 1;

pub struct Frame {
    size: Reg,
    points: usize,
    /// A word for each point, in one column for each 64 registers.
    taken: Vec<u64>,
}

/// The registers that are taken somewhere in a region.
pub struct Taken {
    size: Reg,
    bits: SmallVec<[u64; 4]>,
}

impl Frame {
    pub fn new(size: Reg, points: usize) -> Frame {
        let taken = vec![0; usize::from(size).div_ceil(64) * points];
        let mut frame = Frame { size, points, taken };
        if size > BYTE + 1 {
            frame.take(std::iter::once(0..points as Point), SCRATCH, 2);
        }
        frame
    }

    pub fn size(&self) -> Reg {
        self.size
    }

    pub fn take(&mut self, region: impl IntoIterator<Item = Range<Point>>, reg: Reg, words: Reg) {
        self.update(region, reg, words, |word, bit| *word |= bit);
    }

    pub fn release(
        &mut self,
        region: impl IntoIterator<Item = Range<Point>>,
        reg: Reg,
        words: Reg,
    ) {
        self.update(region, reg, words, |word, bit| *word &= !bit);
    }

    pub fn taken(&self, region: impl IntoIterator<Item = Range<Point>>) -> Taken {
        self.taken_below(self.size, region)
    }

    /// For one who wants no register from `end` on. Those count as taken.
    pub fn taken_below(&self, end: Reg, region: impl IntoIterator<Item = Range<Point>>) -> Taken {
        let size = self.size.min(end);
        let mut bits: SmallVec<[u64; 4]> = smallvec![0; usize::from(size).div_ceil(64)];
        for range in region {
            for (column, word) in bits.iter_mut().enumerate() {
                *word |= self.taken[self.part(column, &range)].iter().fold(0, |all, it| all | it);
            }
        }
        Taken { size, bits }
    }

    fn update(
        &mut self,
        region: impl IntoIterator<Item = Range<Point>>,
        reg: Reg,
        words: Reg,
        apply: impl Fn(&mut u64, u64),
    ) {
        for range in region {
            for reg in (reg..reg + words).map(usize::from) {
                let part = self.part(reg / 64, &range);
                self.taken[part].iter_mut().for_each(|word| apply(word, 1 << (reg % 64)));
            }
        }
    }

    fn part(&self, column: usize, range: &Range<Point>) -> Range<usize> {
        column * self.points + range.start as usize..column * self.points + range.end as usize
    }
}

impl Taken {
    pub fn is_free(&self, reg: Reg, words: Reg) -> bool {
        let is_clear = |reg: usize| self.bits[reg / 64] & 1 << (reg % 64) == 0;
        reg + words <= self.size && (reg..reg + words).map(usize::from).all(is_clear)
    }

    /// The lowest free register, or pair, that starts in the range.
    pub fn first_free(&self, range: RangeInclusive<Reg>, words: Reg) -> Option<Reg> {
        range.take_while(|&reg| reg < self.size).find(|&reg| self.is_free(reg, words))
    }

    pub fn insert(&mut self, reg: Reg, words: Reg) {
        (reg..reg + words).map(usize::from).for_each(|reg| self.bits[reg / 64] |= 1 << (reg % 64));
    }
}
