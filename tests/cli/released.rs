//! The files of the first release still work. `released/report.json` is what it wrote for that config file.

use std::mem::discriminant;

use serde_json::Value;

use crate::report::KEEP_MAIN;
use crate::sandbox::Sandbox;

const CONFIG: &str = include_str!("released/dexhone.toml");
const REPORT: &str = include_str!("released/report.json");

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("dexhone.toml", CONFIG);
    sandbox.write("keep.pro", KEEP_MAIN);
    sandbox.write("mapping.txt", "Main -> Main:\n");
    sandbox.write("profile.txt", "HLMain;->**(**)**\n");
    sandbox.write("r8.json", r#"{"dexFiles":[]}"#);
    sandbox
}

/// The first item of a list stands for all.
fn assert_has_shape(new: &Value, old: &Value, path: &str) {
    assert_eq!(discriminant(new), discriminant(old), "{path}: {new} was {old}");
    match old {
        // The keys of `declined` are prose.
        Value::Object(keys) if !path.ends_with(".declined") => {
            for (key, old) in keys {
                let path = format!("{path}.{key}");
                assert_has_shape(new.get(key).expect(&path), old, &path);
            }
        }
        Value::Array(items) if !items.is_empty() => assert_has_shape(&new[0], &items[0], path),
        _ => {}
    }
}

#[test]
fn its_config_file_gives_a_report_with_all_of_its_keys() {
    let sandbox = project();
    sandbox.run("optimize --config dexhone.toml", 0);
    assert_has_shape(&sandbox.json("report.json"), &serde_json::from_str(REPORT).unwrap(), "");
    for file in ["out/classes.dex", "new-mapping.txt", "new-profile.txt", "new-r8.json"] {
        assert!(sandbox.path(file).is_file(), "{file}");
    }

    let signing = "ks = 'a.jks'\nks-key-alias = 'a'\nks-pass = 'file:a'\nkey-pass = 'file:a'\n\
        apksigner = 'a'";
    sandbox.write("dexhone.toml", format!("{CONFIG}{signing}"));
    sandbox.refuses("--config dexhone.toml", 2, &["APK"]);
}

#[test]
fn its_report_serves_as_a_baseline() {
    let sandbox = project();
    sandbox.write("old.json", REPORT);
    let budget = "--baseline-report old.json --max-growth 1%";
    sandbox.optimize(&format!("--config dexhone.toml {budget}"));
    sandbox.refuses(&format!("hello.dex -o new --only none {budget}"), 1, &["3,888 of old.json"]);
}
