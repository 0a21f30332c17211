//! Why things are reachable: every inference that the trace makes, as a graph.
//!
//! A fact holds if all premises of one of its inferences hold. So the rules that a fact cannot do
//! without are those that *each* of its inferences needs, by its pin or through a premise. These are
//! the equations of dominators, with a union where two premises meet. Solving them once answers
//! "what if this rule were deleted?" for all rules, which would otherwise take a trace for each.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::liveness::Liveness;
use crate::program::Why;
use crate::rules::Place;

/// Sorted.
pub type RuleSet = SmallVec<[Place; 2]>;

#[derive(Default)]
pub struct Derivation {
    pub(super) facts: IndexSet<Liveness, FxBuildHasher>,
    /// A fact is concluded before it is a premise.
    inferences: Vec<Inference>,
    pub(super) grounds: Vec<Ground>,
    /// By fact.
    needs: Vec<RuleSet>,
}

/// Indexes of a ground and of the fact that follows from it.
#[derive(Clone, Copy)]
struct Inference {
    ground: u32,
    fact: u32,
}

pub(super) struct Ground {
    /// A chain leads through the first.
    pub(super) premises: SmallVec<[u32; 2]>,
    pub(super) pin: Option<Why>,
}

impl Derivation {
    /// The rules of which deleting any one would make the fact false. `None` if it is false now.
    pub fn needs(&self, fact: Liveness) -> Option<&RuleSet> {
        Some(&self.needs[self.facts.get_index_of(&fact)?])
    }

    /// Each fact that holds, with what it [needs](Self::needs).
    pub fn into_needs(self) -> impl Iterator<Item = (Liveness, RuleSet)> {
        self.facts.into_iter().zip(self.needs)
    }

    pub(super) fn assume(
        &mut self,
        premises: impl IntoIterator<Item = Liveness>,
        pin: Option<Why>,
    ) {
        let index = |fact| self.facts.get_index_of(&fact).expect("a premise holds") as u32;
        self.grounds.push(Ground { premises: premises.into_iter().map(index).collect(), pin });
    }

    pub(super) fn conclude(&mut self, fact: Liveness) {
        let (ground, fact) = (self.grounds.len() as u32 - 1, self.facts.insert_full(fact).0 as u32);
        self.inferences.push(Inference { ground, fact });
    }

    /// Each fact starts with what its first inference needs, and the sets shrink from there.
    pub(super) fn solve(&mut self) {
        self.inferences.shrink_to_fit();
        self.grounds.shrink_to_fit();
        self.needs.reserve_exact(self.facts.len());
        let mut shrunk = Vec::new();
        for inferences in self.inferences.chunk_by(|a, b| a.ground == b.ground) {
            self.grounds[inferences[0].ground as usize].infer(
                inferences,
                &mut self.needs,
                &mut shrunk,
            );
        }
        let uses = self.uses();
        while let Some(fact) = shrunk.pop() {
            for &ground in &uses[fact as usize] {
                let inferences = conclusions(&self.inferences, ground);
                self.grounds[ground as usize].infer(inferences, &mut self.needs, &mut shrunk);
            }
        }
    }

    pub(super) fn conclusions(&self, ground: u32) -> impl Iterator<Item = u32> {
        conclusions(&self.inferences, ground).iter().map(|it| it.fact)
    }

    /// For each fact, the grounds that have it as a premise.
    pub(super) fn uses(&self) -> Vec<SmallVec<[u32; 2]>> {
        let mut uses = vec![SmallVec::new(); self.facts.len()];
        for (index, ground) in (0..).zip(&self.grounds) {
            ground.premises.iter().for_each(|&fact| uses[fact as usize].push(index));
        }
        uses
    }
}

impl Ground {
    /// Narrows the needs of the conclusions to this ground's, and lists those that have changed.
    fn infer(&self, inferences: &[Inference], needs: &mut Vec<RuleSet>, shrunk: &mut Vec<u32>) {
        let mut rules = SmallVec::<[Place; 16]>::from_iter(self.pin.and_then(Why::rule));
        for &premise in &self.premises {
            let is_first = rules.is_empty();
            rules.extend_from_slice(&needs[premise as usize]);
            if !is_first {
                rules.sort_unstable();
                rules.dedup();
            }
        }
        for &Inference { fact, .. } in inferences {
            match needs.get_mut(fact as usize) {
                None => needs.push(RuleSet::from_slice(&rules)),
                Some(own) if own.iter().all(|it| rules.contains(it)) => {}
                Some(own) => {
                    own.retain(|it| rules.contains(it));
                    shrunk.push(fact);
                }
            }
        }
    }
}

fn conclusions(inferences: &[Inference], ground: u32) -> &[Inference] {
    let rest = &inferences[inferences.partition_point(|it| it.ground < ground)..];
    &rest[..rest.iter().take_while(|it| it.ground == ground).count()]
}
