//! What becomes of an archive's entries.

use serde_json::json;

use crate::make::*;
use crate::sandbox::Sandbox;

fn app() -> Vec<u8> {
    archive(&[
        ("AndroidManifest.xml", DEFLATED, &manifest(26)),
        ("classes2.dex", Stored, &without_marker(&numbered(2))),
        ("res/", Stored, b""),
        ("res/text é.txt", DEFLATED, "again and ".repeat(500).as_bytes()),
        ("classes.dex", DEFLATED, &without_marker(HELLO)),
        ("assets/classes.dex", DEFLATED, &without_marker(HELLO)),
        ("classes02.dex", DEFLATED, b"not loaded, so not read"),
        ("lib/arm64-v8a/liba.so", Stored, b"odd"),
        ("lib/arm64-v8a/libb.so", Stored, b"library"),
        ("lib/x86/libpacked.so", DEFLATED, b"library"),
        ("resources.arsc", Stored, b"table"),
    ])
}

#[test]
fn entries_keep_their_order_and_method_and_only_the_program_changes() {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", app());
    let report = sandbox.optimize("app.apk -o out.apk");
    assert_eq!(report["warnings"], json!([]));

    let (before, after) = (entries(&app()), entries(&sandbox.read("out.apk")));
    assert_eq!(names(&after), names(&before));
    for (old, new) in before.iter().zip(&after) {
        assert_eq!(new.method, old.method, "{}", old.name);
        let is_program = ["classes.dex", "classes2.dex"].contains(&old.name.as_str());
        assert_eq!(new.packed != old.packed, is_program, "{}", old.name);
    }
    assert!(contains(&after[1].bytes, "LM002;") && contains(&after[4].bytes, "LMain;"));
    sandbox.run("verify out.apk", 0);
}

#[test]
fn stored_entries_are_aligned() {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", app());
    let misaligned = |archive: &[u8]| {
        let alignment = |entry: &Entry| if entry.name.ends_with(".so") { 16384 } else { 4 };
        let stored = entries(archive).into_iter().filter(|entry| entry.method == Stored);
        stored.filter(|entry| entry.offset % alignment(entry) != 0).count()
    };
    assert!(misaligned(&app()) > 2);
    sandbox.optimize("app.apk -o once.apk");
    assert_eq!(misaligned(&sandbox.read("once.apk")), 0);
    // This time the dex is copied too, and the old padding must not pile up.
    sandbox.optimize("once.apk -o twice.apk --only none");
    assert_eq!(sandbox.read("twice.apk"), sandbox.read("once.apk"));
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_paths() {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", app());
    sandbox.write("elsewhere/copy.zip", app());
    sandbox.optimize("app.apk -o one.apk --threads 1");
    sandbox.optimize("elsewhere/copy.zip -o deep/er/four.JAR --threads 4");
    assert_eq!(sandbox.read("one.apk"), sandbox.read("deep/er/four.JAR"));
}

#[test]
fn a_jar_signature_goes_with_its_digests() {
    let sandbox = Sandbox::new();
    let main = "Manifest-Version: 1.0\r\nMain-Class: Main\r\n\r\n";
    let signed = format!("{main}Name: classes.dex\r\nSHA-256-Digest: AAAA\r\n\r\n");
    let jar = archive(&[
        ("META-INF/MANIFEST.MF", DEFLATED, signed.as_bytes()),
        ("META-INF/CERT.SF", DEFLATED, b"digests"),
        ("META-INF/CERT.RSA", DEFLATED, b"signature"),
        ("META-INF/services/a.RSA", DEFLATED, b"a.B"),
        ("classes.dex", DEFLATED, HELLO),
    ]);
    sandbox.write("app.jar", jar);
    let printed = sandbox.run("optimize app.jar -o out.jar", 0);
    assert!(printed.err.starts_with("warning: out.jar is not signed"), "{}", printed.err);
    assert!(printed.err.contains("jarsigner"));

    let after = entries(&sandbox.read("out.jar"));
    assert_eq!(names(&after), ["META-INF/MANIFEST.MF", "META-INF/services/a.RSA", "classes.dex"]);
    assert_eq!(after[0].bytes, main.as_bytes());
}

#[test]
fn a_signing_block_goes_and_the_warning_says_how_to_sign() {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", with_signing_block(&app()));
    let report = sandbox.optimize("app.apk -o out.apk");
    assert!(
        report["warnings"][0].as_str().unwrap().contains("apksigner sign --ks KEYSTORE out.apk")
    );
    assert!(!contains(&sandbox.read("out.apk"), "APK Sig Block 42"));
    assert_eq!(sandbox.optimize("app.apk -o directory")["warnings"], json!([]));
}

#[test]
fn a_gap_in_the_numbers_is_kept_and_pointed_out() {
    let sandbox = Sandbox::new();
    let app = archive(&[("classes.dex", Stored, HELLO), ("classes3.dex", Stored, &numbered(3))]);
    sandbox.write("app.zip", app);
    let report = sandbox.optimize("app.zip -o out.zip");
    assert!(report["warnings"][0].as_str().unwrap().contains("classes2.dex is missing"));
    assert_eq!(names(&entries(&sandbox.read("out.zip"))), ["classes.dex", "classes3.dex"]);
}

#[test]
fn loose_files_and_archives_convert_both_ways() {
    let sandbox = Sandbox::new();
    sandbox.write("first.dex", without_marker(HELLO));
    sandbox.write("second.dex", without_marker(&numbered(2)));
    sandbox.write("app.apk", app());
    sandbox.optimize("first.dex second.dex -o out.zip --min-api 26");
    sandbox.optimize("app.apk -o out");

    let after = entries(&sandbox.read("out.zip"));
    assert_eq!(names(&after), ["classes.dex", "classes2.dex"]);
    assert_eq!(sandbox.list("out"), names(&after));
    for entry in after {
        assert_eq!(entry.method, DEFLATED);
        assert_eq!(entry.bytes, sandbox.read(&format!("out/{}", entry.name)));
    }
}

#[test]
fn padding_that_is_no_valid_extra_field_is_read_as_android_reads_it() {
    let sandbox = Sandbox::new();
    let plain = archive(&[("classes.dex", Stored, HELLO), ("a.txt", DEFLATED, b"text")]);
    sandbox.write("plain.zip", &plain);
    sandbox.optimize("plain.zip -o expected.zip");
    // An alignment field that is too short, and a field that is longer than all the padding.
    for padding in [[0x35, 0xd9, 1, 0, 0], [0xff; 5]] {
        // The end of a longer name becomes the extra field, in both of the entry's headers.
        let mut zip = archive(&[("classes.dex.....", Stored, HELLO), ("a.txt", DEFLATED, b"text")]);
        let directory = central_directory(&zip);
        for (lengths, name) in [(26, 30), (directory + 28, directory + 46)] {
            zip[lengths..lengths + 4].copy_from_slice(&[11, 0, 5, 0]);
            zip[name + 11..name + 16].copy_from_slice(&padding);
        }
        sandbox.write("padded.zip", zip);
        sandbox.optimize("padded.zip -o out.zip");
        assert_eq!(sandbox.read("out.zip"), sandbox.read("expected.zip"));
    }
}

#[test]
fn more_entries_than_plain_zip_can_count() {
    let names: Vec<_> = (0..0x1_0000).map(|number| format!("res/{number}")).collect();
    let mut all: Vec<_> = names.iter().map(|name| (name.as_str(), Stored, &b"x"[..])).collect();
    all.push(("classes.dex", Stored, HELLO));
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", archive(&all));
    sandbox.optimize("app.apk -o out.apk");
    assert_eq!(entries(&sandbox.read("out.apk")).len(), all.len());
}
