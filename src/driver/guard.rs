//! The promise that no dex file grows, raw or deflated.
//!
//! The measure of "deflated" is zlib's level 9, which costs more than all the rest of a run. A
//! fast level says nearly as well which of two similar files is the smaller, so it decides unless
//! the two are close.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rayon::prelude::*;

use super::{Bytes, Size};

const FAST_LEVEL: u32 = 3;
/// The fast level deflates pieces of this size apart, so that a large file takes all threads.
const PIECE: usize = 1 << 20;

/// The size of a file, deflated by the fast level.
pub fn estimate(bytes: &[u8]) -> Size {
    let deflated = bytes.par_chunks(PIECE).map(|piece| deflated_size(piece, FAST_LEVEL)).sum();
    Size { raw: bytes.len() as u64, deflated }
}

/// A new dex file, and the one that it would replace.
pub struct Candidate<'a> {
    pub old: &'a [u8],
    pub old_estimate: Size,
    pub new: &'a [u8],
    pub has_new_code: bool,
}

impl Candidate<'_> {
    /// The sizes of both files, if the new one is sure to be no larger.
    pub fn sizes_if_no_larger(&self) -> Option<Bytes> {
        if self.new.len() > self.old.len() {
            return None;
        }
        let (mut before, mut after) = (self.old_estimate, estimate(self.new));
        let doubt = fast_level_error(before.deflated);
        if after.deflated + doubt <= before.deflated {
            return Some(Bytes { before, after });
        }
        // A new layout alone, which gains this little, is not worth the wait for a large file.
        let is_worth_it = self.has_new_code || self.old.len() <= PIECE;
        if after.deflated > before.deflated + doubt || !is_worth_it {
            return None;
        }
        (before.deflated, after.deflated) =
            rayon::join(|| deflated_size(self.old, 9), || deflated_size(self.new, 9));
        let doubt = best_level_error(before.deflated);
        (after.deflated + doubt <= before.deflated).then_some(Bytes { before, after })
    }
}

/// How far the gain that the fast level sees may be from the gain at zlib's level 9.
fn fast_level_error(size: u64) -> u64 {
    size / 100 + 64
}

/// The same for this encoder's level 9, which does not make all of zlib's choices.
fn best_level_error(size: u64) -> u64 {
    size / 1000 + 4
}

fn deflated_size(bytes: &[u8], level: u32) -> u64 {
    let mut encoder = DeflateEncoder::new(io::sink(), Compression::new(level));
    let result = encoder.write_all(bytes).and_then(|()| encoder.try_finish());
    result.expect("a sink takes all bytes");
    encoder.total_out()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bytes that do not deflate.
    fn noise(length: usize) -> Vec<u8> {
        let mut state = 1u64;
        let next = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 56) as u8
        };
        std::iter::repeat_with(next).take(length).collect()
    }

    fn judge(old: &[u8], new: &[u8], has_new_code: bool) -> Option<Bytes> {
        Candidate { old, old_estimate: estimate(old), new, has_new_code }.sizes_if_no_larger()
    }

    #[test]
    fn a_file_must_not_grow_by_either_measure() {
        assert_eq!(judge(&noise(5000), &[0; 5001], true), None);
        assert_eq!(judge(&[0; 5000], &noise(4000), true), None);
        let sizes = judge(&noise(5000), &[0; 5000], true).unwrap();
        assert_eq!(sizes, Bytes { before: estimate(&noise(5000)), after: estimate(&[0; 5000]) });
    }

    #[test]
    fn level_9_decides_a_close_call_and_needs_a_margin_too() {
        let old = noise(100_000);
        let sizes = judge(&old, &old[..99_500], false).unwrap();
        assert_eq!(sizes.after.deflated, deflated_size(&old[..99_500], 9));
        assert_eq!(judge(&old, &old[..99_999], true), None);
    }

    #[test]
    fn a_close_call_on_a_large_file_is_made_only_for_new_code() {
        let old = noise(PIECE + 1);
        let new = &old[..PIECE - PIECE / 400];
        assert!(judge(&old, new, true).is_some());
        assert_eq!(judge(&old, new, false), None);
    }
}
