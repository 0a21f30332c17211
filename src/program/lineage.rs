//! What each definition was called in the input, so that mappings and profiles can follow it.

use std::hash::Hash;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{FieldId, MethodId, TypeId};

#[derive(Clone, Default)]
pub struct Lineage {
    pub is_restructured: bool,
    /// `None` without the input's mapping.
    pub(super) outlines: Option<FxHashSet<MethodId>>,
    pub(super) new_outlines: FxHashSet<MethodId>,
    /// The lines for which the input's mapping rewrites the frames of an exception.
    pub(super) null_checks: FxHashMap<MethodId, Vec<RangeInclusive<u32>>>,
    pub classes: Origins<TypeId>,
    pub fields: Origins<FieldId>,
    pub methods: Origins<MethodId>,
}

/// Lists only the definitions whose name is not the input's.
#[derive(Clone)]
pub struct Origins<Id>(pub(super) FxHashMap<Id, Option<Id>>);

impl<Id> Default for Origins<Id> {
    fn default() -> Self {
        Origins(FxHashMap::default())
    }
}

impl<Id: Copy + Eq + Hash> Origins<Id> {
    pub fn origin(&self, id: Id) -> Option<Id> {
        self.0.get(&id).copied().unwrap_or(Some(id))
    }

    /// Records a definition that Dexhone has made.
    pub fn add(&mut self, id: Id) {
        self.0.insert(id, None);
    }

    pub fn forget(&mut self, id: Id) {
        self.0.remove(&id);
    }

    /// `renames` has the old and the new name of every definition, so names may be swapped.
    pub fn rename(&mut self, renames: Vec<(Id, Id)>) {
        let origins = renames.into_iter().map(|(old, new)| (new, self.origin(old)));
        self.0 = origins.filter(|&(new, origin)| origin != Some(new)).collect();
    }
}
