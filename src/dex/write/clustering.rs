//! Orders code items so that those with bytes in common fall into one window of deflate.
//!
//! An item is taken as the set of its *shingles*, its pairs of neighbouring code units. Clusters
//! grow in rounds, as in Borůvka's algorithm: each small cluster joins the larger one with which it
//! has most in common, and "small" doubles from round to round. The joins form a forest, which is
//! written out in preorder. No choice is made in sequence, so a change to one method moves few others,
//! and patches between two builds stay small.

use crate::dex::code_item::{DEBUG_OFFSET_AT, HEADER_BYTES};

/// The largest cluster that joins another, in the first round and in the last. Deflate looks back
/// no further than the last.
const FIRST_LIMIT: usize = 1 << 9;
const LAST_LIMIT: usize = 1 << 15;
/// A shingle that more items have is in any window anyway.
const MAX_HOLDERS: usize = 300;

/// Of two clusters: the weight of their common shingles, over the geometric mean of their bytes. A
/// weaker join gains little, and the next build may well choose another.
const LEAST_LIKENESS: f32 = 1.0 / 128.0;
/// Weights are whole numbers, so that their sum does not depend on their order.
const WHOLE: f32 = 1024.0;

type Index = u32;

/// Gives the indexes of the items, in their new order.
pub fn order(items: &[&[u8]]) -> Vec<usize> {
    let mut forest = Forest::new(items);
    let mut holders = holders(items);
    let limits = std::iter::successors(Some(FIRST_LIMIT), |limit| Some(2 * limit));
    for limit in limits.take_while(|&limit| limit <= LAST_LIMIT) {
        forest.grow(&mut holders, limit);
    }
    forest.preorder()
}

/// For each shingle that tells anything, the items that have it.
fn holders(items: &[&[u8]]) -> Lists {
    let mut pairs: Vec<u64> = Vec::new();
    for (item, index) in items.iter().zip(0..) {
        let shape = item[..DEBUG_OFFSET_AT]
            .iter()
            .fold(0_u32, |hash, &it| hash.wrapping_mul(257) ^ u32::from(it));
        let windows = item[HEADER_BYTES..].array_windows().step_by(2);
        let shingles = windows.map(|&bytes| u32::from_le_bytes(bytes)).chain([shape]);
        pairs.extend(shingles.map(|shingle| u64::from(shingle) << Index::BITS | index));
    }
    pairs.sort_unstable();
    pairs.dedup();
    let mut lists = Lists::default();

    for equal in pairs.chunk_by(|a, b| a >> Index::BITS == b >> Index::BITS) {
        if (2..=MAX_HOLDERS).contains(&equal.len()) {
            lists.push(equal.iter().map(|&pair| pair as Index));
        }
    }
    lists
}

/// A cluster goes by the item at its root.
struct Forest {
    /// A root is its own parent.
    parents: Vec<Index>,
    /// The bytes of each item and all below it.
    sizes: Vec<usize>,
}

impl Forest {
    fn new(items: &[&[u8]]) -> Forest {
        Forest {
            parents: (0..items.len() as Index).collect(),
            sizes: items.iter().map(|item| item.len()).collect(),
        }
    }

    /// A cluster joins only one of higher rank, so no cycle forms.
    fn rank(&self, cluster: Index) -> (usize, Index) {
        (self.sizes[cluster as usize], cluster)
    }

    /// One round. `holders` comes to name the clusters that are left.
    fn grow(&mut self, holders: &mut Lists, limit: usize) {
        let count = self.parents.len();
        let mut joining: Vec<Index> = (0..count as Index)
            .filter(|&it| self.parents[it as usize] == it && self.sizes[it as usize] <= limit)
            .collect();
        joining.sort_unstable_by_key(|&it| self.rank(it));
        let shingles = holders.inverse(count, |it| self.sizes[it] <= limit);
        let (mut scores, mut met) = (vec![0_u32; count], Vec::new());
        for &cluster in &joining {
            for &shingle in shingles.get(cluster as usize) {
                // A rare shingle is one that deflate is unlikely to find elsewhere.
                let others = holders.get(shingle as usize);
                let weight = (WHOLE / (others.len() as f32).sqrt()) as u32;
                for &other in others {
                    let score = &mut scores[other as usize];
                    if *score == 0 {
                        met.push(other);
                    }
                    *score += weight;
                }
            }
            let mut best = (LEAST_LIKENESS, cluster);
            for other in met.drain(..) {
                let score = std::mem::take(&mut scores[other as usize]);
                if self.rank(other) > self.rank(cluster) {
                    let sizes =
                        self.sizes[cluster as usize] as f32 * self.sizes[other as usize] as f32;
                    let offer = (score as f32 / WHOLE / sizes.sqrt(), other);
                    best = if offer > best { offer } else { best };
                }
            }
            self.parents[cluster as usize] = best.1;
        }

        let mut roots: Vec<Index> = (0..count as Index).collect();
        joining.retain(|&it| self.parents[it as usize] != it);
        for &cluster in &joining {
            self.sizes[self.parents[cluster as usize] as usize] += self.sizes[cluster as usize];
        }
        for &cluster in joining.iter().rev() {
            roots[cluster as usize] = roots[self.parents[cluster as usize] as usize];
        }
        *holders = holders.merged(&roots);
    }

    /// Small subtrees come first, so that most items are near their parent.
    fn preorder(&self) -> Vec<usize> {
        let (roots, mut others): (Vec<_>, Vec<_>) =
            (0..self.parents.len()).partition(|&it| self.parents[it] as usize == it);
        others.sort_unstable_by_key(|&it| self.rank(it as Index));
        let mut children = vec![Vec::new(); self.parents.len()];
        others.into_iter().for_each(|it| children[self.parents[it] as usize].push(it));
        let (mut order, mut pending) = (Vec::new(), Vec::from_iter(roots.into_iter().rev()));
        while let Some(item) = pending.pop() {
            order.push(item);
            pending.extend(children[item].iter().rev());
        }
        order
    }
}

/// Lists of indexes, one after the other.
#[derive(Default)]
struct Lists {
    ends: Vec<usize>,
    values: Vec<Index>,
}

impl Lists {
    fn push(&mut self, list: impl Iterator<Item = Index>) {
        self.values.extend(list);
        self.ends.push(self.values.len());
    }

    fn get(&self, list: usize) -> &[Index] {
        &self.values[list.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[list]]
    }

    fn iter(&self) -> impl Iterator<Item = (&[Index], Index)> {
        (0..self.ends.len()).map(|list| self.get(list)).zip(0..)
    }

    /// For each wanted value below `count`, the lists that have it.
    fn inverse(&self, count: usize, is_wanted: impl Fn(usize) -> bool) -> Lists {
        let mut ends = vec![0; count];
        self.values.iter().for_each(|&it| ends[it as usize] += usize::from(is_wanted(it as usize)));
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut values = vec![0; total];
        for (list, index) in self.iter() {
            for value in list.iter().map(|&it| it as usize).filter(|&it| is_wanted(it)) {
                values[ends[value]] = index;
                ends[value] += 1;
            }
        }
        Lists { ends, values }
    }

    /// With each value replaced by its root, and without the lists that are left with one.
    fn merged(&self, roots: &[Index]) -> Lists {
        let (mut merged, mut last_in, mut distinct) =
            (Lists::default(), vec![Index::MAX; roots.len()], Vec::new());
        for (list, index) in self.iter() {
            let all = list.iter().map(|&it| roots[it as usize]);
            distinct.clear();
            distinct.extend(
                all.filter(|&it| std::mem::replace(&mut last_in[it as usize], index) != index),
            );
            if distinct.len() > 1 {
                merged.push(distinct.iter().copied());
            }
        }
        merged
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_of_a_family_come_together_wherever_they_differ() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut bytes = |count| Vec::from_iter((0..count).map(|_| random.u8(..)));
        let families: Vec<_> = (0..20).map(|_| bytes(40)).collect();
        let items: Vec<_> = (0..200)
            .map(|it| [bytes(HEADER_BYTES + 2 * (it % 7)), families[it % 20].clone()].concat())
            .collect();
        let mut order = order(&Vec::from_iter(items.iter().map(Vec::as_slice)));
        assert_eq!(order.chunk_by(|a, b| a % 20 == b % 20).count(), 20);
        order.sort();
        assert_eq!(order, Vec::from_iter(0..200));
    }
}
