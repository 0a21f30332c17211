//! The options of one run of Dexhone.

use crate::{Result, tools};
use std::fmt;

/// Pins on some of each program's classes and members, which the passes have to work around.
const MORE_RULES: [&str; 5] = [
    "-keep class **$C1 { *; }",
    "-keep class **$C0, **$C3",
    "-keepclassmembers class * { *** m1(...); *** m6(...); *** f2; }",
    "-keepnames class **$C2, **$C4 { *; }",
    "-keep,allowobfuscation,allowoptimization class **$C0, **$C2 { *; }",
];

#[derive(Clone)]
pub struct Settings {
    pub goal: &'static str,
    pub is_closed: bool,
    /// Beyond the one that keeps the entry points.
    pub more_rules: &'static str,
    pub writes_mapping: bool,
    pub has_library: bool,
    pub is_forced: bool,
    pub passes: Vec<String>,
}

pub fn passes() -> Result<Vec<String>> {
    let list = tools::run(tools::command(env!("CARGO_BIN_EXE_dexhone")).arg("passes"))?;
    Ok(list.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect())
}

impl Settings {
    /// Those that allow the most changes.
    pub fn boldest(passes: &[String]) -> Settings {
        Settings {
            goal: "size",
            is_closed: true,
            more_rules: "",
            writes_mapping: true,
            has_library: true,
            is_forced: false,
            passes: passes.to_vec(),
        }
    }

    /// With some passes off, the others meet code that they would not see otherwise.
    pub fn random(passes: &[String], random: &mut fastrand::Rng) -> Settings {
        let percent_off = [0, 20, 50][random.usize(..3)];
        Settings {
            goal: ["size", "balanced", "speed"][random.usize(..3)],
            is_closed: random.usize(..6) > 0,
            more_rules: MORE_RULES.get(random.usize(..2 * MORE_RULES.len())).unwrap_or(&""),
            writes_mapping: random.usize(..4) > 0,
            has_library: random.bool(),
            is_forced: random.usize(..4) == 0,
            passes: passes.iter().filter(|_| random.usize(..100) >= percent_off).cloned().collect(),
        }
    }

    /// Those that name no file.
    pub fn flags(&self) -> Vec<String> {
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
            (self.writes_mapping, "--mapping-out"),
            (self.has_library, "--lib"),
        ];
        files.iter().filter(|it| it.0).try_for_each(|it| write!(f, " {}", it.1))
    }
}
