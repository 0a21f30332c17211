//! Which references follow which, counted without decoding. What repeats is made of frequent pairs.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::FEWEST_SITES;
use crate::dex::{Action, Mention, Method, Reference};
use crate::passes::helpers::Survey;

pub struct Pairs(FxHashMap<[Mention; 2], usize>);

impl Pairs {
    /// Counts the pairs, and drops the methods that have no frequent one.
    pub fn keep_promising(survey: &mut Survey<'_, '_, '_>) -> Pairs {
        let lists: Vec<_> = survey.methods.par_iter().map(|method| mentions(method)).collect();
        let mut pairs = Pairs(FxHashMap::default());
        for pair in lists.iter().flat_map(|list| list.windows(2)) {
            *pairs.0.entry([pair[0], pair[1]]).or_default() += 1;
        }
        pairs.0.retain(|_, count| *count >= FEWEST_SITES);
        let mut are_promising =
            lists.iter().map(|list| list.windows(2).any(|it| pairs.is_frequent(it[0], it[1])));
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
