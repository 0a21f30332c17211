//! What only a run with a report finds out.
//!
//! | Module | Its question |
//! |---|---|
//! | `savings` | which pass saved which bytes? |
//! | `sizes` | what does each class and member of the dex take? |
//! | `attribution`, `classes` | which class, package and library of the source did those bytes come from? |
//! | `methods` | which methods lost allocations, and which kept their code? |
//! | `rules`, `rule_origin` | what does each keep rule cost, and who wrote it? |

pub mod attribution;
mod classes;
mod methods;
pub mod rule_origin;
mod rules;
mod savings;
mod sizes;

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard};

use crate::archive::InputFile;
use crate::dex::MethodId;
use crate::emit::dex_files::Output;
use crate::emit::mappings::Sources;
use crate::input::owners::Owners;
use crate::pipeline::observer::{Journal, PassObserver};
use crate::program::Program;
use crate::report::{Report, RuleCost};
use crate::rules::Rules;
use crate::transform::{Failure, PassStats, Plan};
use classes::{ClassBytes, Shares};
use methods::Notes;
use rules::RuleAudit;
use savings::Savings;
use sizes::FileWeight;

pub struct Audit {
    before: Vec<ClassBytes>,
    /// Of the output.
    shares: Shares,
    owners: Owners,
    savings: Mutex<Savings>,
    notes: Mutex<Notes>,
    rules: Option<RuleAudit>,
}

pub struct Weighed {
    files: Vec<FileWeight>,
    classes: Vec<ClassBytes>,
    rules: Vec<RuleCost>,
}

impl Audit {
    /// Takes the program as it is before the first pass.
    pub fn new(sources: Sources<'_>, plan: &Plan, rules: Option<&Rules>, owners: Owners) -> Audit {
        let weigh = || {
            let (files, items) = sizes::weigh_items(sources.program);
            (Savings::new(plan, &files), Shares::of(sources).by_class(sources, &items))
        };
        let ((savings, before), rules) =
            rayon::join(weigh, || RuleAudit::new(sources.program, plan, rules?));
        let (savings, shares, notes) = (Mutex::new(savings), Shares::default(), Mutex::default());
        Audit { before, shares, owners, savings, notes, rules }
    }

    /// Takes the program after the last pass, while its lines still lead through the input's mapping.
    pub fn attribute(&mut self, sources: Sources<'_>) {
        self.shares = Shares::of(sources);
    }

    /// Takes the program as it is written. This needs no file yet, so it can run beside the writer.
    pub fn weigh_output(&mut self, sources: Sources<'_>) -> Weighed {
        let (files, items) = sizes::weigh_items(sources.program);
        let (classes, rules) = rayon::join(
            || self.shares.by_class(sources, &items),
            || self.rules.take().map_or_else(Vec::new, |rules| rules.report(sources, &items)),
        );
        Weighed { files, classes, rules }
    }

    /// Adds the findings to the report, once the output has been written.
    pub fn finish(
        self,
        after: Weighed,
        sources: Sources<'_>,
        inputs: &[InputFile<'_>],
        output: &Output<'_>,
        report: &mut Report,
    ) {
        let program = sources.program;
        let writing = lock(&self.savings).idle_time();
        let mut is_new = vec![!output.fell_back; program.files.len()];
        for file in output.files.iter().filter(|it| matches!(it.bytes, Cow::Borrowed(_))) {
            is_new[file.slot.file] = false;
        }
        let old = inputs.iter().map(|file| &*file.bytes);
        let new = output.files.iter().map(|file| &*file.bytes);
        report.savings =
            lock(&self.savings).close(&after.files, &is_new, old, new, writing, report);
        report.classes = classes::compare(&self.before, &after.classes, &is_new);
        report.rules = after.rules;
        report.packages = classes::packages(&report.classes);
        report.owners = classes::owners(&report.classes, &self.owners);
        lock(&self.notes).report(sources, &is_new, report);
    }
}

impl PassObserver for Audit {
    fn follows(&self, _: &Program<'_>, _: MethodId) -> bool {
        true
    }

    fn method(
        &self,
        program: &Program<'_>,
        method: MethodId,
        outcome: Result<bool, &Failure>,
        journal: Journal,
    ) {
        let turns = if outcome == Ok(true) { &journal.turns[..] } else { &[] };
        let (class, time) = (program.names.method(method).class, journal.time_between_passes);
        let file = lock(&self.savings).credit_turns(class, turns, time);
        match outcome {
            Ok(_) if turns.iter().all(|turn| turn.stats.allocations.is_empty()) => {}
            Ok(_) => lock(&self.notes).add_allocations(program, method, file, turns),
            Err(failure) => lock(&self.notes).add_failure(program, method, failure),
        }
    }

    fn round(&mut self, program: &Program<'_>) {
        let after = sizes::weigh(program);
        lock(&self.savings).settle_round(&after);
    }

    fn pass(&mut self, program: &Program<'_>, name: &'static str, stats: &PassStats) {
        for (method, why) in &stats.reverted {
            lock(&self.notes).add_failure(program, *method, &Failure::Reverted(why.clone()));
        }
        let after = (stats.changes > 0).then(|| sizes::weigh(program));
        lock(&self.savings).settle_pass(name, after.as_deref());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic in the audit ends the run")
}
