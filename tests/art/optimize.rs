//! What Dexhone owes every build of every program.

use crate::compile::compile;
use crate::judge::Judge;
use crate::program::{Build, Compiler, Program};
use crate::{Result, tools};
use std::fs;
use std::path::{Path, PathBuf};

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

    let judge = Judge::new(&program.name, &compiled)?;
    let libraries = [compiled.libraries, vec![tools::art("framework/core.jar")?]].concat();
    let mut test = Test { program, build, original: &original, libraries, judge };
    for mode in &MODES {
        let first = test.round(mode, &original, &folder.join(mode.name))?;
        if !mode.with_libraries {
            test.round(mode, &first, &folder.join(format!("{}-again", mode.name)))?;
        }
    }
    // Only a failure leaves its files, to be looked at.
    Ok(fs::remove_dir_all(&folder)?)
}

struct Test<'a> {
    program: &'a Program,
    build: Build,
    original: &'a Path,
    libraries: Vec<PathBuf>,
    judge: Judge,
}

impl Test<'_> {
    /// Optimizes `input` into `folder`, checks the result, and returns its path.
    fn round(&mut self, mode: &Mode, input: &Path, folder: &Path) -> Result<PathBuf> {
        self.check(mode, input, folder).map_err(|failure| {
            format!("in {}:\n{}", folder.display(), failure.message().unwrap_or_default()).into()
        })
    }

    fn check(&mut self, mode: &Mode, input: &Path, folder: &Path) -> Result<PathBuf> {
        let (output, report) = self.optimize(mode, input, folder, 2)?;
        self.judge.accept(&output)?;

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

        let (serial, _) = self.optimize(mode, input, &folder.with_extension("serial"), 1)?;
        require(fs::read(serial)? == after, "1 and 2 threads give different bytes")?;
        Ok(output)
    }

    fn optimize(
        &self,
        mode: &Mode,
        input: &Path,
        folder: &Path,
        threads: u32,
    ) -> Result<(PathBuf, serde_json::Value)> {
        let report = folder.with_added_extension("json");
        let mut command = tools::command(env!("CARGO_BIN_EXE_dexhone"));
        command.arg("optimize").arg(input).arg("-o").arg(folder).args(mode.options);
        command.arg("--report").arg(&report).arg(format!("--threads={threads}"));
        // D8 and R8 leave the level in their marker.
        if self.build.compiler == Compiler::Smali {
            command.arg(format!("--min-api={}", self.build.min_api));
        }
        for library in self.libraries.iter().filter(|_| mode.with_libraries) {
            command.arg("--lib").arg(library);
        }
        tools::run(&mut command)?;
        Ok((folder.join("classes.dex"), serde_json::from_slice(&fs::read(report)?)?))
    }
}

fn require(holds: bool, otherwise: impl std::fmt::Display) -> Result {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
