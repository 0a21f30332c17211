//! Chooses which sets of constants get a helper, among the calls of one callee.
//!
//! Calls with the same constants start as one summary. A queue holds the summaries that do not pay,
//! by their cheapest argument: the one that saves least over all calls. The first drops that
//! argument, and merges with any summary that it now equals. In the end each call takes the helper
//! that saves it most, and helpers go that add too little to the others.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::calls::{Argument, Call, Constant};
use crate::dex::{Dispatch, Names};
use crate::ir::{Kind, Op};
use crate::transform::helpers::{
    Bits, Input, MAX_FREE_WORDS, Margin, Proposal, Recipe, Site, UNIT,
};

/// An argument that more summaries share loses so little with one of them that none is ranked again.
const MAX_RANKED_AGAIN: usize = 32;
/// How many pairs of a call and a helper are compared. Beyond it, calls stay with their summaries.
const MAX_PAIRS: usize = 1 << 22;

/// Indexes of a callee's distinct pairs of a position and a constant, by rising position.
type Bound = SmallVec<[usize; 6]>;

pub fn choose(names: &Names<'_>, margin: Margin, calls: &[Call]) -> Vec<Proposal> {
    let mut chooser = Chooser::new(names, margin, calls);
    chooser.generalize();
    chooser.assign()
}

struct Chooser<'c, 'a> {
    names: &'c Names<'a>,
    margin: Margin,
    calls: &'c [Call],
    /// The constants that each call passes.
    passed: Vec<Bound>,
    arguments: IndexSet<(usize, Constant), FxBuildHasher>,
    /// What each argument saves, over the summaries that still bind it.
    weights: Vec<Bits>,
    /// The summaries that have bound each argument.
    holders: Vec<Vec<usize>>,
    /// At first one for each call. One that has joined another binds nothing.
    summaries: Vec<CallGroup>,
    roots: FxHashMap<Bound, usize>,
    queue: BTreeSet<(Bits, usize)>,
}

#[derive(Default)]
struct CallGroup {
    bound: Bound,
    totals: Totals,
    calls: Vec<usize>,
    /// Its key in the queue.
    rank: Option<Bits>,
}

/// What some calls spend on each position.
#[derive(Default)]
struct Totals {
    loads: SmallVec<[Bits; 6]>,
    moves: SmallVec<[Bits; 6]>,
    /// What they save whatever is bound.
    fixed: Bits,
    uses_result: bool,
}

impl Totals {
    fn of(call: &Call) -> Totals {
        Totals {
            loads: call.args.iter().map(|arg| arg.load_bits).collect(),
            moves: call.args.iter().map(|arg| arg.move_bits).collect(),
            // A `move-result` is a unit shorter than the `new-instance`.
            fixed: if call.allocation.is_some() { UNIT } else { 0 },
            uses_result: call.result.is_some(),
        }
    }

    fn add(&mut self, other: &Totals) {
        self.loads.iter_mut().zip(&other.loads).for_each(|(own, other)| *own += other);
        self.moves.iter_mut().zip(&other.moves).for_each(|(own, other)| *own += other);
        self.fixed += other.fixed;
        self.uses_result |= other.uses_result;
    }

    fn at(&self, position: usize) -> Bits {
        self.loads[position] + self.moves[position]
    }
}

impl<'c, 'a> Chooser<'c, 'a> {
    fn new(names: &'c Names<'a>, margin: Margin, calls: &'c [Call]) -> Self {
        let mut arguments = IndexSet::default();
        let mut constants = |call: &Call| -> Bound {
            let args = call.args.iter().enumerate();
            let constants = args.filter_map(|(position, arg)| Some((position, arg.constant?.0)));
            constants.map(|it| arguments.insert_full(it).0).collect()
        };
        let passed: Vec<Bound> = calls.iter().map(&mut constants).collect();
        let mut chooser = Chooser {
            names,
            margin,
            calls,
            passed,
            weights: vec![0; arguments.len()],
            holders: vec![Vec::new(); arguments.len()],
            arguments,
            summaries: Vec::new(),
            roots: FxHashMap::default(),
            queue: BTreeSet::new(),
        };
        for (index, call) in calls.iter().enumerate() {
            let (bound, totals) = (chooser.passed[index].clone(), Totals::of(call));
            for &argument in &bound {
                chooser.weights[argument] += totals.at(chooser.arguments[argument].0);
            }
            chooser.summaries.push(CallGroup { bound, totals, calls: vec![index], rank: None });
            if chooser.merge(index) == index {
                chooser.passed[index].iter().for_each(|&it| chooser.holders[it].push(index));
            }
        }
        chooser
    }

    /// Goes on until each summary pays or binds nothing.
    fn generalize(&mut self) {
        (0..self.summaries.len()).for_each(|index| self.rank(index));
        while let Some((_, index)) = self.queue.pop_first() {
            let summary = &mut self.summaries[index];
            self.roots.remove(&summary.bound);
            let cheapest =
                (0..summary.bound.len()).min_by_key(|&it| self.weights[summary.bound[it]]);
            let dropped = summary.bound.remove(cheapest.expect("a ranked summary binds something"));
            self.weights[dropped] -= summary.totals.at(self.arguments[dropped].0);
            summary.rank = None;
            let root = self.merge(index);
            self.rank(root);
            if self.holders[dropped].len() <= MAX_RANKED_AGAIN {
                for holder in self.holders[dropped].clone() {
                    if self.summaries[holder].rank.is_some() {
                        self.enqueue(holder);
                    }
                }
            }
        }
    }

    /// Returns the summary that now stands for this one.
    fn merge(&mut self, index: usize) -> usize {
        let root = *self.roots.entry(self.summaries[index].bound.clone()).or_insert(index);
        if root != index {
            let CallGroup { totals, calls, .. } = std::mem::take(&mut self.summaries[index]);
            self.summaries[root].calls.extend(calls);
            self.summaries[root].totals.add(&totals);
        }
        root
    }

    fn rank(&mut self, index: usize) {
        let CallGroup { bound, totals, .. } = &self.summaries[index];
        if !bound.is_empty() && !self.margin.pays(self.saving(bound, totals), self.cost(index)) {
            self.enqueue(index);
        } else if let Some(rank) = self.summaries[index].rank.take() {
            self.queue.remove(&(rank, index));
        }
    }

    fn enqueue(&mut self, index: usize) {
        let summary = &mut self.summaries[index];
        let rank = summary.bound.iter().map(|&it| self.weights[it]).min().unwrap_or(0);
        if let Some(old) = summary.rank.replace(rank) {
            self.queue.remove(&(old, index));
        }
        self.queue.insert((rank, index));
    }

    fn assign(&self) -> Vec<Proposal> {
        let is_chosen = |&index: &usize| !self.summaries[index].bound.is_empty();
        let mut chosen: Vec<usize> = (0..self.summaries.len()).filter(is_chosen).collect();
        let may_compare = chosen.len() * self.calls.len() <= MAX_PAIRS;
        // For each call, what it saves with each helper that suits it, the best last.
        let mut offers: Vec<Vec<(Bits, usize)>> = Vec::new();
        let mut takers = vec![Vec::new(); self.summaries.len()];
        let mut groups = vec![0; self.calls.len()];
        for (index, group) in self.summaries.iter().enumerate() {
            group.calls.iter().for_each(|&call| groups[call] = index);
        }
        for (call, group) in groups.into_iter().enumerate() {
            let own = [group];
            let helpers = if may_compare { &chosen[..] } else { &own[..] };
            let offer = |&helper: &usize| Some((self.offer(call, helper)?, helper));
            let mut own: Vec<_> = helpers.iter().filter_map(offer).collect();
            own.sort_unstable_by_key(|&(saving, helper)| (saving, Reverse(helper)));
            own.last().into_iter().for_each(|&(_, helper)| takers[helper].push(call));
            offers.push(own);
        }

        chosen.sort_by_key(|&helper| takers[helper].len());
        let mut is_dropped = vec![false; self.summaries.len()];
        for &helper in &chosen {
            let mut advantage = 0;
            for &call in &takers[helper] {
                offers[call].retain(|offer| !is_dropped[offer.1]);
                let mut savings = offers[call].iter().rev().map(|offer| offer.0);
                advantage += savings.next().unwrap_or(0) - savings.next().unwrap_or(0);
            }
            if !self.margin.pays(advantage, self.cost(helper)) {
                is_dropped[helper] = true;
                for call in std::mem::take(&mut takers[helper]) {
                    offers[call].pop();
                    offers[call].last().into_iter().for_each(|&(_, next)| takers[next].push(call));
                }
            }
        }
        let kept = chosen.into_iter().filter(|&helper| !is_dropped[helper]);
        kept.map(|helper| self.propose(helper, &takers[helper])).collect()
    }

    /// What a call saves with a summary's helper, if it can use that and gains by it.
    fn offer(&self, call: usize, summary: usize) -> Option<Bits> {
        let bound = &self.summaries[summary].bound;
        if bound.is_empty() || !bound.iter().all(|it| self.passed[call].contains(it)) {
            return None;
        }
        let call = &self.calls[call];
        let stranded = &call.prelude[self.moving_loads(call, bound)..];
        if call.allocation.as_ref().is_some_and(|it| it.has_effect) && !stranded.is_empty() {
            return None;
        }
        let mut totals = Totals::of(call);
        for &position in stranded.iter().filter(|&&it| call.args[it].idle_load.is_none()) {
            totals.loads[position] = 0;
        }
        Some(self.saving(bound, &totals)).filter(|&saving| saving > 0)
    }

    /// How many loads of the call's prelude move into the helper.
    fn moving_loads(&self, call: &Call, bound: &Bound) -> usize {
        call.prelude.iter().take_while(|&&it| self.constant_at(bound, it).is_some()).count()
    }

    fn constant_at(&self, bound: &Bound, position: usize) -> Option<Constant> {
        bound.iter().map(|&it| self.arguments[it]).find(|it| it.0 == position).map(|it| it.1)
    }

    fn saving(&self, bound: &Bound, totals: &Totals) -> Bits {
        let (mut saving, mut other_moves, mut words) = (totals.fixed, 0, 0);
        for (position, arg) in self.calls[0].args.iter().enumerate() {
            if self.constant_at(bound, position).is_some() {
                saving += totals.at(position);
            } else {
                other_moves += totals.moves[position];
                words += self.names.storage(arg.ty).map_or(0, |it| it.width().words());
            }
        }
        saving + if usize::from(words) <= MAX_FREE_WORDS { other_moves } else { 0 }
    }

    fn cost(&self, summary: usize) -> Bits {
        let CallGroup { bound, totals, .. } = &self.summaries[summary];
        self.recipe(bound, totals.uses_result).estimate(self.names)
    }

    fn recipe(&self, bound: &Bound, uses_result: bool) -> Recipe {
        let Call { callee, args, .. } = &self.calls[0];
        let (mut recipe, object) = (Recipe::default(), Some(Kind::Ref));
        let mut inputs = Vec::new();
        inputs.extend(callee.makes.map(|class| recipe.push(Op::NewInstance(class), &[], object)));
        for (position, arg) in args.iter().enumerate() {
            inputs.push(match self.constant_at(bound, position) {
                Some(Constant::Number(kind, bits)) => Input::Number(kind, bits),
                Some(Constant::Load(op, kind)) => recipe.push(op, &[], Some(kind)),
                Some(Constant::Boxed(method, kind, bits)) => {
                    let number = [Input::Number(kind, bits)];
                    recipe.push(Op::Invoke(Dispatch::Static, method), &number, object)
                }
                None => {
                    recipe.params.push(arg.ty);
                    Input::Param(recipe.params.len() - 1)
                }
            });
        }
        let returns = self.names.proto(self.names.method(callee.method).proto).returns;
        let gives = Kind::of(self.names, returns).filter(|_| uses_result);
        let result = gives.map(|_| (recipe.steps.len(), returns));
        recipe.result = callee.makes.map(|class| (0, class)).or(result);
        recipe.push(Op::Invoke(callee.dispatch, callee.method), &inputs, gives);
        recipe
    }

    fn propose(&self, summary: usize, takers: &[usize]) -> Proposal {
        let bound = &self.summaries[summary].bound;
        let uses_result = takers.iter().any(|&call| self.calls[call].result.is_some());
        let first = &self.calls[takers[0]];
        let constants = self.partition(first, bound).0.into_iter().filter_map(|arg| arg.constant);
        Proposal {
            recipe: self.recipe(bound, uses_result),
            reach: constants.fold(first.reach, |reach, constant| reach.meet(constant.1)),
            sites: takers.iter().filter_map(|&call| self.site(call, summary)).collect(),
        }
    }

    fn site(&self, call: usize, summary: usize) -> Option<Site> {
        let saving = self.offer(call, summary)?;
        let (call, bound) = (&self.calls[call], &self.summaries[summary].bound);
        let (constants, passed) = self.partition(call, bound);
        let moving = &call.prelude[..self.moving_loads(call, bound)];
        let near_loads =
            moving.iter().filter_map(|&position| Some(call.args[position].near_load?.0));
        Some(Site {
            method: call.caller,
            call: call.inst,
            args: passed.iter().map(|arg| arg.value).collect(),
            result: call.result,
            replaced: near_loads.chain(call.allocation.as_ref().map(|it| it.inst)).collect(),
            spare: constants.iter().filter_map(|arg| arg.idle_load).collect(),
            lines: self.lines(call, bound, moving),
            saving,
        })
    }

    /// One for each step of the recipe. A step that has no effect here takes the call's.
    fn lines(&self, call: &Call, bound: &Bound, moving: &[usize]) -> SmallVec<[u32; 4]> {
        let allocation = call.allocation.as_ref().map(|it| it.has_effect.then_some(it.line));
        let constants = bound.iter().map(|&it| self.arguments[it]);
        let loads =
            constants.filter(|it| !matches!(it.1, Constant::Number(..))).map(|(position, _)| {
                let arg = &call.args[position];
                let has_effect = moving.contains(&position) && arg.idle_load.is_none();
                arg.near_load.filter(|_| has_effect).map(|it| it.1)
            });
        let steps = allocation.into_iter().chain(loads).chain([None]);
        steps.map(|line| line.unwrap_or(call.line)).collect()
    }

    /// The arguments that are bound, and those that the call still passes.
    fn partition<'l>(
        &self,
        call: &'l Call,
        bound: &Bound,
    ) -> (Vec<&'l Argument>, Vec<&'l Argument>) {
        let mut positions = 0..;
        call.args
            .iter()
            .partition(|_| positions.next().and_then(|it| self.constant_at(bound, it)).is_some())
    }
}
