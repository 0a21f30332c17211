//! A layer of `src/` uses only those before it, and no two files import each other.

use std::collections::BTreeMap;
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
        for path in files(&folder) {
            let text = fs::read_to_string(&path).unwrap();
            let later = LAYERS[place + 1..]
                .iter()
                .filter(|layer| text.contains(&format!("crate::{layer}")));
            faults.extend(later.map(|layer| format!("{} uses {layer}", path.display())));
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn no_two_files_import_each_other() {
    let sources = files(Path::new("src")).into_iter().filter(|it| it.extension().unwrap() == "rs");
    let modules: Modules = sources.map(|file| (module_of(&file), imports(&file))).collect();
    let used = |module: &Path| {
        let own = modules[module].iter().filter(|it| !it.is_reexport);
        own.map(|it| definer(&modules, &it.path)).collect::<Vec<_>>()
    };
    let pairs = modules.keys().flat_map(|a| used(a).into_iter().map(move |b| (a.as_path(), b)));
    let mutual: Vec<_> = pairs.filter(|&(a, b)| a < b && used(b).contains(&a)).collect();
    assert_eq!(mutual, []);
}

/// Modules and items go by paths such as `src/ir/cfg` and `src/ir/cfg/Cfg`.
type Modules = BTreeMap<PathBuf, Vec<Import>>;

struct Import {
    path: PathBuf,
    is_reexport: bool,
}

fn module_of(file: &Path) -> PathBuf {
    let is_folder = file.ends_with("mod.rs") || file.ends_with("lib.rs");
    if is_folder { file.parent().unwrap().to_owned() } else { file.with_extension("") }
}

/// The module that defines an item, behind any that pass it on. For another crate's, the importer.
fn definer<'m>(modules: &'m Modules, item: &Path) -> &'m Path {
    let (module, imports) = item.ancestors().find_map(|it| modules.get_key_value(it)).unwrap();
    let name = item.strip_prefix(module).unwrap().iter().next();
    let is_source = |it: &&Import| it.path.file_name() == name && it.path != item;
    imports.iter().find(is_source).map_or(module, |it| definer(modules, &it.path))
}

fn imports(file: &Path) -> Vec<Import> {
    let (text, mut imports) = (fs::read_to_string(file).unwrap(), Vec::new());
    for (start, is_reexport) in [("\nuse ", false), ("\npub use ", true)] {
        for rest in text.split(start).skip(1) {
            let statement = rest.split(';').next().unwrap().trim_end_matches('}');
            let (prefix, names) = statement.split_once('{').unwrap_or(("", statement));
            for name in names.split(',').filter_map(|it| it.split_whitespace().next()) {
                let mut path = module_of(file);
                for segment in format!("{prefix}{name}").split("::") {
                    match segment {
                        "crate" => path = "src".into(),
                        "super" => drop(path.pop()),
                        "self" => {}
                        _ => path.push(segment),
                    }
                }
                imports.push(Import { path, is_reexport });
            }
        }
    }
    imports
}

fn files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        entries(path).iter().flat_map(|it| files(it)).collect()
    } else {
        vec![path.to_owned()]
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}
