//! The promise that no dex file grows, raw or deflated.
//!
//! The measure of "deflated" is zlib's level 9, which costs more than all the rest of a run. A
//! fast level says nearly as well which of two similar files is the smaller, so it decides unless
//! the two are close.

use super::{Bytes, Size};
use crate::archive::{BEST_LEVEL, deflate};

const FAST_LEVEL: u32 = 3;
/// From this size on, level 9 takes long enough to notice.
const LARGE_FILE: usize = 1 << 20;

/// The size of a file, raw and deflated by the fast level.
pub fn estimate(bytes: &[u8]) -> Size {
    Size { raw: bytes.len() as u64, deflated: deflate(bytes, FAST_LEVEL).len() as u64 }
}

/// A new dex file, and the one that it would replace.
pub struct Candidate<'a> {
    pub old: &'a [u8],
    pub old_estimate: Size,
    pub new: &'a [u8],
    pub has_new_code: bool,
}

pub struct Accepted {
    pub sizes: Bytes,
    /// The new file at level 9, if it took that to decide.
    pub deflated: Option<Vec<u8>>,
}

impl Candidate<'_> {
    /// Accepts the new file if it is sure to be no larger.
    pub fn judge(&self) -> Option<Accepted> {
        if self.new.len() > self.old.len() {
            return None;
        }
        let (mut before, mut after) = (self.old_estimate, estimate(self.new));
        let doubt = fast_level_error(before.deflated);
        if after.deflated + doubt <= before.deflated {
            return Some(Accepted { sizes: Bytes { before, after }, deflated: None });
        }
        // A new layout alone, which gains this little, is not worth the wait for a large file.
        let is_worth_it = self.has_new_code || self.old.len() < LARGE_FILE;
        if after.deflated > before.deflated + doubt || !is_worth_it {
            return None;
        }
        let (old, new) =
            rayon::join(|| deflate(self.old, BEST_LEVEL), || deflate(self.new, BEST_LEVEL));
        (before.deflated, after.deflated) = (old.len() as u64, new.len() as u64);
        let is_smaller = after.deflated + best_level_error(before.deflated) <= before.deflated;
        is_smaller.then_some(Accepted { sizes: Bytes { before, after }, deflated: Some(new) })
    }
}

/// How far the gain that the fast level sees may be from the gain at zlib's level 9. Up to 1.5% of
/// the size has been measured.
fn fast_level_error(size: u64) -> u64 {
    size / 50 + 64
}

/// The same for this encoder's level 9, which does not make all of zlib's choices. Up to 0.28% has
/// been measured where the call was close.
fn best_level_error(size: u64) -> u64 {
    size * 3 / 1000 + 2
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
        Candidate { old, old_estimate: estimate(old), new, has_new_code }.judge().map(|it| it.sizes)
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
        assert_eq!(sizes.after.deflated, deflate(&old[..99_500], 9).len() as u64);
        assert_eq!(judge(&old, &old[..99_999], true), None);
    }

    #[test]
    fn a_close_call_on_a_large_file_is_made_only_for_new_code() {
        let old = noise(LARGE_FILE);
        let new = &old[..LARGE_FILE - LARGE_FILE / 100];
        assert!(judge(&old, new, true).is_some());
        assert_eq!(judge(&old, new, false), None);
    }
}
