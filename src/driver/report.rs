//! What a run did. The JSON report is this type, so keys may be added but never changed.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::Duration;

use serde::Serialize;

/// What a run did. All but the times is the same on every run.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The API level that the code was generated for.
    pub min_api: u32,
    /// The wall time of the run.
    pub millis: u64,
    /// Of all dex files together.
    pub bytes: Bytes,
    /// About how many more bytes would go if a mapping were written.
    pub bytes_left_behind: u64,
    pub files: Vec<FileReport>,
    pub methods: MethodCounts,
    pub removed: Removed,
    /// The classes that went to another dex file, because theirs was full.
    pub moved_classes: usize,
    /// Whether Dexhone signed the output.
    pub signed: bool,
    /// The passes that were selected, in the order of the pipeline.
    pub passes: Vec<PassReport>,
    /// The methods that could not be lifted, by reason.
    pub skipped: Vec<Reason>,
    /// The methods whose new code failed Dexhone's own check, by reason.
    pub reverted: Vec<Reason>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bytes {
    pub before: Size,
    pub after: Size,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Size {
    pub raw: u64,
    /// For comparing before with after: a fast level gives both, unless that is too close to call.
    pub deflated: u64,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// The file's name in the output.
    pub name: String,
    pub bytes: Bytes,
    /// Whether the output has the input's very bytes, because new ones were no smaller.
    pub unchanged: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MethodCounts {
    /// The methods that have code.
    pub total: usize,
    /// Those whose code in the output is new.
    pub changed: usize,
    pub skipped: usize,
    pub reverted: usize,
}

/// What the input had and the output has not. A class's members count with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Removed {
    pub classes: usize,
    pub methods: usize,
    pub fields: usize,
    /// The dex files that were left without classes.
    pub files: usize,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PassReport {
    pub name: String,
    /// Counted as they are made, so also in methods that go on to keep their old code.
    pub changes: u64,
    /// Summed over all threads.
    pub millis: u64,
    /// How often the pass left something alone, by reason.
    pub declined: BTreeMap<String, u64>,
}

/// The methods that kept their code for one reason.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reason {
    pub reason: String,
    pub count: usize,
    pub methods: Vec<String>,
}

impl Report {
    pub(super) fn warn(&mut self, warning: String) {
        log::warn!("{warning}");
        self.warnings.push(warning);
    }

    pub(super) fn add_file(&mut self, file: FileReport) {
        self.bytes.before += file.bytes.before;
        self.bytes.after += file.bytes.after;
        self.files.push(file);
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Size) {
        self.raw += other.raw;
        self.deflated += other.deflated;
    }
}

impl Reason {
    /// Groups pairs of a reason and a method, the most common reason first.
    pub(super) fn group(pairs: Vec<(String, String)>) -> Vec<Reason> {
        let mut groups = BTreeMap::<String, Vec<String>>::new();
        for (reason, method) in pairs {
            groups.entry(reason).or_default().push(method);
        }
        let mut reasons: Vec<Reason> = groups
            .into_iter()
            .map(|(reason, methods)| Reason { reason, count: methods.len(), methods })
            .collect();
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.count));
        reasons
    }
}

pub(super) fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_common_reason_comes_first_and_methods_keep_their_order() {
        let pairs = [("b", "one"), ("c", "two"), ("a", "three"), ("c", "four")];
        let groups = Reason::group(pairs.map(|(why, name)| (why.into(), name.into())).to_vec());
        let found: Vec<_> =
            groups.iter().map(|it| (it.reason.as_str(), it.count, it.methods.join(" "))).collect();
        assert_eq!(
            found,
            [("c", 2, "two four".into()), ("a", 1, "three".into()), ("b", 1, "one".into())]
        );
    }
}
