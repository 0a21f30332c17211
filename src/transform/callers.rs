//! The callers that candidates change, for a pass whose candidates have sites in many methods.
//!
//! Estimates only pick the candidates. Each caller is generated with all its sites, and what it
//! really saves is shared among them by their weights. When a candidate is withdrawn, only its own
//! callers are generated again.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Context;
use super::schedule::{largest_first, units};
use crate::analysis::size;
use crate::dex::{Code, Method, MethodId};

pub struct Callers<'a, Key, Site>(IndexMap<MethodId, Caller<'a, Key, Site>, FxBuildHasher>);

pub struct Caller<'a, Key, Site> {
    /// Each with its candidate and its weight.
    pub sites: Vec<(Key, f64, Site)>,
    /// The code for these sites, and the bytes that it saves.
    pub code: Option<(Code<'a>, isize)>,
}

/// The new code, and the caller and the candidate of each site in it.
pub type Outcome<'a, Key> = (Vec<(MethodId, Code<'a>)>, Vec<(MethodId, Key)>);

impl<'a, Key: Copy + Eq + Hash + Sync, Site: Sync> Callers<'a, Key, Site> {
    pub fn new(sites: impl IntoIterator<Item = (MethodId, (Key, f64, Site))>) -> Self {
        let mut callers = IndexMap::default();
        for (method, site) in sites {
            let caller = callers.entry(method).or_insert(Caller { sites: Vec::new(), code: None });
            caller.sites.push(site);
        }
        Callers(callers)
    }

    pub fn iter(&self) -> impl Iterator<Item = (MethodId, &Caller<'a, Key, Site>)> {
        self.0.iter().map(|(&method, caller)| (method, caller))
    }

    pub fn withdraw(&mut self, withdrawn: &FxHashSet<Key>) {
        self.0.retain(|_, caller| {
            if caller.sites.extract_if(.., |site| withdrawn.contains(&site.0)).count() > 0 {
                caller.code = None;
            }
            !caller.sites.is_empty()
        });
    }

    pub fn remove(&mut self, methods: &FxHashSet<MethodId>) {
        self.0.retain(|method, _| !methods.contains(method));
    }

    /// Generates each caller that has no code for its sites, and gives those that still have none.
    pub fn generate<'p, Setback: Send>(
        &mut self,
        context: &Context<'p, 'a>,
        generate: impl Fn(&'p Method<'a>, &[(Key, f64, Site)]) -> Result<Code<'a>, Setback> + Sync,
    ) -> Vec<(MethodId, Setback)> {
        let stale = self.iter().filter(|(_, caller)| caller.code.is_none());
        let stale = stale.filter_map(|(id, it)| Some((context.definitions.method(id)?, &it.sites)));
        let results = largest_first(stale, |it| units(it.0), |it| (it.0, generate(it.0, it.1)));
        let mut setbacks = Vec::new();
        for (method, result) in results {
            match result {
                Ok(code) => {
                    let growth = |old| size::growth(&code, old, context.plan.writes_mapping);
                    let saved = -method.code.as_ref().map_or(0, growth);
                    self.0[&method.id].code = Some((code, saved));
                }
                Err(setback) => setbacks.push((method.id, setback)),
            }
        }
        setbacks
    }

    /// Each candidate's share of the bytes that the generated callers save.
    pub fn earnings(&self) -> FxHashMap<Key, f64> {
        let mut earnings = FxHashMap::default();
        for Caller { sites, code } in self.0.values() {
            let Some((_, saved)) = code else { continue };
            let total: f64 = sites.iter().map(|site| site.1).sum();
            for (key, weight, _) in sites {
                *earnings.entry(*key).or_default() += *saved as f64 * weight / total;
            }
        }
        earnings
    }

    pub fn finish(self) -> Outcome<'a, Key> {
        let (mut code, mut sites) = (Vec::new(), Vec::new());
        for (method, caller) in self.0 {
            let Some((new, _)) = caller.code else { continue };
            sites.extend(caller.sites.iter().map(|site| (method, site.0)));
            code.push((method, new));
        }
        (code, sites)
    }
}
