//! Programs that share their dex files, one run of Dexhone, and each run of ART.

use crate::compile::compile;
use crate::fuzz::report::Report;
use crate::fuzz::settings::{Input, Settings};
use crate::fuzz::{seed_in, traces};
use crate::mode::Mode;
use crate::program::{Build, Compiler, Program};
use crate::{Result, tools};
use dexgen::Dialect;
use libtest_mimic::Failed;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

/// Enough to make the starts of ART and of Dexhone a small part of the cost.
pub const PROGRAMS: u64 = 100;
const RULE: &str = "-keep class seed*.Main { public static void run(int); }\n-keep class support.Log { *; }\n-keepclasseswithmembers class ** { static void kept*(int); }";
/// Each is the first that lacks the workaround for some bug of a device.
const LEVELS: [u32; 7] = [21, 21, 23, 24, 26, 28, 29];
/// In seconds of CPU time, since a miscompiled loop may never end. A batch needs under one.
const TIME_LIMIT: &str = "--cpu=6";
/// The same limit binds ART's compiler.
const COMPILED_TIME_LIMIT: &str = "--cpu=30";

/// Android 11 aborts if compiled code calls an instance method of a class whose initializer has
/// failed, which an object of an initialized subclass can.
const ABORT: &str = "Check failed: code == nullptr == self->IsExceptionPending()";

static DIGEST: LazyLock<Result<PathBuf>> = LazyLock::new(|| {
    let program = Program::single("Digest.java", include_str!("Digest.java").into());
    Ok(compile(&program, Build { compiler: Compiler::D8Release, min_api: 29 })?.dex)
});

#[derive(Clone)]
pub struct Batch {
    /// The seed of each, and the text of its classes.
    pub programs: Vec<(u64, Vec<String>)>,
    pub settings: Settings,
    pub dialect: Dialect,
    pub mode: Mode,
    /// Whether each program's second package is in a file of its own.
    pub is_split: bool,
    /// Whether the programs print each value, and not only a hash.
    pub shows_values: bool,
}

pub struct Failure {
    pub kind: Kind,
    /// The programs that are known to be affected.
    pub seeds: Vec<u64>,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    /// A fault of the generator's, or a reduction that has gone too far.
    BadInput,
    /// Dexhone has failed, warned, or given up on a method.
    Complaint,
    /// ART's verifier objects to the output.
    Finding,
    Difference,
}

impl Batch {
    /// All but the programs depends on the number of the batch alone.
    pub fn generate(number: u64, seeds: impl Iterator<Item = u64>, passes: &[String]) -> Batch {
        let mut random = fastrand::Rng::with_seed(number);
        let dialect = Dialect {
            min_api: LEVELS[random.usize(..LEVELS.len())],
            compares_any_class: number % 16 == 9,
            has_bad_links: number % 8 == 3,
        };
        let settings = match number % 8 {
            0 | 5 => Settings::boldest(passes),
            1 => Settings { goal: "speed", ..Settings::boldest(passes) },
            _ => Settings::random(passes, &mut random),
        };
        let programs = seeds.map(|seed| (seed, dexgen::generate(seed, dialect))).collect();
        let (mode, is_split) = (Mode::of_batch(number).unless_overridden(), random.usize(..4) == 0);
        Batch { programs, settings, dialect, mode, is_split, shows_values: false }
    }

    /// Leaves the input, the output and the report in the folder.
    pub fn check(&self, folder: &Path) -> std::result::Result<Report, Failure> {
        let input = self.write(folder).map_err(Kind::BadInput.wrap())?;
        // Dexhone skips a method that does not verify, so a bad input cannot go unnoticed.
        self.check_output(&input, folder).or_else(|failure| {
            self.verify(&input).map_err(Kind::BadInput.wrap())?;
            Err(failure)
        })
    }

    fn check_output(
        &self,
        input: &[PathBuf],
        folder: &Path,
    ) -> std::result::Result<Report, Failure> {
        let report = self.optimize(input, folder).map_err(Kind::Complaint.wrap())?;
        self.verify(&output(folder)).map_err(Kind::Finding.wrap())?;
        self.compare(input, folder)?;
        Ok(report)
    }

    /// As [`Batch::check`] would find, with no more work than this kind of failure needs.
    pub fn fails_by(&self, kind: Kind, folder: &Path) -> bool {
        let Ok(input) = self.write(folder) else { return false };
        let fails = match (kind, self.optimize(&input, folder)) {
            // Any program shrinks to one that is too small to gain.
            (Kind::Complaint, Err(failed)) => {
                failed.message().is_none_or(|it| !it.contains("no smaller as a whole"))
            }
            (Kind::Finding, Ok(_)) => self.verify(&output(folder)).is_err(),
            (Kind::Difference, Ok(_)) => {
                self.compare(&input, folder).is_err_and(|it| it.kind == kind)
            }
            _ => false,
        };
        fails && self.verify(&input).is_ok()
    }

    pub fn write(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        fs::create_dir_all(folder)?;
        let classes = self.programs.iter().flat_map(|it| &it.1).map(String::as_str);
        let log = dexgen::log_class();
        let classes = classes.filter(|it| it.starts_with(".class")).chain([&*log]);
        let is_second = |class: &&str| class.lines().next().is_some_and(|it| it.contains("b/"));
        let (second, first): (Vec<_>, _) = classes.partition(|it| self.is_split && is_second(it));
        let files = [("first.dex", first), ("second.dex", second)].into_iter();
        let write = |(name, classes)| {
            fs::write(folder.join(name), dexgen::assemble(classes, self.dialect.min_api))?;
            Ok(folder.join(name))
        };
        files.filter(|it| !it.1.is_empty()).map(write).collect()
    }

    pub fn optimize(&self, dex: &[PathBuf], folder: &Path) -> Result<Report> {
        let libraries = &[DIGEST.clone()?];
        let input =
            Input { dex, min_api: self.dialect.min_api, rule: RULE, mapping: None, libraries };
        let report = self.settings.optimize(&input, folder)?;
        report.check().map(|()| report)
    }

    /// Whether each pass changes the programs. `layout` counts no changes, so its output is compared.
    pub fn changed_by(&self, passes: &[String], folder: &Path) -> Result<Vec<bool>> {
        let input = self.write(folder)?;
        let report = self.optimize(&input, folder)?;
        let bytes = |passes: &[String]| -> Result<Vec<u8>> {
            let settings = Settings::plain(passes);
            Batch { settings, programs: Vec::new(), ..*self }.optimize(&input, folder)?;
            Ok(fs::read(&output(folder)[0])?)
        };
        let changes = |pass: &String| match &**pass {
            "layout" => Ok(bytes(std::slice::from_ref(pass))? != bytes(&[])?),
            _ => Ok(report.changes(pass) > 0),
        };
        passes.iter().map(changes).collect()
    }

    /// A program has no finding at all, unless it is meant to have bad links.
    fn verify(&self, dex: &[PathBuf]) -> Result {
        let mut command = tools::command(tools::art("bin/art-verify")?);
        let output = command.arg("--lib").arg(DIGEST.clone()?).args(dex).output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let Some((findings, _)) = text.rsplit_once("SUMMARY ") else {
            return Err(tools::describe_failure(&command, &output).into());
        };
        let is_meant =
            |it: &str| self.dialect.has_bad_links && it.starts_with("SOFT") && !it.contains("lock");
        findings.lines().find(|it| !is_meant(it)).map_or(Ok(()), |it| Err(it.into()))
    }

    /// A program on which compiled code makes ART abort is only interpreted.
    fn compare(&self, input: &[PathBuf], folder: &Path) -> std::result::Result<(), Failure> {
        match self.compare_runs(input, folder) {
            Err(Failure { seeds, text, .. }) if text.contains(ABORT) && !seeds.is_empty() => {
                let (programs, others) =
                    self.programs.iter().cloned().partition(|it| it.0 == seeds[0]);
                println!("seed{} is only interpreted, since ART aborts", seeds[0]);
                Batch { programs, mode: Mode::PlainInterpreter, ..self.clone() }
                    .compare_runs(input, folder)?;
                Batch { programs: others, ..self.clone() }.compare(input, folder)
            }
            result => result,
        }
    }

    fn compare_runs(&self, input: &[PathBuf], folder: &Path) -> std::result::Result<(), Failure> {
        let mappings = self.settings.mappings(None, folder).map_err(Kind::Complaint.wrap())?;
        let [old, new] = traces::views(mappings);
        let parts = |text: String| Vec::from_iter(text.split("\n#").skip(1).map(String::from));
        let before = |mode| self.run(input, mode).map(|it| parts(old(&it)));
        let expected = before(self.mode).map_err(Kind::BadInput.wrap())?;
        let after = self.run(&output(folder), self.mode).map_err(Kind::Difference.wrap())?;
        let after = parts(new(&after));
        let mut differing =
            Vec::from_iter((0..after.len()).filter(|&it| expected[it] != after[it]));
        // Android 11's compiler gets some inputs wrong, and an output may escape that.
        if !differing.is_empty() && self.mode != Mode::PlainInterpreter {
            let right = before(Mode::PlainInterpreter).map_err(Kind::BadInput.wrap())?;
            differing.retain(|&it| right[it] != after[it]);
        }
        let Some(&first) = differing.first() else { return Ok(()) };
        let (seed, before, after) = (self.programs[first].0, &expected[first], &after[first]);
        let lines = before.lines().chain([""]).zip(after.lines().chain([""]));
        let (before, after) = lines.into_iter().find(|it| it.0 != it.1).unwrap_or_default();
        Err(Failure {
            kind: Kind::Difference,
            seeds: differing.iter().map(|&it| self.programs[it].0).collect(),
            text: format!("seed{seed} prints differently\nbefore:{before}\nafter: {after}"),
        })
    }

    fn run(&self, dex: &[PathBuf], mode: Mode) -> Result<String> {
        let mut command = tools::command("prlimit");
        let limit = if mode == Mode::PlainInterpreter { TIME_LIMIT } else { COMPILED_TIME_LIMIT };
        mode.select(command.arg(limit).arg(tools::art("bin/dalvikvm")?));
        command.arg("-cp").arg(env::join_paths(dex.iter().chain([&DIGEST.clone()?]))?);
        command.args(["support.Digest", if self.shows_values { "show" } else { "hash" }]);
        let output = command.args(self.programs.iter().map(|it| it.0.to_string())).output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() {
            let last = printed.lines().rfind(|it| it.starts_with('#')).unwrap_or_default();
            let failure = tools::describe_failure(&command, &output);
            return Err(format!("ART has stopped in {last}: {failure}").into());
        }
        Ok(format!("\n{printed}"))
    }
}

fn output(folder: &Path) -> Vec<PathBuf> {
    let files = ["out/classes.dex", "out/classes2.dex"].map(|it| folder.join(it));
    files.into_iter().filter(|it| it.exists()).collect()
}

impl Kind {
    pub fn wrap(self) -> impl Fn(Failed) -> Failure {
        move |failed| {
            let text = failed.message().unwrap_or_default().to_owned();
            Failure { kind: self, seeds: Vec::from_iter(seed_in(&text)), text }
        }
    }
}
