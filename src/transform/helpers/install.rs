//! Makes the proposed helpers and their calls, and keeps those that pay as they are encoded.
//!
//! A caller's real gain is shared among its sites by their estimates. A helper whose sites have not
//! earned its cost is withdrawn, and its callers are generated again without it.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::placement::{Helper, Placement};
use super::{BYTE, Bits, Margin, Proposal, Site, lift};
use crate::analysis::size;
use crate::dex::{Access, Code, Dispatch, MethodId, TypeId};
use crate::ir::{Function, Op};
use crate::program::Program;
use crate::transform::schedule::{largest_first, units};
use crate::transform::{Context, Decline, Failure, Goal, PassStats, Plan, contain};

/// How often a caller is generated at most.
const ROUNDS: usize = 3;

pub fn install(
    program: &mut Program<'_>,
    plan: &Plan,
    mut proposals: Vec<Proposal>,
    stats: &mut PassStats,
) {
    if proposals.is_empty() {
        return;
    }
    // The best get the shortest names and the last room.
    proposals.sort_by_cached_key(|it| -it.sites.iter().map(|site| site.saving).sum::<Bits>());
    let (mut placement, mut helpers) = (Placement::new(program, plan, &proposals), Vec::new());
    for proposal in proposals {
        match placement.place(program, proposal) {
            Ok(helper) => helpers.push(helper),
            Err(reason) => stats.declined.push(reason),
        }
    }
    if helpers.is_empty() {
        return;
    }
    let classes: Vec<_> = placement.new_classes.into_iter().collect();
    let declared: Vec<_> = helpers.iter().map(|it| (it.id, it.access)).collect();
    program.declare_helpers(&classes, &declared);

    let context = Context::new(program, plan);
    let mut trial = Trial::new(&context, &helpers, &classes, stats);
    for round in 1..=ROUNDS {
        trial.generate_callers(stats);
        if !trial.withdraw_losers(round == ROUNDS, stats) {
            break;
        }
    }
    let is_kept: Vec<bool> = trial.code.iter().map(Option::is_some).collect();
    let Outcome { code, calls } = trial.outcome();
    stats.changes += calls.len();
    let outlines = helpers.iter().zip(is_kept).filter(|(it, is_kept)| *is_kept && it.is_outline);
    outlines.for_each(|(helper, _)| program.add_outline(helper.id));
    program.set_code(code);
    calls.into_iter().for_each(|(caller, helper)| program.share_flags(caller, helper));
    program.settle_helpers(&helpers.iter().map(|it| it.id).collect::<Vec<_>>());
}

struct Trial<'t, 'p, 'a> {
    context: &'t Context<'p, 'a>,
    helpers: &'t [Helper],
    /// For each helper, unless it has been withdrawn.
    code: Vec<Option<Code<'a>>>,
    callers: Vec<Caller<'t, 'a>>,
    /// What each class that is made costs.
    class_costs: FxHashMap<TypeId, Bits>,
}

struct Caller<'t, 'a> {
    method: MethodId,
    /// Each with the index of its helper.
    sites: Vec<(usize, &'t Site)>,
    /// Whether `code` has yet to be generated for these sites.
    is_stale: bool,
    /// The new code if it is smaller, and by how much.
    code: Option<(Code<'a>, Bits)>,
}

#[derive(Default)]
struct Outcome<'a> {
    code: Vec<(MethodId, Code<'a>)>,
    /// The caller and the helper of each site.
    calls: Vec<(MethodId, MethodId)>,
}

impl<'t, 'p, 'a> Trial<'t, 'p, 'a> {
    fn new(
        context: &'t Context<'p, 'a>,
        helpers: &'t [Helper],
        classes: &[(TypeId, usize)],
        stats: &mut PassStats,
    ) -> Self {
        let results: Vec<_> =
            helpers.par_iter().map(|it| contain(|| generate(context, it))).collect();
        let code: Vec<_> =
            helpers.iter().zip(results).map(|(it, result)| stats.accept(it.id, result)).collect();
        let mut sites = IndexMap::<MethodId, Vec<_>, FxBuildHasher>::default();
        for (index, helper) in helpers.iter().enumerate().filter(|it| code[it.0].is_some()) {
            for site in &helper.proposal.sites {
                sites.entry(site.method).or_default().push((index, site));
            }
        }
        let caller = |(method, sites)| Caller { method, sites, is_stale: true, code: None };
        let class_cost = |&(class, _): &(TypeId, usize)| {
            let name = context.program.names.descriptor(class);
            (class, (size::CLASS_BYTES + size::type_bytes(name.len())) as Bits * BYTE)
        };
        let class_costs = classes.iter().map(class_cost).collect();
        Trial {
            context,
            helpers,
            code,
            callers: sites.into_iter().map(caller).collect(),
            class_costs,
        }
    }

    fn generate_callers(&mut self, stats: &mut PassStats) {
        let (context, helpers) = (self.context, self.helpers);
        let mut stale: Vec<_> = self.callers.iter_mut().filter(|it| it.is_stale).collect();
        let results = largest_first(
            &stale,
            |caller| context.definitions.method(caller.method).map_or(0, units),
            |caller| contain(|| caller.generate(context, helpers)),
        );
        for (caller, result) in stale.iter_mut().zip(results) {
            caller.code = stats.accept(caller.method, result).flatten();
            caller.is_stale = false;
        }
        // With fewer sites, such a caller would gain still less.
        self.callers.retain(|caller| caller.code.is_some());
    }

    /// Returns whether a caller has to be generated again. After the last round, a helper that is
    /// still called stays, unless all of them together do not pay.
    fn withdraw_losers(&mut self, is_last: bool, stats: &mut PassStats) -> bool {
        let (earnings, margin) = (self.earnings(), Margin::of(self.context.plan));
        let host = |index: usize| self.context.program.names.method(self.helpers[index].id).class;
        let stays = |&index: &usize| match earnings[index] {
            Some(earned) => is_last || margin.pays(earned, self.cost(index)),
            None => false,
        };
        let mut staying: Vec<usize> = (0..self.helpers.len()).filter(stays).collect();
        let mut accounts = FxHashMap::<TypeId, (Bits, Bits)>::default();
        for &index in &staying {
            let class_cost = self.class_costs.get(&host(index)).copied().unwrap_or(0);
            let (earned, cost) = accounts.entry(host(index)).or_insert((0, class_cost));
            *earned += earnings[index].unwrap_or(0);
            *cost += self.cost(index);
        }
        if is_last {
            let earned = accounts.values().map(|it| it.0).sum();
            staying.retain(|_| margin.pays(earned, accounts.values().map(|it| it.1).sum()));
        } else {
            staying
                .retain(|&index| margin.pays(accounts[&host(index)].0, accounts[&host(index)].1));
        }

        for (index, code) in self.code.iter_mut().enumerate() {
            if staying.binary_search(&index).is_err() && code.take().is_some() {
                stats.declined.push(Decline::NoGain);
            }
        }
        for caller in &mut self.callers {
            let before = caller.sites.len();
            caller.sites.retain(|&(helper, _)| self.code[helper].is_some());
            caller.is_stale = caller.sites.len() < before;
        }
        self.callers.retain(|caller| !caller.sites.is_empty());
        self.callers.iter().any(|caller| caller.is_stale)
    }

    /// What the sites of each helper save. `None` if it has none.
    fn earnings(&self) -> Vec<Option<Bits>> {
        let mut earnings = vec![None; self.helpers.len()];
        for caller in &self.callers {
            let saved = caller.code.as_ref().map_or(0, |it| it.1);
            let estimated: Bits = caller.sites.iter().map(|it| it.1.saving).sum();
            for &(helper, site) in &caller.sites {
                *earnings[helper].get_or_insert(0) += saved * site.saving / estimated;
            }
        }
        earnings
    }

    fn cost(&self, index: usize) -> Bits {
        let code = self.code[index].as_ref().map_or(0, Code::item_bytes);
        self.helpers[index].overhead + code as Bits * BYTE
    }

    fn outcome(self) -> Outcome<'a> {
        let mut outcome = Outcome::default();
        for Caller { method, sites, code, .. } in self.callers {
            outcome
                .calls
                .extend(sites.iter().map(|&(helper, _)| (method, self.helpers[helper].id)));
            outcome.code.extend(code.map(|it| (method, it.0)));
        }
        let helpers = self.helpers.iter().zip(self.code);
        outcome.code.extend(helpers.filter_map(|(helper, code)| Some((helper.id, code?))));
        outcome
    }
}

fn generate<'a>(context: &Context<'_, 'a>, helper: &Helper) -> Result<Code<'a>, Failure> {
    let Proposal { recipe, reach, sites } = &helper.proposal;
    let mut func = recipe.build(&context.program.names, helper.id);
    if !reach.is_certain {
        func.inlined_from.extend(sites.first().map(|site| site.method));
    }
    let mut code = context.finish(context.new_method(func, helper.access | Access::STATIC))?;
    if !helper.is_outline {
        code.set_lines(None);
    }
    Ok(code)
}

impl<'a> Caller<'_, 'a> {
    fn generate(
        &self,
        context: &Context<'_, 'a>,
        helpers: &[Helper],
    ) -> Result<Option<(Code<'a>, Bits)>, Failure> {
        let method = context.definitions.method(self.method).ok_or(Failure::Untouchable)?;
        let mut lifted = lift(context, method)?;
        let old = lifted.old.ok_or(Failure::Untouchable)?;
        self.redirect(&mut lifted.func, helpers);
        // The code was clean before, so this gains very little, and takes as long as all the rest.
        if context.plan.goal == Goal::Size {
            context.clean(&mut lifted.func)?;
        }
        let saved =
            |new: &Code<'_>| -size::growth(new, old, context.plan.writes_mapping) as Bits * BYTE;
        let code = context.finish_if(lifted, |new| saved(new) > 0)?;
        Ok(code.map(|code| (code.clone(), saved(&code))))
    }

    fn redirect(&self, func: &mut Function, helpers: &[Helper]) {
        for &(helper, site) in &self.sites {
            let op = Op::Invoke(Dispatch::Static, helpers[helper].id);
            let call = func.add_inst(op, &site.args, site.result);
            func[call].position.line = match helpers[helper].is_outline {
                true => func.frames.add_outline_call(&site.lines),
                false => site.lines[0],
            };
            func[site.call] = func[call];
        }
        let sites = || self.sites.iter().map(|it| it.1);
        func.remove_insts(sites().flat_map(|site| &site.replaced).copied().collect());
        let uses = func.use_counts();
        let spare = sites().flat_map(|site| &site.spare).copied();
        let unused = spare.filter(|&inst| func[inst].result.is_none_or(|it| uses[it] == 0));
        func.remove_insts(unused.collect());
    }
}
