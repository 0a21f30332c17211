//! Finds what to leave alone so that a test passes again: first the pass, then the class, then the
//! member, each by halving.
//!
//! The search assumes only that the test gives one verdict for one build. That leaving more alone
//! never breaks a build makes it quick and the answer small, but the answer holds without that,
//! since it is a setting that the test has passed with.

use std::collections::HashMap;
use std::fs;

use indexmap::{IndexMap, IndexSet};
use sha2::{Digest, Sha256};

use crate::driver::optimize;
use crate::driver::setup::with_setup;
use crate::error::Error;
use crate::input::load::OpenInputs;
use crate::options::{Choice, Options};
use crate::pipeline::selection;
use crate::pipeline::table::heeds_exclusions;

/// How often the test runs on each of the three builds that the answer rests on.
const CONFIRMATIONS: usize = 3;
/// Each one takes a search of its own, and so many are no longer a fault in one place.
const MAX_CULPRITS: usize = 8;

/// What [`bisect`] found. One of the two lists is empty, and the other is to be added to the
/// option of its name.
///
/// ```no_run
/// # let mut options = dexhone::Options::default();
/// # let test = |_: &str| Ok(true);
/// let culprit = dexhone::bisect(&options, test)?;
/// options.exclude.extend(culprit.exclude);
/// options.disable.extend(culprit.disable);
/// dexhone::optimize(&options)?;
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Culprit {
    /// The pass without which the test passes, if there is a single one.
    pub pass: Option<String>,
    /// The exclusions that make the test pass.
    pub exclude: Vec<String>,
    /// The passes to leave out, where no short list of exclusions does.
    pub disable: Vec<String>,
}

/// Finds the smallest setting with which a test passes that fails on the optimized app.
///
/// Each trial is written to the options' outputs. Then `test` is told how that build was made, and
/// returns whether it passes. On success, the outputs are those of the setting that was found. It
/// is an error if the test fails on the input's dex, passes on the optimized dex, or does not repeat
/// its verdict.
///
/// ```no_run
/// let options = dexhone::Options::from_file("dexhone.toml".as_ref())?;
/// let test = |_: &str| match std::process::Command::new("./smoke-test").status() {
///     Ok(status) => Ok(status.success()),
///     Err(error) => Err(dexhone::Error::Failed(format!("./smoke-test: {error}"))),
/// };
/// println!("exclude = {:?}", dexhone::bisect(&options, test)?.exclude);
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn bisect(
    options: &Options,
    mut test: impl FnMut(&str) -> Result<bool, Error>,
) -> Result<Culprit, Error> {
    // Leaving things alone costs bytes.
    let options = &Options {
        max_dex_size: None,
        max_download_size: None,
        baseline_report: None,
        max_growth: None,
        ..options.clone().with_build_files(None)?
    };
    let mut trials = Trials { options, test: &mut test, verdicts: HashMap::new() };
    let input = Options { only: Some(Vec::new()), choice: Choice::Input, ..trials.draft() };
    if !trials.confirm("the input's dex", &input)? {
        return Err(Error::Failed(
            "the test fails on the input's own dex too, so Dexhone is not the cause. Check that \
             the test reads the file of -o, and if it installs that, pass --ks"
                .into(),
        ));
    }
    if trials.confirm("all optimized", options)? {
        return Err(Error::Failed(
            "the test passes on the optimized dex, so there is nothing to find. Check that the \
             test reads the file of -o, and that its exit status is not 0 when it fails"
                .into(),
        ));
    }

    let culprit = trials.search()?;
    let mut cured = options.clone();
    cured.exclude.extend_from_slice(&culprit.exclude);
    cured.disable.extend_from_slice(&culprit.disable);
    if trials.confirm("the answer", &cured)? { Ok(culprit) } else { Err(flaky("the answer")) }
}

struct Trials<'t> {
    options: &'t Options,
    test: &'t mut dyn FnMut(&str) -> Result<bool, Error>,
    /// By the digest of a build. Many settings give the same one, and tests can take minutes.
    verdicts: HashMap<[u8; 32], bool>,
}

impl Trials<'_> {
    fn search(&mut self) -> Result<Culprit, Error> {
        // The last go first, which blames the pass that makes the fault before one that prepares it.
        let selected =
            selection::passes().filter(|(name, _)| selection::is_selected(self.options, name));
        let mut passes: Vec<String> = selected.map(|(name, _)| name.to_owned()).collect();
        passes.reverse();
        if passes.is_empty() || !self.passes_without(&passes)? {
            return Err(Error::Failed(
                "the test passes on the input's dex, but fails even if no pass runs. If it reads \
                 line numbers, have it use --mapping-out. Otherwise Dexhone writes the file wrongly"
                    .into(),
            ));
        }
        let last = last_needed(&passes, |some| self.passes_without(some))?;
        let is_alone = last == 0 || self.passes_without(&passes[last..=last])?;
        let pass = is_alone.then(|| passes[last].clone());
        let disable = passes[if is_alone { last } else { 0 }..=last].to_vec();
        Ok(match self.search_exclusions(pass.as_deref())? {
            Some(exclude) => Culprit { pass, exclude, disable: Vec::new() },
            None => Culprit { pass, exclude: Vec::new(), disable },
        })
    }

    /// `None` if exclusions do not help, or if it takes many.
    fn search_exclusions(&mut self, pass: Option<&str>) -> Result<Option<Vec<String>>, Error> {
        if pass.is_some_and(|pass| !heeds_exclusions(pass)) {
            return Ok(None);
        }
        let parts = self.options.thread_pool()?.install(|| possible_exclusions(self.options))?;
        let classes: Vec<String> = parts.keys().cloned().collect();
        if !self.passes_excluding(pass, &classes, "classes")? {
            return Ok(None);
        }
        let Some(classes) = fewest(&classes, |it| self.passes_excluding(pass, it, "classes"))?
        else {
            return Ok(None);
        };
        let members: Vec<String> = classes.iter().flat_map(|it| &parts[it]).cloned().collect();
        let members = fewest(&members, |it| self.passes_excluding(pass, it, "members"))?;
        Ok(Some(from_pass(pass, &members.unwrap_or(classes)).collect()))
    }

    /// A build that leaves most alone may be no smaller, and the input's dex would then hide the fault.
    fn draft(&self) -> Options {
        Options { choice: Choice::New, report: Vec::new(), ..self.options.clone() }
    }

    fn passes_without(&mut self, passes: &[String]) -> Result<bool, Error> {
        let mut options = self.draft();
        options.disable.extend_from_slice(passes);
        self.judge(&format!("without {}", name_or_count(passes, "passes")), &options)
    }

    fn passes_excluding(
        &mut self,
        pass: Option<&str>,
        names: &[String],
        plural: &str,
    ) -> Result<bool, Error> {
        let mut options = self.draft();
        options.exclude.extend(from_pass(pass, names));
        let scope = pass.unwrap_or("all passes");
        self.judge(&format!("{} excluded from {scope}", name_or_count(names, plural)), &options)
    }

    fn judge(&mut self, title: &str, options: &Options) -> Result<bool, Error> {
        let digest = build(options)?;
        let verdict = match self.verdicts.get(&digest) {
            Some(&known) => known,
            None => (self.test)(title)?,
        };
        self.verdicts.insert(digest, verdict);
        Ok(verdict)
    }

    /// The verdict that the test gives every time.
    fn confirm(&mut self, title: &str, options: &Options) -> Result<bool, Error> {
        let digest = build(options)?;
        for _ in 0..CONFIRMATIONS {
            let verdict = (self.test)(title)?;
            if *self.verdicts.entry(digest).or_insert(verdict) != verdict {
                return Err(flaky(title));
            }
        }
        Ok(self.verdicts[&digest])
    }
}

fn flaky(title: &str) -> Error {
    Error::Failed(format!(
        "the test is flaky: it has both passed and failed on one build ({title}). If the fault \
         shows only at times, raise --runs. Otherwise make the test steady first"
    ))
}

fn name_or_count(names: &[String], plural: &str) -> String {
    if let [name] = names { name.clone() } else { format!("{} {plural}", names.len()) }
}

fn from_pass(pass: Option<&str>, names: &[String]) -> impl Iterator<Item = String> {
    names.iter().map(move |name| pass.map_or_else(|| name.clone(), |it| format!("{it}:{name}")))
}

/// Returns the digest of the dex and the mapping that it has written.
fn build(options: &Options) -> Result<[u8; 32], Error> {
    optimize(options)?;
    let (inputs, feature) =
        (Vec::from_iter(options.output.clone()), options.feature_outputs().collect());
    let written = Options { inputs, feature, ..Options::default() };
    let mut hash = Sha256::new();
    OpenInputs::open(&written)?.unpack()?.dex.iter().for_each(|file| hash.update(&file.bytes));
    let mappings = options.mapping_out.iter().chain(&options.partitioned_mapping_out);
    mappings.flat_map(fs::read).for_each(|mapping| hash.update(mapping));
    Ok(hash.finalize().into())
}

fn possible_exclusions(options: &Options) -> Result<IndexMap<String, IndexSet<String>>, Error> {
    with_setup(options, &OpenInputs::open(options)?, None, |setup| {
        Ok(setup.program.possible_exclusions(setup.mapping))
    })
}

/// Given that `all` suffice and none do not: the place of the last in the shortest start that does.
fn last_needed<T>(
    all: &[T],
    mut suffice: impl FnMut(&[T]) -> Result<bool, Error>,
) -> Result<usize, Error> {
    let (mut too_few, mut enough) = (0, all.len());
    while enough - too_few > 1 {
        let count = too_few.midpoint(enough);
        if suffice(&all[..count])? { enough = count } else { too_few = count }
    }
    Ok(too_few)
}

/// Given the same: some that suffice and are all needed. `None` if those are too many.
fn fewest<T: Clone>(
    mut rest: &[T],
    mut suffice: impl FnMut(&[T]) -> Result<bool, Error>,
) -> Result<Option<Vec<T>>, Error> {
    let mut needed = Vec::new();
    while needed.len() < MAX_CULPRITS && !rest.is_empty() {
        let last = last_needed(rest, |some| suffice(&[some, &needed].concat()))?;
        needed.insert(0, rest[last].clone());
        rest = &rest[..last];
        if rest.is_empty() || suffice(&needed)? {
            return Ok(Some(needed));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is found among 1,000, and in how many trials.
    fn search(suffice: impl Fn(&[u32]) -> bool) -> (Option<Vec<u32>>, usize) {
        let mut trials = 0;
        let found = fewest(&Vec::from_iter(0..1000), |some| {
            trials += 1;
            Ok(suffice(some))
        });
        (found.unwrap(), trials)
    }

    #[test]
    fn each_culprit_takes_one_search_by_halves() {
        for culprits in [&[0][..], &[999], &[417], &[0, 1], &[3, 500, 998]] {
            let (found, trials) = search(|some| culprits.iter().all(|it| some.contains(it)));
            assert_eq!(found.as_deref(), Some(culprits));
            assert!(trials <= 11 * culprits.len(), "{trials}");
        }
    }

    #[test]
    fn of_two_cures_one_is_enough_and_a_long_one_is_given_up() {
        assert_eq!(search(|some| some.contains(&40) || some.contains(&700)).0, Some(vec![40]));
        assert_eq!(search(|some| some.len() > MAX_CULPRITS).0, None);
    }
}
