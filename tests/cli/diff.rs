//! `diff`.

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
    let main = &classes.iter().find(|row| row.1 == "LMain;").unwrap().0;
    assert!(classes.len() == 2 && main[0] > 0 && main[1..3] == [0, -main[0]], "{printed}");
    assert!(printed.contains("\nand 8 more\n"), "{printed}");
}

#[test]
fn a_damaged_or_missing_input_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("short.dex", &HELLO[..1000]);
    assert!(sandbox.run("diff hello.dex short.dex", 1).err.starts_with("error: short.dex: "));
    assert!(sandbox.run("diff gone.dex hello.dex", 1).err.contains("gone.dex"));
    sandbox.run("diff hello.dex", 2);
}
