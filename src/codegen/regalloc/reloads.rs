//! Reloads: registers that hold a constant, or a copy of a value, for a while.
//!
//! At first each operand that is not in a register that it can name has a reload for one
//! instruction. [`Reloads::share`] then joins reloads of one source, the closest first, wherever a
//! register is free from their common dominator on. Each join saves one load.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::assignment::Assignment;
use super::phi_moves::PhiMove;
use super::regions::{Point, Region, Regions, after, common_step, during, points, straight};
use super::releases::Releases;
use super::windows::Windows;
use crate::analysis::size::{constant_units, move_units};
use crate::codegen::select::{Shape, Step};
use crate::dex::{BYTE, LOW, Reg};
use crate::ir::Value;

/// How many of the following reloads of its source each reload tries to join.
const NEIGHBOURS: usize = 3;

/// Sharing stops once it has looked at each point this many times.
const EFFORT_PER_POINT: usize = 400;

pub struct Reload {
    pub source: Value,
    pub reg: Reg,
    /// The step ahead of which it is loaded.
    pub step: usize,
    /// The highest register that its users can read; `None` if they need this very one.
    limit: Option<Reg>,
    needs: SmallVec<[Point; 2]>,
    region: Region,
}

pub struct Reloads<'r> {
    reloads: Vec<Reload>,
    /// Of the reloads that have been joined, the representative stands for all.
    sets: UnionFind<usize>,
    /// The reload from which a step reads a value.
    operands: FxHashMap<(usize, Value), usize>,
    /// The register that a step writes in place of its result's own.
    results: FxHashMap<usize, Reg>,
    releases: &'r Releases,
}

impl<'r> Reloads<'r> {
    /// `None` if the frame has no room for them.
    pub fn new(
        assignment: &mut Assignment,
        phi_moves: &[PhiMove],
        releases: &'r Releases,
        windows: &Windows,
    ) -> Option<Self> {
        let code = assignment.code;
        let mut reloads = Reloads {
            reloads: Vec::new(),
            sets: UnionFind::new_empty(),
            operands: FxHashMap::default(),
            results: FxHashMap::default(),
            releases,
        };
        // An eviction puts a web out of reach at steps that have been served already.
        let mut has_evicted = true;
        while std::mem::take(&mut has_evicted) {
            for index in 0..code.steps.len() {
                reloads.serve(assignment, index, &mut has_evicted)?;
            }
        }
        let mut fix = |source: Value, reg, step, needs: &[Point], region: Region| {
            if assignment.of(source) != Some(reg) {
                let needs = SmallVec::from_slice(needs);
                reloads.sets.new_set();
                reloads.reloads.push(Reload { source, reg, step, limit: None, needs, region });
            }
        };
        for phi_move in phi_moves {
            // A cast that cannot reach its register loads its own operand.
            let is_redirected = code.steps[phi_move.step].shape == Shape::InPlace
                && code.steps[phi_move.step].def.and_then(|def| assignment.webs.of(def))
                    == Some(phi_move.web)
                && reloads.results.contains_key(&phi_move.step);
            if !is_redirected {
                fix(
                    phi_move.source,
                    assignment.of_web(phi_move.web)?,
                    phi_move.step,
                    &phi_move.needs,
                    phi_move.region.clone(),
                );
            }
        }
        for (index, step) in code.steps.iter().enumerate() {
            let first = match step.shape {
                Shape::Window => windows.get(&index),
                Shape::InPlace => reloads.results.get(&index),
                _ => None,
            };
            let Some(&(mut slot)) = first else { continue };
            for &value in &step.uses {
                fix(value, slot, index, &[during(index)], straight(during(index), during(index)));
                slot += code.words(value);
            }
        }
        Some(reloads)
    }

    /// The loads to make.
    pub fn iter(&self) -> impl Iterator<Item = &Reload> {
        (0..self.reloads.len()).filter(|&it| self.sets.find(it) == it).map(|it| &self.reloads[it])
    }

    pub fn operand(&self, step: usize, value: Value) -> Option<Reg> {
        self.operands.get(&(step, value)).map(|&reload| self.reloads[self.sets.find(reload)].reg)
    }

    pub fn result(&self, step: usize) -> Option<Reg> {
        self.results.get(&step).copied()
    }

    /// Lends a register to each operand and result of a step that still needs one.
    fn serve(
        &mut self,
        assignment: &mut Assignment,
        index: usize,
        has_evicted: &mut bool,
    ) -> Option<()> {
        let code = assignment.code;
        let step = &code.steps[index];
        let mut borrow =
            |assignment: &mut Assignment, region: &Region, value, limit, wish: Option<Reg>| {
                let (words, taken) =
                    (code.words(value), assignment.frame.taken(region.iter().cloned()));
                let wish = wish.filter(|&reg| reg <= LOW && taken.is_free(reg, words));
                let free = wish.or_else(|| taken.first_free(0..=limit, words));
                *has_evicted |= free.is_none();
                let reg = free.or_else(|| assignment.evict(region, words, limit))?;
                assignment.frame.take(region.iter().cloned(), reg, words);
                Some(reg)
            };
        let is_range = step.shape == Shape::Listed && is_consecutive(assignment, step);
        for &source in step.uses.iter().filter(|_| !is_range) {
            let limit = match step.shape {
                Shape::Limited(limit) => limit,
                Shape::TwoAddress { .. } => BYTE,
                Shape::Listed if step.uses.len() == 1 => BYTE,
                Shape::Listed => LOW + 1 - code.words(source),
                Shape::Window | Shape::InPlace => break,
            };
            if assignment.of(source).is_some_and(|assigned| assigned <= limit)
                || self.operands.contains_key(&(index, source))
            {
                continue;
            }
            let outlasts_write =
                step.action.is_some_and(|it| code.devices.result_must_not_overlap_operands(it));
            let need = if outlasts_write { after(index) } else { during(index) };
            let region = straight(during(index), need);
            let is_two_address = matches!(step.shape, Shape::TwoAddress { .. });
            let released = self.releases.get(&index).filter(|_| source == step.uses[0]).copied();
            let wish =
                released.or(step.def.filter(|_| is_two_address)).and_then(|it| assignment.of(it));
            let reg = borrow(assignment, &region, source, limit, wish)?;
            let limit = (released.is_none() || wish != Some(reg)).then_some(limit);
            self.operands.insert((index, source), self.reloads.len());
            let needs = SmallVec::from_slice(&[need]);
            self.sets.new_set();
            self.reloads.push(Reload { source, reg, step: index, limit, needs, region });
        }
        if let Some(def) = step.def
            && assignment.of(def)? > step.def_limit()
            && !self.results.contains_key(&index)
        {
            let first = if step.shape == Shape::InPlace { during(index) } else { after(index) };
            let reg =
                borrow(assignment, &straight(first, after(index)), def, step.def_limit(), None)?;
            self.results.insert(index, reg);
        }
        Some(())
    }

    pub fn share(&mut self, assignment: &mut Assignment, regions: &mut Regions) {
        let webs = assignment.webs;
        let may_move =
            |reload: &Reload| webs.of(reload.source).is_none_or(|web| !webs[web].must_stay_put);
        let mut order: Vec<usize> =
            (0..self.reloads.len()).filter(|&it| may_move(&self.reloads[it])).collect();
        order.sort_unstable_by_key(|&it| (self.reloads[it].source, self.reloads[it].step, it));
        let mut pairs = Vec::new();
        for (place, &a) in order.iter().enumerate() {
            let first = &self.reloads[a];
            let later = order[place + 1..].iter().take(NEIGHBOURS);
            for &b in later.take_while(|&&b| self.reloads[b].source == first.source) {
                let area = (self.reloads[b].step - first.step)
                    * usize::from(assignment.code.words(first.source));
                pairs.push((
                    16 * area / load_units(assignment, first.source, first.reg) as usize,
                    a,
                    b,
                ));
            }
        }
        pairs.sort_unstable();
        let mut budget = EFFORT_PER_POINT * points(assignment.code);
        for (_, a, b) in pairs {
            let (a, b) = (self.sets.find(a), self.sets.find(b));
            if a != b && budget > 0 {
                budget = budget.saturating_sub(self.try_join(assignment, regions, a, b));
            }
        }
    }

    /// Returns how many points it looked at.
    fn try_join(
        &mut self,
        assignment: &mut Assignment,
        regions: &mut Regions,
        a: usize,
        b: usize,
    ) -> usize {
        let code = assignment.code;
        let (first, second) = (&self.reloads[a], &self.reloads[b]);
        let allowed =
            |reload: &Reload| reload.limit.map_or(reload.reg..=reload.reg, |limit| 0..=limit);
        let (of_first, of_second) = (allowed(first), allowed(second));
        let allowed =
            *of_first.start().max(of_second.start())..=*of_first.end().min(of_second.end());
        if allowed.is_empty() {
            return 0;
        }
        let (source, words) = (first.source, code.words(first.source));
        let step = common_step(code, first.step, second.step, code.func.bits(source).is_some());
        let needs = first.needs.iter().chain(&second.needs).copied();
        let region = regions.find(during(step), needs);
        let points: usize = region.iter().map(ExactSizeIterator::len).sum();
        let effort = points + first.needs.len() + second.needs.len();

        for reload in [first, second] {
            assignment.frame.release(reload.region.iter().cloned(), reload.reg, words);
        }
        let taken = assignment.frame.taken_below(allowed.end() + words, region.iter().cloned());
        let Some(reg) = taken.first_free(allowed, words) else {
            for reload in [first, second] {
                assignment.frame.take(reload.region.iter().cloned(), reload.reg, words);
            }
            return effort;
        };
        assignment.frame.take(region.iter().cloned(), reg, words);
        let limit = first.limit.zip(second.limit).map(|(a, b)| a.min(b));
        let mut needs = std::mem::take(&mut self.reloads[a].needs);
        needs.extend_from_slice(&self.reloads[b].needs);
        needs.dedup();
        self.sets.union(a, b);
        self.reloads[self.sets.find(a)] = Reload { source, reg, step, limit, needs, region };
        effort
    }
}

/// Whether a call can read its arguments from their own registers as a range.
pub fn is_consecutive(assignment: &Assignment, step: &Step) -> bool {
    let follows = |pair: &[Value]| {
        assignment.of(pair[0]).map(|assigned| assigned + assignment.code.words(pair[0]))
            == assignment.of(pair[1])
    };
    step.uses.iter().all(|&value| assignment.of(value).is_some())
        && step.uses.windows(2).all(follows)
}

fn load_units(assignment: &Assignment, source: Value, reg: Reg) -> u32 {
    match assignment.code.func.bits(source) {
        Some(bits) => constant_units(bits, assignment.code.width(source), reg),
        None => move_units(reg, assignment.of(source).unwrap_or(0)),
    }
}
