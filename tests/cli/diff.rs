//! `diff`.

use serde_json::{Value, json};

use crate::build_dir::dex_with_id;
use crate::make::*;
use crate::sandbox::Sandbox;

/// The six numbers and the name of each row in the table with this title.
fn rows(printed: &str, title: &str) -> Vec<(Vec<i64>, String)> {
    let is_wanted = |table: &&str| table.lines().next().unwrap().ends_with(title);
    let Some(table) = printed.split("\n\n").find(is_wanted) else { return Vec::new() };
    let row = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        (words[..6].iter().map(|word| word.parse().unwrap()).collect(), words[6..].join(" "))
    };
    table.lines().skip(1).filter(|line| !line.starts_with("and ")).map(row).collect()
}

fn sum(rows: &[(Vec<i64>, String)], column: usize) -> i64 {
    rows.iter().map(|row| row.0[column]).sum()
}

#[test]
fn a_file_does_not_differ_from_itself() {
    let printed = Sandbox::new().run("diff hello.dex hello.dex", 0).out;
    let sections = rows(&printed, "section");
    let (total, size) = (sections.last().unwrap(), HELLO.len() as i64);
    assert_eq!((&total.0[..3], &*total.1), (&[size, size, 0][..], "total"));
    assert!(sections.iter().all(|row| row.0[2] == 0 && row.0[5] == 0), "{printed}");
    assert!((size / 4..size).contains(&total.0[3]), "{printed}");
    assert!(!printed.contains("\n\n"), "{printed}");
}

#[test]
fn the_changes_of_methods_add_up_to_that_of_the_code() {
    let sandbox = Sandbox::new();
    sandbox.optimize("hello.dex -o out --goal size --mapping-out mapping.txt");
    let printed = sandbox.run("diff hello.dex out --rows 100", 0).out;
    let [sections, packages, classes, methods] =
        ["section", "package", "class", "method"].map(|title| rows(&printed, title));
    let section = |name: &str| &sections.iter().find(|row| row.1 == name).unwrap().0;
    assert_eq!(section("total")[1], sandbox.read("out/classes.dex").len() as i64);
    // The last code item has no padding after it.
    assert!(
        section("code")[2] < 0 && (sum(&methods, 2) - section("code")[2]).abs() < 4,
        "{printed}"
    );
    assert!(methods.is_sorted_by_key(|row| -row.0[2].abs()), "{printed}");
    assert_eq!((&*packages[0].1, packages[0].0[2]), ("(default)", sum(&classes, 2)));
}

#[test]
fn a_class_that_only_one_side_has_counts_in_full() {
    let sandbox = Sandbox::new();
    sandbox.write("other.dex", numbered(1));
    let printed = sandbox.run("diff hello.dex other.dex --rows 2", 0).out;
    let classes = rows(&printed, "class");
    let main = &classes.iter().find(|row| row.1 == "Main").unwrap().0;
    assert!(classes.len() == 2 && main[0] > 0 && main[1..3] == [0, -main[0]], "{printed}");
    assert!(printed.ends_with(" more\n"), "{printed}");
}

#[test]
fn a_damaged_or_missing_input_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("short.dex", &HELLO[..1000]);
    assert!(sandbox.run("diff hello.dex short.dex", 1).err.starts_with("error: short.dex: "));
    assert!(sandbox.run("diff gone.dex hello.dex", 1).err.contains("gone.dex"));
    sandbox.run("diff hello.dex", 2);
}

/// Two builds of one app, in which R8 has chosen other names and Kotlin other numbers.
fn two_builds(after: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let mapping = |id: &str, main: &str, lambda: &str| {
        let nested = ["Calculator", "Circle", "Rectangle", "Shape"]
            .map(|it| format!("app.{it} -> {main}${it}:\n"));
        format!(
            "# pg_map_id: {id}\n{}app.HomeKt -> {main}:\n    long {lambda}(int) -> fibonacci\n",
            nested.concat()
        )
    };
    let manifest = manifest(26);
    let apk = |dex: &[u8], asset: &[u8]| {
        archive(&[
            ("AndroidManifest.xml", Stored, &manifest),
            ("classes.dex", DEFLATED, dex),
            ("assets/a", Stored, asset),
        ])
    };
    sandbox.write("old/app.apk", apk(&dex_with_id("1111111"), &[]));
    sandbox.write("old/mapping.txt", mapping("1111111", "Main", "Home$lambda$3"));
    sandbox.write("new.apk", apk(&edit(&dex_with_id("2222222"), "LMain", "LM002"), &[0; 5000]));
    sandbox.write("new-map.txt", mapping("2222222", "M002", after));
    sandbox
}

fn as_json(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json_of(&format!("diff old/app.apk new.apk --format json{flags}"))
}

#[test]
fn a_rename_is_no_change_and_the_whole_archive_counts() {
    let sandbox = two_builds("Home$lambda$4");
    let found = as_json(&sandbox, " --after-mapping new-map.txt");
    for table in ["packages", "classes", "methods", "warnings"] {
        assert_eq!(found[table], json!([]), "{table}");
    }
    assert_eq!(found["archive"]["after"]["raw"], sandbox.read("new.apk").len());
    let assets = &found["contents"][0];
    assert_eq!((&assets["name"], &assets["after"]["raw"]), (&json!("assets"), &json!(5000)));
    assert!(assets["after"]["deflated"].as_u64().unwrap() < 100, "{assets}");

    let unmapped = as_json(&sandbox, "");
    assert_eq!(unmapped["classes"], json!([]));
    assert!(unmapped["warnings"][0].as_str().unwrap().ends_with("--after-mapping"));
    let printed = sandbox.run("diff old/app.apk new.apk --after-mapping old/mapping.txt", 1).err;
    assert!(printed.contains("the mapping of the same build"), "{printed}");
}

#[test]
fn markdown_has_the_sources_names_as_text() {
    let sandbox = two_builds("<b>`|@all");
    let printed = sandbox
        .run("diff old/app.apk new.apk --after-mapping new-map.txt --format markdown", 0)
        .out;
    let row = |name: &str| {
        printed
            .lines()
            .find(|it| it.starts_with(&format!("| {name} |")))
            .unwrap_or_else(|| panic!("{printed}"))
    };
    assert!(row("`app.HomeKt.Home`").ends_with("(gone) |"));
    assert!(row("`app.HomeKt.<b>\u{fffd}\u{fffd}@all`").ends_with("(new) |"));
    assert!(row("File").contains("| +5,0") || row("File").contains("| +4,9"), "{printed}");
}
