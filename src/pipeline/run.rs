//! Running the plan: whole-program passes in turn, and the method passes between them in parallel,
//! with the results applied in input order.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use super::method::{Job, optimize_batch};
use super::observer::{Journal, PassObserver};
use super::progress::{Hook, Meter, Stage};
use super::recovery;
use super::totals::{self, Totals};
use crate::dex::{Code, DexFile, Method, MethodId};
use crate::program::Program;
use crate::report::{Reason, Report};
use crate::transform::schedule::{in_batches, units};
use crate::transform::{Context, Failure, PassStats, Plan, ProgramPass, Step};
use crate::typecheck;

/// Returns how many of the input's methods have new code, for each file.
pub fn run(
    program: &mut Program<'_>,
    plan: &Plan,
    hook: Hook<'_>,
    observer: Option<&mut dyn PassObserver>,
    report: &mut Report,
) -> Vec<usize> {
    report.methods.total = program.files.iter().flat_map(with_code).count();
    if !plan.steps.is_empty() {
        typecheck::find_rejected_classes(program);
    }
    let (skipped, reverted) = Default::default();
    let mut run = Run { plan, hook, observer, totals: Totals::new(plan), skipped, reverted };
    let mut has_generated = false;
    for places in rounds(plan) {
        match plan.steps[places.start] {
            Step::Program(pass) => run.whole(program, pass, places.start),
            Step::Method(_) => {
                run.methods(program, places);
                has_generated = true;
            }
        }
    }
    if plan.force && !has_generated {
        run.methods(program, 0..0);
    }

    log::info!("{} methods were {}", report.methods.total, program.work);
    let Run { totals, skipped, reverted, .. } = run;
    report.passes = totals::summarize(plan, &totals);
    (report.methods.skipped, report.methods.reverted) = (skipped.len(), reverted.len());
    report.skipped = Reason::group(skipped.into_iter().collect());
    report.reverted = Reason::group(reverted.into_iter().collect());
    recovery::warn_of_methods(report);
    let is_changed = |&(method, code): &(MethodId, &Code<'_>)| {
        code.is_generated() && program.input_method(method).is_some()
    };
    program.files.iter().map(|file| with_code(file).filter(is_changed).count()).collect()
}

fn with_code<'f, 'a>(file: &'f DexFile<'a>) -> impl Iterator<Item = (MethodId, &'f Code<'a>)> {
    file.classes
        .iter()
        .flat_map(|class| &class.methods)
        .filter_map(|it| Some((it.id, it.code.as_ref()?)))
}

/// The places of each whole-program pass, and of each run of method passes.
fn rounds(plan: &Plan) -> impl Iterator<Item = Range<usize>> {
    let rounds = plan.steps.chunk_by(|a, b| matches!((a, b), (Step::Method(_), Step::Method(_))));
    rounds.scan(0, |end, round| {
        *end += round.len();
        Some(*end - round.len()..*end)
    })
}

struct Run<'r, 'w> {
    plan: &'r Plan,
    hook: Hook<'r>,
    observer: Option<&'w mut dyn PassObserver>,
    totals: Totals,
    /// Each is a reason and a method, however many rounds have met it.
    skipped: BTreeSet<(String, String)>,
    reverted: BTreeSet<(String, String)>,
}

impl Run<'_, '_> {
    fn whole(&mut self, program: &mut Program<'_>, pass: &ProgramPass, place: usize) {
        Meter::start(self.hook, Stage::Optimizing, 0);
        let (mut stats, start) = (PassStats::default(), Instant::now());
        log::info!("running {}", pass.name);
        recovery::blame(pass.name, || pass.apply(program, self.plan, &mut stats));
        self.totals.record(place, &stats);
        self.totals.add_time(place, start.elapsed());
        if let Some(observer) = &mut self.observer {
            observer.pass(program, pass.name, &stats);
        }
        for (method, why) in stats.reverted {
            self.note(program, method, Failure::Reverted(format!("{}: {why}", pass.name)));
        }
    }

    /// Takes every method through the passes at these places in the plan.
    fn methods<'a>(&mut self, program: &mut Program<'a>, places: Range<usize>) {
        let context = Context::new(program, self.plan);
        let (methods, observer) = (context.methods(), self.observer.as_deref());
        log::info!("running the method passes on {} methods", methods.len());
        let meter = Meter::start(self.hook, Stage::Optimizing, methods.len());
        let total = Mutex::new(&mut self.totals);
        let optimize = |batch: Vec<&Method<'a>>| {
            meter.stop_if_cancelled();
            let jobs = batch.iter().map(|&method| {
                let is_followed = observer.is_some_and(|it| it.follows(context.program, method.id));
                Job { method, journal: is_followed.then(Journal::default) }
            });
            let (mut jobs, mut totals) = (jobs.collect::<Vec<_>>(), Totals::new(context.plan));
            let outcomes = optimize_batch(&context, places.clone(), &mut jobs, &mut totals);
            total.lock().expect("merging cannot panic").merge(totals);
            meter.advance(batch.len());
            let tell = |(Job { method, journal }, outcome): (Job<'_, '_>, Result<Option<_>, _>)| {
                if let Some((observer, journal)) = observer.zip(journal) {
                    let has_changed = outcome.as_ref().map(Option::is_some);
                    observer.method(context.program, method.id, has_changed, journal);
                }
                (method.id, outcome)
            };
            jobs.into_iter().zip(outcomes).map(tell).collect()
        };
        let outcomes = in_batches(methods, |it| units(it), optimize);

        let mut changed = Vec::with_capacity(outcomes.len());
        for (method, outcome) in outcomes {
            match outcome {
                Ok(Some(change)) => {
                    let (code, inlined_from) = *change;
                    inlined_from
                        .into_iter()
                        .for_each(|inlinee| program.share_flags(inlinee, method));
                    changed.push((method, code));
                }
                Ok(None) => {}
                Err(failure) => self.note(program, method, failure),
            }
        }
        program.set_code(changed);
        if let Some(observer) = &mut self.observer {
            observer.round(program);
        }
    }

    fn note(&mut self, program: &Program<'_>, method: MethodId, failure: Failure) {
        let list = match failure {
            Failure::Untouchable => return,
            Failure::Skipped(_) => &mut self.skipped,
            Failure::Unproven | Failure::Reverted(_) => &mut self.reverted,
        };
        let method = program.input_method(method).unwrap_or(method);
        list.insert((failure.to_string(), program.names.show(method).to_string()));
    }
}
