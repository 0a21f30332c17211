//! `r8.json` and `d8.json`, in which a bundle says how it was compiled.
//!
//! The base and each feature have a list `dexFiles`, whose items know their file by its SHA-256.

use serde_json::Value;
use sha2::{Digest, Sha256};

pub struct BuildMetadata(Value);

/// A dex file, as the lists describe it.
#[derive(Clone)]
pub struct DexDigest {
    checksum: String,
    size: usize,
}

impl DexDigest {
    pub fn of(bytes: &[u8]) -> DexDigest {
        let checksum = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        DexDigest { checksum, size: bytes.len() }
    }

    fn is(&self, item: &Value) -> bool {
        item["checksum"].as_str() == Some(&self.checksum)
    }
}

impl BuildMetadata {
    pub fn parse(bytes: &[u8]) -> Result<BuildMetadata, serde_json::Error> {
        serde_json::from_slice(bytes).map(BuildMetadata)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_string().into_bytes()
    }

    /// Whether the base has this very file.
    pub fn has(&self, file: &DexDigest) -> bool {
        self.items_of(file).next().is_some()
    }

    /// Whether R8 laid the file out from a startup profile.
    pub fn is_startup(&self, file: &DexDigest) -> bool {
        self.items_of(file).any(|item| item["startup"] == true)
    }

    fn items_of(&self, file: &DexDigest) -> impl Iterator<Item = &Value> {
        self.0["dexFiles"].as_array().into_iter().flatten().filter(|item| file.is(item))
    }

    /// Whether R8 shrank only some packages.
    pub fn is_partial(&self) -> bool {
        !self.0["partialCompilation"].is_null()
    }

    pub fn lacks_optimization(&self) -> bool {
        self.0["options"]["isOptimizationsEnabled"] == false
    }

    pub fn has_keep_annotations(&self) -> bool {
        self.0["options"]["keepAnnotations"]["numberOfKeepAnnotations"].as_u64() > Some(0)
    }

    /// Each of `changes` is an old file and those that take its place, which may be none. Only the
    /// first of them can be for startup. Items about other files stay as they are.
    pub fn replace(&mut self, changes: &[(DexDigest, Vec<DexDigest>)]) {
        let mut pending = vec![&mut self.0];
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(members) => {
                    for (key, value) in members {
                        match value {
                            Value::Array(items) if key == "dexFiles" => {
                                *items =
                                    items.iter().flat_map(|it| successors(it, changes)).collect();
                            }
                            _ => pending.push(value),
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

fn successors(item: &Value, changes: &[(DexDigest, Vec<DexDigest>)]) -> Vec<Value> {
    let Some((_, files)) = changes.iter().find(|(old, _)| old.is(item)) else {
        return vec![item.clone()];
    };
    let describe = |(position, file): (usize, &DexDigest)| {
        let mut item = item.clone();
        item["checksum"] = file.checksum.as_str().into();
        if let Some(size) = item.get_mut("sizeInBytes") {
            *size = file.size.into();
        }
        if let Some(startup) = item.get_mut("startup").filter(|_| position > 0) {
            *startup = false.into();
        }
        item
    };
    files.iter().enumerate().map(describe).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn items_follow_their_files_in_the_base_and_in_features() {
        let digest = |text: &str| DexDigest::of(text.as_bytes());
        let item = |text: &str, startup: bool| json!({"checksum": digest(text).checksum, "sizeInBytes": text.len(), "startup": startup});
        let document = |base: Vec<Value>, feature: &str| {
            let features = json!([{"dexFiles": [{"checksum": digest(feature).checksum}]}]);
            json!({"dexFiles": base, "featureSplits": {"featureSplits": features}, "version": "9"})
        };
        let base = vec![item("split", true), item("gone", false), item("foreign", false)];
        let mut metadata = BuildMetadata(document(base, "feature"));
        assert!(metadata.is_startup(&digest("split")) && !metadata.is_startup(&digest("gone")));

        metadata.replace(&[
            (digest("split"), vec![digest("a"), digest("bb")]),
            (digest("gone"), Vec::new()),
            (digest("feature"), vec![digest("c")]),
        ]);
        let base = vec![item("a", true), item("bb", false), item("foreign", false)];
        assert_eq!(metadata.0, document(base, "c"));
    }
}
