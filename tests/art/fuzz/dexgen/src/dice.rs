//! Random choices, from two streams.
//!
//! Code that is written again from the same *shape* has the same instructions, with other variables
//! and constants. If the *detail* is the same too, it is a copy.

use fastrand::Rng;

#[derive(Clone)]
pub struct Dice {
    pub shape: Rng,
    pub detail: Rng,
}

impl Dice {
    pub fn new(seed: u64) -> Dice {
        let mut shape = Rng::with_seed(seed);
        Dice { detail: shape.fork(), shape }
    }

    pub fn fork(&mut self) -> Dice {
        Dice { shape: self.shape.fork(), detail: self.detail.fork() }
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.shape.u32(..limit as u32) as usize
    }

    pub fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.below(most - least + 1)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn any<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices = Vec::from_iter(choices);
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    /// A choice that leaves the shape as it is.
    pub fn vary<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.detail.u32(..choices.len() as u32) as usize]
    }

    /// Mostly small, so that comparisons go both ways and constants meet again.
    pub fn int(&mut self) -> i32 {
        const EDGES: [i32; 14] =
            [31, 32, 33, 64, 127, 128, -128, -129, 255, 32767, -32768, 65535, i32::MAX, i32::MIN];
        match self.detail.u8(..10) {
            0..=6 => self.detail.i32(-2..8),
            7 | 8 => self.vary(&EDGES),
            _ => self.detail.i32(..),
        }
    }

    pub fn long(&mut self) -> i64 {
        match self.detail.u8(..10) {
            0..=5 => self.int().into(),
            6..=8 => self.vary(&[1 << 31, 1 << 32, -1 << 32, 1 << 48, i64::MAX, i64::MIN]),
            _ => self.detail.i64(..),
        }
    }

    pub fn double(&mut self) -> f64 {
        match self.detail.u8(..10) {
            0..=6 => f64::from(self.int()) / 2.0,
            _ => self.vary(&[-0.0, 0.1, 3e9, 1e19, 1e-40, f64::NAN, f64::INFINITY, f64::MIN]),
        }
    }
}
