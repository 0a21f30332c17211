//! D8 must be able to compile the output again, as R8 does with a dex input.

use crate::compile::compile;
use crate::judge::Judge;
use crate::program::{Build, Compiler, Program};
use crate::{Result, tools};
use libtest_mimic::Trial;

/// In `equals`, D8 loads a constant between the type test and its branch, which keeps the verifier
/// from taking note of the test. `twins` has two equal payloads.
const SOURCE: &str = "
public class Recompiled {
    int size, weight;

    public boolean equals(Object other) {
        if (this == other) return true;
        if (!(other instanceof Recompiled)) return false;
        Recompiled that = (Recompiled) other;
        if (size != that.size) return false;
        return weight == that.weight;
    }

    public static boolean compare(int x) {
        return new Recompiled().equals(x > 0 ? new Recompiled() : null);
    }

    public static int twins(int x) {
        int[] first = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, second = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
        first[x & 7] = 0;
        return first[3] + second[x & 7];
    }
}";

pub fn trial() -> Trial {
    Trial::test("recompile", test)
}

fn test() -> Result {
    let program = Program::single("Recompiled.java", SOURCE.into());
    let original = compile(&program, Build { compiler: Compiler::D8Release, min_api: 21 })?;
    let (optimized, recompiled) = (tempfile::tempdir()?, tempfile::tempdir()?);

    let mut dexhone = tools::command(env!("CARGO_BIN_EXE_dexhone"));
    dexhone.arg("optimize").arg(&original.dex).arg("-o").arg(optimized.path());
    tools::run(dexhone.arg("--force-codegen"))?;
    let mut d8 = tools::command("java");
    d8.args(["-XX:TieredStopAtLevel=1", "-cp"]).arg(tools::r8()?);
    d8.arg(tools::in_repository("tests/art/java/Recompile.java"));
    d8.args(["--release", "--min-api", "21", "--output"]);
    tools::run(d8.arg(recompiled.path()).arg(optimized.path().join("classes.dex")))?;
    Judge::new(&program.name, &original)?.accept(&recompiled.path().join("classes.dex"))
}
