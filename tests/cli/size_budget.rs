//! The budgets on dex, download and growth.

use crate::make::{self, HELLO, Stored, numbered};
use crate::sandbox::Sandbox;

#[test]
fn the_budget_holds_all_files_to_the_byte_and_a_failure_writes_only_the_report() {
    let sandbox = Sandbox::new();
    sandbox.write("second.dex", numbered(2));
    let args = "hello.dex second.dex -o out --mapping-out out/mapping.txt";
    sandbox.optimize(args);
    let size = sandbox.read("out/classes.dex").len() + sandbox.read("out/classes2.dex").len();
    sandbox.optimize(&format!("{args} --max-dex-size {size}"));

    sandbox.write("out/classes.dex", HELLO);
    sandbox.write("out/mapping.txt", "old");
    let over = format!("optimize {args} --max-dex-size {} --report why.json", size - 1);
    let printed = sandbox.run(&over, 1).err;
    assert!(
        printed.contains(" bytes, 1 more than the ") && printed.contains("why.json"),
        "{printed}"
    );
    assert_eq!(sandbox.json("why.json")["bytes"]["after"]["raw"], size);
    assert!(sandbox.read("out/classes.dex") == HELLO && sandbox.text("out/mapping.txt") == "old");
    assert_eq!(sandbox.list("out"), ["classes.dex", "classes2.dex", "mapping.txt"]);
}

#[test]
fn a_size_is_bytes_or_has_a_unit() {
    let sandbox = Sandbox::new();
    sandbox.refuses("hello.dex -o out --max-dex-size 1.5KiB", 1, &["than the 1,536 of"]);
    for (value, status, part) in [
        ("1_500", 1, "than the 1,500 of"),
        ("'1.5 kB'", 1, "than the 1,500 of"),
        ("'1,5 MB'", 2, "c.toml:2: max-dex-size is not a size"),
        ("-1", 2, "c.toml:2: max-dex-size is not a size"),
    ] {
        sandbox.write("c.toml", format!("\nmax-dex-size = {value}"));
        sandbox.refuses("hello.dex -o out --config c.toml", status, &[part]);
    }
    sandbox.write("c.toml", "max-dex-size = 1");
    sandbox.optimize("hello.dex -o out --config c.toml --max-dex-size 1MB");
    sandbox.run("optimize hello.dex -o out --max-dex-size large", 2);
}

#[test]
fn the_download_size_is_of_the_whole_app_compressed_or_else_of_the_dex() {
    let sandbox = Sandbox::new();
    let noise: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(3000).collect();
    let (manifest, zeros) = (make::manifest(26), [0; 9000]);
    let entries =
        [("AndroidManifest.xml", &*manifest), ("classes.dex", HELLO), ("a", &noise), ("b", &zeros)];
    sandbox.write("app.apk", make::archive(&entries.map(|(name, bytes)| (name, Stored, bytes))));
    let printed = sandbox.run("optimize app.apk -o out.apk", 0).out;
    assert!(printed.contains("%, estimated)\nAPK "), "{printed}");

    let report = sandbox.optimize("app.apk -o out.apk --max-download-size 1MB");
    assert_eq!(report["archive"]["before"], sandbox.read("app.apk").len());
    assert_eq!(report["archive"]["after"], sandbox.read("out.apk").len());
    let size = report["download"]["after"].as_u64().unwrap();
    let dex = sandbox.json_of("diff app.apk out.apk --format json")["dex"].clone();
    assert_eq!(
        [&report["bytes"]["before"], &report["bytes"]["after"]],
        [&dex["before"], &dex["after"]]
    );
    let dex = dex["after"]["deflated"].as_u64().unwrap();
    assert!((3000..3200).contains(&(size - dex)), "{size}, {dex}");

    for (args, size, subject) in [
        ("app.apk -o new.apk", size, "the download"),
        ("hello.dex -o new", dex, "the dex's download"),
    ] {
        sandbox.refuses(
            &format!("{args} --max-download-size {}", size - 1),
            1,
            &[subject, ", 1 more than"],
        );
        sandbox.optimize(&format!("{args} --max-download-size {size}"));
    }
}

#[test]
fn growth_is_held_against_a_stored_report() {
    let sandbox = Sandbox::new();
    let mut report = sandbox.optimize("hello.dex -o out --max-download-size 1MB");
    let size = report["bytes"]["after"]["raw"].as_u64().unwrap();
    let args =
        |growth: &str| format!("hello.dex -o out --baseline-report old.json --max-growth {growth}");
    // A report need have no more than this, and the oldest have no download size.
    sandbox.write(
        "old.json",
        format!("\u{feff}{{\"bytes\":{{\"after\":{{\"raw\":{}}}}}}}\r\n", size - 100),
    );
    sandbox.optimize(&args("100"));
    sandbox.optimize(&args("5%"));
    sandbox.refuses(&args("99"), 1, &["the dex has ", "1 more than", "--max-growth", "old.json"]);
    sandbox.refuses(&args("1.5%"), 1, &["the dex has "]);
    sandbox.refuses(&args("1,5%"), 2, &["--max-growth is `1,5%`"]);

    report["download"]["after"] = 1000.into();
    sandbox.write("old.json", report.to_string());
    sandbox.write("c.toml", "baseline-report = 'old.json'\nmax-growth = 10");
    sandbox.refuses("hello.dex -o out --config c.toml", 1, &["download has ", "the 1,010 that"]);
    sandbox.write("old.json", "<!doctype html>");
    sandbox.refuses(&args("1%"), 1, &["old.json: is not JSON"]);
    sandbox.refuses("hello.dex -o out --max-growth 1%", 2, &["--baseline-report"]);
}
