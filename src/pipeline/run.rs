//! Running the plan: whole-program passes in turn, and the method passes between them in parallel,
//! with the results applied in input order.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::method::{Job, optimize_batch};
use super::observer::{Journal, PassObserver};
use super::progress::{Hook, Meter, Stage};
use super::recovery;
use super::totals::{self, Totals};
use crate::dex::{Class, Code, Method, MethodId};
use crate::program::Program;
use crate::report::{Reason, Report};
use crate::transform::schedule::{in_batches, units};
use crate::transform::{
    Context, Failure, Goal, Group, PassStats, Plan, ProgramPass, Step, compiler,
};

/// How often a group runs at most.
const MAX_TURNS: usize = 2;

/// Returns how many of the input's methods have new code, for each file.
pub fn run(
    program: &mut Program<'_>,
    plan: &Plan,
    hook: Hook<'_>,
    observer: Option<&mut dyn PassObserver>,
    report: &mut Report,
) -> Vec<usize> {
    report.methods.total = with_code(&program.classes).count();
    if plan.steps().next().is_some() {
        compiler::find_long_callees(program, plan);
    }
    let (waiting, skipped, reverted) = Default::default();
    let mut run =
        Run { plan, hook, observer, totals: Totals::new(plan), waiting, skipped, reverted };
    let mut place = 0;
    for group in &plan.groups {
        run.group(program, group, place);
        place += group.steps.len();
    }
    if plan.force && !plan.steps().any(|step| matches!(step, Step::Method(_))) {
        run.methods(program, 0..0, |_, _| true);
    }
    let waiting = std::mem::take(&mut run.waiting);
    if !waiting.is_empty() {
        run.methods(program, 0..0, |program, method| {
            program.has_input_code(method)
                && program.input_method(method).is_some_and(|it| waiting.contains(&it))
        });
    }

    program.drop_ir();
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
    program
        .classes_by_file()
        .iter()
        .map(|file| with_code(file).filter(is_changed).count())
        .collect()
}

fn with_code<'f, 'a>(classes: &'f [Class<'a>]) -> impl Iterator<Item = (MethodId, &'f Code<'a>)> {
    classes
        .iter()
        .flat_map(|class| &class.methods)
        .filter_map(|it| Some((it.id, it.code.as_ref()?)))
}

struct Run<'r, 'w> {
    plan: &'r Plan,
    hook: Hook<'r>,
    observer: Option<&'w mut dyn PassObserver>,
    totals: Totals,
    /// By their names in the input, the methods that the method passes have not generated.
    waiting: FxHashSet<MethodId>,
    /// Each is a reason and a method, however many rounds have met it.
    skipped: BTreeSet<(String, String)>,
    reverted: BTreeSet<(String, String)>,
}

impl Run<'_, '_> {
    /// Runs a group whose first step has this place. In a later turn, a step is left out if nothing
    /// has changed since it last ran, and is told what has.
    fn group(&mut self, program: &mut Program<'_>, group: &Group, first: usize) {
        let repeats = group.repeats && self.plan.goal == Goal::Size && program.world().is_some();
        let rounds =
            group.steps.chunk_by(|a, b| matches!((a, b), (Step::Method(_), Step::Method(_))));
        let mut seen = vec![None; rounds.clone().count()];
        for turn in 0..if repeats { MAX_TURNS } else { 1 } {
            let earlier = std::mem::replace(&mut self.totals, Totals::new(self.plan));
            let mut place = first;
            for (round, seen) in rounds.clone().zip(&mut seen) {
                let start = program.revision();
                program.set_seen(*seen);
                match round[0] {
                    _ if *seen == Some(start) => {}
                    Step::Program(pass) => self.whole(program, pass, place),
                    Step::Method(_) => {
                        self.methods(program, place..place + round.len(), |it, id| it.is_unseen(id))
                    }
                }
                // Method passes have seen what they have made themselves.
                *seen =
                    Some(if let Step::Method(_) = round[0] { program.revision() } else { start });
                place += round.len();
            }
            let this = std::mem::replace(&mut self.totals, earlier);
            if turn == 0 { self.totals.merge(this) } else { self.totals.merge_turn(this) }
        }
        program.set_seen(None);
    }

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

    /// Takes methods through the passes at these places in the plan.
    fn methods<'a>(
        &mut self,
        program: &mut Program<'a>,
        places: Range<usize>,
        is_due: impl Fn(&Program<'_>, MethodId) -> bool,
    ) {
        let context = Context::new(program, self.plan);
        let (mut methods, observer) = (context.methods(), self.observer.as_deref());
        methods.retain(|method| is_due(program, method.id));
        log::info!("running the method passes on {} methods", methods.len());
        let meter = Meter::start(self.hook, Stage::Optimizing, methods.len());
        let total = Mutex::new(&mut self.totals);
        let optimize = |batch: Vec<&Method<'a>>| {
            meter.stop_if_cancelled();
            let jobs = batch.iter().map(|&method| {
                let is_followed = observer.is_some_and(|it| it.follows(context.program, method.id));
                Job { method, journal: is_followed.then(Journal::default), waits: false }
            });
            let (mut jobs, mut totals) = (jobs.collect::<Vec<_>>(), Totals::new(context.plan));
            let outcomes = optimize_batch(&context, places.clone(), &mut jobs, &mut totals);
            total.lock().expect("merging cannot panic").merge(totals);
            meter.advance(batch.len());
            let tell =
                |(Job { method, journal, waits }, outcome): (Job<'_, '_>, Result<Option<_>, _>)| {
                    if let Some((observer, journal)) = observer.zip(journal) {
                        let has_changed = outcome.as_ref().map(Option::is_some);
                        observer.method(context.program, method.id, has_changed, journal);
                    }
                    (method.id, waits, outcome)
                };
            jobs.into_iter().zip(outcomes).map(tell).collect()
        };
        let outcomes = in_batches(methods, |it| units(it), optimize);

        let mut changed = Vec::with_capacity(outcomes.len());
        for (method, waits, outcome) in outcomes {
            self.waiting.extend(program.input_method(method).filter(|_| waits));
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
