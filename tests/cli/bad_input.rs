//! Bad input gets one message and no output.

use crate::make::*;
use crate::sandbox::Sandbox;

/// Tries a bad dex file on its own, and as the second one of an archive.
#[track_caller]
fn refuses_dex(dex: &[u8], problem: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("bad.dex", dex);
    sandbox.refuses("bad.dex -o out", 1, &["bad.dex: ", problem]);
    let app = archive(&[("classes.dex", Stored, &numbered(1)), ("classes2.dex", DEFLATED, dex)]);
    sandbox.write("app.apk", app);
    sandbox.refuses("app.apk -o out.apk", 1, &["app.apk!classes2.dex: ", problem]);
}

#[track_caller]
fn refuses_archive(archive: &[u8], parts: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", archive);
    sandbox.refuses("app.apk -o out.apk", 1, parts);
}

fn patch(bytes: &[u8], at: usize, new: &[u8]) -> Vec<u8> {
    let mut patched = bytes.to_vec();
    patched[at..at + new.len()].copy_from_slice(new);
    patched
}

#[test]
fn not_a_dex_file() {
    refuses_dex("public class Main {}\n".repeat(20).as_bytes(), "not a dex");
    refuses_dex(b"", "not a dex");
}

#[test]
fn cut_short() {
    refuses_dex(&HELLO[..HELLO.len() - 1], "cut short");
    refuses_dex(&HELLO[..40], "cut short");
}

#[test]
fn wrong_checksum() {
    refuses_dex(&patch(HELLO, 2000, &[!HELLO[2000]]), "checksum");
}

#[test]
fn offset_out_of_range() {
    const STRING_IDS_OFFSET: usize = 0x3c;
    refuses_dex(&seal(patch(HELLO, STRING_IDS_OFFSET, &0x10_0000u32.to_le_bytes())), "offset");
}

#[test]
fn unknown_version() {
    refuses_dex(&patch(HELLO, 4, b"099"), "version");
}

#[test]
fn duplicate_classes() {
    let sandbox = Sandbox::new();
    sandbox.write("again.dex", HELLO);
    let parts = ["again.dex: class LMain", "defined twice", "first in hello.dex"];
    sandbox.refuses("hello.dex again.dex -o out", 1, &parts);
}

#[test]
fn missing_files() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/notes.txt", "");
    sandbox.refuses("gone.apk -o out", 1, &["gone.apk: cannot be read"]);
    sandbox.refuses("hello.dex -o out --lib gone.jar", 1, &["gone.jar: cannot be read"]);
    sandbox.refuses("--config gone.toml", 1, &["gone.toml: cannot be read"]);
    sandbox.refuses("empty -o out", 1, &["empty: holds no .dex file"]);
}

#[test]
fn bad_libraries() {
    let sandbox = Sandbox::new();
    sandbox.write("text.jar", archive(&[("A.java", DEFLATED, b"class A {}")]));
    sandbox.write("bad.jar", archive(&[("a/A.class", DEFLATED, b"class A {}")]));
    sandbox.refuses("hello.dex -o out --lib text.jar", 1, &["text.jar: holds neither"]);
    sandbox.refuses("hello.dex -o out --lib bad.jar", 1, &["bad.jar!a/A.class: not a valid class"]);
}

#[test]
fn an_archive_without_dex_at_its_root() {
    let app = archive(&[("assets/classes.dex", DEFLATED, HELLO)]);
    refuses_archive(&app, &["app.apk: has no classes.dex"]);
}

#[test]
fn a_damaged_archive() {
    let app = archive(&[("classes.dex", DEFLATED, HELLO), ("classes.txt", Stored, b"stored")]);
    refuses_archive(b"", &["app.apk: is damaged"]);
    refuses_archive(&app[..app.len() / 2], &["app.apk: is damaged"]);
    refuses_archive(&patch(&app, 500, &[!app[500]]), &["app.apk!classes.dex: cannot be unpacked"]);
    let stored = entries(&app)[1].offset as usize;
    refuses_archive(&patch(&app, stored, b"S"), &["app.apk!classes.txt: cannot be unpacked"]);
    let last_name = app.len() - 22 - "classes.txt".len();
    refuses_archive(&patch(&app, last_name, b"classes.dex"), &["two entries of one name"]);
    refuses_archive(&patch(&app, last_name - 4, &[0; 4]), &["entries that overlap"]);
    refuses_archive(
        &patch(&app, central_directory(&app) + 8, &[1]),
        &["classes.dex: is encrypted"],
    );
}

#[test]
fn an_entry_is_held_to_its_declared_size_and_that_to_a_limit() {
    let app = archive(&[("classes.dex", DEFLATED, HELLO)]);
    let declaring = |size: u32| patch(&app, central_directory(&app) + 24, &size.to_le_bytes());
    refuses_archive(&declaring(100), &["app.apk!classes.dex: cannot be unpacked"]);
    refuses_archive(&declaring(100_000), &["app.apk!classes.dex: cannot be unpacked"]);
    refuses_archive(&declaring(1 << 30), &["app.apk!classes.dex: ", "limit of 256 MiB"]);
}

#[test]
fn min_api_below_21() {
    let sandbox = Sandbox::new();
    sandbox.write("old.dex", with_min_api(HELLO, 19));
    sandbox.refuses("old.dex -o out", 1, &["old.dex: ", "min-api 19", "--min-api 21"]);
    sandbox.refuses("hello.dex -o out --min-api 20", 1, &["--min-api is 20", "21"]);
    let manifest = ("AndroidManifest.xml", DEFLATED, &manifest(16)[..]);
    let app = archive(&[manifest, ("classes.dex", Stored, &without_marker(HELLO))]);
    refuses_archive(&app, &["app.apk!AndroidManifest.xml: ", "min-api 16"]);

    let report = sandbox.optimize("old.dex -o out --min-api 21");
    assert!(report["warnings"][0].as_str().unwrap().contains("may fail on devices below API 21"));
}
