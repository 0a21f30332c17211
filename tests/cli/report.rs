//! What a report says of passes, classes, methods and rules, held against the real files.

use serde_json::{Value, json};

use crate::make::{self, HELLO, UNDEFINED_OPCODE};
use crate::sandbox::Sandbox;

pub const KEEP_MAIN: &str = "-keep class Main { public static void main(java.lang.String[]); }";

fn rows<'r>(report: &'r Value, key: &str) -> &'r [Value] {
    report[key].as_array().unwrap()
}

fn sum(report: &Value, key: &str, column: &str) -> i64 {
    rows(report, key).iter().map(|row| row[column].as_i64().unwrap()).sum()
}

fn saving(report: &Value, name: &str) -> i64 {
    let row = rows(report, "savings").iter().find(|row| row["name"] == name);
    row.unwrap()["bytes"].as_i64().unwrap()
}

/// The report of a run on the sample with these rules, and the size of its output.
fn run(rules: &str, flags: &str) -> (Value, i64) {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", rules);
    let rules = if rules.is_empty() { "" } else { " --keep-rules keep.pro" };
    let report = sandbox.optimize(&format!("hello.dex -o out{rules}{flags}"));
    (report, sandbox.read("out/classes.dex").len() as i64)
}

#[test]
fn the_savings_add_up_to_the_real_difference_and_little_is_left_over() {
    for (rules, flags) in [
        ("", ""),
        ("", " --goal speed --mapping-out m.txt"),
        (KEEP_MAIN, ""),
        (KEEP_MAIN, " --goal size --mapping-out m.txt"),
    ] {
        let (report, size) = run(rules, flags);
        let saved = HELLO.len() as i64 - size;
        assert_eq!(sum(&report, "savings", "bytes"), saved, "{rules}{flags}");
        // In so small a file, each index is shorter than is usual.
        let unexplained = saving(&report, "writer").abs() + saving(&report, "rest").abs();
        assert!(unexplained < saved / 8, "{}", report["savings"]);
        for (column, real) in [("before", HELLO.len() as i64), ("after", size)] {
            // The header, the map and the marker belong to no class.
            assert!((0..500).contains(&(real - sum(&report, "packages", column))), "{column}");
        }
    }
}

#[test]
fn a_pass_is_credited_with_about_what_it_saves_alone() {
    let (report, size) = run("", " --only copy-propagation,constant-propagation,dead-code");
    let (without, larger) = run("", " --only copy-propagation");
    let credit = saving(&report, "constant-propagation") + saving(&report, "dead-code");
    assert!(credit > 0 && (credit - (larger - size)).abs() <= 8, "{credit}, {}", larger - size);
    assert!(saving(&without, "debug-info") > 0);

    let (report, size) = run("-keep class Main$Circle { *; }", " --only remove-unreachable");
    let saved = HELLO.len() as i64 - size;
    assert!((saving(&report, "remove-unreachable") - saved).abs() < saved / 20);
}

#[test]
fn a_file_that_is_left_as_it_was_has_saved_nothing() {
    let sandbox = Sandbox::new();
    sandbox.optimize("hello.dex -o once");
    let report = sandbox.optimize("once -o twice --only layout,copy-propagation");
    assert_eq!(report["files"][0]["unchanged"], true);
    assert!(rows(&report, "savings").iter().all(|row| row["bytes"] == 0), "{}", report["savings"]);
    assert_eq!(sum(&report, "packages", "before"), sum(&report, "packages", "after"));
    assert_eq!(sum(&report, "left_alone", "count"), report["methods"]["total"]);
}

#[test]
fn deleting_any_one_rule_saves_what_the_report_says() {
    let rules = [
        "-keep class Main { long fibonacci(int); }",
        "-keep class Main { int secondsIn(int); long fibonacci(int); }",
        "-keep class Main$Calculator",
        "-keepclassmembers class Main$Calculator { *; }",
        "-if class Main$Calculator -keep class Main$Circle { <init>(int); }",
        "-keep class Main$Rectangle { <init>(...); }",
        "-keep interface Main$Shape { *; }",
        "-keep class Absent",
    ];
    let flags = " --only remove-unreachable";
    let (report, size) = run(&rules.join("\n"), flags);
    let costs = rows(&report, "rules");
    assert_eq!((costs.len(), &costs[0]["line"]), (rules.len(), &json!(3)));
    assert_eq!(costs[0]["largest_classes"], json!(["Main$Calculator", "Main$Circle"]));
    for cost in costs {
        let mut others = rules.to_vec();
        assert_eq!(cost["text"], others.remove(cost["line"].as_u64().unwrap() as usize - 1));
        assert_eq!(cost["matches"] == 0, cost["text"] == "-keep class Absent");
        let (without, smaller) = run(&others.join("\n"), flags);
        for kind in ["classes", "methods"] {
            let removed = |report: &Value| report["removed"][kind].as_i64().unwrap();
            assert_eq!(cost[kind], removed(&without) - removed(&report), "{cost}");
        }
        let (said, saved) = (cost["bytes"].as_i64().unwrap(), size - smaller);
        assert!((said - saved).abs() <= 16 + saved / 20, "{cost}: {saved}");
    }
}

#[test]
fn rules_that_keep_the_same_code_share_it_and_the_apps_own_come_first() {
    let section = "# The proguard configuration file for the following section is";
    let calculator = "-keep class Main$Calculator { *; }";
    let rules = format!(
        "{section} b/aapt_rules.txt\n-keep class Main {{ long fibonacci(int); }}\n\
         {section} a:b:1 (extracted file: proguard.txt)\n{calculator}\n\
         {section} app/proguard-rules.pro\n-keepnames class Main {{ long fibonacci(int); }}\n\
         {calculator}"
    );
    let flags = " --only remove-unreachable";
    let (report, size) = run(&rules, flags);
    let costs = rows(&report, "rules");
    let order: Vec<_> =
        costs.iter().map(|it| json!([it["line"], it["source"], it["library"]])).collect();
    let expected =
        json!([[7, "app", null], [6, "app", null], [4, "library", "a:b:1"], [2, "manifest", null]]);
    assert_eq!(json!(order), expected);

    let figure = |rule: usize, key: &str| costs[rule][key].as_i64().unwrap();
    let saved = size - run(&rules.replace(calculator, ""), flags).1;
    for rule in [0, 2] {
        assert_eq!(figure(rule, "bytes"), 0);
        assert!(
            (figure(rule, "shared_bytes") - saved).abs() < saved / 8,
            "{}: {saved}",
            costs[rule]
        );
    }
    // What the manifest reaches anyway is only pinned.
    assert_eq!(figure(1, "bytes") + figure(1, "shared_bytes"), 0);
    assert!(figure(1, "pinned_bytes") > 100, "{}", costs[1]);
}

#[test]
fn a_rule_is_quoted_with_its_place_however_the_file_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", "-include 'more rules.pro'");
    let saved = "\u{feff}# Entry\r\n\r\n-keep class Main { # why\r\n\t*;\r\n} # end\r\n-dontwarn";
    sandbox.write("more rules.pro", saved);
    let rule = &sandbox.optimize("hello.dex -o out --keep-rules keep.pro")["rules"][0];
    let expected = [json!("more rules.pro"), json!(3), json!("-keep class Main { *; }")];
    assert_eq!(["file", "line", "text"].map(|key| rule[key].clone()), expected);
    assert_eq!(run(&format!("{KEEP_MAIN} -dontshrink"), "").0["rules"][0]["bytes"], 0);
}

#[test]
fn a_rule_of_r8s_configuration_has_the_file_that_it_came_from() {
    let rules = "# The proguard configuration file for the following section is lib/my rules.pro\r\n\
        -keep class Main { *; }\r\n# End of content from lib/my rules.pro\r\n-keep class Absent";
    let report = run(rules, " --only none").0;
    let origins: Vec<_> = rows(&report, "rules").iter().map(|rule| &rule["origin"]).collect();
    assert_eq!(origins, [&json!("lib/my rules.pro"), &Value::Null]);
}

#[test]
fn methods_left_alone_come_with_their_reasons_in_source_names() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.dex", make::with_opcode(UNDEFINED_OPCODE));
    sandbox.write("mapping.txt", "app.Start -> Main:\n    long numbers(int) -> fibonacci\n");
    let rules = "-keep class ** { *; }\n-keep,includecode class app.Start { long numbers(int); }";
    sandbox.write("keep.pro", rules);
    let flags = "--keep-rules keep.pro --mapping-in mapping.txt --exclude Main$Circle";
    let report = sandbox.optimize(&format!("hello.dex -o out {flags}"));
    let reason_of = |method: &str| {
        let mut groups = rows(&report, "left_alone").iter();
        let group = groups.find(|it| rows(it, "methods").contains(&json!(method)));
        group.unwrap()["reason"].as_str().unwrap()
    };
    assert!(reason_of("app.Start.numbers(int)").ends_with("pinned by the rule at keep.pro:2"));
    assert!(reason_of("Main$Rectangle.area()").contains("the undefined opcode 0x3e"));
    assert_eq!(reason_of("Main$Circle.area()"), "it is excluded");
    let changed = report["methods"]["changed"].as_i64().unwrap();
    assert_eq!(changed + sum(&report, "left_alone", "count"), report["methods"]["total"]);
    assert_eq!(report["packages"][1]["name"], "app");
}

#[test]
fn allocations_are_listed_only_if_the_output_has_lost_them() {
    let creates = |flags: &str| {
        let sandbox = Sandbox::new();
        let report = sandbox.optimize(&format!("hello.dex -o out{flags}"));
        let code = sandbox.run("dump out --method main", 0).out;
        let mut lines = code.lines().filter(|line| line.contains("new-instance"));
        (report["allocations"].clone(), lines.any(|line| line.ends_with("LMain$Calculator;")))
    };
    assert_eq!(creates(""), (json!([]), true));
    let (allocations, is_created) = creates(" --goal speed --mapping-out m.txt");
    assert_eq!(allocations[0]["method"], "Main.main(java.lang.String[])");
    assert_eq!((&allocations[0]["classes"][0], is_created), (&json!("Main$Calculator"), false));
}

#[test]
fn a_report_is_the_same_on_any_threads_and_changes_no_output() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", "-keep class M* { *; }");
    (2..9).for_each(|n| sandbox.write(&format!("in/classes{n}.dex"), make::numbered(n)));
    let args = "optimize in --keep-rules keep.pro --no-times";
    sandbox.run(&format!("{args} -o plain.zip"), 0);
    for threads in [1, 4] {
        let reports = format!("--report {threads}.html --report {threads}.json");
        sandbox.run(&format!("{args} -o out.zip --threads {threads} {reports}"), 0);
        assert!(sandbox.read("out.zip") == sandbox.read("plain.zip"));
    }
    assert!(sandbox.read("1.html") == sandbox.read("4.html"));
    assert_eq!(sandbox.json("1.json"), sandbox.json("4.json"));
}

#[test]
fn code_counts_for_the_class_and_the_library_that_it_came_from() {
    let sandbox = Sandbox::new();
    // R8 has inlined the app's `sum` into a library, and made a class for one of its lambdas.
    let mapping = "lib.Start -> Main:\n    0:65535:long app.Sums.sum(int):7:7 -> fibonacci\n    \
        0:65535:long run(int):3 -> fibonacci\napp.Sums$$ExternalSyntheticLambda0 -> Main$Circle:\n";
    sandbox.write("mapping.txt", mapping);
    sandbox.write("my classes/app/Sums.class", "");
    sandbox.write("lib.jar", make::archive(&[("lib/Start.class", make::Stored, b"")]));
    sandbox
        .write("owners.txt", "\u{feff}:app = my classes\r\n\r\n# Libraries\ra:lib:1=lib.jar\r\n");
    let args = "hello.dex -o out --mapping-in mapping.txt --owners owners.txt";
    let size = |report: &Value, key, name: &str, when: &str| {
        rows(report, key).iter().find(|it| it["name"] == name).unwrap()[when].as_i64().unwrap()
    };
    let report = sandbox.optimize(&format!("{args} --mapping-out new.txt"));
    sandbox.write("mapping.txt", mapping.replace("app.Sums.sum", "sum"));
    let unmoved = sandbox.optimize(&format!("{args} --mapping-out new.txt"));
    for when in ["before", "after"] {
        let moved = size(&report, "owners", ":app", when) - size(&unmoved, "owners", ":app", when);
        assert!(moved > 50, "{}", report["owners"]);
        assert_eq!(
            size(&unmoved, "owners", "a:lib:1", when) - size(&report, "owners", "a:lib:1", when),
            moved
        );
        assert_eq!(size(&report, "owners", ":app", when), size(&report, "packages", "app", when));
        assert_eq!(sum(&report, "owners", when), sum(&report, "packages", when));
    }

    sandbox.write("owners.txt", "a=lib.jar\nlib.jar");
    sandbox.refuses(&format!("{args} --report r.json"), 1, &["owners.txt:2: expected NAME=PATH"]);
}
