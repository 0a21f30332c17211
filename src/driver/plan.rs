//! From the options to the passes that run.

use std::ops::Range;

use super::{Error, Options};
use crate::codegen::Devices;
use crate::passes::{PIPELINE, Pass, Step};

/// What is done to the program and to each method.
pub(super) struct Plan {
    pub devices: Devices,
    pub steps: Vec<Step>,
    /// Whether a method takes its new code even if that is no smaller.
    pub force: bool,
    /// Whether the IR is verified after every pass.
    pub check: bool,
    /// Whether a mapping is written, which takes the lines out of the dex.
    pub writes_mapping: bool,
}

impl Plan {
    pub fn new(options: &Options, min_api: u32) -> Plan {
        let is_in = |names: &[String], step: Step| names.iter().any(|name| name == step.name());
        let is_selected = |&step: &Step| {
            options.only.as_deref().is_none_or(|only| is_in(only, step))
                && !is_in(&options.disable, step)
        };
        Plan {
            devices: Devices::new(min_api),
            steps: PIPELINE.iter().copied().filter(is_selected).collect(),
            force: options.force_codegen,
            check: options.check_passes,
            writes_mapping: false,
        }
    }

    /// The places of each whole-program pass, and of each run of method passes.
    pub fn rounds(&self) -> impl Iterator<Item = Range<usize>> {
        let rounds =
            self.steps.chunk_by(|a, b| matches!((a, b), (Step::Method(_), Step::Method(_))));
        rounds.scan(0, |end, round| {
            *end += round.len();
            Some(*end - round.len()..*end)
        })
    }

    /// The method passes at these places, each with its place.
    pub fn method_passes(&self, places: Range<usize>) -> impl Iterator<Item = (usize, &Pass)> {
        places.filter_map(|place| match self.steps[place] {
            Step::Method(pass) => Some((place, pass)),
            Step::Program(_) => None,
        })
    }
}

/// The name and a summary of each pass, in the order in which they first run.
pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let is_first = |&(place, step): &(usize, &Step)| {
        PIPELINE[..place].iter().all(|it| it.name() != step.name())
    };
    PIPELINE.iter().enumerate().filter(is_first).map(|(_, step)| (step.name(), step.summary()))
}

/// Refuses a name in `only` or `disable` that no pass has.
pub(super) fn check_passes(options: &Options) -> Result<(), Error> {
    let only = options.only.as_deref().map(|names| if names == ["none"] { &[] } else { names });
    for (flag, names) in [("--only", only.unwrap_or_default()), ("--disable", &options.disable)] {
        if let Some(name) = names.iter().find(|name| passes().all(|(known, _)| known != *name)) {
            let known = passes().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            return Err(Error::Usage(format!(
                "{flag}: there is no pass `{name}`. The passes are {known}"
            )));
        }
    }
    Ok(())
}
