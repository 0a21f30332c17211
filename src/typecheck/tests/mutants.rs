//! The checker may be stricter than ART's verifier, but never accepts what that rejects.
//!
//! A round changes every method of an input, and `art-verify` judges them all in one run. A random
//! change that both refuse shows little, so a method takes only those changes that the checker lets
//! replace it, one on top of another. One method in ten takes a refused change, to show that ART's
//! verdicts do arrive.
//!
//! `DEXHONE_MUTATE=DIR` takes the archives in a folder as the inputs, and `DEXHONE_ROUNDS=0..20`
//! names the seeds. Even rounds give the checker ART's library, and odd ones do not.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs};

use fastrand::Rng;

use super::mutate::Mutator;
use crate::archive::{Input, InputFile};
use crate::dex::{self, Body, Code, Insn, Method, Names};
use crate::mapping::java_name;
use crate::program::{Binary, Library, Program};
use crate::testing::art::{self, Findings};
use crate::typecheck::check;

/// Shorter methods have little to check, and longer ones only take longer.
const INSTRUCTIONS: Range<usize> = 6..160;
const CHANGES_TRIED: usize = 12;

#[test]
fn no_mutant_passes_that_art_rejects() {
    let core = Input::open(&art::home().join("framework/core.jar")).unwrap();
    let core = core.program().unwrap();
    let inputs =
        env::var_os("DEXHONE_MUTATE").map_or_else(|| vec![icu()], |it| dex_in(it.as_ref()));
    let rounds = env::var("DEXHONE_ROUNDS").unwrap_or("0..1".into());
    let (first, end) = rounds.split_once("..").expect("a range such as 0..20");
    let rounds: Range<u64> = first.parse().unwrap()..end.parse().unwrap();

    let mut totals = Totals::default();
    for (input, known) in inputs.iter().zip(art::findings(&inputs)) {
        let programs = [&core[..], &[]].map(|library| link(input, library));
        let mutants = rounds.clone().map(|seed| mutate(&programs[seed as usize % 2], &known, seed));
        let (files, mutants): (Vec<_>, Vec<_>) = mutants.unzip();
        for (found, mutants) in art::findings(&files).iter().zip(mutants) {
            mutants.iter().for_each(|mutant| totals.judge(mutant, &known, found));
        }
    }
    let Totals { accepted, refused, refused_by_both, unsound } = totals;
    println!("accepted {accepted}, of which ART objects to {}", unsound.len());
    println!("refused {refused}, of which ART objects to {refused_by_both}");
    assert!(unsound.is_empty(), "{}", unsound.join("\n"));
    assert!(accepted > 1000 && refused_by_both * 2 > refused, "too little was compared");
}

/// ICU is real code that is at hand as dex. ART would take its own copy for that of the same name.
fn icu() -> Vec<u8> {
    const OLD: &[u8] = b"android/icu/";
    let archive = Input::open(&art::home().join("framework/core-icu4j.jar")).unwrap();
    let mut bytes = archive.program().unwrap().remove(0).bytes.into_owned();
    for at in 0..bytes.len() {
        if bytes[at] == OLD[0] && bytes[at..].starts_with(OLD) {
            bytes[at + OLD.len() - 2] += 1;
        }
    }
    dex::sealed(&bytes)
}

fn dex_in(folder: &Path) -> Vec<Vec<u8>> {
    let paths: BTreeSet<PathBuf> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    let read = |path: &PathBuf| -> Vec<_> {
        let input = Input::open(path).unwrap();
        input.program().unwrap().into_iter().map(|file| file.bytes.into_owned()).collect()
    };
    paths.iter().flat_map(read).collect()
}

fn link<'a>(input: &'a [u8], core: &'a [InputFile<'_>]) -> Program<'a> {
    let mut names = Names::default();
    let files = dex::read(&mut names, &[input]).unwrap();
    let core: Vec<_> = core.iter().map(|file| Binary::Dex(&file.bytes)).collect();
    let library = Library::read(&mut names, &core).unwrap();
    Program::new(names, files, Vec::new(), library).unwrap()
}

struct Mutant {
    method: String,
    is_accepted: bool,
    code: String,
}

fn mutate(program: &Program<'_>, known: &Findings, seed: u64) -> (Vec<u8>, Vec<Mutant>) {
    let (names, mut classes) = (&program.names, program.classes.clone());
    let decode = |method: &Method<'_>| method.code.as_ref()?.decode().ok();
    let (mut rng, mut mutants) = (Rng::with_seed(seed), Vec::new());
    for class in &mut classes {
        if known.contains_key(&java_name(names.descriptor(class.ty))) {
            continue;
        }
        let bodies: Vec<Option<Body>> = class.methods.iter().map(decode).collect();
        let insns = bodies.iter().flatten().flat_map(|body| &body.insns);
        let inlined_from: Vec<Insn> =
            insns.filter(|it| it.targets().next().is_none()).cloned().collect();
        let mut mutator = Mutator { rng: rng.fork(), inlined_from: &inlined_from };
        for (method, body) in class.methods.iter_mut().zip(bodies) {
            let Some(body) = body.filter(|it| INSTRUCTIONS.contains(&it.insns.len())) else {
                continue;
            };
            let is_accepted = rng.u8(..10) > 0;
            if let Some((code, body)) = walk(program, &mut mutator, method, &body, is_accepted) {
                method.code = Some(code);
                let code = format!("in round {seed}:\n{}", body.show(names));
                mutants.push(Mutant { method: art::name(names, method.id), is_accepted, code });
            }
        }
    }
    (dex::write(names, &program.files[0], &classes, Default::default()).unwrap(), mutants)
}

/// A mutant that may replace the method's code, or one that fails the check, as it is encoded.
fn walk<'a>(
    program: &Program<'a>,
    mutator: &mut Mutator<'_>,
    method: &Method<'a>,
    original: &Body,
    is_accepted: bool,
) -> Option<(Code<'a>, Body)> {
    let check = |body: &Body| check(program, method.id, method.access, body);
    let assumed = check(original).ok()?;
    let is_wanted = |body: &Body| match check(body) {
        Ok(assumptions) => is_accepted && assumptions.follow_from(&assumed),
        Err(_) => !is_accepted,
    };
    let mut found = None;
    for _ in 0..CHANGES_TRIED {
        let last = found.as_ref().map_or(original, |(_, body)| body);
        let Some(body) = mutator.mutate(last).filter(is_wanted) else { continue };
        let Ok(code) = Code::assemble(&body, &program.names, method.id, None) else { continue };
        found = Some((code, body));
        if !is_accepted {
            break;
        }
    }
    let (code, _) = found?;
    code.decode().ok().filter(is_wanted).map(|body| (code, body))
}

#[derive(Default)]
struct Totals {
    accepted: usize,
    refused: usize,
    refused_by_both: usize,
    unsound: Vec<String>,
}

impl Totals {
    /// A soft finding counts too, unless the method had one: ART does not look past the first.
    fn judge(&mut self, mutant: &Mutant, known: &Findings, found: &Findings) {
        let old = known.get(&mutant.method).map_or(&[][..], Vec::as_slice);
        let is_hard = |line: &String| line.starts_with("HARD");
        if old.iter().any(is_hard) {
            return;
        }
        let mut lines = found.get(&mutant.method).into_iter().flatten();
        let objection = lines.find(|line| old.is_empty() || is_hard(line));
        if mutant.is_accepted {
            self.accepted += 1;
            self.unsound.extend(objection.map(|line| format!("{line}\n{}", mutant.code)));
        } else {
            self.refused += 1;
            self.refused_by_both += usize::from(objection.is_some());
        }
    }
}
