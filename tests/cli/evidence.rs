//! R8's seeds, and inputs that contradict each other or show that they are not all.

use serde_json::Value;

use crate::make::{self, HELLO};
use crate::sandbox::Sandbox;

const ARGS: &str = "hello.dex -o out --keep-rules r8/configuration.txt --mapping-in mapping.txt";
const KEEP_MAIN: &str = "-keep class Main { public static void main(java.lang.String[]); }\n";
const SEEDS: &str = "Main\nMain: void main(java.lang.String[])\n";
/// An obfuscated build, in which `main` and `fibonacci` have their source names.
const MAPPING: &str = "Main -> Main:\n    int old(int) -> secondsIn\nshop.Round -> Main$Circle:\n";

/// The sample as if R8 had made it, with the files that it would have written.
fn release() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("hello.dex", make::edit(HELLO, "~~D8{", "~~R8{"));
    std::fs::create_dir(sandbox.path("r8")).unwrap();
    sandbox.write("r8/configuration.txt", KEEP_MAIN);
    sandbox.write("mapping.txt", MAPPING);
    sandbox
}

fn explain(sandbox: &Sandbox, name: &str, options: &str) -> String {
    let args = ARGS.replace(" -o out", "");
    sandbox.run(&format!("explain {name} {args}{options}"), 0).out
}

/// The one warning of a run that has kept the world open.
fn doubt(report: &Value) -> &str {
    let [warning] = &report["warnings"].as_array().unwrap()[..] else { panic!("{report}") };
    let warning = warning.as_str().unwrap();
    assert!(warning.ends_with("For now every class and member stays"), "{warning}");
    warning
}

#[test]
fn seeds_are_found_beside_the_configuration_or_named_by_the_flag() {
    let sandbox = release();
    let is_seed = |options| explain(&sandbox, "Main.fibonacci", options).contains("R8's seeds");
    let seeds = format!("{SEEDS}Main: long fibonacci(int)\n");
    sandbox.write("elsewhere.txt", &seeds);
    assert!(!is_seed("") && is_seed(" --seeds elsewhere.txt"));
    sandbox.write("r8/seeds.txt", &seeds);
    assert!(is_seed(""));
    sandbox.refuses(&format!("{ARGS} --mapping-out r8/seeds.txt"), 2, &["seeds.txt: is an input"]);
}

#[test]
fn bad_seeds_are_refused_with_their_place() {
    let sandbox = release();
    sandbox.refuses(&format!("{ARGS} --seeds none.txt"), 1, &["none.txt: cannot be read"]);
    sandbox.refuses(
        &format!("{ARGS} --seeds mapping.txt"),
        1,
        &["mapping.txt:1: expected a class"],
    );
    sandbox.write("seeds.txt", SEEDS);
    sandbox.refuses("hello.dex -o out --seeds seeds.txt", 2, &["seeds.txt: ", "--keep-rules"]);
}

#[test]
fn the_seeds_of_another_app_keep_the_world_open() {
    let sandbox = release();
    sandbox.write("r8/seeds.txt", "Main\nbank.Account\nbank.Card\n");
    assert!(doubt(&sandbox.optimize(ARGS)).contains("seeds.txt:2: the input lacks this seed"));
}

#[test]
fn a_mapping_with_more_classes_keeps_the_world_open() {
    let sandbox = release();
    sandbox.write("mapping.txt", format!("{MAPPING}feature.Screen -> a:\n    void show() -> a\n"));
    let report = sandbox.optimize(ARGS);
    assert!(doubt(&report).starts_with("mapping.txt: has 1 classes that the input lacks"));
}

#[test]
fn r8_s_own_account_of_the_build_can_keep_the_world_open() {
    let sandbox = release();
    let args = format!("{ARGS} --metadata-in r8.json");
    let annotations = r#"{"options":{"keepAnnotations":{"numberOfKeepAnnotations":2}}}"#;
    for (metadata, reason) in [
        (r#"{"partialCompilation":{}}"#, "only to some packages"),
        (r#"{"options":{"isOptimizationsEnabled":false}}"#, "r8.json: R8 ran with -dontoptimize"),
        (annotations, "r8.json: the app has keep annotations"),
    ] {
        sandbox.write("r8.json", metadata);
        assert!(doubt(&sandbox.optimize(&args)).contains(reason), "{metadata}");
    }
    sandbox.write("r8/seeds.txt", SEEDS);
    assert_eq!(sandbox.optimize(&args)["warnings"], serde_json::json!([]));
}

#[test]
fn partial_r8_keeps_the_world_open_and_its_marker_gives_the_min_api() {
    let sandbox = release();
    let marked = make::edit(HELLO, r#"~~D8{"backend":"dex","#, r#"~~R8Partial{"back":1,"#);
    sandbox.write("hello.dex", marked);
    let report = sandbox.optimize(ARGS);
    assert!(doubt(&report).contains("only to some packages"));
    assert_eq!(report["min_api"], 26);
    let marked = make::edit(HELLO, r#"~~D8{"backend":"dex","#, r#"~~D8ReOpt{"backen":1,"#);
    sandbox.write("hello.dex", marked);
    assert_eq!(sandbox.optimize("hello.dex -o out")["min_api"], 26);
}
