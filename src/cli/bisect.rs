//! `dexhone bisect`: runs the user's test for each trial, and says what was found.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus, Stdio};

use dexhone::{Culprit, Error, Options};

use super::console::Console;

/// How much of a failed test's output is shown when the search cannot go on.
const LAST_LINES: usize = 20;

/// A build passes if `runs` runs of `command` in a row do.
pub fn run(
    options: &Options,
    command: &[OsString],
    runs: u32,
    console: &Console,
    out: &mut impl Write,
) -> Result<(), Error> {
    let mut last_failure = None;
    let result = dexhone::bisect(options, |title| {
        for _ in 0..runs {
            let (status, printed) = run_test(command).map_err(|error| {
                Error::Failed(format!(
                    "{}: cannot be run: {error}. After `--`, give a program and its arguments as \
                     separate words, since no shell reads them",
                    command[0].display()
                ))
            })?;
            printed.lines().for_each(|line| log::info!("| {line}"));
            if !status.success() {
                console.note(format_args!("fails   {title} ({status})"));
                last_failure = Some(printed);
                return Ok(false);
            }
        }
        console.note(format_args!("passes  {title}"));
        Ok(true)
    });
    if let (Err(_), Some(printed)) = (&result, last_failure.filter(|it| !it.is_empty())) {
        console.note(format_args!("When it last failed, the test's output ended in:"));
        let lines: Vec<&str> = printed.lines().collect();
        for line in &lines[lines.len().saturating_sub(LAST_LINES)..] {
            console.note(format_args!("| {line}"));
        }
    }
    Ok(write_advice(out, options, &result?)?)
}

/// The output goes to a file: a daemon that the test starts, as adb does, would hold a pipe open.
fn run_test(command: &[OsString]) -> io::Result<(ExitStatus, String)> {
    let mut file = tempfile::tempfile()?;
    let mut test = Command::new(&command[0]);
    test.args(&command[1..]).stdin(Stdio::null());
    let status = test.stdout(file.try_clone()?).stderr(file.try_clone()?).status()?;
    let mut printed = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut printed)?;
    Ok((status, String::from_utf8_lossy(&printed).into_owned()))
}

/// The advice repeats what the options had, since a flag replaces the config file's list.
fn write_advice(out: &mut impl Write, options: &Options, culprit: &Culprit) -> io::Result<()> {
    let (key, old, new, extent) = match &culprit.exclude[..] {
        [] => {
            let extent = ", and excluding a few classes does not help";
            ("disable", &options.disable, &culprit.disable, extent)
        }
        _ => ("exclude", &options.exclude, &culprit.exclude, ""),
    };
    let values = [&old[..], new].concat();
    match &culprit.pass {
        Some(pass) => writeln!(out, "The pass {pass} makes the test fail{extent}.")?,
        None => {
            writeln!(out, "Several passes, or the code generator, make the test fail{extent}.")?
        }
    }
    writeln!(out, "It passes with this setting, and the output is now that build:\n")?;

    let flag = |value: &String| format!("--{key}='{}'", value.replace('\'', r"'\''"));
    let flags: Vec<String> = values.iter().map(flag).collect();
    // JSON's strings are also those of TOML and Starlark, and but for `$` those of Kotlin.
    let quote = |value: &String| serde_json::Value::from(&value[..]).to_string();
    let list = values.iter().map(quote).collect::<Vec<_>>().join(", ");
    writeln!(out, "  command  {}", flags.join(" "))?;
    writeln!(out, "  config   {key} = [{list}]")?;
    writeln!(out, "  Gradle   dexhone {{ {key}({}) }}", list.replace('$', "\\$"))?;
    writeln!(out, "  Bazel    dexhone_{key} = [{list}]")
}
