//! Flags, the config file, and their defaults.

use serde_json::{Value, json};

use crate::make::*;
use crate::sandbox::Sandbox;

fn min_api_of(files: &[&[u8]], min_sdk: Option<u32>) -> Value {
    let manifest = min_sdk.map(manifest);
    let mut entries: Vec<_> =
        ["classes.dex", "classes2.dex"].iter().zip(files).map(|(n, d)| (*n, Stored, *d)).collect();
    entries.extend(manifest.as_deref().map(|xml| ("AndroidManifest.xml", DEFLATED, xml)));
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", archive(&entries));
    sandbox.optimize("app.apk -o out --only none")["min_api"].take()
}

#[test]
fn min_api_is_the_markers_else_the_manifests_else_21() {
    assert_eq!(min_api_of(&[HELLO], Some(28)), 26);
    assert_eq!(min_api_of(&[&without_marker(HELLO)], Some(28)), 28);
    assert_eq!(min_api_of(&[&without_marker(HELLO)], None), 21);
    assert_eq!(Sandbox::new().optimize("hello.dex -o out --min-api 24")["min_api"], 24);
}

#[test]
fn min_api_is_the_lowest_of_the_apps_own_files() {
    assert_eq!(min_api_of(&[HELLO, &with_min_api(&numbered(2), 23)], None), 23);
    assert_eq!(min_api_of(&[HELLO, &without_marker(&numbered(2))], None), 26);
    let desugared_library = edit(&with_min_api(&numbered(2), 13), "~~D8", "~~L8");
    assert_eq!(min_api_of(&[HELLO, &desugared_library], None), 26);
}

#[test]
fn a_config_file_has_paths_relative_to_itself() {
    let clean = "inputs = [\"../hello.dex\"]\noutput = \"my out\"\nlib = [\"lib.dex\"]\n\
        min-api = 24\ngoal = \"size\"\nonly = [\"none\"]\ndisable = []\nthreads = 1\n\
        report = [\"report.json\"]\nforce-codegen = false\ncheck-passes = true\n";
    let from_windows = format!("\u{feff}# A comment\n\t{clean}").replace('\n', "\r\n");
    for text in [clean, &from_windows] {
        let sandbox = Sandbox::new();
        sandbox.write("app/dexhone.toml", text);
        sandbox.write("app/lib.dex", numbered(2));
        sandbox.run("optimize --config app/dexhone.toml", 0);
        assert_eq!(sandbox.list("app/my out"), ["classes.dex"]);
        let report = sandbox.json("app/report.json");
        assert_eq!((&report["min_api"], &report["passes"]), (&json!(24), &json!([])));
    }
}

#[test]
fn flags_override_the_config_file() {
    let sandbox = Sandbox::new();
    let text = "inputs = ['gone']\noutput = 'theirs'\nlib = ['gone']\nmin-api = 24\n\
        only = ['gone']\nthreads = 0\nreport = ['theirs.json']";
    sandbox.write("dexhone.toml", text);
    sandbox.write("lib.dex", numbered(2));
    let flags = "hello.dex -o mine --lib lib.dex --min-api 25 --only none --threads 2";
    assert_eq!(sandbox.optimize(&format!("--config dexhone.toml {flags}"))["min_api"], 25);
    assert_eq!(sandbox.list("."), ["dexhone.toml", "hello.dex", "lib.dex", "mine"]);
}

#[test]
fn a_mistake_in_the_config_file_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    for (text, parts) in [
        ("goal = 'size'\nmin_api = 24", &["c.toml:2: ", "`min_api`", "`min-api`"][..]),
        ("\n\ngoal = 'tiny'", &["c.toml:3: ", "`tiny`", "`balanced`"]),
        ("threads = 'two'", &["c.toml:1: ", "two"]),
        ("output = 'out'", &["no input"]),
        ("inputs = ['hello.dex']", &["no output"]),
        ("inputs = ['hello.dex']\noutput = ''", &["no output"]),
    ] {
        sandbox.write("c.toml", text);
        sandbox.refuses("--config c.toml", 2, parts);
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", archive(&[("classes.dex", DEFLATED, &numbered(2))]));
    for args in
        ["optimize", "optimize hello.dex", "optimize hello.dex -o out --goal tiny", "shrink"]
    {
        sandbox.run(args, 2);
    }
    sandbox.refuses("hello.dex app.apk -o out", 2, &["app.apk: an archive must be the only input"]);
    sandbox.refuses("hello.dex -o out --threads 0", 2, &["--threads is 0"]);
    sandbox.refuses("hello.dex -o out --threads 100000", 2, &["1024"]);
}

#[test]
fn the_sdks_levels_are_found_beside_android_jar_and_cached_unless_the_run_is_hermetic() {
    let sandbox = Sandbox::new();
    sandbox.write("sdk/android.jar", archive(&[("classes.dex", Stored, &numbered(2))]));
    sandbox.write("sdk/data/api-versions.xml", "<api>\n<class since='1'/></api>");
    let args = "hello.dex -o out --lib sdk/android.jar";
    sandbox.refuses(args, 1, &["api-versions.xml: at line 2: expected a name"]);
    sandbox.optimize(&format!("{args} --hermetic"));

    sandbox.write("sdk/data/api-versions.xml", "<api><class name='a/B'/></api>");
    sandbox.optimize(&format!("{args} --hermetic --api-versions sdk/data/api-versions.xml"));
    assert!(!sandbox.path("user-cache").exists());
    sandbox.optimize(&format!("{args} --cache kept"));
    assert_eq!(sandbox.list("kept").len(), 1);
    sandbox.optimize(args);
    assert_eq!(sandbox.path("user-cache/dexhone").exists(), cfg!(target_os = "linux"));
}
