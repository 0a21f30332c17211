//! Which methods name which, read from their code without lifting it.

use cranelift_entity::EntityRef;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::multimap::Multimap;
use crate::dex::{IdKind, Method, MethodId};
use crate::program::Definitions;

/// An edge leads to the method that a call resolves to, and not to the overrides that it may run.
pub struct CallGraph {
    /// By reference.
    resolved: Vec<SmallVec<[MethodId; 2]>>,
    callers: Multimap<MethodId, MethodId>,
}

impl CallGraph {
    /// Only the methods that `counts` are callers.
    pub fn new(
        definitions: &Definitions<'_, '_>,
        counts: impl Fn(MethodId) -> bool + Sync,
    ) -> Self {
        let references = (0..definitions.program.names.count(IdKind::Method)).into_par_iter();
        let resolve = |index| definitions.possible_methods(MethodId::new(index));
        let resolved = references.map(|index| resolve(index).iter().map(|it| it.id).collect());
        let mut graph =
            CallGraph { resolved: resolved.collect(), callers: Multimap::from_iter([]) };
        graph.update(definitions, counts);
        graph
    }

    /// Finds the callers again, after code has changed and declarations have not.
    pub fn update(
        &mut self,
        definitions: &Definitions<'_, '_>,
        counts: impl Fn(MethodId) -> bool + Sync,
    ) {
        let methods = definitions.classes.par_iter().flat_map_iter(|class| &class.methods);
        let calls = methods
            .filter(|it| counts(it.id))
            .flat_map_iter(|caller| self.callees(caller).map(|callee| (callee, caller.id)));
        self.callers = Multimap::from_iter(calls.collect::<Vec<_>>());
    }

    /// The definitions that a reference may resolve to. More than one only where devices differ.
    pub fn resolved(&self, reference: MethodId) -> &[MethodId] {
        &self.resolved[reference.index()]
    }

    /// One for each call, with those of one caller together.
    pub fn callers(&self, method: MethodId) -> &[MethodId] {
        self.callers.get(method)
    }

    /// One for each call.
    pub fn callees(&self, method: &Method<'_>) -> impl Iterator<Item = MethodId> {
        method.calls().flat_map(|(_, reference)| self.resolved(reference)).copied()
    }
}
