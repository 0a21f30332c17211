//! Asks dexdump and ART whether a dex file is as good as the original.

use crate::compile::Compiled;
use crate::frames::Retracer;
use crate::mode::Mode;
use crate::{Result, tools};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

pub struct Judge {
    class: String,
    mode: Mode,
    libraries: Vec<PathBuf>,
    findings: BTreeSet<String>,
    printed: String,
    /// Different options often give the same file, which needs no second trial.
    accepted: Vec<Vec<u8>>,
}

impl Judge {
    /// Learns what is right from the original, which has to verify and run.
    pub fn new(class: &str, original: &Compiled) -> Result<Judge> {
        Judge::in_mode(class, original, Mode::Interpreter)
    }

    pub fn in_mode(class: &str, original: &Compiled, mode: Mode) -> Result<Judge> {
        let Compiled { dex, libraries } = original;
        let findings = verify(&[dex], libraries)?.remove(0);
        if let Some(finding) = findings.iter().find(|finding| finding.starts_with("HARD")) {
            return Err(format!("ART rejects the test program itself: {finding}").into());
        }
        let printed = run(class, mode, dex, libraries)?;
        Ok(Judge {
            class: class.to_owned(),
            mode,
            libraries: libraries.clone(),
            findings,
            printed,
            accepted: Vec::new(),
        })
    }

    pub fn accept(&mut self, dex: &Path) -> Result {
        self.accept_all(&[dex])
    }

    /// One start of the verifier serves all the files.
    pub fn accept_all(&mut self, files: &[&Path]) -> Result {
        let (mut new, mut known) = (Vec::new(), self.accepted.clone());
        for &dex in files {
            let bytes = fs::read(dex)?;
            if !known.contains(&bytes) {
                known.push(bytes);
                new.push(dex);
            }
        }
        self.verify(&new)?;
        for dex in new {
            about(dex, self.run(dex).and_then(|printed| compare(&self.printed, &printed)))?;
        }
        self.accepted = known;
        Ok(())
    }

    /// For a file whose frames have new names and lines: each side's output is retraced first.
    pub fn accept_retraced(&self, dex: &Path, before: &Retracer, after: &Retracer) -> Result {
        self.accept_as(dex, |printed| before.retrace(printed), |printed| after.retrace(printed))
    }

    /// Compares what the two functions make of the original's output and of the file's.
    pub fn accept_as(
        &self,
        dex: &Path,
        before: impl Fn(&str) -> String,
        after: impl Fn(&str) -> String,
    ) -> Result {
        self.verify(&[dex])?;
        compare(&before(&self.printed), &after(&self.run(dex)?))
    }

    fn verify(&self, files: &[&Path]) -> Result {
        if files.is_empty() {
            return Ok(());
        }
        for dex in files {
            tools::run(tools::command("dexdump").arg("-c").arg(dex))?;
        }
        for (dex, findings) in files.iter().zip(verify(files, &self.libraries)?) {
            if let Some(finding) = findings.difference(&self.findings).next() {
                return about(dex, Err(format!("art-verify has a new finding: {finding}").into()));
            }
        }
        Ok(())
    }

    fn run(&self, dex: &Path) -> Result<String> {
        run(&self.class, self.mode, dex, &self.libraries)
    }
}

/// Names the file in a failure.
pub fn about<T>(file: &Path, result: Result<T>) -> Result<T> {
    result.map_err(|failure| {
        format!("in {}:\n{}", file.display(), failure.message().unwrap_or_default()).into()
    })
}

/// The findings of ART's verifier in each file, without the addresses and registers that may change.
fn verify(files: &[&Path], libraries: &[PathBuf]) -> Result<Vec<BTreeSet<String>>> {
    let mut command = tools::command(tools::art("bin/art-verify")?);
    for library in libraries {
        command.arg("--lib").arg(library);
    }
    let output = command.arg("--each").args(files).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let Some((findings, _)) = text.rsplit_once("SUMMARY ") else {
        return Err(tools::describe_failure(&command, &output).into());
    };
    let is_incidental = |word: &str| {
        let register = word.strip_prefix('v').is_some_and(|number| number.parse::<u16>().is_ok());
        register || word.starts_with("[0x")
    };
    let essence = |line: &str| {
        // A hard finding is always new, and its reader needs all of it.
        let words = line.split(' ').filter(|word| line.starts_with("HARD") || !is_incidental(word));
        words.collect::<Vec<_>>().join(" ")
    };
    let lines: Vec<_> = findings.lines().collect();
    let reports = lines.split(|line| line.starts_with("FILE ")).skip(1);
    let all: Vec<_> = reports.map(|lines| lines.iter().copied().map(essence).collect()).collect();
    if all.len() != files.len() || !findings.starts_with("FILE ") {
        return Err(tools::describe_failure(&command, &output).into());
    }
    Ok(all)
}

fn run(class: &str, mode: Mode, dex: &Path, libraries: &[PathBuf]) -> Result<String> {
    let class_path = env::join_paths(libraries.iter().map(PathBuf::as_path).chain([dex]))?;
    let mut command = tools::command(tools::art("bin/dalvikvm")?);
    tools::run(mode.select(&mut command).arg("-cp").arg(class_path).args(["support.Runner", class]))
}

pub fn compare(expected: &str, actual: &str) -> Result {
    let (mut expected, mut actual) = (expected.lines(), actual.lines());
    let mut call = "";
    loop {
        match (expected.next(), actual.next()) {
            (None, None) => return Ok(()),
            (Some(line), Some(same)) if line == same => {
                if !line.starts_with(' ') {
                    call = line;
                }
            }
            (before, after) => {
                let [before, after] = [before, after].map(|line| line.unwrap_or("nothing"));
                let call = if call.is_empty() { "the program" } else { call };
                let lines = format!("before: {before}\nafter:  {after}");
                return Err(format!("{call} prints differently\n{lines}").into());
            }
        }
    }
}
