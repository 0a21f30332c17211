//! What a run did. The JSON report is this type, so keys may be added but never changed.

mod code_size;
pub mod counts;
pub mod page;
mod rule_cost;
pub mod size_budget;

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;
use std::time::Duration;

use serde::Serialize;

pub use code_size::{ClassSize, OwnerSize, PackageSize};
pub use rule_cost::{RuleCost, RuleSource};

/// What a run did. All but the times is the same on every run.
///
/// The lists from `savings` on take work, and are empty unless the options name a report file.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let output = folder.path().to_owned();
/// let mut options = dexhone::Options::default();
/// options.inputs = vec!["samples/hello.dex".into()];
/// options.output = Some(output);
/// let report = dexhone::optimize(&options)?;
/// assert!(report.bytes.after.raw <= report.bytes.before.raw);
/// assert_eq!(report.files[0].name, "classes.dex");
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The API level that the code was generated for.
    pub min_api: u32,
    /// The wall time of the run.
    pub millis: u64,
    /// Of all dex files together.
    pub bytes: Bytes,
    /// Whether the deflated sizes are those of zlib's level 9, and not estimates.
    pub deflated_is_exact: bool,
    /// The size of the files, if input and output are APKs or bundles.
    pub archive: Option<SizeChange>,
    /// What that app takes to download, or else the dex. Only a budget on it has it measured.
    pub download: Option<SizeChange>,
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
    /// The run's warnings, which also go to `log`.
    pub warnings: Vec<String>,
    /// A row for each pass and for each other cause. They add up to the raw bytes saved.
    pub savings: Vec<Saving>,
    /// Sorted by name.
    pub packages: Vec<PackageSize>,
    /// The largest comes first. It is empty unless the build has named its modules or libraries.
    pub owners: Vec<OwnerSize>,
    /// The methods that have lost most come first.
    pub allocations: Vec<Allocations>,
    /// The methods of the output that have the input's instructions. Each reason lists its largest.
    pub left_alone: Vec<Reason>,
    /// The app's own come first, and of each source's rules the one that keeps or pins most.
    pub rules: Vec<RuleCost>,
    #[serde(skip)]
    pub(crate) classes: Vec<ClassSize>,
}

/// The size of dex in the input and in the output.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// let dexhone::Bytes { before, after, .. } = dexhone::optimize(&options)?.bytes;
/// println!("{} -> {} bytes", before.raw, after.raw);
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bytes {
    pub before: Size,
    pub after: Size,
}

/// The bytes of some dex, as it is and compressed.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// let size = dexhone::optimize(&options)?.bytes.after;
/// println!("{} bytes, about {} to download", size.raw, size.deflated);
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Size {
    pub raw: u64,
    /// An estimate by a fast level, unless [`Report::deflated_is_exact`].
    pub deflated: u64,
}

/// A size in bytes, of the input and of the output.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// if let Some(apk) = dexhone::optimize(&options)?.archive {
///     println!("{} -> {} bytes", apk.before, apk.after);
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SizeChange {
    pub before: u64,
    pub after: u64,
}

/// One dex file of the output.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// for file in dexhone::optimize(&options)?.files {
///     println!("{}: {} -> {} bytes", file.name, file.bytes.before.raw, file.bytes.after.raw);
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// The file's name in the output.
    pub name: String,
    pub bytes: Bytes,
    /// Whether the output has the input's very bytes, because new ones were no smaller.
    pub unchanged: bool,
}

/// How many methods have new code, and how many Dexhone could not handle.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// let methods = dexhone::optimize(&options)?.methods;
/// println!("{} of {} methods changed", methods.changed, methods.total);
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MethodCounts {
    /// The input's methods that have code.
    pub total: usize,
    /// Those whose code in the output is new.
    pub changed: usize,
    /// Those of [`Report::skipped`].
    pub skipped: usize,
    /// Those of [`Report::reverted`].
    pub reverted: usize,
}

/// What the input had and the output has not. A class's members count with it.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// let removed = dexhone::optimize(&options)?.removed;
/// println!("{} classes and {} methods are gone", removed.classes, removed.methods);
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Removed {
    pub classes: usize,
    pub methods: usize,
    pub fields: usize,
    /// The dex files that were left without classes.
    pub files: usize,
}

/// What one pass did, over all of its runs.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// for pass in dexhone::optimize(&options)?.passes {
///     let declined: u64 = pass.declined.values().sum();
///     println!("{}: {} changes, {declined} declined", pass.name, pass.changes);
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PassReport {
    pub name: String,
    /// Counted as they are made, so also in methods that go on to keep their old code.
    pub changes: u64,
    /// Summed over all threads for work on single methods, and wall time for the whole program.
    pub millis: u64,
    /// How often the pass left something alone, by reason.
    pub declined: BTreeMap<String, u64>,
}

/// The methods that kept their code for one reason.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// for group in dexhone::optimize(&options)?.skipped {
///     println!("{}: {}", group.reason, group.methods.join(", "));
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reason {
    pub reason: String,
    /// How many there are, which may be more than `methods` lists.
    pub count: usize,
    pub methods: Vec<String>,
}

/// The raw bytes that one pass, or one other cause, has saved.
///
/// ```no_run
/// # let mut options = dexhone::Options::default();
/// options.report = vec!["report.json".into()];
/// for saving in dexhone::optimize(&options)?.savings {
///     println!("{} saved {} bytes in {} ms", saving.name, saving.bytes, saving.millis);
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Saving {
    /// A pass, or else `code-generator`, `debug-info`, `writer` or `rest`.
    pub name: String,
    /// Negative if it has added bytes.
    pub bytes: i64,
    pub millis: u64,
}

/// The allocations of one method that have gone, or moved to the paths that need the object.
///
/// ```no_run
/// # let mut options = dexhone::Options::default();
/// options.report = vec!["report.json".into()];
/// for found in dexhone::optimize(&options)?.allocations {
///     println!("{} spares {}", found.method, found.classes.join(", "));
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Allocations {
    pub method: String,
    /// One for each allocation.
    pub classes: Vec<String>,
}

impl Report {
    pub(crate) fn forget_times(&mut self) {
        self.passes.iter_mut().for_each(|pass| pass.millis = 0);
        self.savings.iter_mut().for_each(|row| row.millis = 0);
    }

    pub(crate) fn warn(&mut self, warning: String) {
        log::warn!("{warning}");
        self.warnings.push(warning);
    }

    pub(crate) fn add_file(&mut self, file: FileReport) {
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

impl Sum for Size {
    fn sum<I: Iterator<Item = Size>>(sizes: I) -> Size {
        let mut total = Size::default();
        sizes.for_each(|size| total += size);
        total
    }
}

impl Reason {
    /// Groups pairs of a reason and a method, the most common reason first.
    pub(crate) fn group(pairs: Vec<(String, String)>) -> Vec<Reason> {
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

pub(crate) fn millis(time: Duration) -> u64 {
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
