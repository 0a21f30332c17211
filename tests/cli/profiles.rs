//! Baseline profiles, as text and inside archives.

use std::io::{Read, Write};

use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use serde_json::json;

use crate::make::*;
use crate::sandbox::Sandbox;

const PROFILE: &str = "assets/dexopt/baseline.prof";
const METADATA: &str = "assets/dexopt/baseline.profm";

const RULES: &str =
    "HSLMain;->main([Ljava/lang/String;)V\nLMain$C*;\nPLMain$*;->area()D\nLj$/**;\n";
const EXPANDED: &str = "LMain$Calculator;\nLMain$Circle;\nPLMain$Circle;->area()D\n\
    PLMain$Rectangle;->area()D\nPLMain$Shape;->area()D\nHSLMain;->main([Ljava/lang/String;)V\n";

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()) as usize
}

/// The index of the one method that has this short name.
fn method_index(dex: &[u8], name: &str) -> u16 {
    let name_of = |method: usize| {
        let string = word(dex, word(dex, 92) + 8 * method + 4);
        &dex[word(dex, word(dex, 60) + 4 * string) + 1..]
    };
    let name = format!("{name}\0");
    (0..word(dex, 88)).find(|&it| name_of(it).starts_with(name.as_bytes())).unwrap() as u16
}

/// The inflated part of a profile of version 010, in which each file has one hot method.
pub fn body(files: &[(&str, &[u8], &str)]) -> Vec<u8> {
    let (mut headers, mut data) = (Vec::new(), Vec::new());
    for &(key, dex, method) in files {
        let mut crc = flate2::Crc::new();
        crc.update(dex);
        let methods = word(dex, 88);
        headers.extend(
            [key.len() as u32, 4, crc.sum(), methods as u32].map(u32::to_le_bytes).concat(),
        );
        headers.extend(key.as_bytes());
        data.extend(u32::from(method_index(dex, method)).to_le_bytes());
        data.extend(vec![0; methods.div_ceil(4)]);
    }
    [headers, data].concat()
}

pub fn profile(files: &[(&str, &[u8], &str)]) -> Vec<u8> {
    let body = body(files);
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&body).unwrap();
    let stream = encoder.finish().unwrap();
    let sizes = [body.len(), stream.len()].map(|size| (size as u32).to_le_bytes()).concat();
    [&b"pro\x00010\x00"[..], &[files.len() as u8], &sizes, &stream].concat()
}

/// What follows a header of this length.
pub fn inflated(file: &[u8], header: usize) -> Vec<u8> {
    let mut body = Vec::new();
    ZlibDecoder::new(&file[header..]).read_to_end(&mut body).unwrap();
    body
}

#[test]
fn text_comes_out_by_name_with_the_rules_for_other_classes() {
    let sandbox = Sandbox::new();
    let saved = format!("\u{feff}# Startup\r\n\t{}", RULES.replace('\n', " # why\r\n\r\n"));
    for text in [RULES, &saved] {
        sandbox.write("in.txt", text);
        let report = sandbox.optimize("hello.dex -o out --profile-in in.txt --profile-out out.txt");
        assert_eq!(sandbox.text("out.txt"), format!("{EXPANDED}Lj$/**;\n"));
        assert_eq!(report["warnings"], json!([]));
    }
}

#[test]
fn a_bad_or_unrelated_text_profile_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.txt", "LMain;\r\n\r\nLMain;->main()V\r\n");
    let flags = "hello.dex -o out --profile-out out.txt --profile-in";
    sandbox.refuses(&format!("{flags} bad.txt"), 1, &["bad.txt:3: a method needs flags"]);
    sandbox.refuses(&format!("{flags} gone.txt"), 1, &["gone.txt: cannot be read"]);
    sandbox.write("other.txt", "Lcom/example/Main;");
    let report = sandbox.optimize(&format!("{flags} other.txt"));
    assert!(report["warnings"][0].as_str().unwrap().starts_with("other.txt: no rule names"));
}

#[test]
fn a_binary_profile_is_about_the_bytes_that_were_written_whether_new_or_old() {
    let sandbox = Sandbox::new();
    sandbox.optimize("hello.dex -o settled --only none");
    let (first, second) = (sandbox.read("settled/classes.dex"), without_marker(&numbered(2)));
    for keys in [["classes.dex", "classes2.dex"], ["base.apk", "base.apk!classes2.dex"]] {
        let old = profile(&[(keys[0], &first, "main"), (keys[1], &second, "fibonacci")]);
        let app = archive(&[
            (PROFILE, Stored, &old),
            (METADATA, Stored, b"prm\x00002\x00"),
            ("classes.dex", Stored, &first),
            ("classes2.dex", Stored, &second),
        ]);
        sandbox.write("app.apk", app);
        let report = sandbox.optimize("app.apk -o out.apk --only none --profile-out out.txt");
        assert_eq!(report["warnings"], json!([]));
        let text = "HLM002;->fibonacci(I)J\nHLMain;->main([Ljava/lang/String;)V\n";
        assert_eq!(sandbox.text("out.txt"), text);

        let [new, metadata, one, two] = &entries(&sandbox.read("out.apk"))[..] else { panic!() };
        assert!(one.bytes == first && two.bytes != second);
        let expected = body(&[(keys[0], &one.bytes, "main"), (keys[1], &two.bytes, "fibonacci")]);
        assert_eq!((new.method, inflated(&new.bytes, 17)), (Stored, expected));
        let record = |index: u8, dex: &[u8]| {
            let key = keys[usize::from(index)].as_bytes();
            [&[index, 0, key.len() as u8, 0], key, &dex[64..68], &[0, 0]].concat()
        };
        assert_eq!(
            inflated(&metadata.bytes, 18),
            [record(0, &first), record(1, &two.bytes)].concat()
        );
    }
}

#[test]
fn text_is_added_to_the_binary_profiles_which_keep_their_versions() {
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", RULES);
    let words = [1u32, 0, 28, 2, 0].map(u32::to_le_bytes).concat();
    let empty_015 = [&b"pro\x00015\x00"[..], &words, &[0, 0]].concat();
    for (name, empty) in [(PROFILE, profile(&[])), ("assets/art-profile/baseline.prof", empty_015)]
    {
        sandbox
            .write("app.apk", archive(&[(name, Stored, &empty), ("classes.dex", Stored, HELLO)]));
        sandbox.optimize("app.apk -o once.apk --profile-in in.txt");
        assert_eq!(entries(&sandbox.read("once.apk"))[0].bytes[..8], empty[..8]);
        sandbox.optimize("once.apk -o out --profile-out out.txt");
        assert_eq!(sandbox.text("out.txt"), EXPANDED);
    }
}

#[test]
fn a_profile_that_cannot_be_read_is_carried_over_with_a_warning() {
    let sandbox = Sandbox::new();
    let dex = without_marker(HELLO);
    let (sound, metadata) = (profile(&[("classes.dex", &dex, "main")]), &b"prm\x00002\x00"[..]);
    for (old, metadata, why) in [
        (&b"pro\x00099\x00"[..], metadata, "does not know its version, 099"),
        (&sound[..sound.len() - 1], metadata, "damaged"),
        (&profile(&[("classes.dex", HELLO, "main")]), metadata, "stale already"),
        (&sound, b"prm\x00003\x00", "metadata, Dexhone does not know its version, 003"),
    ] {
        let app =
            [(PROFILE, Stored, old), (METADATA, Stored, metadata), ("classes.dex", Stored, &dex)];
        sandbox.write("app.apk", archive(&app));
        let warning =
            sandbox.optimize("app.apk -o once.apk --only none")["warnings"][0].to_string();
        assert!(
            warning.contains("baseline.prof is not rewritten") && warning.contains(why),
            "{warning}"
        );
        let after = entries(&sandbox.read("once.apk"));
        assert_eq!((&after[0].bytes[..], &after[1].bytes[..]), (old, metadata));

        // It gets no worse when the dex stays the same.
        assert_eq!(sandbox.optimize("once.apk -o twice.apk --only none")["warnings"], json!([]));
        assert_eq!(sandbox.read("twice.apk"), sandbox.read("once.apk"));
    }
}

#[test]
fn the_sound_part_of_a_partly_stale_profile_is_rewritten() {
    let sandbox = Sandbox::new();
    let dex = without_marker(HELLO);
    let old = profile(&[("classes.dex", &dex, "main"), ("classes2.dex", &numbered(2), "main")]);
    sandbox.write("app.apk", archive(&[(PROFILE, Stored, &old), ("classes.dex", Stored, &dex)]));
    let report = sandbox.optimize("app.apk -o out.apk");
    assert!(report["warnings"][0].as_str().unwrap().contains("classes2.dex was stale already"));
    let after = entries(&sandbox.read("out.apk"));
    assert_eq!(inflated(&after[0].bytes, 17), body(&[("classes.dex", &after[1].bytes, "main")]));
}
