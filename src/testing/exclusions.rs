//! Runs every case of `tests/files/program` again, with things excluded from its passes.

use std::fs;
use std::path::Path;

use super::programs::run_prepared;
use crate::program::{Item, Program};

/// These give excluded code the new names of other classes and members.
const RENAMING_PASSES: [&str; 5] =
    ["flatten-hierarchy", "merge-classes", "overload-fields", "share-prototypes", "staticize"];

/// The title and the input of each case.
fn cases() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/program");
    let mut cases = Vec::new();
    for file in fs::read_dir(folder).unwrap() {
        for case in fs::read_to_string(file.unwrap().path()).unwrap().split("=== ").skip(1) {
            let (title, input) = case.split_once("---\n").unwrap().0.split_once('\n').unwrap();
            cases.push((title.to_owned(), input.to_owned()));
        }
    }
    assert!(cases.len() > 100);
    cases
}

fn exclude(program: &mut Program<'_>, passes: &str, items: &[Item]) {
    program.exclude(passes.split_whitespace().map(|pass| (Some(pass.into()), items.to_vec())));
}

#[test]
fn a_pass_changes_nothing_if_all_is_excluded_from_it() {
    for (title, input) in cases() {
        let output = run_prepared(&input, |program, passes| {
            exclude(program, passes, &Vec::from_iter(program.items()));
        });
        let mut changes = output.lines().filter(|it| !it.starts_with('#') && *it != "unchanged");
        assert_eq!(changes.next(), None, "{title}");
    }
}

#[test]
fn one_excluded_definition_stays_while_the_rest_changes() {
    let mut changed_others = 0;
    // The cases with many copies of a method take long.
    for (title, input) in cases().into_iter().filter(|case| !case.1.contains("copies:")) {
        for place in 0..12 {
            let (mut name, mut may_rename) = (None, false);
            let output = run_prepared(&input, |program, passes| {
                let item = program.items().nth(place);
                name = item.map(|item| item.show(&program.names));
                may_rename = RENAMING_PASSES.iter().any(|pass| passes.contains(pass));
                exclude(program, passes, item.as_slice());
            });
            let Some(name) = name else { break };
            let is_removed = output.lines().any(|it| it.strip_prefix("removed ") == Some(&name));
            let is_header = |line: &str| !line.starts_with(' ') && line.ends_with(&name);
            let is_changed = name.contains("->") && !may_rename && output.lines().any(is_header);
            assert!(!is_removed && !is_changed, "{title}: {name}\n{output}");
            changed_others += usize::from(output.contains("b0:"));
        }
    }
    assert!(changed_others > 100, "{changed_others}");
}
