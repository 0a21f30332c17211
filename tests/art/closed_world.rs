//! Programs behave as before once all that their rules do not reach is removed.

use crate::compile::compile;
use crate::judge::Judge;
use crate::program::{self, Build, Compiler, Program};
use crate::{Result, tools};
use libtest_mimic::Trial;
use std::fs;
use std::sync::Arc;

/// Programs put this in the strings of code that has to go.
const UNREACHABLE: &[u8] = b"unreachable ";

pub fn all() -> Vec<Trial> {
    let mut own = Program::single("ClosedWorld.java", include_str!("java/ClosedWorld.java").into());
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
    let mut judge = Judge::new(&program.name, &compiled)?;
    let folder = tempfile::tempdir()?;
    let rules = folder.path().join("keep.pro");
    let name = &program.name;
    // The entry points, and what the programs read by reflection.
    fs::write(
        &rules,
        format!(
            "-keep class {name} {{ public static <methods>; }}\n\
             -keepclassmembers class {name}$Constants {{ <fields>; }}\n\
             -keepattributes RuntimeVisible*Annotations,Signature,InnerClasses,Exceptions"
        ),
    )?;
    let libraries = [compiled.libraries, vec![tools::art("framework/core.jar")?]].concat();
    // The second run takes the first one's output.
    let mut input = compiled.dex.clone();
    for (output, libraries) in [("alone", &[][..]), ("with-libraries", &libraries)] {
        let output = folder.path().join(output);
        let mut command = tools::command(env!("CARGO_BIN_EXE_dexhone"));
        command.arg("optimize").arg(&input).arg("-o").arg(&output).arg("--keep-rules").arg(&rules);
        command.arg(format!("--min-api={}", build.min_api));
        if build.compiler == Compiler::R8 {
            command.arg("--mapping-in").arg(compiled.dex.with_file_name("mapping.txt"));
        }
        command.args(libraries.iter().flat_map(|library| ["--lib".as_ref(), library.as_os_str()]));
        tools::run(&mut command)?;
        input = output.join("classes.dex");
        judge.accept(&input)?;
        if fs::read(&input)?.windows(UNREACHABLE.len()).any(|it| it == UNREACHABLE) {
            return Err("code that cannot run is still there".into());
        }
    }
    Ok(())
}
