//! A layer of `src/` uses only those before it.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: &[&str] = &[
    "dex",
    "archive",
    "mapping",
    "profile",
    "rules",
    "platform",
    "program",
    "typecheck",
    "ir",
    "analysis",
    "evidence",
    "codegen",
    "transform",
    "passes",
    "options",
    "report",
    "input",
    "pipeline",
    "emit",
    "audit",
    "driver",
    "tools",
];

/// The command is another crate, and test support may use every layer.
const OUTSIDE: &[&str] = &["cli", "fuzzing", "testing"];

#[test]
fn no_layer_names_a_later_one() {
    let mut faults = Vec::new();
    for folder in entries(Path::new("src")).into_iter().filter(|path| path.is_dir()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        if OUTSIDE.contains(&name) {
            continue;
        }
        let place = LAYERS.iter().position(|layer| *layer == name).expect("each folder is a layer");
        let mut work = vec![folder.clone()];
        while let Some(path) = work.pop() {
            if path.is_dir() {
                work.extend(entries(&path));
                continue;
            }
            let text = fs::read_to_string(&path).unwrap();
            let later = LAYERS[place + 1..]
                .iter()
                .filter(|layer| text.contains(&format!("crate::{layer}")));
            faults.extend(later.map(|layer| format!("{} uses {layer}", path.display())));
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}
