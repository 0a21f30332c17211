//! Picks the prototypes that stay, and for each other the one that takes its place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::erasure::{Positions, Prototype};
use crate::analysis::size;
use crate::dex::{MethodId, Names, Proto, TypeId};
use crate::transform::{Decline, PassStats};

const CAST_BYTES: usize = 4;
/// With more types to choose from, only all of them are tried, and all that take no cast.
const MAX_CHOICES: u32 = 7;

pub struct Replacement {
    pub old: Prototype,
    pub new: Proto,
    pub erased: Positions,
}

impl Replacement {
    pub fn casters(&self) -> impl Iterator<Item = MethodId> {
        self.old.casts.iter().filter(|it| it.0 & self.erased != 0).map(|it| it.1)
    }

    /// The methods in which a value gets another type.
    pub fn users(&self) -> impl Iterator<Item = MethodId> {
        let readers = self.old.readers.iter().filter(|_| self.erased & 1 != 0);
        self.old.methods.iter().chain(readers).copied()
    }
}

pub fn choose(
    names: &Names<'_>,
    mut all: Vec<Prototype>,
    stats: &mut PassStats,
) -> Vec<Replacement> {
    let mut lists = FxHashMap::<&[TypeId], usize>::default();
    all.iter().for_each(|it| *lists.entry(&names.proto(it.id).params).or_default() += 1);
    let offers = |old: &Prototype| {
        let proto = names.proto(old.id);
        let own_list = if lists[&*proto.params] == 1 { proto.params.len() } else { 0 };
        offers(old, proto, size::proto_bytes(own_list))
    };
    let mut staying = FxHashSet::<Proto>::default();
    all.retain(|it| {
        let is_fixed = it.erasable == 0 || offers(it).is_empty();
        staying.extend(is_fixed.then(|| names.proto(it.id).clone()));
        !is_fixed
    });
    // Only a prototype with more `Object`s can take the place of another, so those come first.
    all.sort_by_key(|it| it.erasable.count_ones());
    let all: Vec<_> = all.into_iter().map(|it| (offers(&it), it)).collect();

    let mut demand = FxHashMap::<Proto, usize>::default();
    for offers in
        all.iter().map(|it| &it.0).filter(|it| it.iter().all(|it| !staying.contains(&it.new)))
    {
        offers.iter().for_each(|offer| *demand.entry(offer.new.clone()).or_default() += offer.gain);
    }
    let mut replacements = Vec::new();
    for (offers, old) in all {
        let own = names.proto(old.id);
        let present = offers.iter().filter(|it| staying.contains(&it.new)).max_by_key(|it| it.gain);
        // A new prototype pays if enough others can follow this one there. Not all of them will.
        let surplus = |it: &&Offer| {
            demand
                .get(&it.new)
                .and_then(|all| all.checked_sub(size::proto_bytes(own.params.len()) * 3 / 2))
        };
        let new = || offers.iter().filter(|it| surplus(it).is_some()).max_by_key(surplus);
        match present.or_else(new).filter(|_| !staying.contains(own)) {
            Some(Offer { new, erased, .. }) => {
                staying.insert(new.clone());
                replacements.push(Replacement { old, new: new.clone(), erased: *erased });
            }
            None => {
                staying.insert(own.clone());
                stats.declined.push(Decline::NoGain);
            }
        }
    }
    replacements
}

struct Offer {
    new: Proto,
    erased: Positions,
    /// In bytes, if the new prototype is there anyway.
    gain: usize,
}

/// The ways to erase some types that cost less than the prototype's `bytes`.
fn offers(old: &Prototype, proto: &Proto, bytes: usize) -> Vec<Offer> {
    let all = old.erasable;
    let sets: Vec<Positions> = if all.count_ones() <= MAX_CHOICES {
        std::iter::successors(Some(all), |&set| Some(set.checked_sub(1)? & all)).collect()
    } else {
        vec![all, old.casts.iter().fold(all, |free, cast| free & !cast.0)]
    };
    let offer = |erased: Positions| {
        let casts = old.casts.iter().filter(|cast| cast.0 & erased != 0).count();
        let gain = bytes.checked_sub(casts * CAST_BYTES + 1)? + 1;
        let ty = |at: u32, ty| if erased.unbounded_shr(at) & 1 == 1 { TypeId::OBJECT } else { ty };
        let params = (1..).zip(&proto.params).map(|(at, &it)| ty(at, it)).collect();
        Some(Offer { new: Proto { returns: ty(0, proto.returns), params }, erased, gain })
    };
    sets.into_iter().filter(|&set| set != 0).filter_map(offer).collect()
}
