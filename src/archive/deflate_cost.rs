//! What each part of a file costs once the whole is deflated.

use std::ops::Range;

use flate2::{Decompress, FlushDecompress};

use super::deflate_as_zlib;

/// Each byte of the deflated stream is charged to the first byte of the file that needs it.
pub struct DeflateCost {
    /// For each byte of the stream, how much of the file can be inflated without it.
    inflated: Vec<usize>,
    file_bytes: usize,
}

impl DeflateCost {
    /// By zlib at level 9.
    pub fn new(file: &[u8]) -> DeflateCost {
        let (mut decoder, mut output) = (Decompress::new(false), vec![0; file.len() + 1]);
        let mut inflated = Vec::new();
        for byte in deflate_as_zlib(file) {
            let done = decoder.total_out() as usize;
            inflated.push(done);
            let step = decoder.decompress(&[byte], &mut output[done..], FlushDecompress::None);
            step.expect("what zlib has deflated inflates");
        }
        DeflateCost { inflated, file_bytes: file.len() }
    }

    /// The costs of ranges that cover the file add up to its deflated size.
    pub fn of(&self, range: &Range<usize>) -> usize {
        self.before(range.end) - self.before(range.start)
    }

    fn before(&self, offset: usize) -> usize {
        self.inflated.partition_point(|&done| done < offset || offset >= self.file_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_costs_its_length_and_its_repetition_next_to_nothing() {
        let mut rng = fastrand::Rng::with_seed(1);
        let noise: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(10_000).collect();
        let file = noise.repeat(2);
        let cost = DeflateCost::new(&file);
        let [first, second] = [0..10_000, 10_000..20_000].map(|range| cost.of(&range));
        assert!((10_000..10_200).contains(&first) && second < 200, "{first} {second}");
        assert_eq!(first + second, deflate_as_zlib(&file).len());
    }
}
