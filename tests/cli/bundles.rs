//! App bundles: their modules and their metadata.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::make::*;
use crate::profiles::{body, inflated, profile};
use crate::sandbox::Sandbox;

const PROFILE: &str = "BUNDLE-METADATA/com.android.tools.build.profiles/baseline.prof";
const R8_JSON: &str = "BUNDLE-METADATA/com.android.tools/r8.json";
const D8_JSON: &str = "BUNDLE-METADATA/com.android.tools/d8.json";

/// A bundle with a base, the features that `content` has dex for, and empty manifests.
fn bundle(content: &[(&str, &[u8])]) -> Vec<u8> {
    let features = content.iter().filter_map(|(name, _)| name.strip_suffix("/dex/classes.dex"));
    let modules = features.filter(|&name| name != "base").chain(["base"]);
    let manifests: Vec<_> =
        modules.map(|it| format!("{it}/manifest/AndroidManifest.xml")).collect();
    let empty = manifests.iter().map(String::as_str).chain(["BundleConfig.pb"]);
    let all = content.iter().copied().chain(empty.map(|name| (name, &b""[..])));
    archive(&all.map(|(name, bytes)| (name, DEFLATED, bytes)).collect::<Vec<_>>())
}

fn described(dex: &[u8]) -> Value {
    let checksum: String = Sha256::digest(dex).iter().map(|byte| format!("{byte:02x}")).collect();
    json!({"checksum": checksum, "sizeInBytes": dex.len(), "startup": false})
}

fn build_metadata(base: &[&[u8]], feature: &[u8]) -> Value {
    json!({
        "dexFiles": base.iter().map(|dex| described(dex)).collect::<Vec<_>>(),
        "featureSplits": {"featureSplits": [{"dexFiles": [described(feature)]}]},
        "stats": {"noShrinkingPercentage": 12.34},
    })
}

fn parsed(entry: &Entry) -> Value {
    serde_json::from_slice(&entry.bytes).unwrap()
}

#[test]
fn every_module_is_optimized_and_the_metadata_follows() {
    let [one, two, three] = [1, 2, 3].map(|number| without_marker(&numbered(number)));
    let json = build_metadata(&[&one, &two], &three).to_string();
    let old = bundle(&[
        ("atlas/dex/classes.dex", &three),
        ("base/dex/classes2.dex", &two),
        ("base/dex/classes.dex", &one),
        (R8_JSON, json.as_bytes()),
        (D8_JSON, json.as_bytes()),
        (PROFILE, &profile(&[("classes.dex", &one, "main"), ("classes3.dex", &three, "evaluate")])),
        ("base/assets/dex/classes.dex", &one),
        ("base/root/classes.dex", &one),
    ]);
    let sandbox = Sandbox::new();
    sandbox.write("app.aab", &old);
    let report = sandbox.optimize("app.aab -o out.aab");
    assert_eq!(report["warnings"], json!([]));
    let files: Vec<_> = report["files"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(files, ["base/dex/classes.dex", "base/dex/classes2.dex", "atlas/dex/classes.dex"]);

    let (before, after) = (entries(&old), entries(&sandbox.read("out.aab")));
    assert_eq!(names(&after), names(&before));
    for (position, (old, new)) in before.iter().zip(&after).enumerate() {
        assert_eq!(new.packed != old.packed, position < 6, "{}", old.name);
    }
    let [three, two, one] = [0, 1, 2].map(|position| &after[position].bytes[..]);
    assert!(contains(one, "LM001;") && contains(two, "LM002;") && contains(three, "LM003;"));
    assert_eq!(parsed(&after[3]), build_metadata(&[one, two], three));
    assert_eq!(parsed(&after[4]), parsed(&after[3]));
    let expected = body(&[("classes.dex", one, "main"), ("classes3.dex", three, "evaluate")]);
    assert_eq!(inflated(&after[5].bytes, 17), expected);
    assert_eq!(sandbox.run("verify out.aab", 0).out, format!("{} methods verified\n", 3 * METHODS));
    assert!(sandbox.run("optimize app.aab -o out.aab", 0).out.contains("that no device gets)\n"));
}

#[test]
fn min_api_comes_from_the_manifest_that_aapt2_compiled() {
    let sandbox = Sandbox::new();
    for (level, is_supported) in [(28, true), (19, false)] {
        let app = archive(&[
            ("BundleConfig.pb", DEFLATED, b""),
            ("base/manifest/AndroidManifest.xml", DEFLATED, &sandbox.manifest(level, true)),
            ("base/dex/classes.dex", DEFLATED, &without_marker(HELLO)),
        ]);
        sandbox.write("app.aab", app);
        if is_supported {
            assert_eq!(sandbox.optimize("app.aab -o out.aab")["min_api"], level);
        } else {
            let part = "app.aab!base/manifest/AndroidManifest.xml: is built for min-api 19";
            sandbox.refuses("app.aab -o out.aab", 1, &[part]);
        }
    }
}

#[test]
fn what_vouches_for_the_old_dex_goes_with_a_warning() {
    let transparency =
        "BUNDLE-METADATA/com.android.tools.build.bundletool/code_transparency_signed.jwt";
    let sandbox = Sandbox::new();
    let app = bundle(&[
        (R8_JSON, b"{cut short"),
        ("base/dex/classes.dex", &without_marker(HELLO)),
        ("META-INF/KEY.SF", b"digests"),
        ("META-INF/KEY.RSA", b"signature"),
        (transparency, b"token"),
    ]);
    sandbox.write("app.aab", app);
    let warnings = sandbox.optimize("app.aab -o out.aab")["warnings"].to_string();
    for part in ["r8.json is not JSON", "bundletool add-transparency", "jarsigner -keystore"] {
        assert!(warnings.contains(part), "no {part} in {warnings}");
    }
    let after = entries(&sandbox.read("out.aab"));
    let rest = ["base/dex/classes.dex", "base/manifest/AndroidManifest.xml", "BundleConfig.pb"];
    assert_eq!((&after[0].bytes[..], &names(&after)[1..]), (&b"{cut short"[..], &rest[..]));
}

#[test]
fn metadata_beside_loose_dex_is_rewritten_too() {
    let sandbox = Sandbox::new();
    sandbox.write("r8.json", build_metadata(&[HELLO], b"foreign").to_string());
    sandbox.optimize("hello.dex -o out --metadata-in r8.json --metadata-out new.json");
    let dex = sandbox.read("out/classes.dex");
    assert_ne!(dex, HELLO);
    assert_eq!(sandbox.json("new.json"), build_metadata(&[&dex], b"foreign"));

    sandbox.refuses("hello.dex -o other --metadata-out other.json", 2, &["--metadata-in"]);
    let args = "hello.dex -o other --metadata-in r8.json --metadata-out r8.json";
    sandbox.refuses(args, 2, &["r8.json: is an input"]);
}

#[test]
fn a_bundle_stays_a_bundle_and_must_be_one() {
    let sandbox = Sandbox::new();
    sandbox.write("app.zip", bundle(&[("base/dex/classes.dex", HELLO)]));
    for output in ["out", "out.apk", "out.zip"] {
        sandbox.refuses(
            &format!("app.zip -o {output}"),
            2,
            &["the input is an app bundle", ".aab"],
        );
    }
    for (app, problem) in [
        (archive(&[("classes.dex", Stored, HELLO)]), "it lacks BundleConfig.pb"),
        (
            archive(&[("BundleConfig.pb", Stored, b"")]),
            "it lacks base/manifest/AndroidManifest.xml",
        ),
        (bundle(&[("classes.dex", HELLO)]), "has no dex/classes.dex in any module"),
    ] {
        sandbox.write("app.aab", app);
        sandbox.refuses("app.aab -o out.aab", 1, &["app.aab: ", problem]);
    }
}

#[test]
fn a_feature_may_not_define_a_class_of_the_base() {
    let sandbox = Sandbox::new();
    sandbox
        .write("app.aab", bundle(&[("base/dex/classes.dex", HELLO), ("a/dex/classes.dex", HELLO)]));
    let parts = ["app.aab!a/dex/classes.dex: class", "first in app.aab!base/dex/classes.dex"];
    sandbox.refuses("app.aab -o out.aab", 1, &parts);
}

#[test]
fn the_bundles_mapping_is_read_and_replaced() {
    const MAPPING: &str = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map";
    let sandbox = Sandbox::new();
    let own = b"com.example.App -> Main:\n";
    sandbox.write("app.aab", bundle(&[(MAPPING, own), ("base/dex/classes.dex", HELLO)]));
    let mapping = |name| String::from_utf8(entries(&sandbox.read(name)).remove(0).bytes).unwrap();

    let report = sandbox.optimize("app.aab -o out.aab");
    assert_eq!((&report["warnings"], &report["bytes_left_behind"]), (&json!([]), &json!(0)));
    let composed = mapping("out.aab");
    assert!(composed.contains("com.example.App -> Main:") && composed.contains("pg_map_hash"));

    sandbox.write("other.txt", "com.example.Other -> Main:\n");
    sandbox.optimize("app.aab -o other.aab --mapping-in other.txt --mapping-out out.txt");
    assert_eq!(mapping("other.aab"), sandbox.text("out.txt"));
    assert!(sandbox.text("out.txt").contains("com.example.Other -> Main:"));
}

#[test]
fn files_without_classes_go_and_the_names_and_metadata_close_up() {
    let [one, two, three] = [1, 2, 3].map(numbered);
    let old = profile(&[("classes.dex", &one, "main"), ("classes2.dex", &two, "fibonacci")]);
    let app = bundle(&[
        ("base/dex/classes.dex", &one),
        ("base/dex/classes2.dex", &two),
        ("atlas/dex/classes.dex", &three),
        (R8_JSON, build_metadata(&[&one, &two], &three).to_string().as_bytes()),
        (PROFILE, &old),
    ]);
    let sandbox = Sandbox::new();
    sandbox.write("app.aab", app);
    sandbox.write("keep.pro", "-keep class M002 { long fibonacci(int); }");
    let printed =
        sandbox.run("optimize app.aab -o out.aab --keep-rules keep.pro --report r.json", 0);
    assert!(printed.out.contains("removed  14 classes, "), "{}", printed.out);
    assert!(printed.out.contains(" 15 fields, 1 dex file\n"), "{}", printed.out);
    assert_eq!(sandbox.json("r.json")["bytes"]["before"]["raw"], 3 * HELLO.len());

    let after = entries(&sandbox.read("out.aab"));
    assert_eq!(
        names(&after)[..4],
        ["base/dex/classes.dex", "atlas/dex/classes.dex", R8_JSON, PROFILE]
    );
    let (base, feature) = (&after[0].bytes[..], &after[1].bytes[..]);
    assert!(contains(base, "LM002;") && !contains(feature, "LM00"));
    assert_eq!(parsed(&after[2]), build_metadata(&[base], feature));
    assert_eq!(inflated(&after[3].bytes, 17), body(&[("classes.dex", base, "fibonacci")]));
    sandbox.run("verify out.aab", 0);
}

#[test]
fn features_may_define_the_same_class_but_not_twice() {
    let sandbox = Sandbox::new();
    let shared = without_marker(&numbered(2));
    let mut content = vec![("base/dex/classes.dex", HELLO)];
    content.extend(
        ["a/dex/classes.dex", "b/dex/classes.dex", "c/dex/classes.dex"].map(|it| (it, &shared[..])),
    );
    sandbox.write("app.aab", bundle(&content));
    assert_eq!(sandbox.optimize("app.aab -o out.aab")["methods"]["total"], 4 * METHODS);
    let after = entries(&sandbox.read("out.aab"));
    assert!(
        after[1].bytes != shared
            && after[2].bytes == after[1].bytes
            && after[3].bytes == after[1].bytes
    );
    sandbox.refuses("app.aab -o out.aab --mapping-out m.txt", 1, &["is also in app.aab!a/dex/"]);

    content.push(("c/dex/classes2.dex", &shared));
    sandbox.write("app.aab", bundle(&content));
    sandbox.refuses("app.aab -o out.aab", 1, &["c/dex/classes2.dex: class", "defined twice"]);
}

#[test]
fn a_profile_among_the_assets_of_the_base_is_rewritten() {
    let (sandbox, dex) = (Sandbox::new(), without_marker(HELLO));
    let old = profile(&[("classes.dex", &dex, "main")]);
    let content = [("base/dex/classes.dex", &dex[..]), ("base/assets/dexopt/baseline.prof", &old)];
    sandbox.write("app.aab", bundle(&content));
    sandbox.optimize("app.aab -o out.aab");
    let after = entries(&sandbox.read("out.aab"));
    assert_ne!(after[0].bytes, dex);
    assert_eq!(inflated(&after[1].bytes, 17), body(&[("classes.dex", &after[0].bytes, "main")]));
}
