//! Reduces a failure to one program, to the passes that it takes, and to the lines that it takes.

use super::batch::{Batch, Recipe};
use super::java::{self, NEEDED};
use crate::Result;
use crate::fuzz::settings::Settings;
use crate::program::Source;
use std::ops::Range;
use std::{env, fs};

const FICKLE: &str = "the failure comes and goes";

pub fn explain(batch: &Batch, seed: u64, settings: Settings) -> Result<String> {
    let alone = Batch::generate(seed..seed + 1, batch.recipe)?;
    let Some(settings) = fewest_passes(&alone, &settings)? else {
        let settings = fewest_passes(batch, &settings)?.ok_or(FICKLE)?;
        return Ok(format!("Seed {seed} fails only in its batch, which does so with {settings}"));
    };
    let mut case = Case { seed, recipe: batch.recipe, settings, sources: java::generate(seed) };
    if env::var_os("DEXHONE_FUZZ_SHRINK").is_some() {
        case.shrink();
    }
    let failure = case.failure().ok_or(FICKLE)?;
    for source in &case.sources {
        fs::write(alone.folder.join(&source.file_name), &source.text)?;
    }
    let folder = alone.folder.display();
    Ok(format!(
        "Seed {seed} fails by itself with {}:\n{failure}\nIts files are in {folder}",
        case.settings
    ))
}

/// `None` if the batch does not fail at all. Otherwise its folder is left with that failure.
fn fewest_passes(batch: &Batch, settings: &Settings) -> Result<Option<Settings>> {
    let judge = batch.judge()?;
    if batch.check(&judge, settings).is_ok() {
        return Ok(None);
    }
    let fewest = settings.fewest_passes(|fewer| batch.check(&judge, fewer).is_err());
    Ok(batch.check(&judge, &fewest).is_err().then_some(fewest))
}

struct Case {
    seed: u64,
    recipe: Recipe,
    settings: Settings,
    sources: Vec<Source>,
}

/// Lines of the source with this index.
type Part = (usize, Range<usize>);

impl Case {
    /// `None` too if the program does not compile.
    fn failure(&self) -> Option<String> {
        let batch = Batch::new(self.seed..self.seed + 1, self.sources.clone(), self.recipe).ok()?;
        let failure = batch.check(&batch.judge().ok()?, &self.settings).err()?;
        Some(failure.message().unwrap_or_default().to_owned())
    }

    /// Statements go first, from the outside in. Then nothing names most of the declarations.
    fn shrink(&mut self) {
        for depth in 3..8 {
            self.remove_some(self.parts(depth, |line| !line.ends_with(NEEDED)));
        }
        for depth in [3, 2, 1, 2, 1] {
            self.remove_some(self.parts(depth, |line| depth < 3 || line.ends_with(NEEDED)));
        }
        for source in &mut self.sources {
            source.text = source.text.split_inclusive('\n').filter(|it| *it != "\n").collect();
        }
    }

    /// The statements or declarations that are nested so deep, and whose first line `is_wanted`.
    fn parts(&self, depth: usize, is_wanted: impl Fn(&str) -> bool) -> Vec<Part> {
        let indentation = "    ".repeat(depth);
        let starts = |line: &str| {
            line.strip_prefix(&indentation).is_some_and(|rest| !rest.starts_with([' ', '}']))
        };
        let mut parts = Vec::new();
        for (file, source) in self.sources.iter().enumerate() {
            let lines: Vec<&str> = source.text.lines().collect();
            for (first, line) in
                lines.iter().enumerate().filter(|it| starts(it.1) && is_wanted(it.1))
            {
                let is_last = |it: &&str| !line.ends_with('{') || *it == format!("{indentation}}}");
                let length = lines[first..].iter().position(is_last).expect("a block ends");
                parts.push((file, first..first + length + 1));
            }
        }
        parts
    }

    /// Tries without all of the parts, and then without each half. Removed lines stay as empty ones.
    fn remove_some(&mut self, parts: Vec<Part>) {
        let mut pending = vec![&parts[..]];
        while let Some(parts) = pending.pop() {
            let before = self.sources.clone();
            for (file, range) in parts {
                let mut lines: Vec<&str> = self.sources[*file].text.split('\n').collect();
                lines[range.clone()].fill("");
                self.sources[*file].text = lines.join("\n");
            }
            if !parts.is_empty() && self.failure().is_none() {
                self.sources = before;
                if parts.len() > 1 {
                    pending.extend(parts.chunks(parts.len().div_ceil(2)));
                }
            }
        }
    }
}
