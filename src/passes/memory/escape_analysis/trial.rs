//! Changes that are made for the sake of an allocation, and kept only if that goes.
//!
//! On a copy of the function, a trial inlines the calls that virtual objects get to and those that
//! return new ones, and [splits](super::split) the paths that make objects real. The copy may be
//! illegal meanwhile: it may use private fields, lack frames, and take a receiver's class from one
//! turn of a loop. Then the objects are removed. If a change has helped none, or has left anything
//! illegal behind, the trial is dropped, and the next goes without that change.

use std::borrow::Cow;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::cases::{self, Tags};
use super::flow::{Analysis, Obstacle, ObstacleKind, Outcome};
use super::log::{Change, Entry, Key, Shape, SpeculationLog};
use super::materialize::may_catch_errors;
use super::{Limits, liveness, sites, split};
use crate::analysis::fit::Fit;
use crate::analysis::size;
use crate::dex::{Dispatch, MethodId, TypeId};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op};
use crate::passes::interprocedural::inline::{Inliner, Spliced};
use crate::transform::compiler::slows_compiler;
use crate::transform::retry::retry;
use crate::transform::schedule::units;
use crate::transform::{Context, Decline, Goal};

/// The last of them changes nothing.
const MAX_TRIALS: usize = 5;
const MAX_INLINING_DEPTH: usize = 6;
/// Instructions that a trial may add, and those that it may duplicate for one allocation.
const MAX_ADDED: usize = 600;
const MAX_DUPLICATED: usize = 40;
/// The code units that a hot method may gain for each allocation, unless the goal is speed.
const UNITS_PER_ALLOCATION: usize = 48;
/// An allocation in a loop counts as this many.
const LOOP_WEIGHT: usize = 4;
/// A longer array is quicker to index than to switch over.
const MAX_ENUMERATED: usize = 4;

#[derive(Default)]
pub struct Verdict {
    /// The new function, and the class of each allocation that has gone or moved.
    pub improved: Option<(Function, Vec<TypeId>)>,
    pub declined: Vec<Decline>,
}

/// `given_up` lasts from one call to the next, as the function's ids do.
pub fn run(
    context: &Context,
    func: &Function,
    limits: Limits,
    given_up: &mut FxHashSet<Inst>,
) -> Verdict {
    let (mut declined, mut work) = (Vec::new(), 0);
    let improved = retry(MAX_TRIALS, |attempt| {
        let may_change = !attempt.is_last
            && work < limits.most_work
            && !attempt.withdrawn.contains(&Blamed::All);
        let mut trial = Trial {
            context,
            limits,
            inliner: None,
            given_up,
            func: Cow::Borrowed(func),
            log: SpeculationLog::default(),
            banned: attempt.withdrawn.clone(),
            declined: &mut declined,
            work: &mut work,
            duplicated: SecondaryMap::new(),
        };
        let mut survey = trial.survey(&[]);
        while may_change && trial.remove_obstacles(&survey, func.size()) {
            survey = trial.survey(&[]);
        }
        let Candidates { sites, classes, outcome, declined: reasons, .. } = trial.settle(survey);
        let Trial { func: new, log, banned, given_up, .. } = trial;
        given_up.extend(log.unhelped(&sites));
        if sites.is_empty() {
            declined.extend(reasons);
            return Ok(None);
        }
        let mut failed: Vec<Blamed> = log.useless(&sites).map(Blamed::Change).collect();
        let (mut improved, weight) = (None, weight(&new, &sites));
        if let Some(outcome) = outcome.filter(|_| failed.is_empty()) {
            let mut new = new.into_owned();
            outcome.rewrite.apply(&mut new);
            for (key, reason) in log.illegal(context, &new) {
                failed.push(Blamed::Change(key));
                declined.push(reason);
            }
            improved = Some((new, classes));
        }
        let is_too_large = |(new, _): &(Function, _)| {
            let [new, old] = [new, func].map(|it| size::inlined_units(it) as usize);
            let is_dear = match context.plan.goal {
                _ if !limits.is_hot => new >= old,
                Goal::Speed => false,
                _ => new > old + UNITS_PER_ALLOCATION * weight,
            };
            is_dear || slows_compiler(new, old, false)
        };
        if !failed.is_empty() {
            Err(failed.into_iter().chain(banned).collect())
        } else if !log.changes.is_empty() && improved.as_ref().is_some_and(is_too_large) {
            declined.push(Decline::NoGain);
            Err(vec![Blamed::All])
        } else {
            declined.extend(reasons);
            Ok(improved)
        }
    });
    Verdict { improved: improved.flatten(), declined }
}

/// About how many objects the allocations make in one call.
fn weight(func: &Function, sites: &[Inst]) -> usize {
    let is_cyclic = Cfg::of(func).cyclic_blocks(func);
    let places = func.placed_insts().filter(|place| sites.contains(&place.1));
    places.map(|(block, _)| if is_cyclic[block] { LOOP_WEIGHT } else { 1 }).sum()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Blamed {
    Change(Key),
    /// The changes together have made the function too large.
    All,
}

struct Trial<'t, 'p, 'a> {
    context: &'t Context<'p, 'a>,
    limits: Limits,
    /// The allocations, by their roots, for which a trial has done all it could in vain.
    given_up: &'t mut FxHashSet<Inst>,
    /// `None` until it is needed.
    inliner: Option<Inliner<'t, 'p, 'a>>,
    func: Cow<'t, Function>,
    log: SpeculationLog,
    banned: FxHashSet<Blamed>,
    declined: &'t mut Vec<Decline>,
    work: &'t mut usize,
    duplicated: SecondaryMap<Inst, usize>,
}

#[derive(Default)]
struct Candidates {
    /// The allocations that start virtual objects.
    sites: Vec<Inst>,
    /// The class of each.
    classes: Vec<TypeId>,
    factories: Vec<Inst>,
    /// `None` if there are no such allocations.
    outcome: Option<Outcome>,
    declined: Vec<Decline>,
}

impl Trial<'_, '_, '_> {
    /// Analyzes the function as it is now, with the `pinned` allocations left as they are.
    fn survey(&mut self, pinned: &[Inst]) -> Candidates {
        let (context, func) = (self.context, &*self.func);
        *self.work += func.size();
        let cfg = Cfg::of(func);
        let model = context.effects(func, &cfg);
        let sites::Candidates { mut sites, factories, declined } =
            sites::find(context, &model, &self.log, self.limits);
        sites.retain(|site| !pinned.contains(&site.inst));
        let mut survey = Candidates { factories, declined, ..Candidates::default() };
        if sites.is_empty() {
            return survey;
        }
        let found = sites.iter().map(|site| (site.inst, site.class)).unzip();
        let mut landings = func.blocks().filter(|&block| func.is_landing(block));
        survey.outcome = liveness::live_values(&model, &cfg, &sites).and_then(|live| {
            let analysis = Analysis {
                context,
                func,
                cfg: &cfg,
                model: &model,
                fit: Fit::new(context.program, &model),
                log: &self.log,
                sites,
                live,
                is_common: cfg.common_blocks(func),
                catches_errors: landings.any(|it| may_catch_errors(context.program, func, it)),
            };
            analysis.solve()
        });
        match survey.outcome {
            Some(_) => (survey.sites, survey.classes) = found,
            None => survey.declined.push(Decline::TooLarge),
        }
        survey
    }

    /// Pins allocations until all that are left are better off virtual.
    fn settle(&mut self, mut survey: Candidates) -> Candidates {
        let (mut pinned, mut declined) = (Vec::new(), Vec::new());
        let limit = *self.work + self.limits.most_work;
        while let Some(outcome) = &survey.outcome {
            let objection = |(number, &inst): (usize, &Inst)| {
                Some((inst, outcome.fates.objection(number, self.limits.is_hot)?))
            };
            let (insts, reasons): (Vec<Inst>, Vec<Decline>) =
                survey.sites.iter().enumerate().filter_map(objection).unzip();
            if insts.is_empty() {
                break;
            }
            declined.extend(reasons);
            pinned.extend(if *self.work < limit { insts } else { survey.sites });
            survey = self.survey(&pinned);
        }
        survey.declined.extend(declined);
        survey
    }

    /// Returns whether the function has changed. `size` is what it had before the trial.
    fn remove_obstacles(&mut self, survey: &Candidates, size: usize) -> bool {
        let is_open = |site: &Inst| !self.given_up.contains(&self.log.root(*site));
        let obstacles = survey.outcome.iter().flat_map(|outcome| &outcome.obstacles);
        let obstacles: Vec<_> = obstacles.filter(|it| it.sites.iter().any(is_open)).collect();
        let factories: Vec<_> = survey.factories.iter().copied().filter(is_open).collect();
        let changes = self.log.changes.len();
        let has_room = |trial: &Self| {
            *trial.work < trial.limits.most_work && trial.func.size() < size + MAX_ADDED
        };
        for Obstacle { kind, sites } in &obstacles {
            if let ObstacleKind::Call(call, receiver, ref tags) = *kind
                && has_room(self)
            {
                self.inline(call, (receiver, tags), sites, survey.factories.contains(&call));
            }
        }
        for call in factories {
            if has_room(self) {
                self.inline(call, (None, &Tags::new()), &[], true);
            }
        }
        if self.log.changes.len() > changes {
            return true;
        }
        // Inlining may have made these needless. Each leaves the survey stale.
        let may_split = self.limits.is_hot && has_room(self);
        obstacles.into_iter().filter(|_| may_split).any(|Obstacle { kind, sites }| match kind {
            ObstacleKind::Merge(block, preds) => self.duplicate(*block, preds, sites).is_some(),
            ObstacleKind::Index(access, shape) => self.enumerate(*access, *shape, sites).is_some(),
            ObstacleKind::Call(..) => false,
        })
    }

    fn inline(
        &mut self,
        call: Inst,
        (receiver, tags): (Option<Shape>, &Tags),
        sites: &[Inst],
        is_factory: bool,
    ) -> Option<()> {
        let (context, block) = (self.context, self.block_of(call)?);
        let is_dispatched =
            matches!(self.func[call].op, Op::Invoke(Dispatch::Virtual | Dispatch::Interface, _));
        let guess = receiver.filter(|_| is_dispatched);
        let inliner = self.inliner.get_or_insert_with(|| Inliner::new(context, &self.func));
        inliner.is_trial = true;
        inliner.forget_values();
        let host = context.program.names.method(self.func.method).class;
        let home = self.log.inlinee(call).unwrap_or(host);
        let target = inliner.target_from(home, &self.func, call, guess.map(|shape| shape.0))?;
        let key = self.key(call, Some(target.id))?;
        if !self.limits.admits(context, self.func.method, target)
            || self.log.history(call).count() >= MAX_INLINING_DEPTH
        {
            return None;
        }
        let case = cases::select(context, target, tags);
        let length =
            case.as_ref().map_or(units(target), |it| size::inlined_units(&it.func) as usize);
        if length > self.limits.most_units {
            return None;
        }
        let (part, trap) = case.map(|it| (it.func, it.trap)).unzip();

        let inliner = self.inliner.as_mut()?;
        inliner.forget_values();
        // The cast tells the inliner the class. It has to fold, which proves the guess.
        let func = self.func.to_mut();
        let cast = guess.map(|(class, _)| {
            let (object, named) = (func.args(call)[0], func.add_value(Kind::Ref));
            let cast = func.add_inst(Op::CheckCast(class), &[object], Some(named));
            func.insert_before(block, call, cast);
            func.args_mut(call)[0] = named;
            cast
        });
        let callee = match inliner.part_of_callee(func, (block, call), target, part) {
            Ok(callee) => callee,
            Err(reason) => {
                if let Some(cast) = cast {
                    func.args_mut(call)[0] = func.args(cast)[0];
                    func.remove_insts(vec![cast]);
                }
                self.declined.push(reason);
                self.banned.insert(Blamed::Change(key));
                return None;
            }
        };
        let first_new = func.size();
        let Spliced { stand_ins, copies } = inliner.splice(func, block, call, callee);

        let outer = self.log.entries[call];
        let entry = self.record(call, key, sites, is_factory);
        let inlinee = Some(context.program.names.method(target.id).class).filter(|&it| it != host);
        for inst in (first_new..self.func.size()).map(Inst::new) {
            let is_frameless = match stand_ins.contains(&inst) {
                true => outer.is_frameless,
                false => !context.plan.writes_mapping,
            };
            self.log.entries[inst] = Entry { inlinee, is_frameless, ..entry };
        }
        cast.inspect(|&cast| self.log.entries[cast] = Entry { guess, ..entry });
        if let Some(trap) = trap.and_then(|trap| copies[trap]) {
            self.log.entries[trap] = Entry { guess: receiver, ..entry };
        }
        Some(())
    }

    fn duplicate(&mut self, block: Block, preds: &[Block], sites: &[Inst]) -> Option<()> {
        let (terminator, length) = (self.func.terminator(block), self.func[block].insts.len());
        let key = self.key(terminator, None)?;
        let (names, cfg) = (&self.context.program.names, Cfg::of(&self.func));
        let is_made = |value| sites.iter().any(|&site| self.func[site].result == Some(value));
        // An object that only lives on through the block would need all of its life duplicated.
        let is_chosen =
            self.func[block].phis.iter().flat_map(|it| &it.inputs).any(|it| is_made(it.1));
        if (!is_chosen && self.context.plan.goal != Goal::Speed)
            || sites.iter().any(|&site| self.duplicated[site] + length > MAX_DUPLICATED)
            || !split::can_duplicate(names, &self.func, &cfg, block)
        {
            return None;
        }
        sites.iter().for_each(|&site| self.duplicated[site] += length);
        self.record(terminator, key, sites, false);
        for (copy, model) in split::duplicate(self.func.to_mut(), block, preds) {
            let root = Some(self.log.root(model));
            self.log.entries[copy] = Entry { root, ..self.log.entries[model] };
        }
        Some(())
    }

    /// Only for the counter of a loop, which mostly visits each element once.
    fn enumerate(&mut self, access: Inst, shape: Shape, sites: &[Inst]) -> Option<()> {
        let (key, block) = (self.key(access, None)?, self.block_of(access)?);
        let &[.., array, index] = self.func.args(access) else { return None };
        let is_counter = self.func.phis().any(|phi| phi.result == index);
        // Such an array is what an earlier switch has left to throw on.
        let is_decoy = self.func[block].insts.iter().any(|&it| self.func[it].result == Some(array));
        if !is_counter || is_decoy || !(1..=MAX_ENUMERATED).contains(&shape.1) {
            return None;
        }
        let entry = Entry { guess: Some(shape), ..self.record(access, key, sites, false) };
        for (copy, _) in split::enumerate_index(self.func.to_mut(), block, access, shape) {
            self.log.entries[copy] = entry;
        }
        Some(())
    }

    /// `None` if the change has failed before.
    fn key(&self, inst: Inst, callee: Option<MethodId>) -> Option<Key> {
        Some((self.log.root(inst), callee))
            .filter(|&key| !self.banned.contains(&Blamed::Change(key)))
    }

    /// Notes a change at an instruction, and returns the entry for what that brings in.
    fn record(&mut self, inst: Inst, key: Key, sites: &[Inst], is_factory: bool) -> Entry {
        let (parent, sites) = (self.log.entries[inst].change, SmallVec::from_slice(sites));
        self.log.changes.push(Change { key, parent, sites, is_factory });
        Entry { change: Some(self.log.changes.len() - 1), root: Some(key.0), ..Entry::default() }
    }

    fn block_of(&self, inst: Inst) -> Option<Block> {
        self.func.placed_insts().find(|it| it.1 == inst).map(|it| it.0)
    }
}
