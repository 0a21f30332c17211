//! The methods that each call may reach, as far as they have been found.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::cells::Port;
use crate::dex::{Method, MethodId, TypeId};
use crate::program::Selector;

#[derive(Default)]
pub struct Calls<'p, 'a> {
    pub ports: SecondaryMap<MethodId, Option<Port>>,
    /// By the reference that the calls name.
    pub hubs: SecondaryMap<MethodId, Option<Port>>,
    /// For each type, the references with a hub, and the escaped classes at or below it.
    pub hubs_of: SecondaryMap<TypeId, Vec<MethodId>>,
    pub receivers_of: SecondaryMap<TypeId, Vec<TypeId>>,
    /// Each is a hub and a target that it passes on to.
    pub connected: FxHashSet<(MethodId, MethodId)>,
    pub dispatched: FxHashMap<(TypeId, Selector), Targets<'p, 'a>>,
    pub resolved: FxHashMap<MethodId, Targets<'p, 'a>>,
}

#[derive(Clone, Default)]
pub struct Targets<'p, 'a> {
    pub methods: SmallVec<[&'p Method<'a>; 2]>,
    /// Whether unseen code may run instead.
    pub is_open: bool,
}
