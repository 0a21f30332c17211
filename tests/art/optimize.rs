//! What Dexhone owes every build of every program.

use crate::compile::compile;
use crate::judge::{Judge, about};
use crate::mode;
use crate::program::{Build, Compiler, Program};
use crate::{Result, tools};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

struct Mode {
    name: &'static str,
    options: &'static [&'static str],
    with_libraries: bool,
}

const FORCED: &[&str] = &["--force-codegen", "--check-passes"];
const SPEED: &[&str] = &["--force-codegen", "--check-passes", "--goal=speed"];

const MODES: [Mode; 5] = [
    Mode { name: "none", options: &["--only", "none"], with_libraries: false },
    Mode { name: "default", options: &[], with_libraries: false },
    Mode { name: "default-lib", options: &[], with_libraries: true },
    Mode { name: "forced", options: FORCED, with_libraries: false },
    Mode { name: "speed-lib", options: SPEED, with_libraries: true },
];

/// The magic number, which ends in the format's version.
const MAGIC_LENGTH: usize = 8;

pub fn test(program: &Program, build: Build) -> Result {
    let compiled = compile(program, build)?;
    let folder = tools::workspace(&format!("{}-{build}", program.name));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    let original = folder.join("original.dex");
    fs::copy(&compiled.dex, &original)?;

    let mut judge = Judge::in_mode(&program.name, &compiled, mode::Mode::of_build(program, build))?;
    let libraries = [compiled.libraries, vec![tools::art("framework/core.jar")?]].concat();
    let (test, mut outputs) = (Test { program, build, original: &original, libraries }, Vec::new());
    for mode in &MODES {
        let first = test.round(mode, &original, &folder.join(mode.name))?;
        outputs.push(first.clone());
        if !mode.with_libraries {
            outputs.push(test.round(mode, &first, &folder.join(format!("{}-again", mode.name)))?);
        }
    }
    judge.accept_all(&outputs.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    // Only a failure leaves its files, to be looked at.
    Ok(fs::remove_dir_all(&folder)?)
}

struct Test<'a> {
    program: &'a Program,
    build: Build,
    original: &'a Path,
    libraries: Vec<PathBuf>,
}

impl Test<'_> {
    /// Optimizes `input` into `folder`, checks all that needs no ART, and returns its path.
    fn round(&self, mode: &Mode, input: &Path, folder: &Path) -> Result<PathBuf> {
        about(folder, self.check(mode, input, folder))
    }

    fn check(&self, mode: &Mode, input: &Path, folder: &Path) -> Result<PathBuf> {
        let (output, report) = (folder.join("classes.dex"), folder.with_added_extension("json"));
        let mut command = self.command(mode, input, folder);
        tools::run(command.arg("--threads=2").arg("--report").arg(&report))?;
        let report: serde_json::Value = serde_json::from_slice(&fs::read(report)?)?;

        let count =
            |key| report["methods"][key].as_u64().ok_or(format!("no methods.{key} in {report}"));
        let left_alone = count("skipped")? + count("reverted")?;
        let allowed = self.program.left_alone;
        require(
            left_alone <= allowed,
            format!("only {allowed} methods may be left alone: {report}"),
        )?;

        let (before, after) = (fs::read(input)?, fs::read(&output)?);
        require(before[..MAGIC_LENGTH] == after[..MAGIC_LENGTH], "the dex version has changed")?;
        if !mode.options.starts_with(FORCED) {
            let sizes = format!("{} bytes have grown to {}", before.len(), after.len());
            require(after.len() <= before.len(), sizes)?;
        } else if input == self.original {
            // Dexhone's own code may well come out the same again.
            require(count("changed")? > 0, "the code generator has changed no method")?;
        }

        if let Some(pass) = self.program.changed_by().filter(|_| mode.options.is_empty()) {
            let mut rows = report["passes"].as_array().into_iter().flatten();
            let has_changes = rows.any(|row| row["name"] == pass && row["changes"] != 0);
            require(has_changes || input != self.original, format!("{pass} has changed nothing"))?;
        }

        let serial = folder.with_extension("serial");
        tools::run(self.command(mode, input, &serial).arg("--threads=1"))?;
        let is_same = fs::read(serial.join("classes.dex"))? == after;
        require(is_same, "one thread without a report gives other bytes than two with one")?;
        Ok(output)
    }

    fn command(&self, mode: &Mode, input: &Path, folder: &Path) -> Command {
        let mut command = tools::command(env!("CARGO_BIN_EXE_dexhone"));
        command.arg("optimize").arg(input).arg("-o").arg(folder).args(mode.options);
        // D8 and R8 leave the level in their marker.
        if self.build.compiler == Compiler::Smali {
            command.arg(format!("--min-api={}", self.build.min_api));
        }
        for library in self.libraries.iter().filter(|_| mode.with_libraries) {
            command.arg("--lib").arg(library);
        }
        command
    }
}

fn require(holds: bool, otherwise: impl std::fmt::Display) -> Result {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
