//! Programs behave as before once all that their rules do not reach is removed.

use crate::compile::compile;
use crate::frames::{Retracer, retraceable};
use crate::fuzz::Report;
use crate::judge::Judge;
use crate::mode::Mode;
use crate::program::{self, Build, Compiler, Program, Source};
use crate::{Result, tools};
use libtest_mimic::Trial;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Programs put this in the strings of code that has to go.
const UNREACHABLE: &[u8] = b"unreachable ";
/// The names of classes that have to go, once a mapping lets their code move, end so.
const GONE: &[u8] = b"Gone;";

pub fn all() -> Vec<Trial> {
    let mut own = Program::single("ClosedWorld.java", include_str!("java/ClosedWorld.java").into());
    let text = include_str!("java/Factory.java").into();
    own.sources.push(Source { file_name: "Factory.java".into(), text });
    // R8 would need more rules than Dexhone does for this one.
    own.builds.retain(|build| build.compiler != Compiler::R8);
    let mut trials = Vec::new();
    for program in program::on_disk().into_iter().chain([own]).map(Arc::new) {
        for &build in &program.builds {
            let program = Arc::clone(&program);
            let name = format!("closed_world::{}::{build}", program.name);
            trials.push(Trial::test(name, move || test(&program, build)));
        }
    }
    trials
}

fn test(program: &Program, build: Build) -> Result {
    let compiled = compile(program, build)?;
    let mut judge = Judge::in_mode(&program.name, &compiled, Mode::of_build(program, build))?;
    let folder = tempfile::tempdir()?;
    let rules = folder.path().join("keep.pro");
    let name = &program.name;
    // The entry points, what the programs read by reflection, and a rule that must do no harm.
    fs::write(
        &rules,
        format!(
            "-keep class {name} {{ public static <methods>; }}\n\
             -keepclassmembers class {name}$Constants {{ <fields>; }}\n\
             -assumenosideeffects class ** {{ *; }}\n\
             -keepattributes RuntimeVisible*Annotations,Signature,InnerClasses,Exceptions"
        ),
    )?;
    let libraries = [compiled.libraries, vec![tools::art("framework/core.jar")?]].concat();
    let mapping =
        (build.compiler == Compiler::R8).then(|| compiled.dex.with_file_name("mapping.txt"));
    let command = |input: &Path, output: &Path, libraries: &[PathBuf]| {
        let mut command = tools::command(env!("CARGO_BIN_EXE_dexhone"));
        command.arg("optimize").arg(input).arg("-o").arg(output).arg("--keep-rules").arg(&rules);
        command.arg(format!("--min-api={}", build.min_api));
        command.args(mapping.iter().flat_map(|path| ["--mapping-in".as_ref(), path.as_os_str()]));
        command.args(libraries.iter().flat_map(|library| ["--lib".as_ref(), library.as_os_str()]));
        command
    };
    // The second run takes the first one's output.
    let mut files = vec![compiled.dex.clone()];
    for (output, libraries) in [("alone", &[][..]), ("with-libraries", &libraries)] {
        let output = folder.path().join(output);
        tools::run(&mut command(&files[files.len() - 1], &output, libraries))?;
        files.push(output.join("classes.dex"));
        if contains(&output.join("classes.dex"), UNREACHABLE)? {
            return Err("code that cannot run is still there".into());
        }
    }
    judge.accept_all(&[&files[1], &files[2]])?;
    if build.compiler == Compiler::D8Debug {
        return Ok(());
    }

    let (output, new_mapping) = (folder.path().join("mapped"), folder.path().join("mapping.txt"));
    let mut command = command(&compiled.dex, &output, &libraries);
    // Escape analysis does most of its work, and inlines most frames, in hot methods.
    let goal = if program.changed_by() == Some("escape-analysis") { "speed" } else { "size" };
    let report = folder.path().join("report.json");
    command.arg("--report").arg(&report);
    tools::run(
        command.args(["--goal", goal, "--check-passes", "--mapping-out"]).arg(&new_mapping),
    )?;
    let old_text = mapping.as_ref().map(fs::read_to_string).transpose()?.unwrap_or_default();
    let new_text = fs::read_to_string(new_mapping)?;
    let texts = retraceable(old_text, new_text);
    let [before, after] = texts.each_ref().map(|it| Retracer::new(it));
    let output = output.join("classes.dex");
    judge.accept_retraced(&output, &before, &after)?;
    if contains(&output, GONE)? {
        return Err("a class that has to go is still there".into());
    }
    // R8 may have done a pass's work already.
    let wanted =
        program::directive(&program.sources, "closed-changed-by").filter(|_| mapping.is_none());
    let report = Report(serde_json::from_slice(&fs::read(report)?)?);
    if let Some(pass) =
        wanted.iter().flat_map(|it| it.split(' ')).find(|it| report.changes(it) == 0)
    {
        return Err(format!("{pass} has changed nothing").into());
    }
    Ok(())
}

fn contains(file: &Path, text: &[u8]) -> Result<bool> {
    Ok(fs::read(file)?.windows(text.len()).any(|it| it == text))
}
