//! One method's way through a run of method passes.

use std::fmt::Write;
use std::ops::Range;
use std::time::Instant;

use super::stats::Stats;
use crate::analysis::size;
use crate::dex::{Code, Method, MethodId};
use crate::ir::Function;
use crate::passes::{Context, Failure, Step, Tally, contain};

/// New code, and the methods that some of it came from.
pub type Change<'a> = (Code<'a>, Vec<MethodId>);

/// Runs the passes at `places` in the plan. `None` if the old code is no worse.
pub fn optimize_method<'p, 'a>(
    context: &Context<'p, 'a>,
    places: Range<usize>,
    method: &'p Method<'a>,
    stats: &mut Stats,
) -> Result<Option<Change<'a>>, Failure> {
    contain(|| {
        let mut draft = context.lift(method)?;
        run_passes(context, places, &mut draft.func, |place, _, tally, start| {
            stats.record(place, tally, start.elapsed())
        })?;
        let (plan, old, donors) = (context.plan, draft.old, draft.func.donors.clone());
        let is_wanted = |new: &Code<'_>| {
            plan.force || old.is_none_or(|old| size::is_smaller(new, old, plan.writes_mapping))
        };
        Ok(context.finish_if(draft, is_wanted)?.map(|code| (code, donors)))
    })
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

/// `observe` gets the place of each pass in the plan, what it made, and when it started.
fn run_passes(
    context: &Context<'_, '_>,
    places: Range<usize>,
    func: &mut Function,
    mut observe: impl FnMut(usize, &Function, Tally, Instant),
) -> Result<(), Failure> {
    for place in places {
        if let Step::Method(pass) = context.plan.steps[place] {
            let start = Instant::now();
            let tally = context.run(pass, func)?;
            observe(place, func, tally, start);
        }
    }
    Ok(())
}
