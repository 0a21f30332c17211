//! Outputs appear whole or not at all, and harm nothing else.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use serde_json::json;

use crate::make::*;
use crate::sandbox::Sandbox;

#[test]
fn a_directory_is_read_in_natural_order() {
    let sandbox = Sandbox::new();
    let names = ["classes", "classes002", "classes3", "classes10", "another"];
    for (position, name) in names.iter().enumerate() {
        sandbox.write(&format!("in/{name}.dex"), numbered(position + 1));
    }
    sandbox.write("in/._classes.dex", "a resource fork");
    sandbox.write("in/notes.txt", "not dex");
    sandbox.optimize("in hello.dex -o out");
    assert_eq!(sandbox.list("out").len(), 6);
    assert!(contains(&sandbox.read("out/classes.dex"), "LM001;"));
    for number in 2..=5 {
        let dex = sandbox.read(&format!("out/classes{number}.dex"));
        assert!(contains(&dex, &format!("LM00{number};")));
    }
    assert!(contains(&sandbox.read("out/classes6.dex"), "LMain;"));
}

#[test]
fn a_directory_loses_stale_dex_and_nothing_else() {
    let sandbox = Sandbox::new();
    for name in ["classes.dex", "classes2.dex", "classes11.dex", "mine.dex", "sub/classes.dex"] {
        sandbox.write(&format!("out/{name}"), "old");
    }
    sandbox.optimize("hello.dex -o out");
    assert_eq!(sandbox.list("out"), ["classes.dex", "mine.dex", "sub"]);
    assert_eq!(sandbox.read("out/mine.dex"), b"old");
    assert_eq!(sandbox.read("out/sub/classes.dex"), b"old");
    sandbox.run("verify out/classes.dex", 0);
}

#[test]
fn an_old_output_survives_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("out/classes.dex", "old");
    sandbox.write("out.apk", "old");
    sandbox.write("short.dex", &HELLO[..1000]);
    for output in ["out", "out.apk"] {
        sandbox.refuses(&format!("short.dex -o {output}"), 1, &["short.dex"]);
        // This one fails at the very end, with the output already written.
        let args = format!("hello.dex -o {output} --report short.dex/report.json");
        sandbox.refuses(&args, 1, &["report.json: cannot be written"]);
    }
    assert_eq!(sandbox.list("out"), ["classes.dex"]);
    assert_eq!(sandbox.read("out/classes.dex"), b"old");
    assert_eq!(sandbox.read("out.apk"), b"old");
}

#[test]
fn no_input_is_written_to() {
    let sandbox = Sandbox::new();
    let app = archive(&[("classes.dex", DEFLATED, HELLO)]);
    sandbox.write("app.apk", &app);
    sandbox.write("in/classes2.dex", HELLO);
    sandbox.write("dex.json", HELLO);
    sandbox.write("config.json", "");
    for args in [
        "app.apk -o app.apk",
        "app.apk -o in/../new/../app.apk",
        "hello.dex -o app.apk --lib app.apk",
        "hello.dex -o hello.dex",
        "in -o in/",
        "in/classes2.dex -o in",
        "dex.json -o out --report ./dex.json",
        "hello.dex -o out --config config.json --report config.json",
        "hello.dex -o out --mapping-out hello.dex",
        "hello.dex -o out --mapping-in config.json --mapping-out config.json",
        "hello.dex -o out --profile-in config.json --profile-out ./config.json",
        "hello.dex -o out --keep-rules config.json --report config.json",
        "hello.dex -o in --profile-in in/classes2.dex",
        "in -o out --profile-out in/classes2.dex",
    ] {
        sandbox.refuses(args, 2, &["is an input"]);
    }
    assert_eq!(sandbox.read("app.apk"), app);
    assert_eq!(sandbox.read("in/classes2.dex"), HELLO);

    sandbox.optimize("hello.dex -o .");
    assert_eq!(sandbox.read("hello.dex"), HELLO);
}

#[cfg(unix)]
#[test]
fn links_do_not_hide_an_input() {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", archive(&[("classes.dex", DEFLATED, HELLO)]));
    sandbox.write("out/classes.dex", HELLO);
    let link = |to, name| std::os::unix::fs::symlink(sandbox.path(to), sandbox.path(name)).unwrap();
    link("app.apk", "link.apk");
    link("out/classes.dex", "link.dex");
    link("hello.dex", "out/classes2.dex");
    for args in ["app.apk -o link.apk", "link.dex -o out", "out/classes2.dex -o out"] {
        sandbox.refuses(args, 2, &["is an input"]);
    }
}

#[cfg(unix)]
#[test]
fn outputs_have_the_permissions_of_any_new_file() {
    let sandbox = Sandbox::new();
    sandbox.write("plain/file", "");
    sandbox.run("optimize hello.dex -o out --report out/report.json", 0);
    sandbox.run("optimize hello.dex -o out.zip", 0);
    sandbox.run("optimize hello.dex -o fresh", 0);
    let permissions = |name| sandbox.path(name).metadata().unwrap().permissions();
    assert_eq!(permissions("fresh"), permissions("plain"));
    for file in ["out/classes.dex", "out/report.json", "out.zip"] {
        assert_eq!(permissions(file), permissions("plain/file"), "{file}");
    }
}

#[test]
fn an_output_of_the_wrong_kind_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "mine");
    sandbox.write("directory.apk/file", "mine");
    sandbox.write("out/classes2.dex/file", "mine");
    sandbox.refuses("hello.dex -o notes.txt", 1, &["notes.txt: is not a directory"]);
    sandbox.refuses("hello.dex -o directory.apk", 1, &["directory.apk: is not a regular file"]);
    sandbox.refuses("hello.dex -o out", 1, &["classes2.dex: is not a regular file"]);
    sandbox.refuses("hello.dex -o out.aab", 2, &["out.aab", "bundle"]);
    sandbox.refuses("hello.dex -o new --report new.xml", 2, &["new.xml", ".html or .json"]);
    sandbox.refuses("hello.dex -o a.json --report a.json", 2, &["in the way of a report"]);
    for (args, part) in [
        ("-o new --mapping-out a.txt --profile-out ./a.txt", "in the way of the profile"),
        ("-o new --mapping-out a --report a/b.json", "in the way of a report"),
        ("-o new --mapping-out new/classes2.dex", "in the way of the mapping"),
        ("-o new.apk --profile-out new.apk/a.txt", "in the way of the profile"),
    ] {
        sandbox.refuses(&format!("hello.dex {args}"), 2, &[part]);
    }
    sandbox.refuses("hello.dex -o new --mapping-out out", 1, &["out: is not a regular file"]);
}

#[test]
fn a_file_never_grows_however_often_it_is_optimized() {
    let deflated = |bytes: &[u8]| {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap().len()
    };
    let sandbox = Sandbox::new();
    sandbox.write("0/classes.dex", HELLO);
    for (round, flags) in ["--only none", "--goal size", "--goal balanced"].iter().enumerate() {
        let report = sandbox.optimize(&format!("{round} -o {} {flags}", round + 1));
        let [old, new] = [round, round + 1].map(|n| sandbox.read(&format!("{n}/classes.dex")));
        assert!(new.len() <= old.len() && deflated(&new) <= deflated(&old), "{flags}");
        assert_eq!(report["files"][0]["unchanged"], new == old);
        assert!(new != old || report["methods"]["changed"] == 0);
    }
}

#[test]
fn the_report_and_the_summary_describe_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write("second.dex", without_marker(&numbered(2)));
    let args = "optimize hello.dex second.dex -o out --only none --report a.json --report b/b.json";
    let printed = sandbox.run(args, 0);
    assert_eq!(sandbox.read("a.json"), sandbox.read("b/b.json"));

    let report = sandbox.json("a.json");
    let keys: Vec<_> = report.as_object().unwrap().keys().map(String::as_str).collect();
    let promised = "allocations archive bytes bytes_left_behind deflated_is_exact download files \
        left_alone methods millis min_api moved_classes owners packages passes removed reverted \
        rules savings signed skipped warnings";
    assert_eq!(keys.join(" "), promised);
    let methods = json!({"total": 2 * METHODS, "changed": 0, "skipped": 0, "reverted": 0});
    assert_eq!(report["methods"], methods);
    assert_eq!(report["passes"], json!([]));
    let sizes = ["classes.dex", "classes2.dex"].map(|it| sandbox.read(&format!("out/{it}")).len());
    assert!(sizes[1] < HELLO.len());
    assert_eq!(report["files"][1]["name"], "classes2.dex");
    assert_eq!(report["files"][1]["bytes"]["after"]["raw"], sizes[1]);
    assert_eq!(report["bytes"]["before"]["raw"], 2 * HELLO.len());
    assert_eq!(report["bytes"]["after"]["raw"], sizes[0] + sizes[1]);

    let summary = printed.out.replace(',', "");
    let lines: Vec<Vec<_>> = summary.lines().map(|it| it.split_whitespace().collect()).collect();
    for (line, measure) in lines.iter().zip(["raw", "deflated"]) {
        let size = |when: &str| report["bytes"][when][measure].to_string();
        assert_eq!(line[1..4], [&size("before"), "->", &size("after")]);
    }
    assert_eq!(lines.last().unwrap()[0], "time");
    assert_eq!(printed.err, "", "a pipe gets no progress bar");
}

#[test]
fn files_that_only_work_together_fall_back_together_with_their_mapping_and_profile() {
    let sandbox = Sandbox::new();
    sandbox.optimize("hello.dex -o settled --only none --mapping-out first.txt");
    sandbox.write("profile.txt", "LMain;\n");
    // Both files grow by the mapping's id, and have nothing else to lose.
    let first = edit(&sandbox.read("settled/classes.dex"), "pg-map-id", "unrelated");
    let second = edit(&first, "LMain", "LM002");
    sandbox.write("settled/classes.dex", &first);
    sandbox.write("settled/classes2.dex", &second);
    let flags = "--only none --mapping-in first.txt --mapping-out second.txt";
    let profiles = "--profile-in profile.txt --profile-out out.txt";
    let report = sandbox.optimize(&format!("settled -o out {flags} {profiles}"));
    assert!(report["warnings"].to_string().contains("all are left as they were"), "{report}");
    assert_eq!(sandbox.read("out/classes.dex"), sandbox.read("settled/classes.dex"));
    assert_eq!(sandbox.read("out/classes2.dex"), second);
    assert_eq!(sandbox.read("second.txt"), sandbox.read("first.txt"));
    assert_eq!(sandbox.text("out.txt"), "LMain;\n");

    let report = sandbox.optimize(&format!("settled -o out {flags} --goal speed"));
    assert_eq!(report["warnings"], json!([]));
    assert_ne!(sandbox.read("second.txt"), sandbox.read("first.txt"));
}

#[test]
fn the_summary_says_what_a_mapping_would_save() {
    let sandbox = Sandbox::new();
    let summary = |flags: &str| sandbox.run(&format!("optimize hello.dex -o out{flags}"), 0).out;
    assert!(summary("").contains("that --mapping-out would save"));
    assert!(!summary(" --mapping-out mapping.txt").contains("--mapping-out"));
}
