//! Spreads work on methods over the threads. Their sizes differ ten thousand times.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::dex::Method;

/// A batch has about this many units, unless one item has more. That is enough to make handing it
/// out free, and little enough for its IR to stay in the processor's caches.
const BATCH_UNITS: usize = 2048;
/// What an item costs whatever its size.
const ITEM_UNITS: usize = 8;

/// The result of `work` for each item, in the items' order.
pub fn largest_first<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    units: impl Fn(&Item) -> usize,
    work: impl Fn(Item) -> Output + Sync,
) -> Vec<Output> {
    in_batches(items, units, |batch| batch.into_iter().map(&work).collect())
}

/// As [`largest_first`], for `work` that gives a result for each item of a batch of neighbours.
/// Threads take the largest batches first, so that none is left alone with a long one at the end.
pub fn in_batches<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    units: impl Fn(&Item) -> usize,
    work: impl Fn(Vec<Item>) -> Vec<Output> + Sync,
) -> Vec<Output> {
    let mut batches: Vec<(usize, Vec<Item>)> = Vec::new();
    for item in items {
        let units = ITEM_UNITS + units(&item);
        match batches.last_mut() {
            Some((total, batch)) if *total + units <= BATCH_UNITS => {
                *total += units;
                batch.push(item);
            }
            _ => batches.push((units, vec![item])),
        }
    }
    let mut batches: Vec<_> = batches.into_iter().enumerate().collect();
    batches.sort_by_key(|&(_, (units, _))| Reverse(units.div_ceil(BATCH_UNITS)));
    let done = batches.into_iter().par_bridge().map(|(place, (_, batch))| (place, work(batch)));
    let mut done: Vec<_> = done.collect();
    done.sort_unstable_by_key(|&(place, _)| place);
    let mut all = Vec::with_capacity(done.iter().map(|(_, outputs)| outputs.len()).sum());
    done.into_iter().for_each(|(_, outputs)| all.extend(outputs));
    all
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
        let (items, started) = ([3, 9000, 900, 4000, 1], Mutex::new(Vec::new()));
        let work = |item: usize| {
            started.lock().unwrap().push(item);
            item + 1
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let results = pool.install(|| largest_first(items, |&item| item, work));
        assert_eq!(results, [4, 9001, 901, 4001, 2]);
        assert_eq!(started.into_inner().unwrap(), [9000, 4000, 3, 900, 1]);
    }
}
