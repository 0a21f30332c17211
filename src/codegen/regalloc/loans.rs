//! Loans: registers that hold a constant, or a copy of a value, for a while.
//!
//! At first each operand that cannot be read from a home has a loan of its own, for one
//! instruction. [`Loans::share`] then joins loans of one source, the closest first, wherever a
//! register is free from their common dominator on. Each join saves one load.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::homes::Homes;
use super::regions::{Point, Region, Regions, after, common_step, during, points, straight};
use super::releases::Releases;
use super::seeds::Seed;
use super::windows::Windows;
use crate::analysis::size::{constant_units, move_units};
use crate::codegen::select::{Shape, Step};
use crate::dex::{BYTE, LOW, Reg};
use crate::ir::Value;

/// How many of the following loans of its source each loan tries to join.
const NEIGHBOURS: usize = 3;

/// Sharing stops once it has looked at each point this many times.
const EFFORT_PER_POINT: usize = 400;

pub struct Loan {
    pub source: Value,
    pub reg: Reg,
    /// The step ahead of which it is loaded.
    pub step: usize,
    /// The highest register that its users can read; `None` if they need this very one.
    limit: Option<Reg>,
    needs: SmallVec<[Point; 2]>,
    region: Region,
    joined: Option<usize>,
}

pub struct Loans<'r> {
    loans: Vec<Loan>,
    /// The loan from which a step reads a value.
    operands: FxHashMap<(usize, Value), usize>,
    /// The register that a step writes in place of its result's home.
    results: FxHashMap<usize, Reg>,
    releases: &'r Releases,
}

impl<'r> Loans<'r> {
    /// `None` if the frame has no room for them.
    pub fn new(
        homes: &mut Homes,
        seeds: &[Seed],
        releases: &'r Releases,
        windows: &Windows,
    ) -> Option<Self> {
        let code = homes.code;
        let mut loans = Loans {
            loans: Vec::new(),
            operands: FxHashMap::default(),
            results: FxHashMap::default(),
            releases,
        };
        // An eviction puts a web out of reach at steps that have been served already.
        let mut has_evicted = true;
        while std::mem::take(&mut has_evicted) {
            for index in 0..code.steps.len() {
                loans.serve(homes, index, &mut has_evicted)?;
            }
        }
        let mut fix = |source: Value, reg, step, needs: &[Point], region: Region| {
            if homes.of(source) != Some(reg) {
                let needs = SmallVec::from_slice(needs);
                loans.loans.push(Loan {
                    source,
                    reg,
                    step,
                    limit: None,
                    needs,
                    region,
                    joined: None,
                });
            }
        };
        for seed in seeds {
            // A cast that cannot reach its home loads its own operand.
            let is_redirected = code.steps[seed.step].shape == Shape::InPlace
                && code.steps[seed.step].def.and_then(|def| homes.webs.of(def)) == Some(seed.web)
                && loans.results.contains_key(&seed.step);
            if !is_redirected {
                fix(
                    seed.source,
                    homes.of_web(seed.web)?,
                    seed.step,
                    &seed.needs,
                    seed.region.clone(),
                );
            }
        }
        for (index, step) in code.steps.iter().enumerate() {
            let first = match step.shape {
                Shape::Window => windows.get(&index),
                Shape::InPlace => loans.results.get(&index),
                _ => None,
            };
            let Some(&(mut slot)) = first else { continue };
            for &value in &step.uses {
                fix(value, slot, index, &[during(index)], straight(during(index), during(index)));
                slot += code.words(value);
            }
        }
        Some(loans)
    }

    /// The loads to make.
    pub fn iter(&self) -> impl Iterator<Item = &Loan> {
        self.loans.iter().filter(|loan| loan.joined.is_none())
    }

    pub fn operand(&self, step: usize, value: Value) -> Option<Reg> {
        self.operands.get(&(step, value)).map(|&loan| self.loans[self.find(loan)].reg)
    }

    pub fn result(&self, step: usize) -> Option<Reg> {
        self.results.get(&step).copied()
    }

    /// Lends a register to each operand and result of a step that still needs one.
    fn serve(&mut self, homes: &mut Homes, index: usize, has_evicted: &mut bool) -> Option<()> {
        let code = homes.code;
        let step = &code.steps[index];
        let mut borrow = |homes: &mut Homes, region: &Region, value, limit, wish: Option<Reg>| {
            let (words, taken) = (code.words(value), homes.frame.taken(region.iter().cloned()));
            let wish = wish.filter(|&reg| reg <= LOW && taken.is_free(reg, words));
            let free = wish.or_else(|| taken.first_free(0..=limit, words));
            *has_evicted |= free.is_none();
            let reg = free.or_else(|| homes.evict(region, words, limit))?;
            homes.frame.take(region.iter().cloned(), reg, words);
            Some(reg)
        };
        let is_range = step.shape == Shape::Listed && is_consecutive(homes, step);
        for &source in step.uses.iter().filter(|_| !is_range) {
            let limit = match step.shape {
                Shape::Limited(limit) => limit,
                Shape::TwoAddress { .. } => BYTE,
                Shape::Listed if step.uses.len() == 1 => BYTE,
                Shape::Listed => LOW + 1 - code.words(source),
                Shape::Window | Shape::InPlace => break,
            };
            if homes.of(source).is_some_and(|home| home <= limit)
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
            let wish = released.or(step.def.filter(|_| is_two_address)).and_then(|it| homes.of(it));
            let reg = borrow(homes, &region, source, limit, wish)?;
            let limit = (released.is_none() || wish != Some(reg)).then_some(limit);
            self.operands.insert((index, source), self.loans.len());
            let needs = SmallVec::from_slice(&[need]);
            self.loans.push(Loan { source, reg, step: index, limit, needs, region, joined: None });
        }
        if let Some(def) = step.def
            && homes.of(def)? > step.def_limit()
            && !self.results.contains_key(&index)
        {
            let first = if step.shape == Shape::InPlace { during(index) } else { after(index) };
            let reg = borrow(homes, &straight(first, after(index)), def, step.def_limit(), None)?;
            self.results.insert(index, reg);
        }
        Some(())
    }

    pub fn share(&mut self, homes: &mut Homes, regions: &mut Regions) {
        let webs = homes.webs;
        let may_move =
            |loan: &Loan| webs.of(loan.source).is_none_or(|web| !webs[web].must_stay_put);
        let mut order: Vec<usize> =
            (0..self.loans.len()).filter(|&it| may_move(&self.loans[it])).collect();
        order.sort_unstable_by_key(|&it| (self.loans[it].source, self.loans[it].step, it));
        let mut pairs = Vec::new();
        for (place, &a) in order.iter().enumerate() {
            let first = &self.loans[a];
            let later = order[place + 1..].iter().take(NEIGHBOURS);
            for &b in later.take_while(|&&b| self.loans[b].source == first.source) {
                let area =
                    (self.loans[b].step - first.step) * usize::from(homes.code.words(first.source));
                pairs.push((16 * area / load_units(homes, first.source, first.reg) as usize, a, b));
            }
        }
        pairs.sort_unstable();
        let mut budget = EFFORT_PER_POINT * points(homes.code);
        for (_, a, b) in pairs {
            let (a, b) = (self.find(a), self.find(b));
            if a != b && budget > 0 {
                budget = budget.saturating_sub(self.try_join(homes, regions, a, b));
            }
        }
    }

    /// Returns how many points it looked at.
    fn try_join(&mut self, homes: &mut Homes, regions: &mut Regions, a: usize, b: usize) -> usize {
        let code = homes.code;
        let (first, second) = (&self.loans[a], &self.loans[b]);
        let allowed = |loan: &Loan| loan.limit.map_or(loan.reg..=loan.reg, |limit| 0..=limit);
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

        for loan in [first, second] {
            homes.frame.release(loan.region.iter().cloned(), loan.reg, words);
        }
        let taken = homes.frame.taken_below(allowed.end() + words, region.iter().cloned());
        let Some(reg) = taken.first_free(allowed, words) else {
            for loan in [first, second] {
                homes.frame.take(loan.region.iter().cloned(), loan.reg, words);
            }
            return effort;
        };
        homes.frame.take(region.iter().cloned(), reg, words);
        let limit = first.limit.zip(second.limit).map(|(a, b)| a.min(b));
        let mut needs = std::mem::take(&mut self.loans[a].needs);
        needs.extend_from_slice(&self.loans[b].needs);
        needs.dedup();
        self.loans[a] = Loan { source, reg, step, limit, needs, region, joined: None };
        self.loans[b].joined = Some(a);
        effort
    }

    fn find(&self, mut loan: usize) -> usize {
        while let Some(next) = self.loans[loan].joined {
            loan = next;
        }
        loan
    }
}

/// Whether a call can read its arguments from their homes as a range.
pub fn is_consecutive(homes: &Homes, step: &Step) -> bool {
    let follows = |pair: &[Value]| {
        homes.of(pair[0]).map(|home| home + homes.code.words(pair[0])) == homes.of(pair[1])
    };
    step.uses.iter().all(|&value| homes.of(value).is_some()) && step.uses.windows(2).all(follows)
}

fn load_units(homes: &Homes, source: Value, reg: Reg) -> u32 {
    match homes.code.func.bits(source) {
        Some(bits) => constant_units(bits, homes.code.width(source), reg),
        None => move_units(reg, homes.of(source).unwrap_or(0)),
    }
}
