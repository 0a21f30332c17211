//! The promise that dex does not grow, raw or deflated.
//!
//! The measure of "deflated" is zlib's level 9, which costs more than all the rest of a run. A
//! fast level says nearly as well which of two similar files is the smaller, so it decides unless
//! the two are close.

use rayon::prelude::*;

use crate::archive::{deflate, deflate_as_zlib};
use crate::report::Size;

const FAST_LEVEL: u32 = 3;
/// From this size on, level 9 takes long enough to notice.
const LARGE_FILE: usize = 1 << 20;

/// The size of a file, raw and deflated by the fast level.
pub fn estimate(bytes: &[u8]) -> Size {
    Size { raw: bytes.len() as u64, deflated: deflate(bytes, FAST_LEVEL).len() as u64 }
}

/// New dex files, and those that they would replace.
pub struct Candidate<'a> {
    /// Each with its [`estimate`].
    pub old: Vec<(&'a [u8], Size)>,
    pub new: Vec<&'a [u8]>,
    pub has_new_code: bool,
}

/// The sizes of a candidate's files, all by one measure.
pub struct Accepted {
    pub before: Vec<Size>,
    /// Each with the file at level 9, if it took that to decide.
    pub after: Vec<(Size, Option<Vec<u8>>)>,
}

impl Candidate<'_> {
    /// Accepts the new files if they are sure to be no larger in all.
    pub fn judge(&self) -> Option<Accepted> {
        let old_bytes: usize = self.old.iter().map(|(bytes, _)| bytes.len()).sum();
        if self.new.iter().map(|bytes| bytes.len()).sum::<usize>() > old_bytes {
            return None;
        }
        let estimated = self.accept();
        let (before, after) = estimated.deflated();
        let doubt = fast_level_error(before);
        if after + doubt <= before {
            return Some(estimated);
        }
        // A new layout alone, which gains this little, is not worth the wait for a large file.
        let is_worth_it = self.has_new_code || old_bytes < LARGE_FILE;
        if after > before + doubt || !is_worth_it {
            return None;
        }
        let measure = |bytes: &[u8]| {
            let deflated = deflate_as_zlib(bytes);
            (Size { raw: bytes.len() as u64, deflated: deflated.len() as u64 }, Some(deflated))
        };
        let (before, after) = rayon::join(
            || self.old.par_iter().with_max_len(1).map(|(bytes, _)| measure(bytes).0).collect(),
            || self.new.par_iter().with_max_len(1).map(|bytes| measure(bytes)).collect(),
        );
        let measured = Accepted { before, after };
        let (before, after) = measured.deflated();
        (after <= before).then_some(measured)
    }

    /// Accepts the new files whatever their size.
    pub fn accept(&self) -> Accepted {
        Accepted {
            before: self.old.iter().map(|&(_, size)| size).collect(),
            after: self
                .new
                .par_iter()
                .with_max_len(1)
                .map(|bytes| (estimate(bytes), None))
                .collect(),
        }
    }
}

impl Accepted {
    /// The totals before and after.
    fn deflated(&self) -> (u64, u64) {
        let before = self.before.iter().map(|size| size.deflated);
        (before.sum(), self.after.iter().map(|(size, _)| size.deflated).sum())
    }
}

/// How far the gain that the fast level sees may be from the gain at zlib's level 9. Up to 1.5% of
/// the size has been measured.
fn fast_level_error(size: u64) -> u64 {
    size / 50 + 64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Bytes;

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
        let candidate = Candidate { old: vec![(old, estimate(old))], new: vec![new], has_new_code };
        candidate.judge().map(|it| Bytes { before: it.before[0], after: it.after[0].0 })
    }

    #[test]
    fn files_that_are_judged_together_count_by_their_sum() {
        let noise = noise(9000);
        let is_accepted = |new: &[usize]| {
            let old = [3000, 3000].map(|length| (&noise[..length], estimate(&noise[..length])));
            let new = new.iter().map(|&length| &noise[..length]).collect();
            Candidate { old: old.to_vec(), new, has_new_code: true }.judge().is_some()
        };
        assert!(is_accepted(&[5000]) && is_accepted(&[4000, 500, 500]));
        assert!(!is_accepted(&[2500, 2500, 1001]));
    }

    #[test]
    fn a_file_must_not_grow_by_either_measure() {
        assert_eq!(judge(&noise(5000), &[0; 5001], true), None);
        assert_eq!(judge(&[0; 5000], &noise(4000), true), None);
        let sizes = judge(&noise(5000), &[0; 5000], true).unwrap();
        assert_eq!(sizes, Bytes { before: estimate(&noise(5000)), after: estimate(&[0; 5000]) });
    }

    #[test]
    fn zlib_decides_a_close_call_to_the_byte() {
        let old = noise(100_000);
        let sizes = judge(&old, &old[..99_500], false).unwrap();
        assert_eq!(sizes.after.deflated, deflate_as_zlib(&old[..99_500]).len() as u64);
        assert!(judge(&old, &old[..99_999], true).is_some());

        let with_zeros = |zeros: usize| [&old[..100_000 - zeros], &vec![0; zeros]].concat();
        assert_eq!(judge(&with_zeros(5000), &with_zeros(4990), true), None);
    }

    #[test]
    fn a_close_call_on_a_large_file_is_made_only_for_new_code() {
        let old = noise(LARGE_FILE);
        let new = &old[..LARGE_FILE - LARGE_FILE / 100];
        assert!(judge(&old, new, true).is_some());
        assert_eq!(judge(&old, new, false), None);
    }
}
