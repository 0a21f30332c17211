use sha2::{Digest, Sha256};

use super::*;

const R8: &str = r#"# compiler: R8
# common_typos_disable
# {"id":"com.android.tools.r8.mapping","version":"2.2"}
# pg_map_id: 1234567
shop.Cart -> a:
# {"id":"sourceFile","fileName":"Cart.kt"}
    shop.Cart[] next -> a
      # {"id":"com.android.tools.r8.residualsignature","signature":"Ljava/lang/Object;"}
    1:3:int shop.Item.price():7:9 -> a
    1:3:int total(shop.Cart,int):20 -> a
      # {"id":"com.android.tools.r8.rewriteFrame","conditions":["throws(LE;)"],"actions":["removeInnerFrames(1)"]}
      # {"id":"com.android.tools.r8.residualsignature","signature":"(La;)I"}
    4:6:int total(shop.Cart,int):0:0 -> a
      # {"id":"com.android.tools.r8.outlineCallsite","positions":{"2":7,"10":8},"outline":"Lb;a()V"}
    7:7:void shop.Item.check():30:30 -> a
    8:8:void shop.Item.check():31:31 -> a
    9:9:void clear() -> a
      # {"id":"com.android.tools.r8.synthesized"}
      # {"id":"org.example.other","positions":"any"}
"#;

fn read(text: &str) -> Mapping {
    Mapping::read("map.txt", text.as_bytes()).unwrap()
}

fn entries(mapping: &Mapping) -> String {
    let mut text = String::new();
    let entries = mapping.classes.iter().flat_map(|class| class.entries().iter());
    entries.for_each(|entry| entry.write(&mut text));
    text
}

fn source_name(mapping: &Mapping, name: &str, descriptor: &str) -> Option<String> {
    let member = mapping.class(b"La;")?.member(name.as_bytes(), descriptor.as_bytes())?;
    Some(member.source.name.to_owned())
}

#[test]
fn entries_are_written_as_they_were_read() {
    let mapping = read(R8);
    assert_eq!(entries(&mapping), R8[R8.find("    shop.Cart[]").unwrap()..]);
    assert_eq!(mapping.id.as_deref(), Some("1234567"));
    assert_eq!(mapping.header, ["compiler: R8", "common_typos_disable"]);
    assert_eq!(mapping.classes[0].source_file(), Some("Cart.kt"));
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    let clean = read(R8);
    for text in [
        R8.replace('\n', "\r\n"),
        R8.replace('\n', "\r"),
        format!("\u{feff}{}", R8.trim_end()),
        R8.replace("    ", "\t").replace(" -> ", "\t->\t").replace("Cart,int", "Cart, int"),
        R8.replace('\n', " \n\n# A remark: none.\n").replace("-> a ", "-> a # why"),
        R8.replace(
            r#"{"id":"com.android.tools.r8.synthesized"}"#,
            "{ id: 'com.android.tools.r8.synthesized' }",
        ),
    ] {
        let mapping = read(&text);
        assert_eq!(entries(&mapping), entries(&clean), "{text}");
        assert_eq!((&mapping.id, &mapping.header), (&clean.id, &clean.header));
    }
}

#[test]
fn members_are_found_by_their_descriptor_in_the_dex() {
    let mapping = read(R8);
    let found = |descriptor| source_name(&mapping, "a", descriptor);
    assert_eq!(found("Ljava/lang/Object;").unwrap(), "next");
    assert_eq!(found("(La;)I").unwrap(), "total");
    // Not `check`, whose lines only an outline selects.
    assert_eq!(found("()V").unwrap(), "clear");
    assert_eq!(found("(La;I)I"), None);
    assert_eq!(mapping.source_type(b"[[La;"), "shop.Cart[][]");
    assert_eq!(mapping.source_type(b"[I"), "int[]");
}

#[test]
fn proguard_gives_no_descriptors_and_may_give_overloads_one_line() {
    let mapping = read(
        "shop.Cart -> a:\n 5:5:void add(shop.Cart[]) -> a\n 5:5:void put(int) -> a\n \
         void drop(long) -> b\n int caf\u{e9}\u{1f600} -> \u{1f600}\n",
    );
    assert_eq!(source_name(&mapping, "a", "([La;)V").unwrap(), "add");
    assert_eq!(source_name(&mapping, "a", "(I)V").unwrap(), "put");
    assert_eq!(source_name(&mapping, "a", "()V"), None);
    assert_eq!(source_name(&mapping, "b", "()V").unwrap(), "drop");
    let field = mapping.classes[0].member(&cesu8::to_java_cesu8("\u{1f600}"), b"I");
    assert_eq!(field.unwrap().source.name, "caf\u{e9}\u{1f600}");
}

#[test]
fn a_record_counts_from_the_version_that_brought_it() {
    let class = |name| format!("{name} -> {name}:\n# {}\n", Record::Synthesized);
    let version = |it| format!("# {{'id':'com.android.tools.r8.mapping','version':'{it}'}}\n");
    let text = [class("a"), version("1.0"), class("b"), version("3.1"), class("c")].concat();
    let mapping = read(&text);
    assert_eq!(mapping.classes.iter().map(|it| it.records.len()).collect::<Vec<_>>(), [0, 1, 1]);
    assert_eq!(mapping.newer_version.as_deref(), Some("3.1"));
}

#[test]
fn a_text_of_many_pieces_is_read_as_one() {
    const CLASSES: usize = 9000;
    let class = |it| {
        let members = format!("    1:1:void \u{e9}{}(int,long):{it} -> a\n", "x".repeat(300));
        format!("C{it} -> c{it}:\n{members}      # {}\n", Record::Synthesized)
    };
    let mut parts = Vec::from_iter((0..CLASSES).map(class));
    parts.insert(CLASSES / 2, "# {'id':'com.android.tools.r8.mapping','version':'2.2'}\n".into());
    for end in ["\n", "\r\n", "\r"] {
        let mapping = read(&parts.concat().replace('\n', end));
        assert!(!Arc::ptr_eq(&mapping.classes[0].table, &mapping.classes[CLASSES / 2].table));
        assert_eq!(mapping.classes.len(), CLASSES);
        for (index, class) in mapping.classes.iter().enumerate() {
            let member = class.member(b"a", b"(IJ)V").unwrap();
            assert_eq!(member.entries.outermost().source_lines, SourceLines::Call(index as u32));
            assert_eq!(member.is_synthesized, index >= CLASSES / 2);
        }
    }
    for index in [CLASSES / 2, CLASSES] {
        parts[index] += "    int count\n";
    }
    let error = Mapping::read("map.txt", parts.concat().as_bytes()).err().unwrap();
    assert!(
        error.to_string().starts_with(&format!("map.txt:{}: ", 3 * CLASSES / 2 + 2)),
        "{error}"
    );
}

#[test]
fn a_malformed_line_is_named() {
    for (line, problem) in [
        (&b"  int count"[..], "expected `->`"),
        (b"  int count ->", "expected a name after `->`"),
        (b"  count -> a", "expected a type and a name"),
        (b"B -> b", "expected a type and a name"),
        (b"  3:void run() -> a", "expected two lines"),
        (b"  3:x:void run() -> a", "expected a line number"),
        (b"  3:99999999999:void run() -> a", "expected a line number"),
        (b"  3:4:void run -> a", "expected `(`"),
        (b"  void run(int -> a", "expected `)`"),
        (b"  void run(int,) -> a", "expected a type on each side"),
        (b"  void run() 4 -> a", "expected `:` or `->`"),
        (b" -> b:", "expected a class"),
        (b"# {'id':'sourceFile'}", "expected `fileName`"),
        (b"B -> a:\n int x -> y", "a second class is mapped to a"),
        (b"  int caf\xe9 -> a", "the text is not UTF-8"),
    ] {
        let text = [b"A -> a:\r\n  int x -> y\r\n", line].concat();
        let message = Mapping::read("map.txt", &text).err().unwrap().to_string();
        assert!(message.starts_with(&format!("map.txt:3: {problem}")), "{message}");
    }
}

#[test]
fn a_record_cannot_nest_until_the_stack_overflows() {
    let nested = |depth: usize| {
        let (open, close) = ("[".repeat(depth - 1), "]".repeat(depth - 1));
        let text = format!("A -> a:\n# {{'x':{open}{close},'id':'com.android.tools.r8.mapping'}}");
        Mapping::read("map.txt", text.as_bytes()).err().map(|error| error.to_string())
    };
    assert_eq!(nested(512), None);
    for depth in [513, 200_000] {
        assert!(nested(depth).unwrap().starts_with("map.txt:2: expected a record of at most 512"));
    }
}

/// [`R8`] with the hash of its classes on line 5.
fn hashed() -> String {
    let (header, body) = R8.split_at(R8.find("shop.Cart -> a:").unwrap());
    format!("{header}# {HASH_PREFIX}{}\n{body}", hash_text(Sha256::new_with_prefix(body)))
}

#[test]
fn the_hash_holds_however_the_file_was_saved_and_whatever_was_appended() {
    let text = hashed();
    assert!(!read(R8).is_whole);
    for text in [
        text.clone(),
        format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end()),
        text.replace('\n', "\r"),
        text.replace("    ", "\t").replace(" -> ", "\t->\t"),
        text.replace('\n', " \n\n# A remark.\n").replace("-> a ", "-> a # why"),
        text.clone() + "\n# The desugared library\nj$.time.Clock -> j$.time.a:\n    int b -> a\n",
        text.clone() + "Other -> b:\n",
    ] {
        assert!(read(&text).is_whole, "{text}");
    }
}

#[test]
fn a_text_that_is_cut_after_any_line_or_edited_fails_its_hash() {
    let text = hashed();
    let cuts = text.match_indices('\n').skip(4).map(|(end, _)| text[..=end].to_owned());
    for bad in cuts.filter(|it| *it != text).chain([text.replace(":7:9", ":7:8")]) {
        let error = Mapping::read("map.txt", bad.as_bytes()).err().expect(&bad).to_string();
        assert!(error.starts_with("map.txt:5: the text does not match its pg_map_hash"), "{error}");
    }
}

fn partitions_of(text: &str) -> FxHashMap<String, Vec<u8>> {
    let entry = |name: &str, bytes: &[u8]| (name.to_owned(), bytes.to_vec());
    partitions::split("map.txt", text.as_bytes(), entry).unwrap().into_iter().collect()
}

#[test]
fn a_partition_has_the_source_files_of_what_was_inlined_and_joins_without_them() {
    let text =
        format!("{R8}shop.Item -> p.b:\n# {{\"id\":\"sourceFile\",\"fileName\":\"Item.kt\"}}\n");
    let entries = partitions_of(&text);
    let record = r#"# {"id":"partitionSourceFiles","fileNameMappings":{"shop.Item":"Item.kt"}}"#;
    assert!(entries["a"].starts_with(format!("{record}\nshop.Cart -> a:\n").as_bytes()));
    assert!(entries["METADATA"].starts_with(b"\xaa\xa8\0\x01\0\x032.2\0\0\0\x05a;p.b"));
    assert!(entries["METADATA"].ends_with(b"\0\x01\0\0\0\x03\np\n"));
    assert_eq!(partitions::join(|name| Some(entries.get(name)?)).unwrap(), text.as_bytes());
}

#[test]
fn metadata_that_is_cut_anywhere_is_refused() {
    let entries = partitions_of(R8);
    for length in 0..entries["METADATA"].len() {
        let cut = |name: &str| {
            Some(&entries[name][..]).map(|it| if name == "a" { it } else { &it[..length] })
        };
        assert_eq!(partitions::join(cut), Err(partitions::JoinError::Metadata));
    }
}

#[test]
fn the_hash_of_merged_partitions_is_not_that_of_their_text() {
    let with_id = |id: &str| R8.replace("1234567\n", &format!("{id}\n# {HASH_PREFIX}abcdef\n"));
    assert!(Mapping::read_joined("map.prt", with_id("123").as_bytes()).unwrap().is_whole);
    assert!(Mapping::read_joined("map.prt", with_id("abc").as_bytes()).is_err());
}
