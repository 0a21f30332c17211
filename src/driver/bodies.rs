//! Running the plan: whole-program passes in turn, and the method passes between them in parallel,
//! with the results applied in input order.

use std::ops::Range;
use std::time::Instant;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::method::{Outcome, optimize_method};
use super::plan::Plan;
use super::progress::{Hook, Meter};
use super::stats::{self, Stats};
use super::{Reason, Report, Stage};
use crate::dex::{DexFile, Method, MethodId};
use crate::passes::{Step, Tally};
use crate::program::{Hold, Item, Program};

/// Methods to a task: enough to make its bookkeeping free, few enough to keep all threads busy.
const BATCH: usize = 64;

/// Returns how many methods have new code, for each file.
pub fn optimize(
    program: &mut Program<'_>,
    plan: &Plan,
    hook: Hook<'_>,
    report: &mut Report,
) -> Vec<usize> {
    report.methods.total = program.files.iter().flat_map(with_code).count();
    let mut run = Run { plan, hook, stats: Vec::new(), results: Results::default() };
    let mut has_generated = false;
    for places in plan.rounds() {
        match plan.steps[places.start] {
            step if step.is_optimization() && !program.may_optimize() => {}
            Step::Program(pass) => {
                let (mut tally, start) = (Tally::default(), Instant::now());
                (pass.run)(program, &mut tally);
                let mut stats = Stats::new(plan);
                stats.record(places.start, tally, start.elapsed());
                run.stats.push(stats);
            }
            Step::Method(_) => {
                run.methods(program, places);
                has_generated = true;
            }
        }
    }
    if plan.force && !has_generated {
        run.methods(program, 0..0);
    }

    report.passes = stats::summarize(plan, &run.stats);
    let Results { changed, skipped, reverted } = run.results;
    (report.methods.skipped, report.methods.reverted) = (skipped.len(), reverted.len());
    (report.skipped, report.reverted) = (Reason::group(skipped), Reason::group(reverted));
    let is_changed = |method: &&Method<'_>| {
        program.input_method(method.id).is_none_or(|it| changed.contains(&it))
    };
    program.files.iter().map(|file| with_code(file).filter(is_changed).count()).collect()
}

fn with_code<'f, 'a>(file: &'f DexFile<'a>) -> impl Iterator<Item = &'f Method<'a>> {
    file.classes.iter().flat_map(|class| &class.methods).filter(|method| method.code.is_some())
}

struct Run<'r> {
    plan: &'r Plan,
    hook: Hook<'r>,
    stats: Vec<Stats>,
    results: Results,
}

#[derive(Default)]
struct Results {
    /// By their names in the input.
    changed: FxHashSet<MethodId>,
    /// Each is a reason and a method.
    skipped: Vec<(String, String)>,
    reverted: Vec<(String, String)>,
}

impl Run<'_> {
    /// Takes every method through the passes at these places in the plan.
    fn methods<'a>(&mut self, program: &mut Program<'a>, places: Range<usize>) {
        let plan = self.plan;
        let methods: Vec<&Method<'a>> = program.files.iter().flat_map(with_code).collect();
        let meter = Meter::start(self.hook, Stage::Optimizing, methods.len());
        let optimize_batch = |batch: &[&Method<'a>]| {
            let mut stats = Stats::new(plan);
            let optimize = |method: &&Method<'a>| {
                if program.held(Item::Method(method.id)).contains(Hold::CODE) {
                    return Outcome::NoBetter;
                }
                optimize_method(program, plan, places.clone(), method, &mut stats)
            };
            let outcomes: Vec<_> = batch.iter().map(optimize).collect();
            meter.advance(batch.len());
            (outcomes, stats)
        };
        let (outcomes, stats): (Vec<_>, Vec<_>) =
            methods.par_chunks(BATCH).with_max_len(1).map(optimize_batch).unzip();
        self.stats.extend(stats);
        self.results.apply(program, outcomes.into_iter().flatten());
    }
}

impl Results {
    /// `outcomes` has one item for each method with code.
    fn apply<'a>(
        &mut self,
        program: &mut Program<'a>,
        outcomes: impl Iterator<Item = Outcome<'a>>,
    ) {
        let mut changed = Vec::new();
        let classes = program.files.iter_mut().flat_map(|file| &mut file.classes);
        let methods = classes.flat_map(|class| &mut class.methods);
        for (method, outcome) in methods.filter(|method| method.code.is_some()).zip(outcomes) {
            let name = program.names.show(method.id);
            match outcome {
                Outcome::Changed(code) => {
                    method.code = Some(code);
                    changed.push(method.id);
                }
                Outcome::NoBetter => {}
                Outcome::Skipped(why) => self.skipped.push((why, name.to_string())),
                Outcome::Reverted(why) => self.reverted.push((why, name.to_string())),
            }
        }
        self.changed.extend(changed.into_iter().filter_map(|id| program.input_method(id)));
    }
}
