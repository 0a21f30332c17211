//! Which references follow which, counted without decoding. What repeats is made of frequent pairs.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::FEWEST_SITES;
use crate::dex::{Action, Mention, Method, Reference};
use crate::passes::Goal;
use crate::passes::helpers::Survey;
use crate::passes::schedule::units;

/// About how many places a sequence of one pair needs, and of two and more, to pay with a margin.
const SITES_BY_LENGTH: &[usize] = &[8, 5, 4, FEWEST_SITES];

/// With more references than this, many pairs are frequent by chance, and a helper's sites are spread
/// over files that each need an id for it.
const LARGE_PROGRAM: usize = 1 << 17;
const MOST_UNITS_PER_PAIR: usize = 30;

pub struct Pairs(FxHashMap<[Mention; 2], usize>);

impl Pairs {
    /// Counts the pairs, and drops the methods whose pairs are too rare.
    pub fn keep_promising(survey: &mut Survey<'_, '_, '_>) -> Pairs {
        let lists: Vec<_> = survey.methods.par_iter().map(|method| mentions(method)).collect();
        let mut pairs = Pairs(FxHashMap::default());
        for pair in lists.iter().flat_map(|list| list.windows(2)) {
            *pairs.0.entry([pair[0], pair[1]]).or_default() += 1;
        }
        pairs.0.retain(|_, count| *count >= FEWEST_SITES);
        let bar = match survey.context.plan.goal {
            Goal::Size => Bar::Lowest,
            _ if lists.iter().map(Vec::len).sum::<usize>() > LARGE_PROGRAM => Bar::Raised,
            _ => Bar::Usual,
        };
        let is_promising = |(list, method): (&Vec<Mention>, &&Method<'_>)| {
            let count = |pair: &[Mention]| pairs.0.get(&[pair[0], pair[1]]).copied().unwrap_or(0);
            let counts: SmallVec<[usize; 32]> = list.windows(2).map(count).collect();
            bar.is_cleared(&counts, units(method))
        };
        let are_promising = lists.par_iter().zip(&survey.methods).map(is_promising);
        let mut are_promising = are_promising.collect::<Vec<_>>().into_iter();
        survey.methods.retain(|_| are_promising.next() == Some(true));
        pairs
    }

    pub fn is_frequent(&self, first: Mention, second: Mention) -> bool {
        self.0.contains_key(&[first, second])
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
fn mentions(method: &Method<'_>) -> Vec<Mention> {
    let mut found = Vec::new();
    let mut note = |reference| match reference {
        Reference::Type(action, ty) if action != Action::ConstClass => {
            found.push(Mention::Type(ty))
        }
        Reference::Field(_, field) => found.push(Mention::Field(field)),
        Reference::Method(_, method) => found.push(Mention::Method(method)),
        _ => {}
    };
    method.code.iter().for_each(|code| code.for_each_reference(&mut note));
    found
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
