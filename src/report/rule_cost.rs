//! What the report says of one keep rule.

use serde::Serialize;

/// What one keep rule costs, in raw bytes of the output.
///
/// ```no_run
/// # let mut options = dexhone::Options::default();
/// options.keep_rules = vec!["configuration.txt".into()];
/// options.report = vec!["report.json".into()];
/// for rule in dexhone::optimize(&options)?.rules.iter().take(10) {
///     println!("{}:{} keeps {} bytes: {}", rule.file, rule.line, rule.bytes, rule.text);
/// }
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RuleCost {
    pub file: String,
    pub line: u32,
    /// The file that R8 has copied the rule from, if `file` is its `configuration.txt`.
    pub origin: Option<String>,
    pub source: RuleSource,
    /// The library that has the rule, as far as `origin` tells.
    pub library: Option<String>,
    /// The rule, on one line.
    pub text: String,
    /// How many classes and members of the input it matches, or may match.
    pub matches: usize,
    /// What nothing else keeps, and so would go with the rule.
    pub bytes: u64,
    /// What the app's entry points do not reach, and other rules keep too.
    pub shared_bytes: u64,
    /// What it keeps from being renamed, inlined or merged, whether that is in use or not.
    pub pinned_bytes: u64,
    /// How many classes `bytes` has.
    pub classes: usize,
    /// How many methods `bytes` has.
    pub methods: usize,
    /// The largest few of those classes.
    pub largest_classes: Vec<String>,
}

/// Who wrote a keep rule. The earlier ones are the easier to change.
///
/// ```no_run
/// # let options = dexhone::Options::default();
/// let rules = dexhone::optimize(&options)?.rules;
/// let own = rules.iter().filter(|rule| rule.source == dexhone::RuleSource::App);
/// println!("{} rules are the app's own", own.count());
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleSource {
    /// The app, or one of its modules.
    #[default]
    App,
    /// A library that the app depends on.
    Library,
    /// The Android Gradle Plugin, or an annotation processor.
    Build,
    /// aapt2, for a class that the manifest or a layout names.
    Manifest,
}
