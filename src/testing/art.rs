//! Asks ART's own verifier.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rustc_hash::FxHashMap;

use crate::dex::{MethodId, Names};
use crate::mapping::{java_name, text};

pub fn home() -> PathBuf {
    let home = env::var("ART_HOME").ok().filter(|home| !home.is_empty());
    let home =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(home.as_deref().unwrap_or(".cache/art-host"));
    assert!(home.exists(), "{} is missing: run scripts/setup", home.display());
    home
}

/// A method as ART prints it.
pub fn name(names: &Names<'_>, id: MethodId) -> String {
    let (method, java) = (names.method(id), |ty| java_name(names.descriptor(ty)));
    let proto = names.proto(method.proto);
    let params: Vec<_> = proto.params.iter().map(|&ty| java(ty)).collect();
    let name = text(names.string(method.name));
    format!("{} {}.{name}({})", java(proto.returns), java(method.class), params.join(", "))
}

/// ART's lines by their method, or by their class if it does not judge its methods as usual.
pub type Findings = FxHashMap<String, Vec<String>>;

/// Judges each file by itself, all in one run.
pub fn findings(files: &[Vec<u8>]) -> Vec<Findings> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(home().join("bin/art-verify"));
    command.args(["--android", "--each"]).current_dir(&folder);
    for (index, bytes) in files.iter().enumerate() {
        fs::write(folder.path().join(format!("{index}.dex")), bytes).unwrap();
        command.arg(format!("{index}.dex"));
    }
    let output = command.output().unwrap();
    let (printed, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(printed.contains("\nSUMMARY "), "art-verify has crashed: {errors:.4000}");
    let mut all: Vec<Findings> = Vec::new();
    for line in printed.lines() {
        let (kind, rest) = line.split_once(' ').unwrap_or_default();
        let (subject, message) = rest.split_once(": ").unwrap_or_default();
        assert!(!subject.ends_with(".dex"), "ART refuses the whole file: {line}");
        let key = match (kind, message.find(')')) {
            ("FILE", _) => {
                all.push(Findings::default());
                continue;
            }
            ("DUPLICATE" | "UNRESOLVED", _) => subject,
            ("HARD", _) if message.starts_with("does not link") => subject,
            ("HARD" | "SOFT", Some(end)) => &message[..=end],
            _ => continue,
        };
        all.last_mut().unwrap().entry(key.to_owned()).or_default().push(line.to_owned());
    }
    assert_eq!(all.len(), files.len());
    all
}
