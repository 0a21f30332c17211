//! Inlines a method into all its callers, and removes it.
//!
//! A method costs its id, its entry in the class and the header of its code, so one with a single
//! caller nearly always pays. Estimates only pick the candidates: the callers are generated, and a
//! callee stays if its share of their growth is more than its removal saves. Callees go before
//! their callers, a layer of the call graph in each round.

use indexmap::{IndexMap, IndexSet};
use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::callee::Callee;
use super::{Inliner, NAME, SUMMARY, calls};
use crate::analysis::calls::CallGraph;
use crate::analysis::size;
use crate::dex::{Code, Method, MethodId, StringId};
use crate::ir::{Block, Function, Inst, Op};
use crate::program::{Changes, Item, KeepFlags, Program};
use crate::transform::schedule::{largest_first, units};
use crate::transform::{
    Context, Decline, Failure, LiftedMethod, PassStats, Plan, ProgramPass, contain,
};

pub static PASS: ProgramPass = ProgramPass { name: NAME, summary: SUMMARY, run };

const MAX_ROUNDS: usize = 5;
/// A caller is generated again without one more callee until its tries have taken this many code
/// units, or are this many. Then all the callees that do not pay are dropped at once.
const CAREFUL_UNITS: usize = 600;
const CAREFUL_TRIES: usize = 3;
/// Bounds the work for one caller, since each splice takes time in proportion to that.
const MAX_CALLS_IN_CALLER: usize = 256;

type MethodSet = IndexSet<MethodId, FxBuildHasher>;

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_none() {
        return;
    }
    let (mut gone, mut declined) = (FxHashSet::default(), FxHashSet::default());
    for round in 1..=MAX_ROUNDS {
        let context = Context::new(program, plan);
        let graph = CallGraph::new(&context.definitions, |method| !gone.contains(&method));
        let chosen = candidates(&context, &graph, &declined, round == MAX_ROUNDS, stats);
        if chosen.is_empty() {
            break;
        }
        declined.extend(&chosen);
        let mut round = Round {
            context: &context,
            graph: &graph,
            chosen,
            all_lifted: FxHashMap::default(),
            stats,
        };
        round.drop_illegal();
        let attempts = round.settle();
        stats.changes += attempts.values().flat_map(|it| it.callees.values()).sum::<usize>();
        gone.extend(attempts.values().flat_map(|it| it.callees.keys()));
        let mut changes = Vec::new();
        for (caller, Attempt { code, callees, .. }) in attempts {
            callees.keys().for_each(|&callee| program.share_flags(callee, caller));
            changes.push((caller, code));
        }
        program.set_code(changes);
    }
    let mut changes = Changes::default();
    gone.into_iter().for_each(|method| changes.remove(Item::Method(method)));
    program.rewrite(changes).expect("no pin holds a candidate");
}

/// The methods that may pay, but for those that call such a method.
fn candidates(
    context: &Context,
    graph: &CallGraph,
    declined: &FxHashSet<MethodId>,
    is_last_round: bool,
    stats: &mut PassStats,
) -> MethodSet {
    let judge = |method: &Method<'_>| {
        let (code, sites) = (method.code.as_ref()?, graph.callers(method.id).len());
        if sites == 0 || declined.contains(&method.id) {
            return None;
        }
        let may_pay = estimated_gain(context, code, sites) > 0;
        Some(match if may_pay { need_of(context, method) } else { Some(Decline::NoGain) } {
            None => Either::Left(method.id),
            Some(reason) => Either::Right((Item::Method(method.id), reason)),
        })
    };
    let (all, refusals): (Vec<_>, Vec<_>) =
        context.methods().into_par_iter().filter_map(judge).collect();
    // They were never tried, so they do not count as declined.
    stats.refusals.extend(refusals);
    let others = |&callee: &MethodId| graph.callers(callee).iter().filter(move |&&it| it != callee);
    let waiting: FxHashSet<MethodId> = all.iter().flat_map(others).copied().collect();
    let is_candidate: FxHashSet<MethodId> = all.iter().copied().collect();
    let holds_up = |callee: &MethodId| others(callee).any(|caller| is_candidate.contains(caller));
    let mut ready: MethodSet = all.into_iter().filter(|it| !waiting.contains(it)).collect();
    // What no candidate waits for can wait itself, so that its callers are generated only once.
    if !is_last_round && ready.iter().any(holds_up) {
        ready.retain(holds_up);
    }
    ready
}

/// The bytes that inlining so many calls and removing the callee may save.
fn estimated_gain(context: &Context, callee: &Code<'_>, sites: usize) -> usize {
    // The call, its result and the return go.
    let growth = 2 * callee.units().saturating_sub(5);
    size::removal_bytes(callee, context.plan.writes_mapping).saturating_sub(growth * sites)
}

/// Why more than the calls that name the method need it.
fn need_of(context: &Context, method: &Method<'_>) -> Option<Decline> {
    let kept = context.program.keep_flags(Item::Method(method.id));
    if kept.intersects(KeepFlags::EXISTENCE | KeepFlags::SHAPE | KeepFlags::CODE) {
        return Some(Decline::Pinned);
    }
    if !context.definitions.stands_alone(method) {
        return Some(Decline::Overrides);
    }
    let is_initializer = context.program.names.method(method.id).name == StringId::CLINIT;
    (is_initializer || context.definitions.triggers_initializer(method))
        .then_some(Decline::Initializes)
}

struct Round<'r, 'p, 'a> {
    context: &'r Context<'p, 'a>,
    graph: &'r CallGraph,
    chosen: MethodSet,
    /// The callers that could be lifted.
    all_lifted: FxHashMap<MethodId, LiftedMethod<'p, 'a>>,
    stats: &'r mut PassStats,
}

/// A caller with all its chosen callees inlined.
struct Attempt<'a> {
    code: Code<'a>,
    growth: isize,
    /// With the number of their calls.
    callees: Sites,
}

/// By caller.
type Attempts<'a> = IndexMap<MethodId, Attempt<'a>, FxBuildHasher>;
type Sites = IndexMap<MethodId, usize, FxBuildHasher>;

/// Why a caller could not take in all its callees.
enum Setback {
    Declined(MethodId, Decline),
    TooLarge,
    Failed(Failure),
}

impl<'p, 'a> Round<'_, 'p, 'a> {
    fn callers_of<'m>(
        &self,
        callees: impl IntoIterator<Item = &'m MethodId>,
    ) -> Vec<&'p Method<'a>> {
        let callers = callees.into_iter().flat_map(|&callee| self.graph.callers(callee));
        let callers: MethodSet = callers.copied().collect();
        callers.into_iter().filter_map(|id| self.context.definitions.method(id)).collect()
    }

    fn chosen_callee(&self, func: &Function, call: Inst) -> Option<MethodId> {
        let Op::Invoke(_, named) = func[call].op else { return None };
        self.graph.resolved(named).iter().copied().find(|it| self.chosen.contains(it))
    }

    /// The chosen callees of a method's present code.
    fn sites(&self, caller: &Method<'_>) -> Sites {
        let mut sites = Sites::default();
        for callee in self.graph.callees(caller).filter(|it| self.chosen.contains(it)) {
            *sites.entry(callee).or_default() += 1;
        }
        sites
    }

    fn decline(&mut self, callee: MethodId, reason: Decline) {
        if self.chosen.swap_remove(&callee) {
            self.stats.decline(Item::Method(callee), reason);
        }
    }

    /// Lifts the callers, and spares generating them for a callee that one of them cannot take.
    fn drop_illegal(&mut self) {
        let examine = |caller: &'p Method<'a>| {
            let sites = self.sites(caller);
            let all = |reason| (None, sites.keys().map(|&callee| (callee, reason)).collect());
            if sites.values().sum::<usize>() > MAX_CALLS_IN_CALLER {
                return all(Decline::TooLarge);
            }
            let gain = |(&callee, &count)| estimated_gain(self.context, self.code(callee), count);
            if !self.context.plan.repays(sites.iter().map(gain).sum(), units(caller)) {
                return all(Decline::NoGain);
            }
            let checked = contain(|| {
                let lifted = self.context.lift(caller)?;
                let (func, mut inliner) = (&lifted.func, Inliner::new(self.context, &lifted.func));
                let refusals = calls(func).into_iter().filter_map(|(block, call)| {
                    let callee = self.chosen_callee(func, call)?;
                    Some((callee, self.prepare(&mut inliner, func, (block, call), callee).err()?))
                });
                let refusals: Vec<_> = refusals.collect();
                Ok((Some(lifted), refusals))
            });
            checked.unwrap_or_else(|_| all(Decline::OddCode))
        };
        let results = largest_first(self.callers_of(&self.chosen), |it| units(it), examine);
        for (lifted, refusals) in results {
            self.all_lifted.extend(lifted.map(|it| (it.func.method, it)));
            refusals.into_iter().for_each(|(callee, reason)| self.decline(callee, reason));
        }
    }

    fn prepare(
        &self,
        inliner: &mut Inliner<'_, 'p, 'a>,
        func: &Function,
        (block, call): (Block, Inst),
        callee: MethodId,
    ) -> Result<Callee, Decline> {
        let target = inliner.target(func, call, None).filter(|target| target.id == callee);
        // ART compiles no class initializer, and a hot callee would make all of its caller hot.
        let is_initializer =
            self.context.program.names.method(func.method).name == StringId::CLINIT;
        if self.context.is_hot(callee) && (is_initializer || !self.context.is_hot(func.method)) {
            return Err(Decline::Hot);
        }
        inliner.callee(func, block, call, target.ok_or(Decline::Inaccessible)?)
    }

    /// Generates the callers, and drops callees until all that are left pay.
    fn settle(&mut self) -> Attempts<'a> {
        let mut attempts = IndexMap::default();
        let mut pending = self.callers_of(&self.chosen);
        for tries in 1.. {
            let results = largest_first(&pending, |it| units(it), |caller| self.attempt(caller));
            let before = self.chosen.clone();
            for (caller, result) in pending.iter().zip(results) {
                attempts.swap_remove(&caller.id);
                match result {
                    Ok(attempt) => attempts.extend(attempt.map(|it| (caller.id, it))),
                    Err(Setback::Declined(callee, reason)) => self.decline(callee, reason),
                    Err(Setback::TooLarge) => {
                        let callees = self.sites(caller).into_keys();
                        callees.for_each(|callee| self.decline(callee, Decline::TooLarge));
                    }
                    Err(Setback::Failed(failure)) => {
                        self.stats.accept::<()>(caller.id, Err(failure));
                        for callee in
                            self.suspects(caller.id, self.sites(caller).into_keys(), tries)
                        {
                            self.chosen.swap_remove(&callee);
                        }
                    }
                }
            }
            let balances = self.balances(&attempts);
            for (&caller, attempt) in &attempts {
                let losing = attempt.callees.keys().copied().filter(|it| balances[it] <= 0.0);
                for callee in self.suspects(caller, losing, tries) {
                    self.decline(callee, Decline::NoGain);
                }
            }
            pending = self.callers_of(before.iter().filter(|it| !self.chosen.contains(*it)));
            if pending.is_empty() {
                break;
            }
        }
        attempts
    }

    /// Which of one caller's callees to go without: at first only the largest.
    fn suspects(
        &self,
        caller: MethodId,
        callees: impl Iterator<Item = MethodId>,
        tries: usize,
    ) -> Vec<MethodId> {
        if tries > CAREFUL_TRIES || tries * self.code(caller).units() > CAREFUL_UNITS {
            return callees.collect();
        }
        callees.max_by_key(|&callee| self.code(callee).units()).into_iter().collect()
    }

    fn code(&self, id: MethodId) -> &'p Code<'a> {
        let method = self.context.definitions.method(id);
        method.and_then(|it| it.code.as_ref()).expect("callers and candidates have code")
    }

    /// What removing each callee saves, less its share of its callers' growth.
    fn balances(&self, attempts: &Attempts<'a>) -> FxHashMap<MethodId, f64> {
        let mut balances = FxHashMap::default();
        let saved =
            |callee| size::removal_bytes(self.code(callee), self.context.plan.writes_mapping);
        for attempt in attempts.values() {
            let weight = |(&callee, &sites): (&MethodId, &usize)| sites * self.code(callee).units();
            let total: usize = attempt.callees.iter().map(weight).sum();
            for site in &attempt.callees {
                *balances.entry(*site.0).or_insert_with(|| saved(*site.0) as f64) -=
                    attempt.growth as f64 * weight(site) as f64 / total as f64;
            }
        }
        balances
    }

    /// `None` if the caller has no chosen callee left.
    fn attempt(&self, caller: &'p Method<'a>) -> Result<Option<Attempt<'a>>, Setback> {
        let (context, callees) = (self.context, self.sites(caller));
        let Some(old) = caller.code.as_ref().filter(|_| !callees.is_empty()) else {
            return Ok(None);
        };
        let generated = contain(|| {
            let mut lifted = self.all_lifted.get(&caller.id).ok_or(Failure::Untouchable)?.clone();
            let func = &mut lifted.func;
            let mut inliner = Inliner::new(context, func);
            for (block, call) in calls(func) {
                let callee = self.chosen_callee(func, call);
                let Some(callee) = callee.filter(|_| func[block].insts.contains(&call)) else {
                    continue;
                };
                match self.prepare(&mut inliner, func, (block, call), callee) {
                    Ok(callee) => inliner.splice(func, block, call, callee),
                    Err(reason) => return Ok(Err(Setback::Declined(callee, reason))),
                };
            }
            context.clean(func)?;
            context.finish(lifted).map(Ok)
        });
        let code = generated.map_err(Setback::Failed)??;
        if size::slows_compiler(code.units(), old.units(), context.is_hot(caller.id)) {
            return Err(Setback::TooLarge);
        }
        let growth = size::growth(&code, old, context.plan.writes_mapping);
        Ok(Some(Attempt { code, growth, callees }))
    }
}
