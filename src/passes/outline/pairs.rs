//! Which references follow which, counted without decoding. What repeats is made of frequent pairs.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::FEWEST_SITES;
use crate::dex::{Action, Mention, Method, Reference};
use crate::passes::Goal;
use crate::passes::helpers::Survey;

/// About how many places a sequence of one pair needs, and of two and more, to pay with a margin.
const SITES_BY_LENGTH: &[usize] = &[8, 5, 4, FEWEST_SITES];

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
        let needs =
            if survey.context.plan.goal == Goal::Size { &[FEWEST_SITES] } else { SITES_BY_LENGTH };
        let is_promising = |list: &Vec<Mention>| {
            let count = |pair: &[Mention]| pairs.0.get(&[pair[0], pair[1]]).copied().unwrap_or(0);
            let counts: SmallVec<[usize; 32]> = list.windows(2).map(count).collect();
            let has_run = |(length, &need)| {
                counts.windows(length).any(|run| run.iter().all(|&it| it >= need))
            };
            (1..).zip(needs).any(has_run)
        };
        let mut are_promising = lists.par_iter().map(is_promising).collect::<Vec<_>>().into_iter();
        survey.methods.retain(|_| are_promising.next() == Some(true));
        pairs
    }

    pub fn is_frequent(&self, first: Mention, second: Mention) -> bool {
        self.0.contains_key(&[first, second])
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
