//! Puts each class into the group where it saves the most.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::candidates::Candidate;
use crate::analysis::size::{self, ACCESS_BYTES, CLASS_BYTES, FIELD_BYTES, METHOD_BYTES};
use crate::dex::{Access, MethodId, TypeId};
use crate::program::{Item, Selector};
use crate::transform::{Decline, PassStats};

/// A call dispatches among no more, and all their numbers fit a byte.
const MAX_CLASSES: usize = 32;
/// Keeps each method well below the sizes that ART's compiler gives up on.
const MAX_CODE_UNITS: usize = 4000;
/// No object gets more fields that it does not use.
const MAX_IDLE_FIELDS: usize = 3;
/// A class tries only so many of the latest groups.
const MAX_TRIES: usize = 16;

/// A case of a switch, with the moves that its neighbours cause.
const BRANCH_BYTES: usize = 8;
/// The number as an argument.
const ARGUMENT_BYTES: usize = 3;
/// A load, a constant and a branch, after `instance-of`.
const TEST_BYTES: usize = 14;

/// The first class takes in the others. The number of each is its place.
#[derive(Default)]
pub struct Group {
    pub classes: Vec<Candidate>,
    /// How many fields of each type and flags the merged class has.
    fields: FxHashMap<(TypeId, Access), usize>,
    constructors: FxHashSet<Selector>,
    inherited_constructors: FxHashMap<Selector, MethodId>,
    gain: isize,
}

pub fn form(candidates: Vec<Candidate>, stats: &mut PassStats) -> Vec<Group> {
    let mut by_kind = IndexMap::<_, Vec<Group>, FxBuildHasher>::default();
    for candidate in candidates {
        let groups = by_kind.entry(candidate.kind.clone()).or_default();
        let offers = groups.iter().enumerate().rev().take(MAX_TRIES);
        let offers =
            offers.filter_map(|(place, group)| Some((group.gain_from(&candidate)?, place)));
        match offers.max().filter(|&(gain, _)| gain > 0) {
            Some((gain, place)) => groups[place].add(candidate, gain),
            None => {
                let mut group = Group::default();
                // The first class pays for the number, and for reading it in each method.
                let cost = FIELD_BYTES
                    + BRANCH_BYTES * candidate.overrides.len()
                    + group.cost_of(&candidate);
                group.add(candidate, -(cost as isize));
                groups.push(group);
            }
        }
    }
    let (groups, losses): (Vec<_>, Vec<_>) =
        by_kind.into_values().flatten().partition(|it| it.gain > 0);
    for candidate in losses.iter().flat_map(|it| &it.classes) {
        stats.decline(Item::Class(candidate.class), Decline::NoGain);
    }
    groups
}

impl Group {
    /// In bytes. `None` if the class does not fit.
    fn gain_from(&self, candidate: &Candidate) -> Option<isize> {
        let shared =
            |(key, count): (_, usize)| count.min(self.fields.get(&key).copied().unwrap_or(0));
        let shared_fields: usize = field_counts(candidate).into_iter().map(shared).sum();
        let fields = self.fields.values().sum::<usize>() + candidate.fields.len() - shared_fields;
        let all = || self.classes.iter().chain([candidate]);
        let is_same_constructor = |(id, selector): &(MethodId, Selector)| {
            self.inherited_constructors.get(selector).is_none_or(|known| known == id)
        };
        let fits = self.classes.len() < MAX_CLASSES
            && all().map(|it| it.code_units).sum::<usize>() <= MAX_CODE_UNITS
            && all().all(|it| fields <= it.fields.len() + MAX_IDLE_FIELDS)
            && candidate.inherited_constructors.iter().all(is_same_constructor);
        let shared_constructors =
            candidate.constructors.iter().filter(|it| self.constructors.contains(&it.1));
        let saved = CLASS_BYTES
            + size::type_bytes("La/b;".len())
            + FIELD_BYTES * shared_fields
            + (METHOD_BYTES - BRANCH_BYTES)
                * (candidate.overrides.len() + shared_constructors.count())
            + METHOD_BYTES * usize::from(candidate.initializer.is_some());
        fits.then(|| saved as isize - self.cost_of(candidate) as isize)
    }

    /// What it takes to set and test the number.
    fn cost_of(&self, candidate: &Candidate) -> usize {
        let constructors =
            candidate.constructors.iter().filter(|it| !self.constructors.contains(&it.1));
        let forwarders = candidate.inherited_constructors.iter().map(|it| it.1);
        let forwarders = forwarders.filter(|it| !self.inherited_constructors.contains_key(it));
        let new_constructor = ACCESS_BYTES + size::proto_bytes(2);
        new_constructor * constructors.count()
            + (new_constructor + METHOD_BYTES + BRANCH_BYTES)
                * FxHashSet::from_iter(forwarders).len()
            + ARGUMENT_BYTES * candidate.allocators.len()
            + TEST_BYTES * candidate.testers.len()
    }

    fn add(&mut self, candidate: Candidate, gain: isize) {
        for (key, count) in field_counts(&candidate) {
            let known = self.fields.entry(key).or_default();
            *known = count.max(*known);
        }
        self.constructors.extend(candidate.constructors.iter().map(|it| it.1));
        self.inherited_constructors
            .extend(candidate.inherited_constructors.iter().map(|it| (it.1, it.0)));
        self.gain += gain;
        self.classes.push(candidate);
    }
}

fn field_counts(candidate: &Candidate) -> FxHashMap<(TypeId, Access), usize> {
    let mut counts = FxHashMap::default();
    candidate.fields.iter().for_each(|field| *counts.entry(field.1).or_default() += 1);
    counts
}
