//! The commands and their flags. The doc comments here are the help text.

mod options;

use std::ffi::OsString;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, Resettable, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand, value_parser};
use clap_complete::Shell;
use dexhone::{DiffFormat, Goal};

use super::examples;

/// Makes Android dex smaller after R8 or D8.
#[derive(Parser)]
#[command(version, after_help = examples::ALL)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print no warnings, progress or summary
    #[arg(short, long, global = true, help_heading = "Messages", conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also print each step and what each pass did; twice, also why each item is pinned
    #[arg(short, long, global = true, help_heading = "Messages", action = ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Optimize an app's dex
    #[command(after_help = examples::OPTIMIZE)]
    Optimize(Box<Optimize>),
    /// Tell what optimizing does to a class or member, and what keeps it
    #[command(after_help = examples::EXPLAIN)]
    Explain(Box<Explain>),
    /// Find the pass and the method that make a test fail, and print the setting that excludes them
    #[command(after_help = examples::BISECT)]
    Bisect(Box<Bisect>),
    /// List the passes, in the order in which they run
    Passes,
    /// Print classes and their code
    #[command(after_help = examples::DUMP)]
    Dump(Dump),
    /// Check the structure of dex files and the types in every method
    #[command(after_help = examples::VERIFY)]
    Verify(Verify),
    /// Show where two builds differ in size, by the source's names
    #[command(after_help = examples::DIFF)]
    Diff(Diff),
    /// Print a script that completes commands, flags and passes in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: Shell },
}

#[derive(Args)]
pub struct Optimize {
    /// One APK, app bundle, zip or jar; the split APKs of one app; or dex files and directories
    #[arg(value_name = "INPUT", required_unless_present = "config")]
    inputs: Vec<PathBuf>,
    /// An archive (.apk, .aab, .zip, .jar), or else a directory for the dex files or split APKs
    #[arg(short, long, required_unless_present = "config")]
    output: Option<PathBuf>,
    /// The module's build folder, such as app/build. R8's files for INPUT come from there,
    /// android.jar from ANDROID_HOME, and the new mapping goes beside the output
    #[arg(long, value_name = "DIRECTORY")]
    build_dir: Option<PathBuf>,
    /// The dex of a feature module, as a directory or an archive; INPUT is the base's (repeatable)
    #[arg(long, value_name = "PATH")]
    feature: Vec<PathBuf>,
    /// Write each feature into this directory, under the name of its input
    #[arg(long, value_name = "DIRECTORY")]
    features_out: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    pipeline: Pipeline,
    /// The SDK's list of API levels [default: data/api-versions.xml beside an android.jar of --lib]
    #[arg(long, value_name = "FILE")]
    api_versions: Option<PathBuf>,
    /// Keep files that speed up later runs here [default: dexhone in the user's cache directory]
    #[arg(long, value_name = "DIRECTORY")]
    cache: Option<PathBuf>,
    /// Look for no SDK, cache or build folder, for a build system that tracks all files
    #[arg(long)]
    pub hermetic: bool,
    /// ProGuard or R8 rules; whatever they do not keep may be removed (repeatable)
    #[arg(long, value_name = "FILE")]
    keep_rules: Vec<PathBuf>,
    /// R8's list of what it kept [default: the seeds.txt beside a configuration.txt]
    #[arg(long, value_name = "FILE")]
    seeds: Option<PathBuf>,
    /// An archive or directory of the app's other files; what they name is kept (repeatable)
    #[arg(long, value_name = "PATH")]
    resources: Vec<PathBuf>,
    /// Instrumented tests, as an APK or class files; the classes they name are kept (repeatable)
    #[arg(long, value_name = "PATH")]
    tests: Vec<PathBuf>,
    /// The mapping.txt or mapping.prt that came with the input [default: a bundle's own]
    #[arg(long, value_name = "FILE")]
    mapping_in: Option<PathBuf>,
    /// Write the mapping from the output to the source, and move line numbers into it
    #[arg(long, value_name = "FILE")]
    mapping_out: Option<PathBuf>,
    /// Write that mapping as a mapping.prt, as --mapping-out does if its name ends in .prt
    #[arg(long, value_name = "FILE")]
    partitioned_mapping_out: Option<PathBuf>,
    /// A baseline profile as text, in the input's names
    #[arg(long, value_name = "FILE")]
    profile_in: Option<PathBuf>,
    /// Write the profile as text, in the output's names
    #[arg(long, value_name = "FILE")]
    profile_out: Option<PathBuf>,
    /// The r8.json or d8.json that describes the input
    #[arg(long, value_name = "FILE")]
    metadata_in: Option<PathBuf>,
    /// Write that file as it describes the output
    #[arg(long, value_name = "FILE")]
    metadata_out: Option<PathBuf>,
    /// What to favour; only speed lets a dex file grow [default: balanced]
    #[arg(long, value_parser = goals())]
    goal: Option<Goal>,
    /// Leave classes or members alone, in all passes or one; source names, with * and ** (repeatable)
    #[arg(long, value_name = "[PASS:]CLASS[.MEMBER]")]
    exclude: Vec<String>,
    /// Read options from a TOML file; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Write a report, as a page or as data (repeatable)
    #[arg(long, value_name = "FILE.html|FILE.json")]
    report: Vec<PathBuf>,
    /// Lines of NAME=JAR, by which the report adds up the bytes of each module and library
    #[arg(long, value_name = "FILE")]
    owners: Option<PathBuf>,
    /// Report every time as 0, so that the report is the same on every run
    #[arg(long)]
    no_times: bool,
    #[command(flatten)]
    budgets: Budgets,
    #[command(flatten)]
    signing: Signing,
    /// Give every method newly generated code, even if that is larger
    #[arg(long, help_heading = "Testing")]
    force_codegen: bool,
    /// Verify the IR after every pass
    #[arg(long, help_heading = "Testing")]
    check_passes: bool,
}

#[derive(Args)]
pub struct Bisect {
    /// A build passes only if the test does this many times in a row
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    pub runs: u32,
    #[command(flatten)]
    pub optimize: Optimize,
    /// The test and its arguments, which no shell reads
    #[arg(last = true, required = true, value_name = "TEST", help_heading = None::<&str>)]
    pub test: Vec<OsString>,
}

#[derive(Args)]
#[command(mut_arg("output", |arg| arg.required_unless_present(Resettable::Reset)))]
pub struct Explain {
    /// As the source has it: com.example.Cart, Cart.add or 'Cart.add(int)'
    pub name: String,
    #[command(flatten)]
    pub optimize: Optimize,
}

#[derive(Args)]
pub struct Dump {
    /// One APK, app bundle, zip or jar; the split APKs of one app; or dex files and directories
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Only this class: com.example.Main or Lcom/example/Main;
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// Only methods of this name: run, run(I)V or Lcom/example/Main;->run(I)V
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Print each method's IR after lifting and after each pass
    #[arg(long)]
    ir: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    pipeline: Pipeline,
}

#[derive(Args)]
pub struct Verify {
    /// One APK, app bundle, zip or jar; the split APKs of one app; or dex files and directories
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub struct Diff {
    /// An APK, app bundle, zip or jar, a dex file, or a directory of them
    pub before: PathBuf,
    /// Another, to compare with it
    pub after: PathBuf,
    /// BEFORE's mapping [default: a bundle's own, or one nearby with the same map id]
    #[arg(long, value_name = "FILE")]
    before_mapping: Option<PathBuf>,
    /// AFTER's mapping [default: likewise]
    #[arg(long, value_name = "FILE")]
    after_mapping: Option<PathBuf>,
    /// How to print it
    #[arg(long, default_value = "text")]
    format: DiffFormat,
    /// How many packages, classes and methods to list; JSON has all
    #[arg(long, value_name = "N", default_value_t = 10)]
    rows: usize,
}

#[derive(Args)]
#[command(next_help_heading = "Budgets")]
struct Budgets {
    /// Fail if the output has more dex than this, such as 4500000, 4.5MB or 4MiB
    #[arg(long, value_name = "SIZE")]
    max_dex_size: Option<ByteSize>,
    /// Fail if the compressed APK or bundle is larger than this; for other input, the compressed dex
    #[arg(long, value_name = "SIZE")]
    max_download_size: Option<ByteSize>,
    /// The JSON report of an earlier build, for --max-growth
    #[arg(long, value_name = "FILE")]
    baseline_report: Option<PathBuf>,
    /// Fail if the output has outgrown that build's by more than this, such as 20kB or 0.5%
    #[arg(long, value_name = "SIZE|PERCENT")]
    max_growth: Option<String>,
}

// The passwords are parsed later, since clap would quote one that was given by mistake.
#[derive(Args)]
#[command(next_help_heading = "Signing")]
struct Signing {
    /// Sign the output, an APK, with a key from this keystore
    #[arg(long, value_name = "FILE")]
    ks: Option<PathBuf>,
    /// The key, if the keystore has more than one
    #[arg(long, value_name = "NAME")]
    ks_key_alias: Option<String>,
    /// Where the keystore's password is
    #[arg(long, value_name = "env:NAME|file:PATH", allow_hyphen_values = true)]
    ks_pass: Option<String>,
    /// Where the key's password is [default: the keystore's]
    #[arg(long, value_name = "env:NAME|file:PATH", allow_hyphen_values = true)]
    key_pass: Option<String>,
    /// The tool to sign with [default: the newest under ANDROID_HOME, else the one on the PATH]
    #[arg(long, value_name = "FILE")]
    apksigner: Option<PathBuf>,
}

#[derive(Args)]
struct Common {
    /// android.jar, or any archive of class files or dex that the app runs against (repeatable)
    #[arg(long, value_name = "FILE")]
    lib: Vec<PathBuf>,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

#[derive(Args)]
struct Pipeline {
    /// The oldest API level to run on [default: the dex marker's, else the manifest's, else 21]
    #[arg(long, value_name = "N")]
    min_api: Option<u32>,
    /// Leave these passes out
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    disable: Vec<String>,
    /// Run only these passes; `none` changes no code
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    only: Option<Vec<String>>,
}

/// Listed here for the help and the completions.
fn goals() -> impl TypedValueParser<Value = Goal> {
    PossibleValuesParser::new(["size", "balanced", "speed"]).try_map(|name| name.parse::<Goal>())
}
