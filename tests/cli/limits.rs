//! Input past a limit is refused before it is read, and no accident leaves half an output.

use std::fs::File;

use crate::make::*;
use crate::sandbox::Sandbox;

#[test]
fn a_file_past_its_limit_is_refused() {
    let sandbox = Sandbox::new();
    for (name, limit, args, status, problem) in [
        ("big.dex", 256 << 20, "big.dex", 1, "over the limit of 256 MiB"),
        ("big.apk", 4 << 30, "big.apk", 1, "over the limit of 4 GiB"),
        ("big.pro", 64 << 20, "hello.dex --keep-rules big.pro", 1, "at most 64 MiB"),
        ("big.toml", 1 << 20, "hello.dex --config big.toml", 1, "1 MiB"),
    ] {
        // It is all a hole, and so takes no room on the disk.
        File::create(sandbox.path(name)).unwrap().set_len(limit + 1).unwrap();
        sandbox.refuses(&format!("{args} -o out"), status, &[name, problem]);
    }
}

/// An archive whose entries say that they inflate to so many bytes each.
fn declaring(names: &[&str], size: u32) -> Vec<u8> {
    let mut app = archive(&Vec::from_iter(names.iter().map(|&name| (name, DEFLATED, HELLO))));
    let mut record = central_directory(&app);
    for name in names {
        app[record + 24..record + 28].copy_from_slice(&size.to_le_bytes());
        record += 46 + name.len();
    }
    app
}

#[test]
fn entries_that_inflate_out_of_all_proportion_are_refused_alone_or_together() {
    let sandbox = Sandbox::new();
    sandbox.write("one.apk", declaring(&["classes.dex"], 65 << 20));
    sandbox.refuses("one.apk -o out", 1, &["one.apk!classes.dex: ", "over 100 times"]);
    let names = ["classes.dex", "classes2.dex", "classes3.dex"];
    sandbox.write("many.apk", declaring(&names, 30 << 20));
    sandbox.refuses("many.apk -o out", 1, &["many.apk!classes3.dex: ", "over 100 times"]);
}

#[test]
fn what_is_only_copied_may_inflate_to_any_size() {
    let sandbox = Sandbox::new();
    let mut app = declaring(&["assets/zeros", "classes.dex"], HELLO.len() as u32);
    let size = central_directory(&app) + 24;
    app[size..size + 4].copy_from_slice(&(1u32 << 30).to_le_bytes());
    sandbox.write("app.apk", app);
    sandbox.optimize("app.apk -o out.apk");
    assert!(contains(&sandbox.read("out.apk"), "assets/zeros"));
}

#[test]
fn the_names_of_entries_never_become_paths() {
    let sandbox = Sandbox::new();
    let absolute = sandbox.path("absolute/classes.dex").display().to_string();
    let odd = ["../classes2.dex", "../../victim", "..\\victim", "C:/victim", "a/../b", &absolute];
    let mut all = Vec::from_iter(odd.map(|name| (name, Stored, &b"from the archive"[..])));
    all.push(("classes.dex", DEFLATED, HELLO));
    sandbox.write("app.apk", archive(&all));
    sandbox.write("victim", "mine");
    sandbox.write("keep.pro", "-keep class Main { *; }");
    sandbox.optimize("app.apk -o deep/directory --keep-rules keep.pro");
    sandbox.optimize("app.apk -o deep/out.apk --keep-rules keep.pro");

    assert_eq!(sandbox.list("."), ["app.apk", "deep", "hello.dex", "keep.pro", "victim"]);
    assert_eq!(sandbox.list("deep"), ["directory", "out.apk"]);
    assert_eq!(sandbox.list("deep/directory"), ["classes.dex"]);
    assert_eq!(sandbox.text("victim"), "mine");
    assert_eq!(names(&entries(&sandbox.read("deep/out.apk")))[..odd.len()], odd);
}

#[test]
fn the_name_of_an_entry_stays_plain_text_in_a_message() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.jar", archive(&[("a\nerror: \x1b[2J.class", Stored, b"no class")]));
    let place = "bad.jar!a\u{fffd}error: \u{fffd}[2J.class: ";
    sandbox.refuses("hello.dex -o out --lib bad.jar", 1, &[place]);
}

#[cfg(unix)]
#[test]
fn a_library_may_have_a_drive_letter_or_a_space_in_its_path() {
    let sandbox = Sandbox::new();
    sandbox
        .write("C:\\Android Sdk/android 34.jar", archive(&[("classes.dex", Stored, &numbered(2))]));
    let mut command = sandbox.command("optimize hello.dex -o out --lib");
    assert!(command.arg("C:\\Android Sdk/android 34.jar").output().unwrap().status.success());
}

/// A limit on the size of files stops a run in the middle of a write: by an error like that of a
/// full disk if its signal is ignored, and else by killing it.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_the_old_outputs_and_no_new_one() {
    let sandbox = Sandbox::new();
    sandbox.write("small/app.apk", archive(&[("classes.dex", Stored, HELLO)]));
    let old = ["old/classes.dex", "old/classes2.dex", "old.apk", "mapping.txt"];
    old.iter().for_each(|name| sandbox.write(name, "old"));
    let listing = || [sandbox.list("."), sandbox.list("old")].concat();
    let before = listing();
    // The mapping is written first, and is smaller than the app.
    sandbox.optimize("small/app.apk -o small/out --mapping-out small/mapping.txt");
    let mapping_blocks = sandbox.text("small/mapping.txt").len().div_ceil(512);
    let outputs = ["old", "old.apk", "new", "new.apk"];
    let cases = outputs.map(|it| [(it, 1, "mapping.txt"), (it, mapping_blocks, it)]).concat();
    for (trap, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        for &(output, blocks, failing) in &cases {
            let script = format!(
                "{trap} ulimit -c 0; ulimit -f {blocks}; \
                 exec \"$0\" optimize small/app.apk -o {output} --mapping-out mapping.txt"
            );
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_dexhone")]);
            let ended = shell.current_dir(sandbox.path(".")).output().unwrap();
            assert_eq!(ended.status.code(), status, "{ended:?}");
            assert!(old.iter().all(|name| sandbox.text(name) == "old"), "{script}");

            let mut after = listing();
            match status {
                Some(_) => {
                    assert!(contains(&ended.stderr, &format!("{failing}: cannot be written")))
                }
                None => after.retain(|name| !name.starts_with(".dexhone-")),
            }
            assert_eq!(after, before, "{script}");
        }
    }
    sandbox.optimize("small/app.apk -o old");
    sandbox.run("verify old", 0);
}
