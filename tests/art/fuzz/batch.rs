//! Several programs in one dex file.

use super::java;
use super::settings::Settings;
use crate::compile::{Compiled, compile};
use crate::frames::{Retracer, retraceable};
use crate::judge::Judge;
use crate::program::{Build, Compiler, Program, Source};
use crate::{Result, tools};
use serde_json::Value;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The class with a method for each program, which the runner calls with five inputs.
const ENTRY: &str = "Programs";

/// How a batch is compiled.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub build: Build,
    rules: &'static str,
}

impl Recipe {
    pub const fn new(compiler: Compiler, min_api: u32, rules: &'static str) -> Recipe {
        Recipe { build: Build { compiler, min_api }, rules }
    }
}

pub struct Batch {
    pub recipe: Recipe,
    compiled: Compiled,
    /// R8's.
    mapping: Option<PathBuf>,
    pub folder: PathBuf,
}

impl Batch {
    pub fn generate(seeds: Range<u64>, recipe: Recipe) -> Result<Batch> {
        Batch::new(seeds.clone(), seeds.flat_map(java::generate).collect(), recipe)
    }

    pub fn new(seeds: Range<u64>, mut sources: Vec<Source>, recipe: Recipe) -> Result<Batch> {
        let Recipe { build, rules } = recipe;
        let folder = tools::workspace(&format!("fuzz-{}-{}", seeds.start, seeds.end - 1));
        let method =
            |n| format!("public static void seed{n}(byte x) {{ seed{n}a.A{n}.run(x); }}\n");
        let text =
            format!("public class {ENTRY} {{\n{}}}\n", seeds.map(method).collect::<String>());
        sources.push(Source { file_name: format!("{ENTRY}.java"), text });
        let compiled = compile(&Program { rules, ..Program::new(ENTRY, sources) }, build)?;
        let mapping =
            (build.compiler == Compiler::R8).then(|| compiled.dex.with_file_name("mapping.txt"));
        Ok(Batch { recipe, compiled, mapping, folder })
    }

    pub fn judge(&self) -> Result<Judge> {
        // This selects ART's plainest interpreter. The fast ones cache what they have resolved while a
        // class was being initialized, and at times go on to use it after the initializer has failed.
        Judge::with_options(ENTRY, &self.compiled, &["-Xverify:softfail"])
    }

    /// Leaves the input, the output and the report in the batch's folder.
    pub fn check(&self, judge: &Judge, settings: &Settings) -> Result {
        fs::create_dir_all(&self.folder)?;
        fs::copy(&self.compiled.dex, self.folder.join("original.dex"))?;
        let report = self.optimize("<methods>", settings, &self.folder)?;
        if report["methods"]["skipped"] != 0 || report["methods"]["reverted"] != 0 {
            return Err(
                format!("skipped {}, reverted {}", report["skipped"], report["reverted"]).into()
            );
        }
        let output = self.folder.join("out/classes.dex");
        if !settings.writes_mapping {
            return judge.accept_as(&output, without_triggers, without_triggers);
        }
        let old = self.mapping.as_ref().map(fs::read_to_string).transpose()?.unwrap_or_default();
        let new = fs::read_to_string(self.folder.join("mapping.txt"))?;
        let texts = retraceable(old, new);
        let [old, new] = texts.each_ref().map(|it| Retracer::new(it));
        let before = |printed: &str| without_triggers(&old.retrace(printed));
        judge.accept_as(&output, before, |printed| without_triggers(&new.retrace(printed)))
    }

    /// The report for rules that keep just one of the programs.
    pub fn optimize_only(&self, seed: u64, settings: &Settings) -> Result<Value> {
        self.optimize(&format!("void seed{seed}(byte)"), settings, tempfile::tempdir()?.path())
    }

    pub fn remove_files(self) -> Result {
        Ok(fs::remove_dir_all(self.folder)?)
    }

    fn optimize(&self, kept: &str, settings: &Settings, folder: &Path) -> Result<Value> {
        let (rules, report) = (folder.join("keep.pro"), folder.join("report.json"));
        let mut command = tools::command(env!("CARGO_BIN_EXE_dexhone"));
        command.arg("optimize").arg(&self.compiled.dex).arg("-o").arg(folder.join("out"));
        command.args(settings.flags()).args(["--check-passes", "--report"]).arg(&report);
        if let Some(mapping) = &self.mapping {
            command.arg("--mapping-in").arg(mapping);
        }
        if settings.is_closed {
            let entry = format!("-keep class {ENTRY} {{ public static {kept}; }}");
            fs::write(&rules, format!("{entry}\n{}", settings.more_rules))?;
            command.arg("--keep-rules").arg(rules);
        }
        if settings.writes_mapping {
            command.arg("--mapping-out").arg(folder.join("mapping.txt"));
        }
        let core = tools::art("framework/core.jar")?;
        for library in
            self.compiled.libraries.iter().chain([&core]).filter(|_| settings.has_library)
        {
            command.arg("--lib").arg(library);
        }
        tools::run(&mut command)?;
        Ok(serde_json::from_slice(&fs::read(report)?)?)
    }
}

/// Drops the frames that have set off a class's initializer, or have met a class whose initializer
/// has failed. ART's interpreter shows a static method there that it has yet to enter, and compiled
/// code does not, so inlining may as well hide it.
fn without_triggers(printed: &str) -> String {
    let shorten = |trace: &str| {
        let frames = match trace.split_once(".<clinit>:") {
            _ if trace.contains("InitializerError") || trace.contains("DefFoundError") => 0,
            Some((above, _)) => above.matches(" at ").count(),
            None => usize::MAX - 1,
        };
        trace.trim_end().split(" at ").take(1 + frames).collect::<Vec<_>>().join(" at ")
    };
    let line =
        |line: &str| line.split(" caused by ").map(shorten).collect::<Vec<_>>().join(" caused by ");
    printed.lines().map(|it| line(it) + "\n").collect()
}
