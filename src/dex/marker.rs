//! The strings in which D8, R8 and L8 describe a build, such as `~~R8{"min-api":26}`.

use serde::Deserialize;

use super::{DexFile, Names};

pub(super) const PREFIX: &[u8] = b"~~";

#[derive(Deserialize)]
struct Marker {
    #[serde(rename = "min-api")]
    min_api: u32,
}

impl DexFile<'_> {
    /// The lowest API level that a marker names. Merged files have a marker for each step.
    pub fn min_api(&self, names: &Names<'_>) -> Option<u32> {
        let level = |&marker| match names.string(marker) {
            [b'~', b'~', b'D' | b'R' | b'L', b'8', json @ ..] => {
                serde_json::from_slice::<Marker>(json).ok().map(|marker| marker.min_api)
            }
            _ => None,
        };
        self.markers.iter().filter_map(level).min()
    }
}
