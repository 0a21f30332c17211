//! The comments that hold JSON. R8 reads them leniently: with single quotes, and with bare keys.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::json;

#[derive(Clone, PartialEq, Debug)]
pub enum Record {
    SourceFile(String),
    /// A compiler made the class or member. Retracing drops a method's own frame.
    Synthesized,
    /// The method is shared code, whose line selects among its caller's `positions`.
    Outline,
    OutlineCallsite {
        /// Pairs a line of the outline with the caller's line that stands for it.
        positions: BTreeMap<u32, u32>,
        /// The method that is called, as `La/b;c(I)V`.
        outline: Option<String>,
    },
    /// Drops inner frames for some exceptions, as where inlining left a null check behind.
    RewriteFrame {
        conditions: Vec<String>,
        actions: Vec<String>,
    },
    /// The member's descriptor in the dex.
    ResidualSignature(String),
    Unknown(String),
}

/// The major and minor number of the format. ProGuard's is 0.0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub(super) struct Version(u32, u32);

const PREFIX: &str = "com.android.tools.r8.";
/// Bounds the recursion of the JSON parser, which has no limit of its own.
const MAX_BRACKETS: usize = 512;

#[derive(Deserialize)]
struct Id {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    version: Option<String>,
    file_name: Option<String>,
    positions: Option<BTreeMap<String, u32>>,
    outline: Option<String>,
    conditions: Option<Vec<String>>,
    actions: Option<Vec<String>>,
    signature: Option<String>,
}

impl Version {
    pub const CURRENT: Version = Version(2, 2);
    /// Each comment that announces a version has this.
    pub const KEYWORD: &str = "r8.mapping";

    pub fn has_residual_signatures(self) -> bool {
        self >= Version(2, 2)
    }

    /// The version that a comment announces. R8 takes one that is no number for 0.0.
    pub fn announced_by(comment: &str) -> Option<Version> {
        let may_announce = comment.contains(Version::KEYWORD) && is_shallow(comment);
        if !may_announce || id(comment)?.strip_prefix(PREFIX)? != "mapping" {
            return None;
        }
        let text = json5::from_str::<Fields>(comment).ok()?.version?;
        let number =
            |(major, minor): (&str, &str)| Some(Version(major.parse().ok()?, minor.parse().ok()?));
        Some(text.split_once('.').and_then(number).unwrap_or_default())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

fn is_shallow(comment: &str) -> bool {
    comment.bytes().filter(|byte| matches!(byte, b'[' | b'{')).count() <= MAX_BRACKETS
}

fn id(comment: &str) -> Option<String> {
    json5::from_str::<Id>(comment).ok().map(|it| it.id)
}

impl Record {
    /// `None` for a comment that means nothing in this version. The error is what was expected.
    pub(super) fn parse(comment: &str, version: Version) -> Result<Option<Self>, &'static str> {
        if !comment.starts_with('{') {
            return Ok(None);
        }
        if !is_shallow(comment) {
            return Err("a record of at most 512 opening brackets");
        }
        let id = id(comment).unwrap_or_default();
        let fields = || json5::from_str::<Fields>(comment).or(Err("the fields that R8 writes"));
        let (since, record) = match id.strip_prefix(PREFIX) {
            None if id == "sourceFile" => {
                (0, Record::SourceFile(fields()?.file_name.ok_or("`fileName`")?))
            }
            Some("mapping") => return Ok(None),
            Some("synthesized") => (1, Record::Synthesized),
            Some("outline") => (2, Record::Outline),
            Some("outlineCallsite") => {
                let Fields { positions, outline, .. } = fields()?;
                let positions = positions.ok_or("`positions`")?.into_iter();
                let positions = positions.map(|(line, target)| Some((line.parse().ok()?, target)));
                let positions = positions.collect::<Option<_>>().ok_or("a line number")?;
                (2, Record::OutlineCallsite { positions, outline })
            }
            Some("rewriteFrame") => {
                let Fields { conditions, actions, .. } = fields()?;
                let (conditions, actions) =
                    conditions.zip(actions).ok_or("`conditions` and `actions`")?;
                (2, Record::RewriteFrame { conditions, actions })
            }
            // It changes no stack trace, and is true in any version.
            Some("residualsignature") => {
                (0, Record::ResidualSignature(fields()?.signature.ok_or("`signature`")?))
            }
            _ => (0, Record::Unknown(comment.to_owned())),
        };
        Ok((version >= Version(since, 0)).then_some(record))
    }
}

/// As R8 writes it, without the `#`.
impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Record::Unknown(text) => return f.write_str(text),
            Record::SourceFile(name) => {
                write!(f, r#"{{"id":"sourceFile","fileName":{}"#, json!(name))?;
            }
            Record::Synthesized => write!(f, r#"{{"id":"{PREFIX}synthesized""#)?,
            Record::Outline => write!(f, r#"{{"id":"{PREFIX}outline""#)?,
            Record::OutlineCallsite { positions, outline } => {
                let positions = serde_json::to_string(positions).or(Err(fmt::Error))?;
                write!(f, r#"{{"id":"{PREFIX}outlineCallsite","positions":{positions}"#)?;
                if let Some(outline) = outline {
                    write!(f, r#","outline":{}"#, json!(outline))?;
                }
            }
            Record::RewriteFrame { conditions, actions } => {
                write!(f, r#"{{"id":"{PREFIX}rewriteFrame","conditions":{}"#, json!(conditions))?;
                write!(f, r#","actions":{}"#, json!(actions))?;
            }
            Record::ResidualSignature(signature) => {
                write!(
                    f,
                    r#"{{"id":"{PREFIX}residualsignature","signature":{}"#,
                    json!(signature)
                )?;
            }
        }
        f.write_str("}")
    }
}
