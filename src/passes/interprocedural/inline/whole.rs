//! Inlines a method into all its callers, and removes it.
//!
//! A method costs its id, its entry in the class and the header of its code, so one with a single
//! caller nearly always pays. Estimates only pick the candidates: the callers are generated, and a
//! callee stays if its share of their growth is more than its removal saves. Callees go before
//! their callers, a layer of the call graph in each round.

use indexmap::IndexSet;
use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::callee::Callee;
use super::fences::Fences;
use super::{Inliner, NAME, SUMMARY, calls};
use crate::analysis::calls::CallGraph;
use crate::analysis::size;
use crate::dex::{Code, Method, MethodId, StringId};
use crate::ir::{Block, Cfg, Function, Inst, Op};
use crate::program::{Changes, Definitions, Item, KeepFlags, Program};
use crate::transform::callers::{Caller, Callers, Outcome};
use crate::transform::compiler::slows_compiler;
use crate::transform::retry::retry;
use crate::transform::schedule::{largest_first, units};
use crate::transform::{Context, Decline, Failure, Goal, PassStats, Plan, ProgramPass, contain};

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
    if program.world().is_some() {
        inline_all(program, plan, None, stats);
    }
}

/// Gives the methods that are gone. With `fences`, only constructors go.
pub(super) fn inline_all(
    program: &mut Program<'_>,
    plan: &Plan,
    fences: Option<&Fences>,
    stats: &mut PassStats,
) -> FxHashSet<MethodId> {
    let (mut gone, mut declined) = (FxHashSet::default(), FxHashSet::default());
    if let Some(fences) = fences {
        let methods = program.methods().map(|method| method.id);
        declined.extend(methods.filter(|&it| !fences.admits(&program.names, it)));
    }
    let mut graph = CallGraph::new(&Definitions::new(program), |_| true);
    for round in 1..=MAX_ROUNDS {
        let context = Context::new(program, plan);
        if round > 1 {
            graph.update(&context.definitions, |method| !gone.contains(&method));
        }
        let chosen = candidates(&context, &graph, &declined, round == MAX_ROUNDS, stats);
        if chosen.is_empty() {
            break;
        }
        declined.extend(&chosen);
        let (code, calls) = Round { context: &context, graph: &graph, chosen, fences }.run(stats);
        stats.changes += calls.len();
        for (caller, callee) in calls {
            program.share_flags(callee, caller);
            gone.insert(callee);
        }
        program.set_code(code);
    }
    let mut changes = Changes::default();
    gone.iter().for_each(|&method| changes.remove(Item::Method(method)));
    program.rewrite(changes).expect("no pin holds a candidate");
    gone
}

/// The methods that are free to go, and may pay if they do.
pub(super) fn promising(context: &Context) -> FxHashSet<MethodId> {
    let graph = CallGraph::new(&context.definitions, |_| true);
    let is_promising = |method: &&Method<'_>| {
        let sites = graph.callers(method.id).len();
        let may_pay = |code| sites > 0 && estimated_gain(context, code, sites) > 0;
        method.code.as_ref().is_some_and(may_pay) && need_of(context, method).is_none()
    };
    context.methods().into_par_iter().filter(is_promising).map(|method| method.id).collect()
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
        let mut involved = graph.callers(method.id).iter().chain([&method.id]);
        // With one call left, it may have had more when it was last judged.
        let is_due = sites == 1 || involved.any(|&it| context.program.is_unseen(it));
        if sites == 0 || !is_due || declined.contains(&method.id) {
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
    fences: Option<&'r Fences>,
}

/// A call, by its callee and the code units of that.
type Site = (MethodId, f64, ());

/// Why a caller could not take in all its callees.
enum Setback {
    Declined(Vec<(MethodId, Decline)>),
    Failed(Failure),
}

impl<'p, 'a> Round<'_, 'p, 'a> {
    /// Generates the callers, and drops callees until all that are left pay.
    fn run(&self, stats: &mut PassStats) -> Outcome<'a, MethodId> {
        let context = self.context;
        let mut callers = Callers::new(self.chosen.iter().flat_map(|&callee| {
            let site = (callee, self.code(callee).units() as f64, ());
            self.graph.callers(callee).iter().map(move |&caller| (caller, site))
        }));
        // A look at each call spares generating the callers of a callee that one of them cannot take.
        let examine = |(id, caller): (_, &Caller<_, _>)| self.examine(id, &caller.sites);
        let refusals = largest_first(callers.iter(), |it| self.code(it.0).units(), examine);
        callers.withdraw(&FxHashSet::from_iter(decline(stats, refusals.concat())));
        let settled = retry(usize::MAX, |attempt| {
            callers.withdraw(&attempt.withdrawn);
            let (mut refusals, mut failed) = (Vec::new(), FxHashSet::default());
            for (caller, setback) in callers.generate(context, |it, sites| self.generate(it, sites))
            {
                match setback {
                    Setback::Declined(declined) => refusals.extend(declined),
                    Setback::Failed(failure) => {
                        stats.accept::<()>(caller, Err(failure));
                        failed.insert(caller);
                    }
                }
            }
            let (earnings, mut blamed) = (callers.earnings(), Vec::new());
            let loses = |callee: &MethodId| {
                let saved = size::removal_bytes(self.code(*callee), context.plan.writes_mapping);
                saved as f64 + earnings[callee] <= 0.0
            };
            for (id, Caller { sites, code }) in callers.iter() {
                let callees = sites.iter().map(|site| site.0);
                if failed.contains(&id) {
                    blamed.extend(self.suspects(id, callees, attempt.number));
                } else if code.is_some() {
                    let losers = self.suspects(id, callees.filter(loses), attempt.number);
                    refusals.extend(losers.into_iter().map(|it| (it, Decline::NoGain)));
                }
            }
            blamed.extend(decline(stats, refusals));
            if blamed.is_empty() { Ok(()) } else { Err(blamed) }
        });
        settled.map(|()| callers.finish()).unwrap_or_default()
    }

    /// The callees that the caller cannot take.
    fn examine(&self, caller: MethodId, sites: &[Site]) -> Vec<(MethodId, Decline)> {
        let context = self.context;
        let all = |reason| sites.iter().map(|site| (site.0, reason)).collect();
        let gain = |calls: &[Site]| estimated_gain(context, self.code(calls[0].0), calls.len());
        if sites.len() > MAX_CALLS_IN_CALLER {
            return all(Decline::TooLarge);
        }
        let gain = sites.chunk_by(|a, b| a.0 == b.0).map(gain).sum();
        if !context.plan.repays(gain, self.code(caller).units()) {
            return all(Decline::NoGain);
        }
        let checked = contain(|| {
            let method = context.definitions.method(caller).ok_or(Failure::Untouchable)?;
            let func = &*context.view(method)?;
            let mut inliner = self.inliner(func);
            let refusals = self.calls(func, sites).into_iter().filter_map(|(place, callee)| {
                Some((callee, self.prepare(&mut inliner, func, place, callee).err()?))
            });
            Ok(refusals.collect())
        });
        checked.unwrap_or_else(|_| all(Decline::OddCode))
    }

    fn inliner(&self, func: &Function) -> Inliner<'_, 'p, 'a> {
        let mut inliner = Inliner::new(self.context, func);
        inliner.fences = self.fences;
        inliner
    }

    fn calls(&self, func: &Function, sites: &[Site]) -> Vec<((Block, Inst), MethodId)> {
        let with_callee = |place: (Block, Inst)| {
            let Op::Invoke(_, named) = func[place.1].op else { return None };
            let mut callees = self.graph.resolved(named).iter().copied();
            Some((place, callees.find(|&it| sites.iter().any(|site| site.0 == it))?))
        };
        calls(func).into_iter().filter_map(with_callee).collect()
    }

    fn prepare(
        &self,
        inliner: &mut Inliner<'_, 'p, 'a>,
        func: &Function,
        (block, call): (Block, Inst),
        callee: MethodId,
    ) -> Result<Callee, Decline> {
        let (context, program) = (self.context, self.context.program);
        let target = inliner.target(func, call, None).filter(|target| target.id == callee);
        let target = target.ok_or(Decline::Inaccessible)?;
        // ART compiles no class initializer, and a hot callee would make all of its caller hot.
        let is_initializer = program.names.method(func.method).name == StringId::CLINIT;
        let heats_caller = program.is_compiled(callee) && !program.is_compiled(func.method);
        if context.is_hot(callee) && (is_initializer || heats_caller) {
            return Err(Decline::Hot);
        }
        if self.fences.is_some_and(|it| it.of(callee).is_some()) && context.plan.goal != Goal::Size
        {
            if !context.is_cold(func.method) {
                return Err(Decline::Hot);
            }
            if Cfg::of(func).cyclic_blocks(func)[block] {
                return Err(Decline::InLoop);
            }
        }
        if context.compiles_cold_code(func.method, target) {
            return Err(Decline::Cold);
        }
        inliner.callee(func, block, call, target)
    }

    /// Which of one caller's callees to go without: at first only the largest.
    fn suspects(
        &self,
        caller: MethodId,
        callees: impl Iterator<Item = MethodId>,
        tries: usize,
    ) -> Vec<MethodId> {
        if tries > CAREFUL_TRIES + 1
            || (tries - 1).max(1) * self.code(caller).units() > CAREFUL_UNITS
        {
            return callees.collect();
        }
        callees.max_by_key(|&callee| self.code(callee).units()).into_iter().collect()
    }

    fn code(&self, id: MethodId) -> &'p Code<'a> {
        let method = self.context.definitions.method(id);
        method.and_then(|it| it.code.as_ref()).expect("callers and candidates have code")
    }

    fn generate(&self, caller: &'p Method<'a>, sites: &[Site]) -> Result<Code<'a>, Setback> {
        let context = self.context;
        let generated = contain(|| {
            let mut lifted = context.lift(caller)?;
            let func = &mut lifted.func;
            let mut inliner = self.inliner(func);
            for ((block, call), callee) in self.calls(func, sites) {
                if func[block].insts.contains(&call) {
                    match self.prepare(&mut inliner, func, (block, call), callee) {
                        Ok(callee) => inliner.splice(func, block, call, callee),
                        Err(reason) => return Ok(Err(Setback::Declined(vec![(callee, reason)]))),
                    };
                }
            }
            context.clean(func)?;
            context.finish(lifted).map(Ok)
        });
        let code = generated.map_err(Setback::Failed)??;
        if slows_compiler(code.units(), units(caller), context.is_hot(caller.id)) {
            return Err(Setback::Declined(
                sites.iter().map(|it| (it.0, Decline::TooLarge)).collect(),
            ));
        }
        Ok(code)
    }
}

/// Records the first reason for each callee, and gives the callees.
fn decline(stats: &mut PassStats, mut refusals: Vec<(MethodId, Decline)>) -> Vec<MethodId> {
    let mut callees = MethodSet::default();
    refusals.retain(|&(callee, _)| callees.insert(callee));
    refusals.into_iter().for_each(|(callee, why)| stats.decline(Item::Method(callee), why));
    Vec::from_iter(callees)
}
