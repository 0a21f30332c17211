//! Random whole programs print the same after Dexhone, whatever its options.
//!
//! Programs go through the compilers, Dexhone and ART in batches, since each of those is slow to
//! start. A batch's number decides its seeds, its compiler and the options that it is tried with.

mod batch;
mod java;
mod reduce;
mod settings;

use crate::Result;
use crate::program::Compiler;
use batch::{Batch, Recipe};
use libtest_mimic::Trial;
use settings::Settings;
use std::collections::BTreeMap;
use std::env;
use std::ops::Range;

const PROGRAMS_IN_BATCH: u64 = 25;
const SETTINGS_FOR_BATCH: usize = 4;
const QUICK_BATCHES: Range<u64> = 0..1;

/// One batch is too small to say as much of the other passes.
const COMMON_PASSES: [&str; 6] = [
    "escape-analysis",
    "inline",
    "load-store",
    "propagate-values",
    "redundant-checks",
    "staticize",
];

/// Below level 24, D8 moves default methods into classes. When R8 only minifies, it leaves much to
/// do, and gives many members one name.
const RECIPES: [Recipe; 7] = [
    Recipe::new(Compiler::D8Release, 26, ""),
    Recipe::new(Compiler::D8Release, 21, ""),
    Recipe::new(Compiler::R8, 26, R8_MINIFIES),
    Recipe::new(Compiler::D8Debug, 24, ""),
    Recipe::new(Compiler::D8Release, 29, ""),
    Recipe::new(Compiler::R8, 21, R8_MINIFIES),
    Recipe::new(Compiler::R8, 24, R8_OPTIMIZES),
];

/// The names of the packages tell a failure's seed.
const R8_OPTIMIZES: &str = "-keeppackagenames -keepattributes SourceFile,LineNumberTable";
const R8_MINIFIES: &str =
    "-keeppackagenames -keepattributes SourceFile,LineNumberTable -dontoptimize";

pub fn all() -> Vec<Trial> {
    let batches = env::var("DEXHONE_FUZZ").map_or(QUICK_BATCHES, |text| {
        let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
        text.split_once("..").and_then(parse).expect("DEXHONE_FUZZ is a range, such as 0..40")
    });
    // One fault tends to fail many batches, and reducing is slow.
    let (first, reduces) = (batches.start, batches.end == batches.start + 1);
    let test = |number| Trial::test(format!("fuzz::batch-{number}"), move || test(number, reduces));
    batches.map(test).chain([Trial::test("fuzz::shares", move || check_shares(first))]).collect()
}

fn seeds(number: u64) -> Range<u64> {
    number * PROGRAMS_IN_BATCH..(number + 1) * PROGRAMS_IN_BATCH
}

fn compile(number: u64) -> Result<Batch> {
    let mut recipe = RECIPES[number as usize % RECIPES.len()];
    match Batch::generate(seeds(number), recipe) {
        // These programs find faults in R8 too.
        Err(failure) if recipe.build.compiler == Compiler::R8 => {
            let mut lines = failure.message().unwrap_or_default().lines();
            let error = lines.find(|it| it.starts_with("Error")).unwrap_or_default();
            println!("R8 has failed on batch {number}, so D8 compiles it. {error}");
            recipe.build.compiler = Compiler::D8Release;
            Batch::generate(seeds(number), recipe)
        }
        result => result,
    }
}

fn test(number: u64, reduces: bool) -> Result {
    let batch = compile(number)?;
    let judge = batch.judge()?;
    let (passes, mut random) = (settings::passes()?, fastrand::Rng::with_seed(number));
    for round in 0..SETTINGS_FOR_BATCH {
        let settings = if round == 0 {
            Settings::boldest(&passes)
        } else {
            Settings::random(&passes, &mut random)
        };
        let Err(failure) = batch.check(&judge, &settings) else { continue };
        let failure = failure.message().unwrap_or_default();
        let mut message = format!("{}, {settings}:\n{failure}", batch.recipe.build);
        if let Some(seed) = seed_in(failure).filter(|_| reduces) {
            message += &format!("\n\n{}", reduce::explain(&batch, seed, settings)?);
        } else {
            // A long run lists its failures only at the end.
            println!("Batch {number}, {message}");
        }
        return Err(message.into());
    }
    batch.remove_files()
}

/// A program's packages and its entry point are named after its seed.
fn seed_in(failure: &str) -> Option<u64> {
    let (_, rest) = failure.split_once("seed")?;
    rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

/// Optimizes each program of a batch by itself, to see how many of them each pass changes.
fn check_shares(number: u64) -> Result {
    let batch = compile(number)?;
    let passes = settings::passes()?;
    let mut counts: BTreeMap<&str, u64> = passes.iter().map(|it| (it.as_str(), 0)).collect();
    for seed in seeds(number) {
        let report = batch.optimize_only(seed, &Settings::boldest(&passes))?;
        let rows = report["passes"].as_array().ok_or("the report lists no passes")?;
        for (name, count) in &mut counts {
            *count += u64::from(rows.iter().any(|row| row["name"] == *name && row["changes"] != 0));
        }
    }
    for (name, count) in &counts {
        println!("{name:24}changes {:3}% of the programs", 100 * count / PROGRAMS_IN_BATCH);
    }
    let is_rare = |name: &&str| counts.get(name).is_none_or(|it| 20 * it < PROGRAMS_IN_BATCH);
    match COMMON_PASSES.into_iter().find(is_rare) {
        Some(name) => Err(format!("{name} changes under 5% of the programs").into()),
        None => Ok(()),
    }
}
