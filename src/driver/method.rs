//! One method's way through a run of method passes.

use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::stats::Stats;
use super::witness::Journal;
use crate::analysis::size;
use crate::dex::{Code, Method, MethodId};
use crate::ir::Function;
use crate::passes::{Context, Draft, Failure, Goal, Step, Tally, contain};

/// New code, and the methods that some of it came from.
pub type Change<'a> = (Code<'a>, Vec<MethodId>);

/// Runs the passes at `places` in the plan. `None` if the old code is no worse.
///
/// A trade-off saves work but may cost bytes. A hot method takes that at any size. Any other takes
/// it if the new code is smaller than the old. Failing that, and always when the goal is size, the
/// method is also generated without it, and takes the smallest code.
pub fn optimize_method<'p, 'a>(
    context: &Context<'p, 'a>,
    places: Range<usize>,
    method: &'p Method<'a>,
    stats: &mut Stats,
    mut journal: Option<&mut Journal>,
) -> Result<Option<Change<'a>>, Failure> {
    let plan = context.plan;
    let is_smaller =
        |new: &Code<'_>, old: &Code<'_>| size::is_smaller(new, old, plan.writes_mapping);
    let gains =
        |new: &Code<'_>| plan.force || method.code.as_ref().is_none_or(|old| is_smaller(new, old));
    contain(|| {
        let (mut draft, mut has_traded) = (context.lift(method)?, false);
        journal.iter_mut().for_each(|journal| journal.begin(&draft.func));
        run_passes(context, places.clone(), &mut draft.func, |place, func, tally, time| {
            let step = plan.steps[place];
            has_traded |= tally.changes > 0 && step.is_trade_off();
            stats.record(place, &tally, time);
            if let Some(journal) = &mut journal {
                journal.record(step, func, tally, time);
            }
        })?;
        if !has_traded {
            return finish(context, draft, gains);
        }
        let may_grow = plan.force || context.is_hot(method.id);
        let traded = match finish(context, draft, |new| may_grow || gains(new)) {
            Ok(Some(change)) if may_grow || plan.goal != Goal::Size => return Ok(Some(change)),
            Err(Failure::Unproven | Failure::Skipped(_)) => None,
            result => result?,
        };

        let mut draft = context.lift(method)?;
        let others = places.filter(|&place| !plan.steps[place].is_trade_off());
        let mut second = journal.is_some().then(Journal::new);
        second.iter_mut().for_each(|journal| journal.begin(&draft.func));
        run_passes(context, others, &mut draft.func, |place, func, tally, time| {
            if let Some(journal) = &mut second {
                journal.record(plan.steps[place], func, tally, time);
            }
        })?;
        let is_best = |new: &Code<'_>| match &traded {
            Some((rival, _)) => is_smaller(new, rival),
            None => gains(new),
        };
        let plain = match finish(context, draft, is_best) {
            Err(Failure::Unproven | Failure::Skipped(_)) if traded.is_some() => None,
            result => result?,
        };
        if let Some((journal, second)) = journal.zip(second).filter(|_| plain.is_some()) {
            journal.withdraw_trade_offs(second);
        }
        Ok(plain.or(traded))
    })
}

fn finish<'p, 'a>(
    context: &Context<'p, 'a>,
    draft: Draft<'p, 'a>,
    is_wanted: impl FnOnce(&Code<'a>) -> bool,
) -> Result<Option<Change<'a>>, Failure> {
    let donors = draft.func.donors.clone();
    Ok(context.finish_if(draft, is_wanted)?.map(|code| (code, donors)))
}

/// The method after lifting and after each method pass that changes it, and then as dex.
pub fn dump_ir<'p, 'a>(context: &Context<'p, 'a>, method: &'p Method<'a>) -> String {
    let (names, steps) = (&context.program.names, &context.plan.steps);
    let mut text = String::new();
    let mut section = |title: &str, content: &dyn std::fmt::Display| {
        let _ = writeln!(text, "# {title}\n{content}");
    };
    let result = context.lift(method).and_then(|mut draft| {
        section("lifted", &draft.func.show(names));
        run_passes(context, 0..steps.len(), &mut draft.func, |place, func, tally, _| {
            if tally.changes > 0 {
                section(&format!("after {}", steps[place].name()), &func.show(names));
            }
        })?;
        context.generate(draft.func)
    });
    match result {
        Ok(body) => section("generated", &body.show(names)),
        Err(why) => section("keeps its code", &why),
    }
    text
}

/// `observe` gets the place of each pass in the plan, what it made, and how long that took.
fn run_passes(
    context: &Context<'_, '_>,
    places: impl Iterator<Item = usize>,
    func: &mut Function,
    mut observe: impl FnMut(usize, &Function, Tally, Duration),
) -> Result<(), Failure> {
    // Reading the clock takes as long as some passes do, so one reading ends a pass and starts the next.
    let mut start = Instant::now();
    for place in places {
        if let Step::Method(pass) = context.plan.steps[place] {
            let tally = context.run(pass, func)?;
            let end = Instant::now();
            observe(place, func, tally, end - std::mem::replace(&mut start, end));
        }
    }
    Ok(())
}
