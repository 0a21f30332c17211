//! Which references follow which, counted without decoding. What repeats is made of frequent pairs.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::dex::{Action, Mention, Method, Reference};
use crate::transform::Goal;
use crate::transform::helpers::ProgramScan;
use crate::transform::schedule::units;

/// Fewer places seldom pay, and looking at them would take most of the time.
pub(super) const FEWEST_SITES: usize = 3;

/// About how many places a sequence of one pair needs, and of two and more, to pay with a margin.
const SITES_BY_LENGTH: &[usize] = &[8, 5, 4, FEWEST_SITES];

/// With more pairs than this, many are frequent by chance, and a helper's sites are spread
/// over files that each need an id for it.
const LARGE_PROGRAM: usize = 1 << 17;
const MOST_UNITS_PER_PAIR: usize = 30;

/// How often the program has each frequent pair.
pub struct Pairs(FxHashMap<Pair, usize>);

/// Two mentions in one word, which is quick to sort.
type Pair = u64;

impl Pairs {
    /// Counts the pairs, and drops the methods whose pairs are too rare.
    pub fn keep_promising(scan: &mut ProgramScan<'_, '_, '_>) -> Pairs {
        let mut all: Vec<Pair> = scan.methods.par_iter().flat_map_iter(|it| pairs_of(it)).collect();
        all.par_sort_unstable();
        let frequent = all.chunk_by(Pair::eq).filter(|equal| equal.len() >= FEWEST_SITES);
        let pairs = Pairs(frequent.map(|equal| (equal[0], equal.len())).collect());
        let bar = match scan.context.plan.goal {
            Goal::Size => Bar::Lowest,
            _ if all.len() > LARGE_PROGRAM => Bar::Raised,
            _ => Bar::Usual,
        };
        let is_promising = |method: &&Method<'_>| {
            let count = |pair| pairs.0.get(&pair).copied().unwrap_or(0);
            let counts: SmallVec<[usize; 32]> = pairs_of(method).map(count).collect();
            bar.is_cleared(&counts, units(method))
        };
        scan.methods = scan.methods.par_iter().copied().filter(is_promising).collect();
        pairs
    }

    pub fn is_frequent(&self, first: Mention, second: Mention) -> bool {
        self.0.contains_key(&pair(first, second))
    }
}

/// What a method needs to be worth lifting.
#[derive(Clone, Copy)]
enum Bar {
    Lowest,
    Usual,
    /// Pairs have to be twice as frequent, and dense enough to repay generating the method again.
    Raised,
}

impl Bar {
    /// `counts` says how often the program has each of the method's pairs.
    fn is_cleared(self, counts: &[usize], units: usize) -> bool {
        let has_run = |needs: &[usize], factor: usize| {
            (1..).zip(needs).any(|(length, &need)| {
                counts.windows(length).any(|run| run.iter().all(|&it| it >= factor * need))
            })
        };
        match self {
            Bar::Lowest => has_run(&[FEWEST_SITES], 1),
            Bar::Usual => has_run(SITES_BY_LENGTH, 1),
            Bar::Raised => {
                let frequent = counts.iter().filter(|&&count| count >= 2 * FEWEST_SITES).count();
                units <= frequent * MOST_UNITS_PER_PAIR && has_run(SITES_BY_LENGTH, 2)
            }
        }
    }
}

/// Class literals do not count, since they may become parameters.
fn pairs_of(method: &Method<'_>) -> impl Iterator<Item = Pair> {
    let mentions = method.references().iter().filter_map(|&reference| match reference {
        Reference::Type(action, ty) if action != Action::ConstClass => Some(Mention::Type(ty)),
        Reference::Field(_, field) => Some(Mention::Field(field)),
        Reference::Method(_, method) => Some(Mention::Method(method)),
        _ => None,
    });
    let mut last = None;
    mentions.filter_map(move |next| Some(pair(last.replace(next)?, next)))
}

fn pair(first: Mention, second: Mention) -> Pair {
    let half = |mention| match mention {
        Mention::Type(id) => id.as_u32() << 2,
        Mention::Field(id) => id.as_u32() << 2 | 1,
        Mention::Method(id) => id.as_u32() << 2 | 2,
    };
    Pair::from(half(first)) << u32::BITS | Pair::from(half(second))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_higher_bar_asks_for_more_frequent_and_denser_pairs() {
        let cleared = |counts: &[usize], units| {
            [Bar::Lowest, Bar::Usual, Bar::Raised].map(|bar| bar.is_cleared(counts, units))
        };
        assert_eq!(cleared(&[0, 0], 10), [false, false, false]);
        assert_eq!(cleared(&[5, 0, 5], 10), [true, false, false]);
        assert_eq!(cleared(&[5, 5, 0], 10), [true, true, false]);
        assert_eq!(cleared(&[10, 10, 0], 60), [true, true, true]);
        assert_eq!(cleared(&[10, 10, 0], 61), [true, true, false]);
    }
}
