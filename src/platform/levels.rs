//! Since which API level each class and member of the platform exists.
//!
//! ```xml
//! <class name="android/widget/TextView" since="1">
//!     <extends name="android/view/View"/>
//!     <method name="getLetterSpacing()F" since="21"/>
//!     <field name="AUTO_SIZE_TEXT_TYPE_NONE" since="26"/>
//! </class>
//! ```
//!
//! A member without a level has its class's, and one that a class inherits may be left out. What any
//! release has removed counts as missing.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use roxmltree::{Document, Node};
use rustc_hash::FxHashSet;

#[derive(Default, Debug, PartialEq, Encode, Decode)]
pub struct ApiLevels {
    /// By names such as `java/util/List`.
    classes: BTreeMap<String, Class>,
}

#[derive(Debug, PartialEq, Encode, Decode)]
struct Class {
    since: u32,
    supertypes: Vec<(String, u32)>,
    /// Sorted. A method has its descriptor after its name, and a field has none.
    members: Vec<(String, u32)>,
}

#[derive(Debug, thiserror::Error)]
pub enum LevelsError {
    #[error("is not UTF-8 text")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("is not XML: {0}")]
    Xml(#[from] roxmltree::Error),
    #[error("at line {0}: expected {1}")]
    Expected(u32, &'static str),
}

impl ApiLevels {
    pub fn parse(xml: &[u8]) -> Result<ApiLevels, LevelsError> {
        let document = Document::parse(str::from_utf8(xml)?)?;
        let root = document.root_element();
        if !root.has_tag_name("api") {
            return Err(expected(root, "<api>"));
        }
        let mut classes = BTreeMap::new();
        let first = level(root, root.attribute("min"), 1)?;
        for node in root.children().filter(|it| it.has_tag_name("class")) {
            let Some((name, since)) = name_and_level(node, first)? else { continue };
            let list = |tags: [&str; 2]| -> Result<Vec<_>, _> {
                let nodes = node.children().filter(|it| tags.contains(&it.tag_name().name()));
                nodes.filter_map(|it| name_and_level(it, since).transpose()).collect()
            };
            let (supertypes, mut members) =
                (list(["extends", "implements"])?, list(["method", "field"])?);
            members.sort_unstable();
            classes.insert(name, Class { since, supertypes, members });
        }
        Ok(ApiLevels { classes })
    }

    /// Whether every device from the level `min_api` on has the class.
    pub fn has_class(&self, min_api: u32, class: &str) -> bool {
        self.classes.get(class).is_some_and(|class| class.since <= min_api)
    }

    /// Whether each of them finds a field such as `left`, or a method such as `run(I)V`, in the class.
    pub fn has_member(&self, min_api: u32, class: &str, member: &str) -> bool {
        let (mut pending, mut seen, mut is_found) = (vec![class], FxHashSet::default(), false);
        while let Some(name) = pending.pop() {
            let Some(class) = self.classes.get(name).filter(|it| it.since <= min_api) else {
                continue;
            };
            if let Ok(index) = class.members.binary_search_by(|it| it.0.as_str().cmp(member)) {
                // What a newer member overrides or hides may have other access, or another type.
                if class.members[index].1 > min_api {
                    return false;
                }
                is_found = true;
                continue;
            }
            let above =
                class.supertypes.iter().filter(|it| it.1 <= min_api && !member.starts_with('<'));
            pending.extend(above.map(|it| it.0.as_str()).filter(|&it| seen.insert(it)));
        }
        is_found
    }
}

/// `None` for what has been removed, or comes only with an SDK extension.
fn name_and_level(node: Node<'_, '_>, default: u32) -> Result<Option<(String, u32)>, LevelsError> {
    let name = node.attribute("name").ok_or_else(|| expected(node, "a name"))?;
    let mut since = level(node, node.attribute("since"), default)?;
    if let Some(sdks) = node.attribute("sdks") {
        // The platform itself is the SDK with the id 0.
        let Some(own) = sdks.split(',').find_map(|it| it.strip_prefix("0:")) else {
            return Ok(None);
        };
        since = since.max(level(node, Some(own), default)?);
    }
    Ok((!node.has_attribute("removed")).then(|| (name.to_owned(), since)))
}

/// Not every device of level 36 has what came with 36.1, so that counts as 37.
fn level(node: Node<'_, '_>, text: Option<&str>, default: u32) -> Result<u32, LevelsError> {
    let Some(text) = text else { return Ok(default) };
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    let major = major.parse::<u32>().map_err(|_| expected(node, "an API level"))?;
    Ok(major.saturating_add(u32::from(minor != "0")))
}

fn expected(node: Node<'_, '_>, what: &'static str) -> LevelsError {
    LevelsError::Expected(node.document().text_pos_at(node.range().start).row, what)
}
