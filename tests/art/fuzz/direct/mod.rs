//! Random programs that `dexgen` writes as dex, with no compiler in between.

mod batch;
mod reduce;

use super::range_in;
use super::settings::{self, Settings};
use crate::{Result, tools};
use batch::{Batch, Failure, Kind, PROGRAMS};
use libtest_mimic::Trial;
use rayon::prelude::*;
use std::ops::Range;
use std::{env, fs};

const QUICK_SEEDS: Range<u64> = 0..400;
/// How many programs are also optimized alone, which shows the share that each pass changes.
const SAMPLE: u64 = 100;
/// A longer campaign takes one in so many.
const SAMPLE_STEP: u64 = 100;
const LEAST_PERCENT: u64 = 5;

pub fn all() -> Vec<Trial> {
    vec![match env::var("DEXHONE_FUZZ_REDUCE") {
        Ok(seed) => Trial::test("fuzz::dex", move || reduce::explain(seed.parse()?)),
        Err(_) => {
            Trial::test("fuzz::dex", || campaign(range_in("DEXHONE_FUZZ").unwrap_or(QUICK_SEEDS)))
        }
    }]
}

/// What one batch has shown.
struct Outcome {
    failure: Option<Failure>,
    refusals: u64,
    /// By pass: its changes to the batch, and for each program of the sample whether it has made any.
    changes: Vec<u64>,
    sample: Vec<Vec<bool>>,
}

fn campaign(seeds: Range<u64>) -> Result {
    let (passes, count) = (settings::passes()?, seeds.end - seeds.start);
    // A search for a planted fault needs no figures.
    let stops_early = env::var_os("DEXHONE_FUZZ_STOP").is_some();
    let step = (!stops_early).then_some((count / SAMPLE).clamp(1, SAMPLE_STEP));
    let batches = (seeds.start / PROGRAMS..seeds.end.div_ceil(PROGRAMS)).par_bridge();
    let outcomes = batches.map(|number| match test(number, &seeds, step, &passes)? {
        Outcome { failure: Some(failure), .. } if stops_early => {
            Err(format!("batch {number} fails: {:?}", failure.kind).into())
        }
        outcome => Ok(outcome),
    });
    let outcomes: Vec<Outcome> = outcomes.collect::<Result<_>>()?;

    let sample: Vec<_> = outcomes.iter().flat_map(|it| &it.sample).collect();
    let mut rare = Vec::new();
    println!("{:24}{:>10}  of {} programs alone, it changes", "pass", "changes", sample.len());
    for (place, name) in passes.iter().enumerate() {
        let changes: u64 = outcomes.iter().filter_map(|it| it.changes.get(place)).sum();
        let percent =
            (100 * sample.iter().filter(|it| it[place]).count() / sample.len().max(1)) as u64;
        println!("{name:24}{changes:10}  {percent:3}%");
        rare.extend((sample.len() as u64 >= SAMPLE && percent < LEAST_PERCENT).then_some(name));
    }
    let failures = || outcomes.iter().filter_map(|it| it.failure.as_ref());
    let differences =
        failures().filter(|it| it.kind == Kind::Difference).map(|it| it.seeds.len().max(1));
    println!(
        "{count} programs, {} differences, {} other failures, {} methods left for a bug of old devices",
        differences.sum::<usize>(),
        failures().filter(|it| it.kind != Kind::Difference).count(),
        outcomes.iter().map(|it| it.refusals).sum::<u64>(),
    );
    match (failures().count(), &rare[..]) {
        (0, []) => Ok(()),
        (0, _) => Err(format!("{rare:?} change under {LEAST_PERCENT}% of the programs").into()),
        (count, _) => {
            Err(format!("{count} batches fail; DEXHONE_FUZZ_REDUCE=SEED reduces one").into())
        }
    }
}

fn test(number: u64, seeds: &Range<u64>, step: Option<u64>, passes: &[String]) -> Result<Outcome> {
    let own = (number * PROGRAMS..(number + 1) * PROGRAMS).filter(|it| seeds.contains(it));
    let batch = Batch::generate(number, own, passes);
    fs::create_dir_all(tools::workspace(""))?;
    let folder = tempfile::tempdir_in(tools::workspace(""))?;
    let mut outcome =
        Outcome { failure: None, refusals: 0, changes: Vec::new(), sample: Vec::new() };
    match batch.check(folder.path()) {
        Ok(report) => {
            outcome.refusals = report.refusals();
            outcome.changes = passes.iter().map(|it| report.changes(it)).collect();
        }
        Err(failure) => outcome.failure = Some(failure),
    }
    for program in batch.programs.iter().filter(|it| step.is_some_and(|step| it.0 % step == 0)) {
        let (programs, settings) = (vec![program.clone()], Settings::boldest(passes));
        let alone = Batch { programs, settings, ..batch };
        match alone.changed_by(passes, folder.path()) {
            Ok(changed) => outcome.sample.push(changed),
            Err(failed) => _ = outcome.failure.get_or_insert(Kind::Complaint.wrap()(failed)),
        }
    }
    if let Some(Failure { kind, seeds, text }) = &outcome.failure {
        let (first, level) = (number * PROGRAMS, batch.dialect.min_api);
        println!(
            "{kind:?} in the batch from {first}, seeds {seeds:?}, --min-api={level} {}\n{text}\n",
            batch.settings
        );
    }
    Ok(outcome)
}
