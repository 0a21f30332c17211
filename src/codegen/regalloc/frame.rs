//! Which registers are taken at each point.

use std::ops::{Range, RangeInclusive};

use smallvec::{SmallVec, smallvec};

use super::regions::Point;
use crate::dex::{BYTE, Reg};

/// A pair that is never given out in a frame that passes v255. No load can name a register up
/// there, so constants go by way of this one.
pub const SCRATCH: Reg = BYTE - 1;

/// A bit for each register of a column. It is short, since most questions are about the low ones.
type Word = u16;
const COLUMN: usize = Word::BITS as usize;

pub struct Frame {
    size: Reg,
    points: usize,
    /// A word for each point, column after column.
    taken: Vec<Word>,
}

/// The registers that are taken somewhere in a region.
pub struct Taken {
    size: Reg,
    bits: SmallVec<[Word; 16]>,
}

impl Frame {
    pub fn new(size: Reg, points: usize) -> Frame {
        let taken = vec![0; usize::from(size).div_ceil(COLUMN) * points];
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
        let mut bits: SmallVec<[Word; 16]> = smallvec![0; usize::from(size).div_ceil(COLUMN)];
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
        apply: impl Fn(&mut Word, Word),
    ) {
        for range in region {
            for reg in (reg..reg + words).map(usize::from) {
                let part = self.part(reg / COLUMN, &range);
                self.taken[part].iter_mut().for_each(|word| apply(word, 1 << (reg % COLUMN)));
            }
        }
    }

    fn part(&self, column: usize, range: &Range<Point>) -> Range<usize> {
        column * self.points + range.start as usize..column * self.points + range.end as usize
    }
}

impl Taken {
    pub fn is_free(&self, reg: Reg, words: Reg) -> bool {
        let is_clear = |reg: usize| self.bits[reg / COLUMN] & 1 << (reg % COLUMN) == 0;
        reg + words <= self.size && (reg..reg + words).map(usize::from).all(is_clear)
    }

    /// The lowest free register, or pair, that starts in the range.
    pub fn first_free(&self, range: RangeInclusive<Reg>, words: Reg) -> Option<Reg> {
        range.take_while(|&reg| reg < self.size).find(|&reg| self.is_free(reg, words))
    }

    pub fn insert(&mut self, reg: Reg, words: Reg) {
        (reg..reg + words)
            .map(usize::from)
            .for_each(|reg| self.bits[reg / COLUMN] |= 1 << (reg % COLUMN));
    }
}
