//! Follows a derivation forwards from only some of its pins: for the best reason why a fact holds,
//! and for what one rule keeps by itself.

use std::collections::VecDeque;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::derivation::{Derivation, Ground};
use super::liveness::Liveness;
use crate::program::Why;
use crate::rules::Place;

/// A step of a chain.
pub struct Link {
    pub fact: Liveness,
    pub pin: Option<Why>,
    /// What it takes besides the step before.
    pub condition: Option<Liveness>,
}

/// How well a pin answers "why is this here?", the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// The manifest names it, or it follows from something that is there anyway.
    Use,
    Rule,
    /// The runtime or native code may use it.
    Convention,
    /// R8 has kept it, for a reason that can only be guessed.
    Evidence,
}

impl Strength {
    pub fn of(why: Why, has_condition: bool) -> Strength {
        match why {
            Why::Rule(_) => Strength::Rule,
            Why::DoubtfulRule(_) | Why::Seed | Why::HolderOfSeed => Strength::Evidence,
            Why::SourceName | Why::Leftover => Strength::Evidence,
            Why::Resource | Why::Service | Why::Test => Strength::Use,
            _ if has_condition => Strength::Use,
            _ => Strength::Convention,
        }
    }

    fn of_ground(ground: &Ground) -> Strength {
        ground.pin.map_or(Strength::Use, |why| Strength::of(why, !ground.premises.is_empty()))
    }
}

impl Derivation {
    /// A shortest way to the fact from the strongest pins that lead to it. Empty if it is false.
    pub fn chain(&self, fact: Liveness) -> Vec<Link> {
        let uses = self.uses();
        let mut search = Search::new(self, &uses);
        for limit in [Strength::Use, Strength::Rule, Strength::Convention, Strength::Evidence] {
            search.resume(|ground| Strength::of_ground(ground) <= limit);
        }
        let (mut chain, mut next) = (Vec::new(), self.facts.get_index_of(&fact));
        while let Some(index) = next {
            let ground = search.first_grounds[index].expect("each fact has been concluded");
            let Ground { premises, pin } = &self.grounds[ground as usize];
            let condition = premises.get(1).map(|&it| self.facts[it as usize]);
            chain.push(Link { fact: self.facts[index], pin: *pin, condition });
            next = premises.first().map(|&it| it as usize);
        }
        chain.reverse();
        chain
    }

    /// For each rule, what it would keep beyond the app's entry points if there were no other rule
    /// but those that `stay`.
    pub fn kept_by_each(
        &self,
        stays: impl Fn(Place) -> bool + Sync,
    ) -> FxHashMap<Place, Vec<Liveness>> {
        let rule_of = |ground: &Ground| ground.pin.and_then(Why::rule);
        let is_given = |ground: &Ground| match rule_of(ground) {
            Some(rule) => stays(rule),
            None => Strength::of_ground(ground) < Strength::Evidence,
        };
        let uses = self.uses();
        let mut given = Search::new(self, &uses);
        given.resume(is_given);
        let grounds = given.refused.iter().map(|&it| &self.grounds[it as usize]);
        let rules: FxHashSet<Place> = grounds.filter_map(rule_of).collect();
        let kept_by = |rule| {
            let found = given.clone().resume(|it| is_given(it) || rule_of(it) == Some(rule));
            (rule, found.into_iter().map(|fact| self.facts[fact as usize]).collect())
        };
        rules.into_par_iter().map(kept_by).collect()
    }
}

/// A search by breadth, in which a ground waits for the last of its premises.
#[derive(Clone)]
struct Search<'d> {
    derivation: &'d Derivation,
    uses: &'d [SmallVec<[u32; 2]>],
    /// By ground, how many of its premises do not hold yet.
    missing: Vec<u8>,
    /// By fact.
    first_grounds: Vec<Option<u32>>,
    /// The grounds whose premises hold, and that have not been admitted.
    refused: Vec<u32>,
}

impl<'d> Search<'d> {
    fn new(derivation: &'d Derivation, uses: &'d [SmallVec<[u32; 2]>]) -> Search<'d> {
        let missing: Vec<_> = derivation.grounds.iter().map(|it| it.premises.len() as u8).collect();
        let refused = (0..).zip(&missing).filter(|it| *it.1 == 0).map(|it| it.0).collect();
        Search { derivation, uses, missing, first_grounds: vec![None; uses.len()], refused }
    }

    /// Goes on through the grounds that it `admits`, and returns the new facts.
    fn resume(&mut self, admits: impl Fn(&Ground) -> bool) -> Vec<u32> {
        let (mut ready, mut found) =
            (VecDeque::from(std::mem::take(&mut self.refused)), Vec::new());
        while let Some(ground) = ready.pop_front() {
            if !admits(&self.derivation.grounds[ground as usize]) {
                self.refused.push(ground);
                continue;
            }
            for fact in self.derivation.conclusions(ground) {
                if self.first_grounds[fact as usize].is_some() {
                    continue;
                }
                self.first_grounds[fact as usize] = Some(ground);
                found.push(fact);
                for &user in &self.uses[fact as usize] {
                    self.missing[user as usize] -= 1;
                    ready.extend((self.missing[user as usize] == 0).then_some(user));
                }
            }
        }
        found
    }
}
