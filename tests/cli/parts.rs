//! Apps in several parts: features beside a base, and split APKs.

use serde_json::{Value, json};

use crate::make::*;
use crate::profiles::{body, inflated, profile};
use crate::sandbox::Sandbox;

const PROFILE: &str = "assets/dexopt/baseline.prof";
const FEATURES: &str = "base -o out --feature in/maps --feature in/scan.zip --feature in/empty";

fn dex(number: usize) -> Vec<u8> {
    without_marker(&numbered(number))
}

fn file_names(report: &Value) -> Vec<&Value> {
    report["files"].as_array().unwrap().iter().map(|file| &file["name"]).collect()
}

fn with_features() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("base/classes.dex", dex(1));
    sandbox.write("in/maps/classes.dex", dex(2));
    sandbox.write("in/maps/classes002.dex", dex(3));
    sandbox.write(
        "in/scan.zip",
        archive(&[("a.txt", Stored, b"a"), ("classes.dex", Stored, &dex(4))]),
    );
    sandbox.write("in/empty/notes.txt", "");
    sandbox
}

#[test]
fn each_feature_is_written_under_its_own_name_and_in_its_own_form() {
    let sandbox = with_features();
    sandbox.write("new/maps/classes3.dex", "stale");
    let report = sandbox.optimize(&format!("{FEATURES} --features-out new"));
    assert_eq!(report["warnings"], json!([]));
    let expected = ["classes.dex", "maps/classes.dex", "maps/classes2.dex", "scan.zip/classes.dex"];
    assert_eq!(file_names(&report), expected);
    assert_eq!(sandbox.list("out"), ["classes.dex"]);
    assert_eq!(sandbox.list("new"), ["empty", "maps", "scan.zip"]);
    assert_eq!(sandbox.list("new/maps"), ["classes.dex", "classes2.dex"]);
    let scan = entries(&sandbox.read("new/scan.zip"));
    assert_eq!(names(&scan), ["a.txt", "classes.dex"]);
    let files = ["out/classes.dex", "new/maps/classes.dex", "new/maps/classes2.dex"];
    let files = files.map(|name| sandbox.read(name));
    for (bytes, number) in files.iter().chain([&scan[1].bytes]).zip(1..) {
        assert!(contains(bytes, &format!("LM00{number};")) && bytes.len() < dex(number).len());
    }
}

#[test]
fn rules_close_the_world_over_all_features_and_none_is_left_without_dex() {
    let sandbox = with_features();
    sandbox.write("keep.pro", "-keep class M001,M003 { long fibonacci(int); }");
    sandbox.write("all.toml", "feature = ['in/maps', 'in/scan.zip']\nfeatures-out = 'out'");
    sandbox.optimize("base -o out --config all.toml --keep-rules keep.pro");
    assert_eq!(sandbox.list("out"), ["classes.dex", "maps", "scan.zip"]);
    assert_eq!(sandbox.list("out/maps"), ["classes.dex"]);
    assert!(contains(&sandbox.read("out/maps/classes.dex"), "LM003;"));
    assert!(!contains(&entries(&sandbox.read("out/scan.zip"))[1].bytes, "LM004;"));
}

#[test]
fn features_that_cannot_be_read_or_written_are_refused() {
    let sandbox = with_features();
    sandbox.write("other/Maps/classes.dex", dex(5));
    sandbox.write("twin/classes.dex", dex(2));
    sandbox.write("file", "");
    for (flags, status, part) in [
        ("", 2, "in/maps: changes with the base, and has no output"),
        (" --features-out in", 2, "in/maps: is an input, which a feature would replace"),
        (" --features-out new --mapping-out new/maps/classes.dex", 2, "in the way of the mapping"),
        (" --features-out new --mapping-out new", 2, "Change --features-out or --mapping-out"),
        (" --features-out new --feature other/Maps", 2, "Maps: is the name of two inputs"),
        (" --features-out new --feature hello.dex", 2, "hello.dex: is no feature"),
        (" --features-out new --feature gone", 1, "gone: cannot be read"),
        (" --features-out file", 1, "file/maps: cannot be written"),
        (
            " --features-out new --feature twin --mapping-out map",
            1,
            "is also in in/maps/classes.dex",
        ),
    ] {
        sandbox.refuses(&format!("{FEATURES}{flags}"), status, &[part]);
    }
    let flags = "base -o new/maps --feature in/maps --features-out new";
    sandbox.refuses(flags, 2, &["new/maps: is in the way of a feature"]);
}

/// A base that declares an activity of the split `maps`, that split, and one without code.
fn with_splits() -> Sandbox {
    let sandbox = Sandbox::new();
    let content = r#"<uses-sdk android:minSdkVersion="26"/>
        <application><activity android:name="M002" android:splitName="maps"/></application>"#;
    let base = sandbox.compiled_manifest(r#"package="a.b""#, content, false);
    let old = profile(&[("classes.dex", &dex(1), "main")]);
    let base = [
        ("AndroidManifest.xml", DEFLATED, &base[..]),
        ("classes.dex", Stored, &dex(1)),
        (PROFILE, Stored, &old),
    ];
    sandbox.write("apks/the-base.apk", with_signing_block(&archive(&base)));
    split(&sandbox, "apks/maps.apk", r#"package="a.b" split="maps""#, ("classes.dex", &dex(2)));
    split(
        &sandbox,
        "apks/arm.apk",
        r#"package="a.b" split="config.arm""#,
        ("lib/arm/liba.so", b"odd"),
    );
    sandbox
}

fn split(sandbox: &Sandbox, name: &str, attributes: &str, (entry, bytes): (&str, &[u8])) {
    let manifest = sandbox.compiled_manifest(attributes, "", false);
    let entries = [("AndroidManifest.xml", DEFLATED, &manifest[..]), (entry, Stored, bytes)];
    sandbox.write(name, with_signing_block(&archive(&entries)));
}

#[test]
fn split_apks_go_into_one_directory_whether_they_are_listed_or_in_one() {
    let sandbox = with_splits();
    let report = sandbox.optimize("apks -o out");
    assert_eq!(file_names(&report), ["the-base.apk/classes.dex", "maps.apk/classes.dex"]);
    let [warning] = &report["warnings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(warning.as_str().unwrap().contains("sign it and each split"), "{warning}");
    let base = entries(&sandbox.read("out/the-base.apk"));
    assert_eq!(inflated(&base[2].bytes, 17), body(&[("classes.dex", &base[1].bytes, "main")]));
    assert!(entries(&sandbox.read("out/maps.apk"))[1].bytes.len() < dex(2).len());
    assert_eq!(sandbox.run("verify out", 0).out, format!("{} methods verified\n", 2 * METHODS));

    sandbox.optimize("apks/maps.apk apks/the-base.apk apks/arm.apk -o listed");
    assert_eq!(sandbox.list("listed"), sandbox.list("apks"));
    for name in sandbox.list("listed") {
        assert_eq!(sandbox.read(&format!("listed/{name}")), sandbox.read(&format!("out/{name}")));
    }
}

#[test]
fn every_split_is_signed() {
    let sandbox = with_splits();
    sandbox.write("password", "open-sesame");
    let key = "-genkeypair -keyalg EC -dname CN=Test -keystore test.p12 -storepass:file password";
    sandbox.tool("keytool", key);
    let report = sandbox.optimize("apks -o out --ks test.p12 --ks-pass file:password");
    assert_eq!(report["warnings"], json!([]));
    for name in sandbox.list("apks") {
        sandbox.tool("apksigner", &format!("verify --min-sdk-version 26 out/{name}"));
    }
}

#[test]
fn the_world_closes_only_over_all_the_splits_that_have_code() {
    let sandbox = with_splits();
    sandbox.write("keep.pro", "-keep class M001,M002 { long fibonacci(int); }");
    for (inputs, missing) in [
        ("apks/the-base.apk apks/arm.apk -o part", "maps"),
        ("apks/the-base.apk -o part.apk", "maps"),
        ("apks/maps.apk -o part.apk", "base"),
    ] {
        let report = sandbox.optimize(&format!("{inputs} --keep-rules keep.pro"));
        let warning = report["warnings"][0].as_str().unwrap();
        assert!(warning.contains(&format!("the code of `{missing}` may use it")), "{warning}");
        assert_eq!(report["removed"]["classes"], 0);
    }
    let report = sandbox.optimize("apks -o out --keep-rules keep.pro");
    assert_ne!(report["removed"]["classes"], 0);
}

#[test]
fn apks_that_no_device_has_together_are_refused() {
    let sandbox = with_splits();
    sandbox.write("copy.apk", sandbox.read("apks/the-base.apk"));
    sandbox.write("old/gone.apk", "");
    split(&sandbox, "foreign.apk", r#"package="c.d" split="scan""#, ("a.txt", b""));
    for (args, part) in [
        ("apks -o out.apk", "out.apk: the inputs are split APKs"),
        ("apks -o apks", "is an input, which the output would replace"),
        ("apks -o old", "old/gone.apk: would lie among splits that it does not fit"),
        ("apks/maps.apk apks/arm.apk -o out", "arm.apk: is a split, and no input is its base"),
        ("apks copy.apk -o out", "copy.apk: is the base as well as apks/the-base.apk"),
        ("apks foreign.apk -o out", "foreign.apk: is of another app"),
        ("apks -o out --feature old --features-out new", "the input has its own features"),
    ] {
        sandbox.refuses(args, 2, &[part]);
    }
}
