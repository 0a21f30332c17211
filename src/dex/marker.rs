//! The strings in which D8, R8 and L8 describe a build, such as `~~R8{"min-api":26}`.

use serde_json::{Map, Value};

use super::{DexFile, Names};

pub(super) const PREFIX: &[u8] = b"~~";
const MAP_ID: &str = "pg-map-id";

struct Marker {
    /// The first letter of its name.
    tool: char,
    properties: Map<String, Value>,
}

impl Marker {
    fn parse(bytes: &[u8]) -> Option<Marker> {
        let [b'~', b'~', tool @ (b'D' | b'R' | b'L'), b'8', json @ ..] = bytes else {
            return None;
        };
        Some(Marker { tool: char::from(*tool), properties: serde_json::from_slice(json).ok()? })
    }

    /// L8 compiles the desugared library, and has a mapping of its own.
    fn is_of_app(&self) -> bool {
        self.tool != 'L'
    }
}

impl DexFile<'_> {
    /// The lowest API level that a marker names. Merged files have a marker for each step.
    pub fn min_api(&self, names: &Names<'_>) -> Option<u32> {
        let level = |marker: Marker| marker.properties.get("min-api")?.as_u64()?.try_into().ok();
        self.parsed_markers(names).filter_map(level).min()
    }

    /// The ids of the mappings that were written with this code.
    pub fn map_ids(&self, names: &Names<'_>) -> impl Iterator<Item = String> {
        let id = |marker: Marker| Some(marker.properties.get(MAP_ID)?.as_str()?.to_owned());
        self.parsed_markers(names).filter(Marker::is_of_app).filter_map(id)
    }

    pub fn set_map_id(&mut self, names: &mut Names<'_>, id: &str) {
        for string in &mut self.markers {
            let marker = Marker::parse(names.string(*string)).filter(Marker::is_of_app);
            let Some(Marker { tool, mut properties }) = marker else { continue };
            properties.insert(MAP_ID.to_owned(), id.into());
            let text = format!("~~{tool}8{}", Value::Object(properties));
            *string = names.intern_string(cesu8::to_java_cesu8(&text).into_owned());
        }
    }

    fn parsed_markers(&self, names: &Names<'_>) -> impl Iterator<Item = Marker> {
        self.markers.iter().filter_map(|&marker| Marker::parse(names.string(marker)))
    }
}
