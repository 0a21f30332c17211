//! The strings in which D8, R8 and L8 describe a build, such as `~~R8{"min-api":26}`.

use serde_json::{Map, Value};

use super::{FileInfo, Names};

pub(super) const PREFIX: &[u8] = b"~~";
const MAP_ID: &str = "pg-map-id";

const TOOLS: [&str; 5] = ["D8", "D8ReOpt", "L8", "R8", "R8Partial"];

/// How R8 ran. Each mode promises the app more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum R8Mode {
    Full,
    /// It also keeps what ProGuard would.
    Compatibility,
    /// It shrank some packages, and left the others to D8.
    Partial,
}

struct Marker {
    tool: &'static str,
    properties: Map<String, Value>,
}

impl Marker {
    fn parse(bytes: &[u8]) -> Option<Marker> {
        let text = bytes.strip_prefix(PREFIX)?;
        let (name, json) = text.split_at(text.iter().position(|&byte| byte == b'{')?);
        let tool = TOOLS.into_iter().find(|tool| tool.as_bytes() == name)?;
        Some(Marker { tool, properties: serde_json::from_slice(json).ok()? })
    }

    /// L8 compiles the desugared library, and has a mapping of its own.
    fn is_of_app(&self) -> bool {
        self.tool != "L8"
    }

    fn r8_mode(self) -> Option<R8Mode> {
        let says = |key, value| self.properties.get(key).is_some_and(|it| it == value);
        match self.tool {
            // D8 carries over the marker of a library that R8 compiled to class files.
            _ if says("backend", "cf") => None,
            "R8Partial" => Some(R8Mode::Partial),
            "R8" if says("r8-mode", "full") => Some(R8Mode::Full),
            "R8" => Some(R8Mode::Compatibility),
            _ => None,
        }
    }
}

impl FileInfo {
    /// The lowest API level that a marker names. Merged files have a marker for each step.
    pub fn min_api(&self, names: &Names<'_>) -> Option<u32> {
        let level = |marker: Marker| marker.properties.get("min-api")?.as_u64()?.try_into().ok();
        self.parsed_markers(names).filter_map(level).min()
    }

    /// `None` unless R8 made the file.
    pub fn r8_mode(&self, names: &Names<'_>) -> Option<R8Mode> {
        self.parsed_markers(names).filter_map(Marker::r8_mode).max()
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
            let text = format!("~~{tool}{}", Value::Object(properties));
            *string = names.intern_string(cesu8::to_java_cesu8(&text).into_owned());
        }
    }

    fn parsed_markers(&self, names: &Names<'_>) -> impl Iterator<Item = Marker> {
        self.markers.iter().filter_map(|&marker| Marker::parse(names.string(marker)))
    }
}
