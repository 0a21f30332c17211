//! Random Java programs, as D8 and R8 compile them.
//!
//! Programs go through the compilers, Dexhone and ART in batches, since each of those is slow to
//! start. A batch's number decides its seeds, its compiler and the options that it is tried with.

mod batch;
mod java;
mod reduce;

use super::settings::{self, Settings};
use super::{range_in, seed_in};
use crate::Result;
use crate::program::Compiler;
use batch::{Batch, Recipe};
use libtest_mimic::Trial;
use std::ops::Range;

const PROGRAMS_IN_BATCH: u64 = 25;
const SETTINGS_FOR_BATCH: usize = 4;
const QUICK_BATCHES: Range<u64> = 0..1;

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
    let batches = range_in("DEXHONE_FUZZ_JAVA").unwrap_or(QUICK_BATCHES);
    // One fault tends to fail many batches, and reducing is slow.
    let reduces = batches.end == batches.start + 1;
    let test = |number| Trial::test(format!("fuzz::java-{number}"), move || test(number, reduces));
    batches.map(test).collect()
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
