//! `--keep-rules`, and what an archive's other entries keep.

use serde_json::Value;

use crate::make::{self, HELLO, Stored, contains};
use crate::sandbox::Sandbox;

const KEEP_MAIN: &str = "-keep class Main {\n  public static void main(java.lang.String[]);\n}\n";

fn changes(report: &Value, pass: &str) -> u64 {
    let mut passes = report["passes"].as_array().unwrap().iter();
    passes.find(|it| it["name"] == pass).unwrap()["changes"].as_u64().unwrap()
}

/// The sample's dex after a run with these rules, and the report.
fn shrink(rules: &str, options: &str) -> (Vec<u8>, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", rules);
    let report = sandbox.optimize(&format!("hello.dex -o out --keep-rules keep.pro{options}"));
    (sandbox.read("out/classes.dex"), report)
}

#[test]
fn what_no_rule_reaches_is_removed() {
    let (dex, report) = shrink("-keep class Main { long fibonacci(int); }", "");
    assert!(contains(&dex, "fibonacci") && !contains(&dex, "Calculator"));
    assert!(changes(&report, "remove-unreachable") > 0);
    assert!(contains(&shrink(KEEP_MAIN, "").0, "Calculator"));
}

#[test]
fn resources_beside_loose_dex_keep_what_they_name() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", "-keep class Main { long fibonacci(int); }");
    let service = ("META-INF/services/java.lang.Runnable", Stored, &b"Main$Calculator"[..]);
    sandbox.write("services.jar", make::archive(&[service]));
    sandbox.write("empty.jar", make::archive(&[]));
    let args = "hello.dex -o out --keep-rules keep.pro --resources empty.jar";
    sandbox.optimize(args);
    assert!(!contains(&sandbox.read("out/classes.dex"), "Calculator"));
    sandbox.optimize(&format!("{args} --resources services.jar"));
    assert!(contains(&sandbox.read("out/classes.dex"), "Calculator"));
    sandbox.refuses(&format!("{args} --resources keep.pro"), 1, &["keep.pro"]);
}

#[test]
fn resources_may_lie_anywhere_below_a_directory() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.dex", make::edit(HELLO, "LMain$", "LMain/"));
    sandbox.write("keep.pro", "-keep class Main { long fibonacci(int); }");
    sandbox.write("native/lib/x86/libone.so", "\0Main/Circle\0");
    sandbox.write("java/a/META-INF/services/java.lang.Runnable", "Main.Calculator");
    for (resources, expected) in [
        ("native", [true, false]),
        ("native/lib/x86/libone.so", [true, false]),
        ("java", [false, true]),
    ] {
        sandbox
            .optimize(&format!("hello.dex -o out --keep-rules keep.pro --resources {resources}"));
        let dex = sandbox.read("out/classes.dex");
        assert_eq!(["Circle", "Calculator"].map(|name| contains(&dex, name)), expected);
    }
}

#[test]
fn tests_are_found_in_a_directory_of_apks() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", "-keep class Main { long fibonacci(int); }");
    sandbox.write("tests/notes.txt", "");
    let args = "hello.dex -o out --keep-rules keep.pro --tests tests";
    let warnings = sandbox.optimize(args)["warnings"].to_string();
    assert!(warnings.contains("tests: has no class files or dex"), "{warnings}");
    assert!(!contains(&sandbox.read("out/classes.dex"), "Calculator"));

    sandbox.write("tests/release/test.apk", make::archive(&[("classes.dex", Stored, HELLO)]));
    assert_eq!(sandbox.optimize(args)["warnings"].to_string(), "[]");
    assert!(contains(&sandbox.read("out/classes.dex"), "Calculator"));
}

#[test]
fn tests_that_are_damaged_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", KEEP_MAIN);
    sandbox.write("classes/a/B.class", b"\xca\xfe\xba\xbe\0\0\0\x34\0\x09\x01\0\x05a");
    sandbox.write("tests.apk", make::archive(&[("classes.dex", Stored, &HELLO[..200])]));
    for (tests, part) in [
        ("classes", "B.class: not a valid class file"),
        ("tests.apk", "tests.apk!classes.dex"),
        ("gone.jar", "gone.jar: cannot be read"),
    ] {
        sandbox.refuses(
            &format!("hello.dex -o out --keep-rules keep.pro --tests {tests}"),
            1,
            &[part],
        );
    }
}

#[test]
fn an_included_file_is_an_input_too() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", "-include more.pro");
    sandbox.write("more.pro", KEEP_MAIN);
    let args = "hello.dex -o out --keep-rules keep.pro --mapping-out more.pro";
    sandbox.refuses(args, 2, &["more.pro: is an input"]);
    assert_eq!(sandbox.text("more.pro"), KEEP_MAIN);
}

#[test]
fn dontshrink_and_disable_remove_nothing() {
    let (dex, report) = shrink("-keep class Main -dontshrink", "");
    assert!(contains(&dex, "Calculator"));
    assert_eq!(changes(&report, "remove-unreachable"), 0);
    assert!(contains(&shrink("-keep class Main", " --disable remove-unreachable").0, "Calculator"));
}

#[test]
fn dontoptimize_gives_what_no_rules_would() {
    let (dex, report) = shrink("-keep class Main { long fibonacci(int); }\n-dontoptimize", "");
    assert!(report["warnings"][0].as_str().unwrap().starts_with("keep.pro:2: -dontoptimize"));
    assert_ne!(report["methods"]["changed"], 0);
    let sandbox = Sandbox::new();
    sandbox.optimize("hello.dex -o out");
    assert!(dex == sandbox.read("out/classes.dex"));
}

#[test]
fn includecode_leaves_code_alone_in_any_world() {
    assert_ne!(shrink(KEEP_MAIN, "").1["methods"]["changed"], 0);
    for more in ["", " -dontoptimize"] {
        let rules = format!("-keep,includecode class * {{ *; }}{more}");
        assert_eq!(shrink(&rules, "").1["methods"]["changed"], 0);
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_output() {
    let saved =
        format!("\u{feff}# Entry point\n{KEEP_MAIN}").replace('\n', "\r\n").replace("  ", "\t");
    assert!(shrink(&saved, "").0 == shrink(KEEP_MAIN, "").0);
}

#[test]
fn an_unknown_option_that_keeps_nothing_is_a_warning_in_the_report() {
    let (dex, report) = shrink(&format!("-somedayperhaps a.**\n{KEEP_MAIN}"), "");
    let warning = "keep.pro:1:1: the unknown option `-somedayperhaps` is ignored";
    assert_eq!(report["warnings"], serde_json::json!([warning]));
    assert_eq!(dex, shrink(KEEP_MAIN, "").0);
}

#[test]
fn bad_rules_are_refused_with_their_place() {
    let sandbox = Sandbox::new();
    let args = "hello.dex -o out --keep-rules keep.pro";
    sandbox.refuses(args, 1, &["keep.pro: cannot be read"]);
    sandbox.write("keep.pro", format!("{KEEP_MAIN} -keepclasmembers class *"));
    sandbox.refuses(args, 1, &["keep.pro:4:2: ", "Did you mean `-keepclassmembers`?"]);
    sandbox.write("keep.pro", b"\xff\xfe-\0k\0");
    sandbox.refuses(args, 1, &["keep.pro: is not UTF-8"]);
    sandbox.write("keep.pro", "-keep class Mian");
    sandbox.refuses(args, 1, &["keep.pro: no rule keeps a class"]);
}

#[test]
fn the_output_of_r8_needs_its_mapping() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.dex", make::edit(HELLO, "~~D8{", "~~R8{"));
    sandbox.write("keep.pro", "-keep class app.Start { long numbers(int); }");
    sandbox.refuses("hello.dex -o out --keep-rules keep.pro", 1, &["minified", "--mapping-in"]);
}

#[test]
fn rules_go_by_the_names_of_the_source() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", "-keep class app.Start { long numbers(int); }");
    let mapping = "app.Start -> Main:\n    long numbers(int) -> fibonacci\n";
    let args = "hello.dex -o out --keep-rules keep.pro --mapping-in mapping.txt";
    sandbox.write("mapping.txt", format!("# compiler: D8\n{mapping}"));
    sandbox.optimize(args);
    let dex = sandbox.read("out/classes.dex");
    assert!(contains(&dex, "fibonacci") && !contains(&dex, "secondsIn"));

    // A minifier would not have left the rest under these rules.
    sandbox.write("mapping.txt", mapping);
    let report = sandbox.optimize(args);
    assert!(report["warnings"][0].as_str().unwrap().starts_with("keep.pro: no rule keeps "));
    assert!(contains(&sandbox.read("out/classes.dex"), "secondsIn"));
}

#[test]
fn a_manifest_and_services_keep_their_classes() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", "-keep class Main");
    let pack = |manifest: &[u8]| {
        let entries = [
            ("AndroidManifest.xml", Stored, manifest),
            ("META-INF/services/java.lang.Runnable", Stored, b"Main$Circle\r\n"),
            ("classes.dex", Stored, &make::edit(HELLO, "LMain", "LMaim")),
            ("classes2.dex", Stored, HELLO),
        ];
        sandbox.write("app.apk", make::archive(&entries));
    };
    let mut manifest = make::manifest(26);
    let at = manifest.windows(8).position(|it| it == b"uses-sdk").unwrap();
    manifest[at..at + 8].copy_from_slice(b"Maim:xyz");
    pack(&manifest);
    sandbox.optimize("app.apk -o out --keep-rules keep.pro");
    let files = sandbox.list("out").into_iter().map(|name| sandbox.read(&format!("out/{name}")));
    let dex = files.collect::<Vec<_>>().concat();
    assert!(contains(&dex, "LMaim;") && contains(&dex, "LMain$Circle;"));
    assert!(!contains(&dex, "LMaim$Circle;") && !contains(&dex, "Rectangle"));

    sandbox.write("none.pro", "");
    sandbox.refuses(
        "app.apk -o other --keep-rules none.pro",
        1,
        &["none.pro: no rule keeps a class"],
    );
    pack(b"<manifest/>");
    sandbox.refuses("app.apk -o other --keep-rules keep.pro", 1, &["app.apk!AndroidManifest.xml"]);
}

#[test]
fn a_native_library_of_any_size_keeps_what_it_names() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", KEEP_MAIN);
    let mut library = vec![0xff; 257 << 20];
    library.extend(b"a/bc\0");
    let named = make::edit(HELLO, "LMain", "La/bc");
    let entries = [
        ("lib/x86/libbig.so", make::DEFLATED, &library[..]),
        ("classes.dex", Stored, HELLO),
        ("classes2.dex", Stored, &named),
    ];
    let mut app = make::archive(&entries);
    sandbox.write("app.apk", &app);
    sandbox.optimize("app.apk -o out --keep-rules keep.pro");
    assert!(contains(&sandbox.read("out/classes2.dex"), "La/bc;"));

    let crc = make::central_directory(&app) + 16;
    app[crc] ^= 1;
    sandbox.write("app.apk", &app);
    sandbox.refuses("app.apk -o other --keep-rules keep.pro", 1, &["app.apk!lib/x86/libbig.so: "]);
}
