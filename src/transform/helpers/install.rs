//! Makes the proposed helpers and their calls, and keeps those that pay as they are encoded.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::placement::{Helper, Placement};
use super::{BYTE, Bits, Margin, Proposal, Site, lift};
use crate::analysis::size;
use crate::dex::{Access, Code, Dispatch, Method, TypeId};
use crate::ir::Op;
use crate::program::{Changes, Item, Program, Traits};
use crate::transform::callers::{Callers, Outcome};
use crate::transform::retry::retry;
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
    let mut changes = Changes::default();
    placement.new_classes.iter().for_each(|(&class, &file)| changes.add_class(class, file));
    for Helper { id, access, .. } in &helpers {
        // The flag takes a byte, and says nothing new of a method in a synthetic class.
        let class = program.names.method(*id).class;
        let is_guest =
            !placement.new_classes.contains_key(&class) && program.input_class(class).is_some();
        let synthetic = if is_guest { Access::SYNTHETIC } else { Access::empty() };
        changes.add_method(*id, *access | Access::STATIC | synthetic);
    }
    // Callers can only be generated and checked against helpers that are there.
    program.rewrite(changes).expect("nothing objects to an addition");
    let new_classes: Vec<_> = placement.new_classes.into_keys().collect();
    let (code, calls) = try_out(&Context::new(program, plan), &helpers, &new_classes, stats);

    stats.changes += calls.len();
    program.set_code(code);
    let mut unused: FxHashSet<_> = helpers.iter().map(|it| Item::Method(it.id)).collect();
    unused.extend(new_classes.into_iter().map(Item::Class));
    for (caller, index) in calls {
        let Helper { id, is_outline, .. } = helpers[index];
        program.share_flags(caller, id);
        program.add_traits(is_outline.then_some(Item::Method(id)), Traits::OUTLINE);
        unused.remove(&Item::Method(id));
        unused.remove(&Item::Class(program.names.method(id).class));
    }
    let mut changes = Changes::default();
    unused.into_iter().for_each(|item| changes.remove(item));
    program.rewrite(changes).expect("no pin holds what Dexhone has made");
}

/// The code of the helpers that pay and of their callers, and the caller and helper of each call.
fn try_out<'a>(
    context: &Context<'_, 'a>,
    helpers: &[Helper],
    new_classes: &[TypeId],
    stats: &mut PassStats,
) -> Outcome<'a, usize> {
    let results: Vec<_> = helpers.par_iter().map(|it| contain(|| generate(context, it))).collect();
    let code: Vec<_> =
        helpers.iter().zip(results).map(|(it, result)| stats.accept(it.id, result)).collect();
    let generated = || (0..helpers.len()).filter(|&index| code[index].is_some());
    let mut callers = Callers::new(generated().flat_map(|index| {
        let sites = helpers[index].proposal.sites.iter();
        sites.map(move |site| (site.method, (index, site.saving as f64, site)))
    }));
    let cost = |index: usize| {
        helpers[index].overhead + code[index].as_ref().map_or(0, Code::item_bytes) as Bits * BYTE
    };
    let pays = retry(ROUNDS, |attempt| {
        callers.withdraw(&attempt.withdrawn);
        let failed = callers.generate(context, |method, sites| {
            contain(|| call_helpers(context, method, helpers, sites))
                .transpose()
                .ok_or(None)?
                .map_err(Some)
        });
        // With fewer sites, such a caller would gain still less.
        callers.remove(&failed.iter().map(|it| it.0).collect());
        failed
            .into_iter()
            .for_each(|(method, why)| _ = why.map(|it| stats.accept::<()>(method, Err(it))));
        let accounts = callers.earnings().into_iter().map(|(index, bytes)| {
            let host = context.program.names.method(helpers[index].id).class;
            Account { index, host, earned: (bytes * BYTE as f64) as Bits, cost: cost(index) }
        });
        let losers = losers(context, accounts.collect(), new_classes, attempt.is_last);
        if losers.is_empty() { Ok(()) } else { Err(losers) }
    });
    let (mut all, calls) = pays.map(|()| callers.finish()).unwrap_or_default();
    let called: FxHashSet<usize> = calls.iter().map(|it| it.1).collect();
    for index in generated() {
        match called.contains(&index) {
            true => all.extend(code[index].clone().map(|code| (helpers[index].id, code))),
            false => stats.declined.push(Decline::NoGain),
        }
    }
    (all, calls)
}

struct Account {
    index: usize,
    host: TypeId,
    earned: Bits,
    cost: Bits,
}

/// The helpers that do not pay, by themselves or together with the class that is made for them. In
/// the last round all stay or none does, since no caller is generated again.
fn losers(
    context: &Context<'_, '_>,
    mut accounts: Vec<Account>,
    new_classes: &[TypeId],
    is_last: bool,
) -> Vec<usize> {
    let margin = Margin::of(context.plan);
    let class_cost = |class| {
        let bytes =
            size::CLASS_BYTES + size::type_bytes(context.program.names.descriptor(class).len());
        if new_classes.contains(&class) { bytes as Bits * BYTE } else { 0 }
    };
    let poor = accounts.extract_if(.., |it| !is_last && !margin.pays(it.earned, it.cost));
    let mut losers: Vec<usize> = poor.map(|it| it.index).collect();
    accounts.sort_unstable_by_key(|it| it.host);
    for group in accounts.chunk_by(|a, b| is_last || a.host == b.host) {
        let classes = group.chunk_by(|a, b| a.host == b.host).map(|it| class_cost(it[0].host));
        let cost = classes.chain(group.iter().map(|it| it.cost)).sum();
        if !margin.pays(group.iter().map(|it| it.earned).sum(), cost) {
            losers.extend(group.iter().map(|it| it.index));
        }
    }
    losers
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

/// `None` if the caller would be no smaller.
fn call_helpers<'p, 'a>(
    context: &Context<'p, 'a>,
    caller: &'p Method<'a>,
    helpers: &[Helper],
    sites: &[(usize, f64, &Site)],
) -> Result<Option<Code<'a>>, Failure> {
    let mut lifted = lift(context, caller)?;
    let func = &mut lifted.func;
    for &(helper, _, site) in sites {
        let call = func.add_inst(
            Op::Invoke(Dispatch::Static, helpers[helper].id),
            &site.args,
            site.result,
        );
        func[call].position.line = match helpers[helper].is_outline {
            true => func.frames.add_outline_call(&site.lines),
            false => site.lines[0],
        };
        func[site.call] = func[call];
    }
    func.remove_insts(sites.iter().flat_map(|it| &it.2.replaced).copied().collect());
    let uses = func.use_counts();
    let spare = sites.iter().flat_map(|it| &it.2.spare).copied();
    let unused = spare.filter(|&inst| func[inst].result.is_none_or(|it| uses[it] == 0));
    func.remove_insts(unused.collect());
    // The code was clean before, so this gains very little, and takes as long as all the rest.
    if context.plan.goal == Goal::Size {
        context.clean(func)?;
    }
    context.finish_within(lifted, -1)
}
