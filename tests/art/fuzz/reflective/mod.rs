//! Random Java programs that reflect on themselves, under random keep rules. What R8's output prints,
//! Dexhone's has to print.
//!
//! Programs go through R8, Dexhone and ART in batches. A batch's number decides R8's options and the
//! few templates that its programs draw on. With all templates in one app, some reflection would reach
//! every class, and hide what Dexhone gets wrong about the others.

mod classes;
mod program;
mod template;

use super::range_in;
use crate::judge::compare;
use crate::release::{Project, Shrinker};
use crate::{Result, tools};
use fastrand::Rng;
use libtest_mimic::Trial;
use program::Palette;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

const PROGRAMS_IN_BATCH: u64 = 20;
const QUICK_SEEDS: Range<u64> = 0..4 * PROGRAMS_IN_BATCH;

pub fn all() -> Vec<Trial> {
    let seeds = range_in("DEXHONE_FUZZ_REFLECTIVE").unwrap_or(QUICK_SEEDS);
    vec![Trial::test("fuzz::reflective", move || campaign(seeds))]
}

#[derive(Default)]
struct Tally {
    /// For each seed that fails, the variants in which it does.
    failures: BTreeMap<u64, Vec<String>>,
    /// The seeds that R8 cannot compile.
    left_out: Vec<u64>,
}

impl Tally {
    fn merge(mut self, other: Tally) -> Tally {
        self.failures.extend(other.failures);
        self.left_out.extend(other.left_out);
        self
    }
}

fn campaign(seeds: Range<u64>) -> Result {
    let batch = |number: u64| {
        let start = seeds.start.max(number * PROGRAMS_IN_BATCH);
        tally(number, start..seeds.end.min((number + 1) * PROGRAMS_IN_BATCH))
    };
    let numbers = seeds.start / PROGRAMS_IN_BATCH..seeds.end.div_ceil(PROGRAMS_IN_BATCH);
    let Tally { failures, left_out } =
        numbers.par_bridge().map(batch).reduce(Tally::default, Tally::merge);
    let tried = (seeds.end - seeds.start) as usize - left_out.len();
    println!("{} of {tried} programs fail. R8 cannot compile {left_out:?}", failures.len());
    if let Some(first) = failures.keys().next() {
        let mut counts = BTreeMap::<_, usize>::new();
        failures.values().flatten().for_each(|variant| *counts.entry(variant).or_default() += 1);
        let rerun = format!("DEXHONE_FUZZ_REFLECTIVE={first}..{} runs the first alone", first + 1);
        return Err(format!("programs that fail: {counts:?}\n{rerun}").into());
    }
    if left_out.len() > tried / 50 {
        return Err("R8 fails on too many programs".into());
    }
    Ok(())
}

/// These programs find faults in R8 too. A batch on which it fails is halved.
fn tally(number: u64, seeds: Range<u64>) -> Tally {
    let failure = match test(number, seeds.clone()) {
        Ok(failures) => return Tally { failures, ..Tally::default() },
        Err(failure) => failure,
    };
    let (message, middle) =
        (failure.message().unwrap_or_default(), seeds.start.midpoint(seeds.end));
    if !message.starts_with("r8 failed") {
        println!("Seeds {seeds:?} have no result: {message}");
        let failures = seeds.map(|seed| (seed, vec!["no result".into()])).collect();
        Tally { failures, ..Tally::default() }
    } else if middle > seeds.start {
        tally(number, seeds.start..middle).merge(tally(number, middle..seeds.end))
    } else {
        let error = message.lines().find(|it| it.starts_with("Error")).unwrap_or_default();
        println!("R8 fails on seed {middle}. {error}");
        Tally { left_out: vec![middle], ..Tally::default() }
    }
}

fn test(number: u64, seeds: Range<u64>) -> Result<BTreeMap<u64, Vec<String>>> {
    let mut random = Rng::with_seed(!number);
    let mut project = empty_project(number, &mut random);
    let palette = Palette::new(number, &mut random);
    let programs: Vec<_> = seeds.clone().map(|seed| program::generate(seed, &palette)).collect();
    for program in &programs {
        project.sources.extend_from_slice(&program.sources);
        project.rules += &program.rules;
    }
    let name = format!("reflective-{}-{}", seeds.start, seeds.end - 1);
    let release = project.build(tools::workspace(&name))?;
    let variants = release.variants();
    for &variant in &variants {
        tools::run(&mut release.dexhone(variant)?)?;
    }
    let mains: Vec<_> = seeds.clone().map(|seed| format!("seed{seed}.Main")).collect();
    let printed = release.run(&mains, &variants)?;

    let mut failures = BTreeMap::new();
    for (index, (seed, program)) in seeds.zip(&programs).enumerate() {
        let differences = variants.iter().zip(&printed[1..]).filter_map(|(variant, texts)| {
            Some((variant.to_string(), compare(&printed[0][index], &texts[index]).err()?))
        });
        let (names, differences): (Vec<_>, Vec<_>) = differences.unzip();
        let Some(first) = differences.first().and_then(|it| it.message()) else { continue };
        println!(
            "Seed {seed} ({:?}, min-api {}) fails in {}/{{{}}}\n{}{first}\n",
            project.shrinker,
            project.min_api,
            release.folder.display(),
            names.join(","),
            program.outline,
        );
        failures.insert(seed, names);
    }
    if failures.is_empty() && programs.len() > 1 {
        fs::remove_dir_all(release.folder)?;
    }
    Ok(failures)
}

/// Any four batches in a row have both modes at both levels. Below level 24, R8 moves default methods.
fn empty_project(number: u64, random: &mut Rng) -> Project {
    const OPTIONS: [(u32, &str); 7] = [
        (50, "-allowaccessmodification"),
        (35, "-dontobfuscate"),
        (30, "-repackageclasses"),
        (70, "-keepattributes RuntimeVisible*Annotations,AnnotationDefault"),
        (70, "-keepattributes Signature,InnerClasses,EnclosingMethod"),
        (50, "-keepattributes SourceFile,LineNumberTable"),
        (20, "-keepattributes Exceptions,*Annotation*"),
    ];
    let options = OPTIONS.iter().filter(|(percent, _)| random.u32(..100) < *percent);
    Project {
        sources: Vec::new(),
        jars: Vec::new(),
        platform: Vec::new(),
        rules: options.map(|(_, option)| format!("{option}\n")).collect(),
        shrinker: [Shrinker::R8Full, Shrinker::R8Compat][number as usize % 2],
        min_api: [26, 21][number as usize / 2 % 2],
        desugaring: None,
    }
}
