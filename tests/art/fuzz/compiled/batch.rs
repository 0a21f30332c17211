//! Several programs in one dex file.

use super::java;
use crate::compile::{Compiled, compile};
use crate::fuzz::settings::{Input, Settings};
use crate::fuzz::traces;
use crate::judge::Judge;
use crate::mode::Mode;
use crate::program::{Build, Compiler, Program, Source};
use crate::{Result, tools};
use std::fs;
use std::ops::Range;
use std::path::PathBuf;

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
        Judge::in_mode(ENTRY, &self.compiled, Mode::PlainInterpreter.unless_overridden())
    }

    /// Leaves the input, the output and the report in the batch's folder.
    pub fn check(&self, judge: &Judge, settings: &Settings) -> Result {
        fs::create_dir_all(&self.folder)?;
        fs::copy(&self.compiled.dex, self.folder.join("original.dex"))?;
        let input = Input {
            dex: std::slice::from_ref(&self.compiled.dex),
            min_api: self.recipe.build.min_api,
            rule: &format!("-keep class {ENTRY} {{ public static <methods>; }}"),
            mapping: self.mapping.as_deref(),
            libraries: &self.compiled.libraries,
        };
        settings.optimize(&input, &self.folder)?.check()?;
        let mappings = settings.mappings(input.mapping, &self.folder)?;
        let output = self.folder.join("out/classes.dex");
        let [before, after] = traces::views(mappings);
        judge.accept_as(&output, before, after)
    }

    pub fn remove_files(self) -> Result {
        Ok(fs::remove_dir_all(self.folder)?)
    }
}
