//! Optimizing every method's body: in parallel, with the results applied in input order.

use rayon::prelude::*;

use super::method::{Outcome, optimize_method};
use super::plan::Plan;
use super::progress::{Hook, Meter};
use super::stats::{self, Stats};
use super::{Reason, Report, Stage};
use crate::dex::Method;
use crate::program::Program;

/// Methods to a task: enough to make its bookkeeping free, few enough to keep all threads busy.
const BATCH: usize = 64;

/// Returns how many methods have new code, for each file.
pub fn optimize<'a>(
    program: &mut Program<'a>,
    plan: &Plan,
    hook: Hook<'_>,
    report: &mut Report,
) -> Vec<usize> {
    let classes = program.files.iter().flat_map(|file| &file.classes);
    let methods = classes.flat_map(|class| &class.methods).filter(|method| method.code.is_some());
    let methods: Vec<&Method<'a>> = methods.collect();
    report.methods.total = methods.len();
    if plan.passes.is_empty() && !plan.force {
        return vec![0; program.files.len()];
    }

    let meter = Meter::start(hook, Stage::Optimizing, methods.len());
    let optimize_batch = |batch: &[&Method<'a>]| {
        let mut stats = Stats::new(plan);
        let outcomes =
            batch.iter().map(|method| optimize_method(program, plan, method, &mut stats));
        let outcomes: Vec<_> = outcomes.collect();
        meter.advance(batch.len());
        (outcomes, stats)
    };
    let (outcomes, stats): (Vec<_>, Vec<_>) =
        methods.par_chunks(BATCH).with_max_len(1).map(optimize_batch).unzip();
    report.passes = stats::summarize(plan, &stats);
    apply(program, outcomes.into_iter().flatten(), report)
}

/// `outcomes` has one item for each method with code.
fn apply<'a>(
    program: &mut Program<'a>,
    mut outcomes: impl Iterator<Item = Outcome<'a>>,
    report: &mut Report,
) -> Vec<usize> {
    let mut changed = vec![0; program.files.len()];
    let (mut skipped, mut reverted) = (Vec::new(), Vec::new());
    for (file, changed) in program.files.iter_mut().zip(&mut changed) {
        let methods = file.classes.iter_mut().flat_map(|class| &mut class.methods);
        for (method, outcome) in methods.filter(|method| method.code.is_some()).zip(&mut outcomes) {
            let name = program.names.show(method.id);
            match outcome {
                Outcome::Changed(code) => {
                    method.code = Some(code);
                    *changed += 1;
                }
                Outcome::NoBetter => {}
                Outcome::Skipped(why) => skipped.push((why, name.to_string())),
                Outcome::Reverted(why) => reverted.push((why, name.to_string())),
            }
        }
    }
    (report.methods.skipped, report.methods.reverted) = (skipped.len(), reverted.len());
    (report.skipped, report.reverted) = (Reason::group(skipped), Reason::group(reverted));
    changed
}
