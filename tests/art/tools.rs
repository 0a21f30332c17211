//! Finds and runs the outside tools. A missing one fails the test; nothing is skipped.

use crate::Result;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const CURE: &str = "run scripts/test, which gets the tools";

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A folder for what the tests make. It outlives the run.
pub fn workspace(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("art").join(name)
}

pub fn r8() -> Result<PathBuf> {
    existing(overridden("R8_JAR", ".cache/r8.jar"))
}

pub fn java_base() -> Result<PathBuf> {
    fetched("java-base.jar")
}

pub fn fetched(file: &str) -> Result<PathBuf> {
    existing(in_repository(".cache").join(file))
}

pub fn art(file: &str) -> Result<PathBuf> {
    existing(overridden("ART_HOME", ".cache/art-host").join(file))
}

pub fn kotlin(jar: &str) -> Result<PathBuf> {
    fetched(&format!("kotlin/{jar}.jar"))
}

pub fn debian_jar(name: &str) -> Result<PathBuf> {
    existing(format!("/usr/share/java/{name}.jar").into())
}

fn overridden(variable: &str, default: &str) -> PathBuf {
    let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
    in_repository(value.as_deref().unwrap_or(default))
}

fn existing(path: PathBuf) -> Result<PathBuf> {
    if !path.exists() {
        return Err(format!("{} is missing: {CURE}", path.display()).into());
    }
    Ok(path)
}

/// A command with a time limit, because a miscompiled loop may never end.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--verbose", "300"]).arg(program);
    command
}

/// A campaign can test a faster build than Cargo's, or one with a planted fault.
pub fn dexhone() -> Command {
    command(std::env::var_os("DEXHONE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_dexhone").into()))
}

/// Runs a command that has to succeed, and returns its standard output.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(describe_failure(command, &output).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn describe_failure(command: &Command, output: &Output) -> String {
    const NOT_FOUND: i32 = 127;
    let errors: String = String::from_utf8_lossy(&output.stderr).chars().take(4000).collect();
    let cure = if output.status.code() == Some(NOT_FOUND) { CURE } else { "" };
    format!("{command:?}\n{}\n{errors}{cure}", output.status)
}
