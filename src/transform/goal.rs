//! What a run optimizes for.

use serde::{Deserialize, Serialize};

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
