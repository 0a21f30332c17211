//! `--build-dir`, on a folder that is laid out as the Android Gradle Plugin leaves it.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::make::{self, DEFLATED, HELLO};
use crate::sandbox::Sandbox;

const APK: &str = "app/build/outputs/apk/paid/release/app.apk";
const R8: &str = "app/build/outputs/mapping/paidRelease";
const AAPT: &str = "app/build/intermediates/aapt_proguard_file/paidRelease/link/aapt_rules.txt";
const RULES: &str = "-keep class Main { public static void main(java.lang.String[]); }";
const SEEDS: &str = "Main\nMain: void main(java.lang.String[])\n";

fn mapping(id: &str) -> String {
    format!("\u{feff}# compiler: R8\r\n# pg_map_id: {id}\r\nshop.Round -> Main$Circle:\r\n")
}

/// The sample as if R8 had made it.
pub fn dex_with_id(id: &str) -> Vec<u8> {
    let marked = make::edit(HELLO, "~~D8{", "~~R8{");
    make::edit(&marked, r#""has-checksums":false"#, &format!(r#""pg-map-id":"{id}""#))
}

fn build() -> Sandbox {
    let sandbox = Sandbox::new();
    let manifest = sandbox.manifest(26, false);
    let dex = dex_with_id("1234567");
    let entries = [("AndroidManifest.xml", DEFLATED, &*manifest), ("classes.dex", DEFLATED, &dex)];
    sandbox.write(APK, make::archive(&entries));
    // One flavor has the same code and other rules, and one is of an older build.
    for (variant, id, rules) in [
        ("freeRelease", "1234567", "-keep class ** { *; }"),
        ("oldRelease", "7654321", "-dontoptimize"),
        ("paidRelease", "1234567", RULES),
    ] {
        let folder = format!("app/build/outputs/mapping/{variant}");
        sandbox.write(&format!("{folder}/mapping.txt"), mapping(id));
        sandbox.write(&format!("{folder}/configuration.txt"), rules);
        sandbox.write(&format!("{folder}/seeds.txt"), SEEDS);
    }
    sandbox.write("app/build/tmp/kotlin-classes/paidRelease/Main.class", "");
    sandbox.write(AAPT, "-keep class Main$Rectangle { <init>(...); }");
    sandbox
}

#[test]
fn the_short_command_writes_what_the_long_one_does() {
    let sandbox = build();
    // The manifest says compileSdk 29.
    let jar = make::archive(&[("classes.dex", DEFLATED, &make::numbered(2))]);
    sandbox.write("sdk/platforms/android-29/android.jar", jar);
    sandbox.write("sdk/platforms/android-36/android.jar", "not the one");
    let mut short = sandbox.command(&format!("optimize {APK} -o out.apk --build-dir app/build"));
    let short = short.env("ANDROID_HOME", sandbox.path("sdk")).output().unwrap();
    assert!(short.status.success(), "{short:?}");
    assert!(!make::contains(&short.stderr, "warning"), "{short:?}");
    assert!(make::contains(&short.stdout, "mapping  out-mapping.txt"), "{short:?}");

    let files = format!(
        "--mapping-in {R8}/mapping.txt --keep-rules {R8}/configuration.txt --keep-rules {AAPT} \
         --lib sdk/platforms/android-29/android.jar"
    );
    sandbox.optimize(&format!("{APK} -o long.apk --mapping-out long.txt {files}"));
    assert!(sandbox.read("out.apk") == sandbox.read("long.apk"));
    assert_eq!(sandbox.text("out-mapping.txt"), sandbox.text("long.txt"));

    let told = sandbox.run(&format!("explain shop.Round {APK} --build-dir app/build"), 0);
    assert!(told.out.contains("paidRelease/configuration.txt:1"), "{}", told.out);
    assert!(told.err.contains("no platforms/android-N/android.jar under ANDROID_HOME"));
}

#[test]
fn without_the_flag_the_folder_is_only_pointed_to() {
    let sandbox = build();
    let hint = "--build-dir app/build";
    assert!(sandbox.run(&format!("optimize {APK} -o out.apk"), 0).out.contains(hint));
    assert!(!sandbox.path("out-mapping.txt").exists());

    sandbox.write("out-mapping.txt", "of the last run");
    fs::rename(sandbox.path(APK), sandbox.path("app.apk")).unwrap();
    ["freeRelease", "paidRelease"].into_iter().for_each(|variant| {
        sandbox.write(&format!("{R8}/../{variant}/mapping.txt"), mapping("0000000"));
    });
    let printed = sandbox.run("optimize app.apk -o out.apk", 0);
    assert!(!printed.out.contains(hint), "{}", printed.out);
    assert!(printed.err.contains("out-mapping.txt: is of an earlier run"), "{}", printed.err);
}

#[test]
fn the_files_of_another_build_are_not_used() {
    let sandbox = build();
    let args = format!("{APK} -o out.apk --lib hello.dex --build-dir app/build");
    let metadata = r#"{"dexFiles":[{"checksum":"00"}],"partialCompilation":{}}"#;
    sandbox.write("app/build/intermediates/r8_metadata/paidRelease/r8/r8-metadata.dat", metadata);
    let report = sandbox.optimize(&args);
    assert_eq!(report["warnings"], serde_json::json!([]));
    assert_eq!(report["owners"][0]["name"], ":app");

    let seeds = File::options().write(true).open(sandbox.path(&format!("{R8}/seeds.txt")));
    seeds.unwrap().set_modified(SystemTime::now() - Duration::from_secs(86_400)).unwrap();
    let report = sandbox.optimize(&args);
    assert!(report["warnings"][0].as_str().unwrap().contains("of another build than the mapping"));
    assert_eq!(report["rules"], serde_json::json!([]));

    sandbox.write("newer.dex", dex_with_id("abcdef0"));
    let parts = ["app/build: is of another build", "abcdef0"];
    sandbox.refuses("newer.dex -o new --build-dir app/build", 1, &parts);
    sandbox.refuses("hello.dex -o new --build-dir app/build", 1, &["has no map id"]);
    sandbox.refuses("newer.dex -o new --build-dir app", 1, &["app: has no outputs/mapping"]);
}
