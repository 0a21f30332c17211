//! What a run is asked to do: the one type behind the flags, the config file and the hosts' calls.

mod config;
mod password;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::archive::Staged;
use crate::error::Error;
use crate::transform::Goal;
pub use password::Password;

const MAX_THREADS: usize = 1024;

/// The options of a run. Each key is named as its flag is.
///
/// ```no_run
/// let mut options = dexhone::Options::default();
/// options.inputs = vec!["app.apk".into()];
/// options.output = Some("out.apk".into());
/// options.goal = dexhone::Goal::Size;
/// options.exclude = vec!["com.vendor.**".into(), "inline:com.example.Cart.total".into()];
/// dexhone::optimize(&options)?;
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Options {
    /// One APK, app bundle, zip or jar; the split APKs of one app; or dex files and directories.
    pub inputs: Vec<PathBuf>,
    /// An archive if it has an archive's extension, else a directory.
    pub output: Option<PathBuf>,
    /// The build folder of the app's Gradle module. The mapping, rules and seeds of the input are
    /// taken from it, and the new mapping goes beside the output.
    pub build_dir: Option<PathBuf>,
    /// The dex of each feature module, as a directory or an archive. `inputs` is then the base's.
    pub feature: Vec<PathBuf>,
    /// The directory in which each feature's output gets the name of its input.
    pub features_out: Option<PathBuf>,
    /// The classes that the program runs against, as class files or dex.
    pub lib: Vec<PathBuf>,
    /// The SDK's `api-versions.xml`. With it, calls of what every device has may change their class.
    pub api_versions: Option<PathBuf>,
    /// A directory for files that speed up later runs. By default there is none.
    pub cache: Option<PathBuf>,
    /// ProGuard or R8 rules. With them, Dexhone may change whatever they do not keep.
    pub keep_rules: Vec<PathBuf>,
    /// R8's `seeds.txt`. By default the one beside a `configuration.txt` among the rules.
    pub seeds: Option<PathBuf>,
    /// Archives and directories with the app's other files, such as `META-INF/services` and native
    /// libraries. What they name is kept.
    pub resources: Vec<PathBuf>,
    /// Instrumented tests with their libraries, as class files or dex. The classes that they name
    /// are kept.
    pub tests: Vec<PathBuf>,
    /// The `mapping.txt` or `mapping.prt` that came with the input. By default a bundle's own.
    pub mapping_in: Option<PathBuf>,
    /// Where to write the mapping from the output to the source: partitioned if the name ends in
    /// `.prt`, else as text.
    pub mapping_out: Option<PathBuf>,
    /// Where to write that mapping as R8 partitions it into `mapping.prt`.
    pub partitioned_mapping_out: Option<PathBuf>,
    /// A baseline profile as text, in the input's names.
    pub profile_in: Option<PathBuf>,
    /// Where to write the profile as text, in the output's names.
    pub profile_out: Option<PathBuf>,
    /// The `r8.json` or `d8.json` that describes the input.
    pub metadata_in: Option<PathBuf>,
    /// Where to write that file as it describes the output.
    pub metadata_out: Option<PathBuf>,
    /// The keystore to sign the output with, which must be an APK.
    pub ks: Option<PathBuf>,
    /// The key, if the keystore has more than one.
    pub ks_key_alias: Option<String>,
    /// Where the keystore's password is.
    pub ks_pass: Option<Password>,
    /// Where the key's password is. By default it is the keystore's.
    pub key_pass: Option<Password>,
    /// The tool to sign with. By default the one on the `PATH`.
    pub apksigner: Option<PathBuf>,
    /// The oldest API level to run on. By default the dex markers', else the manifest's, else 21.
    pub min_api: Option<u32>,
    /// What to favour where size and speed conflict.
    pub goal: Goal,
    /// Passes to leave out.
    pub disable: Vec<String>,
    /// The passes to run, if not all of them. `["none"]` is the same as an empty list.
    pub only: Option<Vec<String>>,
    /// What to leave alone, each as `[PASS:]CLASS[.MEMBER]` in the source's names, with the
    /// wildcards of keep rules.
    pub exclude: Vec<String>,
    /// The run fails if all the output's dex files together have more bytes than this.
    #[serde(deserialize_with = "deserialize_dex_size")]
    pub max_dex_size: Option<u64>,
    /// The run fails if the output takes more bytes to download: all of an APK or a bundle, or else
    /// the dex.
    #[serde(deserialize_with = "deserialize_download_size")]
    pub max_download_size: Option<u64>,
    /// The JSON report of an earlier build, for `max_growth`.
    pub baseline_report: Option<PathBuf>,
    /// The run fails if the output has outgrown that build's by more than this: `20kB` or `0.5%`.
    #[serde(deserialize_with = "deserialize_growth")]
    pub max_growth: Option<String>,
    /// How many threads to use. By default, one for each core.
    pub threads: Option<usize>,
    /// Files to write the [`Report`](crate::Report) to.
    pub report: Vec<PathBuf>,
    /// A file of lines `NAME=PATH`: each module or library, with a jar or directory of its class
    /// files. The report then adds up the bytes of each.
    pub owners: Option<PathBuf>,
    /// Reports every time as 0, for build systems that want the same outputs from every run.
    pub no_times: bool,
    /// For testing: every method takes the code generator's code, and files may grow.
    pub force_codegen: bool,
    /// For testing: verifies the IR after every pass.
    pub check_passes: bool,
    /// The file that these options came from, which is an input like the others.
    #[serde(skip)]
    pub(crate) config: Option<PathBuf>,
    /// The owner that `build_dir` knows, with each of its directories.
    #[serde(skip)]
    pub(crate) own_classes: Vec<(String, PathBuf)>,
    /// What `build_dir` has lacked, for the run's report.
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) choice: Choice,
}

/// Which dex files the output gets. Only the trials of `bisect` need another than the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Choice {
    /// The new ones, unless they are larger and the goal is not speed.
    #[default]
    ByGoal,
    New,
    Input,
}

impl Options {
    /// Every path that the options name for reading.
    pub(crate) fn input_paths(&self) -> impl Iterator<Item = &Path> {
        let Options { inputs, feature, lib, keep_rules, resources, tests, .. } = self;
        let lists = [inputs, feature, lib, keep_rules, resources, tests].into_iter().flatten();
        let singles = [
            &self.config,
            &self.api_versions,
            &self.seeds,
            &self.mapping_in,
            &self.profile_in,
            &self.metadata_in,
            &self.owners,
            &self.baseline_report,
            &self.ks,
            &self.apksigner,
        ];
        let passwords = self.ks_pass.iter().chain(&self.key_pass).filter_map(Password::file);
        lists.chain(singles.into_iter().flatten()).chain(passwords).map(PathBuf::as_path)
    }

    /// Where each feature is written.
    pub(crate) fn feature_outputs(&self) -> impl Iterator<Item = PathBuf> {
        let directory = self.features_out.iter();
        directory.flat_map(|it| self.feature.iter().map(|path| it.join(name_of(path))))
    }

    /// A pool of the run's own, which leaves a host's global one alone.
    pub(crate) fn thread_pool(&self) -> Result<rayon::ThreadPool, Error> {
        if let Some(threads) = self.threads.filter(|count| !(1..=MAX_THREADS).contains(count)) {
            return Err(Error::Usage(format!(
                "--threads is {threads}. Give 1 to {MAX_THREADS}, or leave it out to use all cores"
            )));
        }
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0))
            .thread_name(|index| format!("dexhone-{index}"))
            .build()
            .map_err(|error| {
                Error::Failed(format!("cannot start threads: {error}. Try --threads 1"))
            })
    }
}

/// The last part of a path, even of one such as `.`.
pub fn name_of(path: &Path) -> OsString {
    let resolved = || Staged::resolve(path).file_name().unwrap_or_default().to_owned();
    path.file_name().map_or_else(resolved, OsString::from)
}

fn deserialize_dex_size<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    deserialize_size("max-dex-size", from)
}

fn deserialize_download_size<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    deserialize_size("max-download-size", from)
}

fn deserialize_size<'de, D: Deserializer<'de>>(
    key: &str,
    from: D,
) -> Result<Option<u64>, D::Error> {
    let size = Option::<ByteSize>::deserialize(from).map_err(|_| {
        de::Error::custom(format!("{key} is not a size. Give bytes, or text such as \"4.5MB\""))
    })?;
    Ok(size.map(|size| size.as_u64()))
}

/// A number of bytes needs no quotes.
fn deserialize_growth<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let value = Option::<serde_json::Value>::deserialize(from)?;
    Ok(value.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)))
}
