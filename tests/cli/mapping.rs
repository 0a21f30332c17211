//! `--mapping-in` and `--mapping-out`.

use proguard::{ProguardMapper, StackFrame};
use sha2::{Digest, Sha256};

use crate::make::{HELLO, Stored, UNDEFINED_OPCODE, archive, contains, entries, with_opcode};
use crate::sandbox::Sandbox;

const MAPPING: &str = "\
# compiler: R8
shop.Box -> Main$Rectangle:
# {\"id\":\"sourceFile\",\"fileName\":\"Box.kt\"}
    int wide -> width
    1:99:int shop.Side.length():7:7 -> area
    1:99:double size():12 -> area
";

/// Returns the mapping that it writes to `NAME.txt`, beside the folder `NAME`.
fn compose(sandbox: &Sandbox, name: &str, args: &str) -> String {
    sandbox.optimize(&format!("{args} -o {name} --mapping-out {name}.txt"));
    String::from_utf8(sandbox.read(&format!("{name}.txt"))).unwrap()
}

/// The frames of line 1 of `Rectangle.area`, all of which is one line of the source.
fn area_frames(mapping: &str) -> Vec<String> {
    let (mapper, frame) =
        (ProguardMapper::from(mapping), StackFrame::new("Main$Rectangle", "area", 1));
    mapper.remap_frame(&frame).map(|frame| frame.to_string()).collect()
}

#[test]
fn without_an_input_the_mapping_leads_to_the_names_and_lines_of_the_dex() {
    let sandbox = Sandbox::new();
    let mapping = compose(&sandbox, "out", "hello.dex --only none");
    assert_eq!(area_frames(&mapping), ["at Main$Rectangle.area(Main.java:26)"]);
    assert!(sandbox.read("out/classes.dex").len() < HELLO.len());
}

#[test]
fn code_that_cannot_be_decoded_is_mapped_like_any_other() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.dex", with_opcode(UNDEFINED_OPCODE));
    let mapping = compose(&sandbox, "out", "odd.dex");
    assert_eq!(area_frames(&mapping), ["at Main$Rectangle.area(Main.java:26)"]);
}

#[test]
fn the_header_and_the_marker_hold_the_hash_of_the_text() {
    let sandbox = Sandbox::new();
    let mapping = compose(&sandbox, "out", "hello.dex");
    let (header, rest) = mapping.split_once("# pg_map_hash: SHA-256 ").unwrap();
    let (hash, body) = rest.split_once('\n').unwrap();
    assert_eq!(hash, Sha256::digest(body).iter().map(|it| format!("{it:02x}")).collect::<String>());
    let id = &hash[..7];
    assert!(header.ends_with(&format!("# pg_map_id: {id}\n")), "{header}");
    assert!(contains(&sandbox.read("out/classes.dex"), &format!("\"pg-map-id\":\"{id}\"")));
}

#[test]
fn neither_threads_nor_the_way_a_mapping_was_saved_change_the_result() {
    let sandbox = Sandbox::new();
    sandbox.write("clean.map", MAPPING);
    let clean = compose(&sandbox, "clean", "hello.dex --mapping-in clean.map --threads 1");
    assert_eq!(
        area_frames(&clean),
        ["at shop.Side.length(Side.kt:7)", "at shop.Box.size(Box.kt:12)"]
    );
    assert!(clean.contains("\n    int wide -> width\n"), "{clean}");

    let saved = MAPPING.replace("    ", "\t").replace('\n', "\r\n# A remark.\r\n\r\n");
    sandbox.write("saved.map", format!("\u{feff}{saved}"));
    assert_eq!(compose(&sandbox, "saved", "hello.dex --mapping-in saved.map --threads 3"), clean);
    assert!(sandbox.read("saved/classes.dex") == sandbox.read("clean/classes.dex"));
}

#[test]
fn a_malformed_mapping_or_that_of_another_build_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.map", &MAPPING[..MAPPING.len() - 9]);
    sandbox.refuses("hello.dex -o out --mapping-in cut.map", 1, &["cut.map:6: expected `->`"]);

    let whole = compose(&sandbox, "first", "hello.dex");
    sandbox.write("cut.map", &whole[..whole.trim_end().rfind('\n').unwrap()]);
    let says = ["cut.map:4: the text does not match its pg_map_hash", "as R8 or ProGuard wrote it"];
    sandbox.refuses("first -o out --mapping-in cut.map", 1, &says);

    sandbox.write("other.map", "# pg_map_id: 1234567\n");
    let args = "first -o out --mapping-in other.map";
    sandbox.refuses(args, 1, &["other.map: its pg_map_id is 1234567", "the same build"]);
    sandbox.write("other.map", "");
    sandbox.refuses(args, 1, &["other.map: it is empty"]);
}

#[test]
fn a_run_without_a_mapping_tells_about_how_much_one_would_save() {
    let sandbox = Sandbox::new();
    let without = sandbox.optimize("hello.dex -o plain");
    compose(&sandbox, "out", "hello.dex");
    let saved = sandbox.read("plain/classes.dex").len() - sandbox.read("out/classes.dex").len();
    let told = without["bytes_left_behind"].as_u64().unwrap() as usize;
    assert!((saved / 2..saved * 2).contains(&told), "{told} bytes were told, {saved} saved");
}

#[test]
fn a_partitioned_mapping_says_what_the_text_does() {
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", MAPPING);
    let text =
        compose(&sandbox, "one", "hello.dex --mapping-in in.txt --partitioned-mapping-out one.prt");
    sandbox.optimize("hello.dex -o named --mapping-in in.txt --mapping-out named.prt");
    assert_eq!(sandbox.read("named.prt"), sandbox.read("one.prt"));
    let partitions = entries(&sandbox.read("one.prt"));
    let partition = partitions.iter().find(|it| it.name == "Main$Rectangle").unwrap();
    assert!(partition.bytes.starts_with(b"shop.Box -> Main$Rectangle:\n"));
    assert!(contains(text.as_bytes(), str::from_utf8(&partition.bytes).unwrap()));

    let [of_text, of_partitions] = ["txt", "prt"].map(|extension| {
        let mapping = compose(&sandbox, extension, &format!("one --mapping-in one.{extension}"));
        (mapping, sandbox.read(&format!("{extension}/classes.dex")))
    });
    assert_eq!(of_text, of_partitions);

    let others = partitions.iter().filter(|it| it.name != partition.name);
    let others: Vec<_> = others.map(|it| (&*it.name, Stored, &*it.bytes)).collect();
    sandbox.write("lacking.prt", archive(&others));
    sandbox.write("emptied.prt", archive(&[others, vec![(&partition.name, Stored, b"")]].concat()));
    sandbox.write("cut.prt", &sandbox.read("one.prt")[..200]);
    sandbox.write("app.zip", archive(&[("classes.dex", Stored, HELLO)]));
    for (name, part) in [
        ("lacking.prt", "without the entry Main$Rectangle"),
        ("emptied.prt", "does not match its pg_map_hash"),
        ("cut.prt", "cut short"),
        ("app.zip", "without the entry METADATA"),
    ] {
        sandbox.refuses(&format!("one -o out --mapping-in {name}"), 1, &[name, part]);
    }
}

#[test]
fn a_crash_reporters_id_is_pointed_out_once_the_mapping_changes() {
    let sandbox = Sandbox::new();
    let id = r#"<application><meta-data android:name="com.bugsnag.android.BUILD_UUID" android:value="a"/></application>"#;
    let app = archive(&[
        ("AndroidManifest.xml", Stored, &sandbox.compiled_manifest(r#"package="a.b""#, id, false)),
        ("assets/sentry-debug-meta.properties", Stored, b"io.sentry.ProguardUuids=1234"),
        ("classes.dex", Stored, HELLO),
    ]);
    sandbox.write("app.apk", app);
    assert_eq!(sandbox.optimize("app.apk -o out.apk")["warnings"].to_string(), "[]");
    let warnings =
        sandbox.optimize("app.apk -o out.apk --mapping-out out.txt")["warnings"].to_string();
    assert!(["Sentry finds", "Bugsnag finds"].iter().all(|it| warnings.contains(it)), "{warnings}");
    assert!(!warnings.contains("Crashlytics"), "{warnings}");
}
