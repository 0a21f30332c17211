//! Spreads work on methods over the threads. Their sizes differ ten thousand times.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::dex::Method;

/// Smaller items keep their order, in which neighbours share what is in the processor's caches.
const LARGE_UNITS: usize = 1024;

/// The result of `work` for each item, in the items' order. Threads take one item at a time, and
/// the largest first, so that none is left alone with a long one at the end.
pub fn largest_first<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    units: impl Fn(&Item) -> usize,
    work: impl Fn(Item) -> Output + Sync,
) -> Vec<Output> {
    let mut items: Vec<_> = items.into_iter().enumerate().collect();
    items.sort_by_cached_key(|(_, item)| Reverse(units(item) / LARGE_UNITS));
    let mut outputs: Vec<_> = items.iter().map(|_| None).collect();
    let done = items.into_iter().par_bridge().map(|(place, item)| (place, work(item)));
    for (place, output) in done.collect_vec_list().into_iter().flatten() {
        outputs[place] = Some(output);
    }
    outputs.into_iter().flatten().collect()
}

/// The code units of a method.
pub fn units(method: &Method<'_>) -> usize {
    method.code.as_ref().map_or(0, |code| code.units())
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn large_items_start_first_and_results_keep_their_places() {
        let (items, started) = ([3, 5000, 900, 2000, 1], Mutex::new(Vec::new()));
        let work = |item: usize| {
            started.lock().unwrap().push(item);
            item + 1
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let results = pool.install(|| largest_first(items, |&item| item, work));
        assert_eq!(results, [4, 5001, 901, 2001, 2]);
        assert_eq!(started.into_inner().unwrap(), [5000, 2000, 3, 900, 1]);
    }
}
