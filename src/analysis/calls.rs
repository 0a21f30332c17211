//! Which methods name which, read from their code without lifting it.

use cranelift_entity::{EntityRef, SecondaryMap};
use rayon::prelude::*;
use smallvec::SmallVec;

use crate::dex::{IdKind, Method, MethodId};
use crate::program::Definitions;

/// An edge leads to the method that a call resolves to, and not to the overrides that it may run.
pub struct CallGraph {
    /// By reference.
    resolved: Vec<SmallVec<[MethodId; 2]>>,
    callers: SecondaryMap<MethodId, Vec<MethodId>>,
}

impl CallGraph {
    /// Only the methods that `counts` are callers.
    pub fn new(definitions: &Definitions<'_, '_>, counts: impl Fn(MethodId) -> bool) -> Self {
        let references = (0..definitions.program.names.count(IdKind::Method)).into_par_iter();
        let resolve = |index| definitions.possible_methods(MethodId::new(index));
        let resolved = references.map(|index| resolve(index).iter().map(|it| it.id).collect());
        let mut graph = CallGraph { resolved: resolved.collect(), callers: SecondaryMap::new() };
        let methods = definitions.classes.iter().flat_map(|class| &class.methods);
        let mut callers = SecondaryMap::<MethodId, Vec<_>>::new();
        for caller in methods.filter(|it| counts(it.id)) {
            graph.callees(caller).for_each(|callee| callers[callee].push(caller.id));
        }
        graph.callers = callers;
        graph
    }

    /// The definitions that a reference may resolve to. More than one only where devices differ.
    pub fn resolved(&self, reference: MethodId) -> &[MethodId] {
        &self.resolved[reference.index()]
    }

    /// One for each call, with those of one caller together.
    pub fn callers(&self, method: MethodId) -> &[MethodId] {
        &self.callers[method]
    }

    /// One for each call.
    pub fn callees(&self, method: &Method<'_>) -> impl Iterator<Item = MethodId> {
        method.calls().flat_map(|(_, reference)| self.resolved(reference)).copied()
    }
}
