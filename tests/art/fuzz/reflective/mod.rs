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

/// For each seed that fails, the variants in which it does.
type Failures = BTreeMap<u64, Vec<String>>;

fn campaign(seeds: Range<u64>) -> Result {
    let batch = |number: u64| {
        let start = seeds.start.max(number * PROGRAMS_IN_BATCH);
        let seeds = start..seeds.end.min((number + 1) * PROGRAMS_IN_BATCH);
        test(number, seeds.clone()).unwrap_or_else(|failure| {
            println!("Seeds {seeds:?} have no result: {}", failure.message().unwrap_or_default());
            seeds.map(|seed| (seed, vec!["no result".into()])).collect()
        })
    };
    let numbers = seeds.start / PROGRAMS_IN_BATCH..seeds.end.div_ceil(PROGRAMS_IN_BATCH);
    let failures: Failures = numbers.par_bridge().flat_map_iter(batch).collect();
    let mut counts = BTreeMap::<_, usize>::new();
    failures.values().flatten().for_each(|variant| *counts.entry(variant).or_default() += 1);
    let summary = format!("{} of {} programs fail", failures.len(), seeds.end - seeds.start);
    let Some(first) = failures.keys().next() else {
        println!("{summary}");
        return Ok(());
    };
    let rerun = format!("DEXHONE_FUZZ_REFLECTIVE={first}..{} runs the first alone", first + 1);
    Err(format!("{summary}: {counts:?}\n{rerun}").into())
}

fn test(number: u64, seeds: Range<u64>) -> Result<Failures> {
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

    let mut failures = Failures::new();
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
