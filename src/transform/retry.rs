//! Try, blame, retry: for candidates that can only be judged together, once they have been made.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// What one attempt knows of those before it.
pub struct Attempt<Key> {
    /// From 1 on.
    pub number: usize,
    pub is_last: bool,
    /// All that they have blamed, which this one goes without.
    pub withdrawn: FxHashSet<Key>,
}

/// Attempts until one succeeds. Gives up after `limit` attempts, or one that blames nothing new.
pub fn retry<Key: Eq + Hash, T>(
    limit: usize,
    mut attempt: impl FnMut(&Attempt<Key>) -> Result<T, Vec<Key>>,
) -> Option<T> {
    let mut withdrawn = FxHashSet::default();
    for number in 1..=limit {
        let this = Attempt { number, is_last: number == limit, withdrawn };
        let blamed = match attempt(&this) {
            Ok(result) => return Some(result),
            Err(blamed) => blamed,
        };
        withdrawn = this.withdrawn;
        if blamed.iter().all(|key| withdrawn.contains(key)) {
            break;
        }
        withdrawn.extend(blamed);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attempts_go_on_while_they_blame_something_new() {
        let without = |limit, bad: &[u8]| {
            retry(limit, |attempt| match bad.iter().find(|it| !attempt.withdrawn.contains(it)) {
                Some(key) => Err(vec![key]),
                None => Ok(attempt.number),
            })
        };
        assert_eq!([without(3, &[7, 8]), without(2, &[7, 8])], [Some(3), None]);
        let mut count = 0;
        let stubborn = retry(9, |attempt| {
            count = attempt.number;
            Err::<(), _>(vec![7])
        });
        assert_eq!((stubborn, count), (None, 2));
    }
}
