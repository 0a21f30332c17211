//! Random whole programs print the same after Dexhone, whatever its options. See `docs/fuzzing.md`.

mod compiled;
mod direct;
mod reflective;
mod report;
mod settings;
mod traces;

use libtest_mimic::Trial;
use std::env;
use std::ops::Range;

pub use report::Report;

pub fn all() -> Vec<Trial> {
    [compiled::all(), direct::all(), reflective::all(), report::tests()]
        .into_iter()
        .flatten()
        .collect()
}

fn range_in(variable: &str) -> Option<Range<u64>> {
    let text = env::var(variable).ok()?;
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    let range = text.split_once("..").and_then(parse).filter(|it| !it.is_empty());
    Some(range.unwrap_or_else(|| panic!("{variable} has to be a range, such as 0..40")))
}

/// A program's packages are named after its seed.
fn seed_in(failure: &str) -> Option<u64> {
    let (_, rest) = failure.split_once("seed")?;
    rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}
