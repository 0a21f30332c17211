//! Builds an app as a release build does, and runs it before and after Dexhone.
//!
//! R8's output is the standard, and not the source: what worked after R8 has to go on working, even if
//! no rule asked for it. That holds whichever of the build's files Dexhone is given.

use crate::compile::{dex_library, javac, step, text};
use crate::program::Source;
use crate::{Result, tools};
use std::io::{BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fmt, fs};

/// The second is for what [`LIBRARY`] lacks.
const COMMON_RULES: &str = "-keep class Ballast { public static *** run(int); }
-dontwarn java.**, jdk.**, sun.**
-printseeds seeds.txt";

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Shrinker {
    R8Full,
    R8Compat,
    /// D8, which reads no rules and writes no mapping.
    None,
}

pub struct Project {
    pub sources: Vec<Source>,
    /// Libraries that go into the app.
    pub jars: Vec<PathBuf>,
    /// Stand-ins for classes of the device, which neither R8 nor Dexhone changes.
    pub platform: Vec<Source>,
    pub rules: String,
    pub shrinker: Shrinker,
    pub min_api: u32,
    /// The configuration of core library desugaring.
    pub desugaring: Option<PathBuf>,
}

/// A copy of a build's files, with a folder for each [`Variant`] beside them.
pub struct Release {
    pub folder: PathBuf,
    platform: Option<PathBuf>,
    is_shrunk: bool,
}

/// What Dexhone is told about the build, beside its mapping.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// `configuration.txt`, with `seeds.txt` beside it.
    Seeds,
    Rules,
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Variant {
    pub evidence: Evidence,
    pub goal: &'static str,
}

impl Project {
    /// Leaves the sources and all that the compiler has written in the folder.
    pub fn build(&self, folder: PathBuf) -> Result<Release> {
        let platform =
            (!self.platform.is_empty()).then(|| javac(&self.platform, &[])).transpose()?;
        let compiled = self.compile(platform.as_deref())?;
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        for source in &self.sources {
            source.write_into(&folder.join("src"))?;
        }
        for file in fs::read_dir(compiled)? {
            let file = file?;
            fs::copy(file.path(), folder.join(file.file_name()))?;
        }
        let platform = platform.as_deref().map(dex_library).transpose()?;
        Ok(Release { folder, platform, is_shrunk: self.shrinker != Shrinker::None })
    }

    fn compile(&self, platform: Option<&Path>) -> Result<PathBuf> {
        let mut sources = self.sources.clone();
        sources.push(source("Ballast.java", include_str!("java/Ballast.java")));
        let class_path: Vec<_> =
            self.jars.iter().cloned().chain(platform.map(Into::into)).collect();
        let classes = javac(&sources, &class_path)?;

        let mut command = match self.shrinker {
            Shrinker::R8Full => vec!["r8"],
            Shrinker::R8Compat => vec!["r8", "--pg-compat"],
            Shrinker::None => vec!["d8"],
        };
        let min_api = self.min_api.to_string();
        command.extend(["--release", "--min-api", &min_api, "--output", "{}/app.zip"]);
        // A real library implements interfaces from all over the JDK.
        let library = if self.jars.is_empty() { LIBRARY.clone()? } else { tools::java_base()? };
        let (library, platform) = (text(library), platform.map(text));
        command.extend(["--lib", &library]);
        // R8 would take a library method that it has never heard of for one that devices may lack.
        command.extend(platform.iter().flat_map(|jar| ["--classpath", jar]));
        let inputs: Vec<_> = self.jars.iter().chain([&classes]).map(text).collect();
        command.extend(inputs.iter().map(String::as_str));
        let desugaring = self.desugaring.as_ref().map(text);
        command.extend(desugaring.iter().flat_map(|file| ["--desugared-lib", file]));
        if self.shrinker == Shrinker::None {
            return step(&command, &[]);
        }
        command.extend(["--pg-map-output", "{}/mapping.txt"]);
        command.extend(["--pg-conf-output", "{}/configuration.txt", "--pg-conf"]);
        let mut rules = format!("{}\n{COMMON_RULES}\n", self.rules);
        // The result is kept under a hash of the rules, which so covers this file too.
        for file in self.desugaring.iter().map(fs::read_to_string) {
            rules.extend(file?.lines().map(|line| format!("# {line}\n")));
        }
        step(&command, &[source("keep.pro", &rules)])
    }
}

/// R8 reads all of its library in each run. These packages are a quarter of the classes.
static LIBRARY: LazyLock<Result<PathBuf>> = LazyLock::new(|| {
    const PACKAGES: &str = "java/io java/lang java/lang/annotation java/lang/invoke java/lang/ref \
        java/lang/reflect java/nio java/nio/charset java/time java/util java/util/concurrent \
        java/util/concurrent/atomic java/util/function java/util/logging sun/misc";
    let mut all = zip::ZipArchive::new(BufReader::new(fs::File::open(tools::java_base()?)?))?;
    fs::create_dir_all(tools::workspace(""))?;
    let file = tempfile::NamedTempFile::new_in(tools::workspace(""))?;
    let mut part = zip::ZipWriter::new(BufWriter::new(file.as_file()));
    for index in 0..all.len() {
        let entry = all.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let package = name.rsplit_once('/').map_or("", |it| it.0);
        if PACKAGES.split(' ').any(|it| it == package) {
            part.raw_copy_file(entry)?;
        }
    }
    part.finish()?.flush()?;
    let path = tools::workspace("library.jar");
    file.persist(&path)?;
    Ok(path)
});

fn source(file_name: &str, text: &str) -> Source {
    Source { file_name: file_name.into(), text: text.into() }
}

impl Release {
    pub fn variants(&self) -> Vec<Variant> {
        let all = [Evidence::Seeds, Evidence::Rules, Evidence::Nothing].into_iter();
        all.filter(|&it| self.is_shrunk || it == Evidence::Nothing)
            .flat_map(|evidence| ["size", "balanced"].map(|goal| Variant { evidence, goal }))
            .collect()
    }

    /// Holds the variant's `app.zip` and `mapping.txt`, as the release's own folder does for R8's.
    pub fn output(&self, variant: Variant) -> PathBuf {
        self.folder.join(variant.to_string())
    }

    /// The command is also left in the variant's folder.
    pub fn dexhone(&self, variant: Variant) -> Result<Command> {
        let (mut command, output) = (tools::dexhone(), self.output(variant));
        fs::create_dir_all(&output)?;
        command.arg("optimize").arg(self.folder.join("app.zip"));
        command.arg("-o").arg(output.join("app.zip"));
        command.args(["--threads=1", "--goal", variant.goal]);
        command.arg("--mapping-out").arg(output.join("mapping.txt"));
        if self.is_shrunk {
            command.arg("--mapping-in").arg(self.folder.join("mapping.txt"));
        }
        let rules = match variant.evidence {
            Evidence::Seeds => Some(self.folder.join("configuration.txt")),
            Evidence::Rules => {
                // Away from `seeds.txt`, so that it cannot be found.
                fs::copy(self.folder.join("keep.pro"), output.join("keep.pro"))?;
                Some(output.join("keep.pro"))
            }
            Evidence::Nothing => None,
        };
        if let Some(rules) = rules {
            command.arg("--keep-rules").arg(rules);
        }
        for library in self.platform.iter().chain([&tools::art("framework/core.jar")?]) {
            command.arg("--lib").arg(library);
        }
        fs::write(
            output.join("command"),
            format!("{command:?}\n").replace("\" \"", " ").replace('"', ""),
        )?;
        Ok(command)
    }

    pub fn is_changed_by(&self, variant: Variant) -> Result<bool> {
        let dex = |folder: &Path| -> Result<u32> {
            let mut archive = zip::ZipArchive::new(fs::File::open(folder.join("app.zip"))?)?;
            Ok(archive.by_name("classes.dex")?.crc32())
        };
        Ok(dex(&self.folder)? != dex(&self.output(variant))?)
    }

    /// What each main class prints on ART: first from the input, and then from each variant. That is
    /// also left in `printed.txt`, beside each dex file.
    pub fn run(&self, mains: &[String], variants: &[Variant]) -> Result<Vec<Vec<String>>> {
        let launcher = javac(&[source("Launcher.java", include_str!("java/Launcher.java"))], &[])?;
        let outputs = variants.iter().map(|&it| self.output(it));
        let folders: Vec<_> = [self.folder.clone()].into_iter().chain(outputs).collect();
        let mut command = tools::command(tools::art("bin/dalvikvm")?);
        command.arg("-cp").arg(dex_library(&launcher)?).args(["Launcher", &mains.join(",")]);
        for folder in &folders {
            let dex = folder.join("app.zip");
            command.arg(env::join_paths(self.platform.iter().chain([&dex]))?);
        }
        let printed = tools::run(&mut command)?;
        let printed: Vec<_> = printed.split('\x0c').skip(1).map(String::from).collect();
        if printed.len() != mains.len() * folders.len() {
            return Err(format!("{command:?} has ended early").into());
        }
        for (folder, texts) in folders.iter().zip(printed.chunks(mains.len())) {
            let texts = mains.iter().zip(texts).map(|(main, text)| format!("# {main}\n{text}"));
            fs::write(folder.join("printed.txt"), texts.collect::<String>())?;
        }
        Ok(printed.chunks(mains.len()).map(<[_]>::to_vec).collect())
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.evidence, self.goal)
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Evidence::Seeds => "seeds",
            Evidence::Rules => "rules",
            Evidence::Nothing => "no-rules",
        })
    }
}
