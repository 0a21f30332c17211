//! What a run has been asked for: which passes, to what end, and for which devices.

use serde::{Deserialize, Serialize};

use super::{Pass, Step};
use crate::codegen::{Devices, Favour};

/// What to favour where size and speed conflict.
///
/// ```
/// assert_eq!("size".parse::<dexhone::Goal>()?, dexhone::Goal::Size);
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Goal {
    /// Takes every byte, even at the cost of calls in loops.
    Size,
    /// Adds no call to a loop, or to a method that the profile calls hot.
    #[default]
    Balanced,
    /// Treats every method as hot. The only goal under which a dex file may grow.
    Speed,
}

/// Generating the longest methods again for a few bytes takes up to a twentieth of a run in a
/// closed world, and gains at most 0.02% of the dex.
const MOST_UNITS_PER_BYTE: usize = 100;

pub struct Plan {
    pub goal: Goal,
    pub devices: Devices,
    /// The selected rows of the pipeline.
    pub steps: Vec<Step>,
    /// The passes that turn a value that has become known into less code.
    pub folding: &'static [&'static Pass],
    /// The passes that tidy a method after that.
    pub sweeping: &'static [&'static Pass],
    /// Whether a method takes its new code even if that is no smaller.
    pub force: bool,
    /// Whether the IR is verified after every pass.
    pub check: bool,
    /// Whether a mapping is written, which takes the lines out of the dex and lets names change.
    pub writes_mapping: bool,
}

impl Plan {
    pub fn favour(&self) -> Favour {
        if self.goal == Goal::Size { Favour::Size } else { Favour::Speed }
    }

    /// Whether saving so many bytes is worth the time to generate so many code units again.
    pub fn repays(&self, bytes: usize, units: usize) -> bool {
        self.goal == Goal::Size || units <= bytes * MOST_UNITS_PER_BYTE
    }

    pub fn runs(&self, name: &str) -> bool {
        self.steps.iter().any(|step| step.name() == name)
    }
}
