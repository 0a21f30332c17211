//! The options of one run of Dexhone.

use super::report::Report;
use crate::{Result, tools};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// Pins on some of each program's classes and members, which the passes have to work around.
const MORE_RULES: [&str; 5] = [
    "-keep class **1 { *; }",
    "-keep class **0, **3",
    "-keepclassmembers class * { *** m1(...); *** m6(...); *** f2; }",
    "-keepnames class **2, **4 { *; }",
    "-keep,allowobfuscation,allowoptimization class **0, **2 { *; }",
];

/// Makes some methods of each program hot, and others run at startup.
const PROFILE: &str = "HSPL**1;->**(**)**\nHPL**;->m0(**)**\nSPL**2;->**(**)**\n";

#[derive(Clone)]
pub struct Settings {
    pub goal: &'static str,
    pub is_closed: bool,
    /// Beyond the one that keeps the entry points.
    pub more_rules: &'static str,
    /// Whether the input comes with a mapping, as after R8, even if that renames nothing.
    pub reads_mapping: bool,
    pub writes_mapping: bool,
    pub has_profile: bool,
    pub has_library: bool,
    pub is_forced: bool,
    pub passes: Vec<String>,
}

/// What a run works on.
pub struct Input<'i> {
    pub dex: &'i [PathBuf],
    pub min_api: u32,
    /// The rule that keeps the entry points.
    pub rule: &'i str,
    /// R8's.
    pub mapping: Option<&'i Path>,
    pub libraries: &'i [PathBuf],
}

pub fn passes() -> Result<Vec<String>> {
    let list = tools::run(tools::dexhone().arg("passes"))?;
    Ok(list.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect())
}

impl Settings {
    /// Those that allow the most changes.
    pub fn boldest(passes: &[String]) -> Settings {
        Settings {
            goal: "size",
            is_closed: true,
            more_rules: "",
            reads_mapping: true,
            writes_mapping: true,
            has_profile: false,
            has_library: true,
            is_forced: false,
            passes: passes.to_vec(),
        }
    }

    /// No file but the dex is given or written.
    pub fn plain(passes: &[String]) -> Settings {
        let (is_closed, reads_mapping, writes_mapping, has_library) = Default::default();
        Settings {
            is_closed,
            reads_mapping,
            writes_mapping,
            has_library,
            ..Settings::boldest(passes)
        }
    }

    /// With some passes off, the others meet code that they would not see otherwise.
    pub fn random(passes: &[String], random: &mut fastrand::Rng) -> Settings {
        let percent_off = [0, 20, 50][random.usize(..3)];
        Settings {
            goal: ["size", "balanced", "speed"][random.usize(..3)],
            is_closed: random.usize(..6) > 0,
            more_rules: MORE_RULES.get(random.usize(..2 * MORE_RULES.len())).unwrap_or(&""),
            reads_mapping: random.bool(),
            writes_mapping: random.usize(..4) > 0,
            has_profile: random.usize(..3) == 0,
            has_library: random.bool(),
            is_forced: random.usize(..4) == 0,
            passes: passes.iter().filter(|_| random.usize(..100) >= percent_off).cloned().collect(),
        }
    }

    /// Leaves `out/`, `mapping.txt`, the report and the command in the folder.
    pub fn optimize(&self, input: &Input<'_>, folder: &Path) -> Result<Report> {
        let written =
            |name: &str, text: &str| fs::write(folder.join(name), text).map(|()| folder.join(name));
        let (mut command, report) = (tools::dexhone(), folder.join("report.json"));
        command.arg("optimize").args(input.dex).arg("-o").arg(folder.join("out"));
        command.arg(format!("--min-api={}", input.min_api)).args(self.flags());
        command.args(["--threads=1", "--check-passes", "--report"]).arg(&report);
        if let Some(mapping) = input.mapping {
            command.arg("--mapping-in").arg(mapping);
        } else if self.reads_mapping {
            // Without a header it would be ProGuard's, after which each class of a cast is pinned.
            command.arg("--mapping-in").arg(written("empty-mapping.txt", "# compiler: D8\n")?);
        }
        if self.is_closed {
            let rules = format!("{}\n{}", input.rule, self.more_rules);
            command.arg("--keep-rules").arg(written("keep.pro", &rules)?);
        }
        if self.writes_mapping {
            command.arg("--mapping-out").arg(folder.join("mapping.txt"));
        }
        if self.has_profile {
            command.arg("--profile-in").arg(written("profile.txt", PROFILE)?);
        }
        let core = tools::art("framework/core.jar")?;
        for library in input.libraries.iter().chain([&core]).filter(|_| self.has_library) {
            command.arg("--lib").arg(library);
        }
        written("command", &format!("{command:?}\n"))?;
        tools::run(&mut command)?;
        Ok(Report(serde_json::from_slice(&fs::read(report)?)?))
    }

    /// The mappings of the input and of the output in the folder, if the two differ.
    pub fn mappings(&self, old: Option<&Path>, folder: &Path) -> Result<Option<[String; 2]>> {
        if !self.writes_mapping {
            return Ok(None);
        }
        let old = old.map(fs::read_to_string).transpose()?.unwrap_or_default();
        Ok(Some([old, fs::read_to_string(folder.join("mapping.txt"))?]))
    }

    /// Leaves out each pass that a failure does not need.
    pub fn fewest_passes(&self, mut fails: impl FnMut(&Settings) -> bool) -> Settings {
        self.passes.iter().fold(self.clone(), |fewest, pass| {
            let mut fewer = fewest.clone();
            fewer.passes.retain(|it| it != pass);
            if fails(&fewer) { fewer } else { fewest }
        })
    }

    /// Those that name no file.
    fn flags(&self) -> Vec<String> {
        let passes = if self.passes.is_empty() { "none".into() } else { self.passes.join(",") };
        let mut flags = vec![format!("--goal={}", self.goal), format!("--only={passes}")];
        flags.extend(self.is_forced.then(|| "--force-codegen".into()));
        flags
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.flags().join(" "))?;
        let files = [
            (self.is_closed, "--keep-rules"),
            (self.is_closed && !self.more_rules.is_empty(), self.more_rules),
            (self.reads_mapping, "--mapping-in"),
            (self.writes_mapping, "--mapping-out"),
            (self.has_profile, "--profile-in"),
            (self.has_library, "--lib"),
        ];
        files.iter().filter(|it| it.0).try_for_each(|it| write!(f, " {}", it.1))
    }
}
