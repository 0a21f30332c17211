//! Under `--goal speed`, the shapes in `Shapes.java` allocate nothing, by ART's own count.

use crate::compile::compile;
use crate::program::{Build, Compiler, Program, expand};
use crate::{Result, tools};
use libtest_mimic::Trial;
use std::fs;
use std::path::Path;

const SHAPES: usize = 13;

pub fn all() -> Vec<Trial> {
    let trial = |compiler| {
        let build = Build { compiler, min_api: 21 };
        Trial::test(format!("allocation::{build}"), move || test(build))
    };
    vec![trial(Compiler::D8Release), trial(Compiler::R8)]
}

fn test(build: Build) -> Result {
    let program = Program::single("Shapes.java", expand(include_str!("java/Shapes.java")));
    let original = compile(&program, build)?.dex;
    let before = measure(&original)?;
    // R8 removes some of the objects itself.
    let allocating = before.iter().filter(|shape| shape.bytes > 0).count();
    if allocating < if build.compiler == Compiler::R8 { SHAPES / 2 } else { SHAPES } {
        return Err(format!("the original allocates too little: {before:?}").into());
    }

    let folder = tempfile::tempdir()?;
    let [rules, mapping] = ["keep.pro", "mapping.txt"].map(|name| folder.path().join(name));
    fs::write(&rules, "-keep class Shapes { public static <methods>; }")?;
    for world in ["open", "closed"] {
        let output = folder.path().join(world);
        let mut command = tools::command(env!("CARGO_BIN_EXE_dexhone"));
        command.arg("optimize").arg(&original).arg("-o").arg(&output).arg("--goal=speed");
        if world == "closed" {
            command.arg("--keep-rules").arg(&rules).arg("--mapping-out").arg(&mapping);
            if build.compiler == Compiler::R8 {
                command.arg("--mapping-in").arg(original.with_file_name("mapping.txt"));
            }
        }
        tools::run(&mut command)?;
        let after = measure(&output.join("classes.dex"))?;
        let is_right = |(old, new): (&Shape, &Shape)| old.result == new.result && new.bytes == 0;
        if after.len() != SHAPES || !before.iter().zip(&after).all(is_right) {
            return Err(
                format!("in the {world} world:\nbefore: {before:#?}\nafter: {after:#?}").into()
            );
        }
    }
    Ok(())
}

#[derive(Debug)]
struct Shape {
    /// With the shape's name.
    result: String,
    /// For each call.
    bytes: u64,
}

fn measure(dex: &Path) -> Result<Vec<Shape>> {
    let mut command = tools::command(tools::art("bin/dalvikvm")?);
    // ART's count dips while a collection is under way, and this heap needs none.
    command.args(["-Xms256m", "-Xmx256m"]);
    let printed = tools::run(command.arg("-cp").arg(dex).arg("Shapes"))?;
    let shape = |line: &str| {
        let (result, bytes) = line.rsplit_once(' ').ok_or("a line has no count")?;
        Ok(Shape { result: result.to_owned(), bytes: bytes.parse()? })
    };
    printed.lines().map(shape).collect()
}
