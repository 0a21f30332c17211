//! The way of some methods through a run of method passes.
//!
//! Each stage takes a whole batch before the next begins. Most methods are so short that taking one
//! at a time would spend much of the time on fetching the passes' own machine code.

use std::fmt::Write;
use std::ops::Range;
use std::time::Instant;

use super::observer::Journal;
use super::table;
use super::totals::Totals;
use crate::analysis::lifting::stays_in_memory;
use crate::analysis::size;
use crate::dex::{Code, Method, MethodId};
use crate::transform::{Context, Failure, Goal, LiftedMethod, Pass, Step, contain};

/// New code, and the methods whose profile flags it takes. Boxed, since most methods have none.
pub type Change<'a> = Box<(Code<'a>, Vec<MethodId>)>;

pub struct Job<'p, 'a> {
    pub method: &'p Method<'a>,
    pub journal: Option<Journal>,
    /// Whether its code has been left for the last round to generate.
    pub waits: bool,
}

/// What the passes have done to a method.
#[derive(Clone, Copy, PartialEq)]
enum Edit {
    Nothing,
    Gain,
    TradeOff,
}

/// Runs the passes at `places` in the plan. Gives each job's new code, unless the old is no worse.
///
/// In a closed world, a method that they leave as it is waits for a last round without passes. A
/// whole-program pass may well change or remove it before.
pub fn optimize_batch<'p, 'a>(
    context: &Context<'p, 'a>,
    places: Range<usize>,
    jobs: &mut [Job<'p, 'a>],
    totals: &mut Totals,
) -> Vec<Result<Option<Change<'a>>, Failure>> {
    let mut all_lifted: Vec<Result<(LiftedMethod, Edit), Failure>> = jobs
        .iter_mut()
        .map(|job| job.timed(|job| Ok((job.lift(context)?, Edit::Nothing))))
        .collect();
    for (place, pass) in method_passes(context, places.clone()) {
        let (start, is_trade_off) = (Instant::now(), table::is_trade_off(pass.name));
        for (job, state) in jobs.iter_mut().zip(&mut all_lifted) {
            let Ok((lifted, edit)) = state else { continue };
            match contain(|| context.run(pass, &mut lifted.func)) {
                Ok(stats) => {
                    if stats.changes > 0 && *edit != Edit::TradeOff {
                        *edit = if is_trade_off { Edit::TradeOff } else { Edit::Gain };
                    }
                    totals.record(place, &stats);
                    if let Some(journal) = &mut job.journal {
                        journal.record(Step::Method(pass), &lifted.func, stats);
                    }
                }
                Err(failure) => *state = Err(failure),
            }
        }
        totals.add_time(place, start.elapsed());
    }
    let may_wait = !places.is_empty() && stays_in_memory(context.program);
    let finished = jobs.iter_mut().zip(all_lifted).map(|(job, state)| {
        job.timed(|job| match state? {
            (_, Edit::Nothing) if may_wait => {
                job.waits = true;
                Ok(None)
            }
            (lifted, Edit::Nothing | Edit::Gain) => {
                finish(context, lifted, |new| job.gains(context, new))
            }
            (lifted, Edit::TradeOff) => job.weigh_trade_offs(context, places.clone(), lifted),
        })
    });
    finished.collect()
}

impl<'p, 'a> Job<'p, 'a> {
    /// For the work before and after the passes.
    fn timed<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let start = self.journal.is_some().then(Instant::now);
        let result = contain(|| work(self));
        if let Some((journal, start)) = self.journal.as_mut().zip(start) {
            journal.time_between_passes += start.elapsed();
        }
        result
    }

    fn lift(&mut self, context: &Context<'p, 'a>) -> Result<LiftedMethod<'p, 'a>, Failure> {
        let lifted = context.lift(self.method)?;
        self.journal.iter_mut().for_each(|journal| journal.begin(&lifted.func));
        Ok(lifted)
    }

    fn gains(&self, context: &Context<'_, '_>, new: &Code<'_>) -> bool {
        let is_smaller = |old| size::is_smaller(new, old, context.plan.writes_mapping);
        context.plan.force || self.method.code.as_ref().is_none_or(is_smaller)
    }

    /// A trade-off saves work but may cost bytes. A hot method takes that at any size. Any other
    /// takes it if the new code is smaller than the old. Failing that, and always when the goal is
    /// size, the method is also generated without it, and takes the smallest code.
    fn weigh_trade_offs(
        &mut self,
        context: &Context<'p, 'a>,
        places: Range<usize>,
        lifted: LiftedMethod<'p, 'a>,
    ) -> Result<Option<Change<'a>>, Failure> {
        let plan = context.plan;
        let may_grow = plan.force || context.is_hot(self.method.id);
        let traded = match finish(context, lifted, |new| may_grow || self.gains(context, new)) {
            Ok(Some(change)) if may_grow || plan.goal != Goal::Size => return Ok(Some(change)),
            Err(Failure::Unproven | Failure::Skipped(_)) => None,
            result => result?,
        };

        let journal = self.journal.is_some().then(Journal::default);
        let mut second = Job { method: self.method, journal, waits: false };
        let mut lifted = second.lift(context)?;
        for (_, pass) in method_passes(context, places) {
            if !table::is_trade_off(pass.name) {
                let stats = context.run(pass, &mut lifted.func)?;
                if let Some(journal) = &mut second.journal {
                    journal.record(Step::Method(pass), &lifted.func, stats);
                }
            }
        }
        let is_best = |new: &Code<'_>| match &traded {
            Some(rival) => size::is_smaller(new, &rival.0, plan.writes_mapping),
            None => self.gains(context, new),
        };
        let plain = match finish(context, lifted, is_best) {
            Err(Failure::Unproven | Failure::Skipped(_)) if traded.is_some() => None,
            result => result?,
        };
        if let (Some(journal), Some(second), Some(_)) = (&mut self.journal, second.journal, &plain)
        {
            journal.withdraw_trade_offs(second);
        }
        Ok(plain.or(traded))
    }
}

fn finish<'p, 'a>(
    context: &Context<'p, 'a>,
    lifted: LiftedMethod<'p, 'a>,
    is_wanted: impl FnOnce(&Code<'a>) -> bool,
) -> Result<Option<Change<'a>>, Failure> {
    let (mut inlined_from, old) = (lifted.func.inlined_from.clone(), lifted.old);
    Ok(context.finish_if(lifted, is_wanted)?.map(|code| {
        // Code that is no longer than the calls were is as quick as they, even if it is not compiled.
        inlined_from.retain(|_| old.is_some_and(|old| code.units() > old.units()));
        Box::new((code, inlined_from))
    }))
}

/// The method after lifting and after each method pass that changes it, and then as dex.
pub fn dump_ir<'p, 'a>(context: &Context<'p, 'a>, method: &'p Method<'a>) -> String {
    let (names, steps) = (&context.program.names, context.plan.steps().count());
    let mut text = String::new();
    let mut section = |title: &str, content: &dyn std::fmt::Display| {
        let _ = writeln!(text, "# {title}\n{content}");
    };
    let result = context.lift(method).and_then(|mut lifted| {
        section("lifted", &lifted.func.show(names));
        for (_, pass) in method_passes(context, 0..steps) {
            if context.run(pass, &mut lifted.func)?.changes > 0 {
                section(&format!("after {}", pass.name), &lifted.func.show(names));
            }
        }
        context.generate(lifted.func)
    });
    match result {
        Ok(body) => section("generated", &body.show(names)),
        Err(why) => section("keeps its code", &why),
    }
    text
}

/// Each with its place in the plan.
fn method_passes(
    context: &Context<'_, '_>,
    places: Range<usize>,
) -> impl Iterator<Item = (usize, &'static Pass)> {
    let steps = context.plan.steps().enumerate().skip(places.start).take(places.len());
    steps.filter_map(|(place, step)| match step {
        Step::Method(pass) => Some((place, pass)),
        Step::Program(_) => None,
    })
}
