use std::collections::BTreeMap;

use super::binary::{DexRecord, Version};
use super::pattern::matches;
use super::wire::{Writer, inflate};
use super::*;

const HELLO: &[u8] = include_bytes!("../../samples/hello.dex");
const CLEAN: &str = "La/B;\nHSPLa/B;->run(I[[La/é𝒳;)V\nHL**->**(**)**\n[La/B;\n";

#[test]
fn text_is_printed_as_it_was_read() {
    let rules = parse(CLEAN.as_bytes()).unwrap();
    assert_eq!(rules[1].method.as_ref().unwrap().1, Flags::all());
    assert_eq!(print(&rules), CLEAN);
}

#[test]
fn text_may_be_saved_in_any_way() {
    for text in [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\n\u{feff}")),
        format!("# A comment\n\n \t{}", CLEAN.replace('\n', "\t # why (not)->\n\t")),
        CLEAN.replace("HSP", "PSHH").replace(")V", ")V+La/B;La/C;"),
    ] {
        assert_eq!(print(&parse(text.as_bytes()).unwrap()), CLEAN, "{text:?}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (line, problem) in [
        (&b"com.example.Main"[..], "a rule starts with"),
        (b"Lcom.example.Main;", "a rule starts with"),
        (b"La/B", "a rule starts with"),
        (b"XLa/B;->f()V", "a rule starts with"),
        (b"HSP", "a rule starts with"),
        (b"SLa/B;", "a class takes no flags"),
        (b"La/B;->f()V", "a method needs flags"),
        (b"HLa/B;->f", "the method is malformed"),
        (b"HLa/B;->()V", "the method is malformed"),
        (b"HLa/B;->f()", "the method is malformed"),
        (b"HLa/B;->f(int)V", "the method is malformed"),
        (b"HLa/B;->f(La/B)V", "the method is malformed"),
        (b"HLa/B;->f([)V", "the method is malformed"),
        (b"HLa/B;->f()VHLa/B;->g()V", "the method is malformed"),
        (b"La/B; La/C;", "there is white space"),
        (b"La/\xe9;", "the text is not UTF-8"),
    ] {
        let message = parse(&[b"La/B;\r\n\r\n", line].concat()).unwrap_err().to_string();
        assert!(message.starts_with(&format!("3: {problem}")), "{message}");
    }
    assert!(parse(b"pro\x00010\x00").unwrap_err().to_string().contains("binary"));
}

#[test]
fn wildcards() {
    for (pattern, text, expected) in [
        ("La/*;", "La/B$C;", true),
        ("La/*;", "La/b/C;", false),
        ("La/*", "La/B;", false),
        ("La/**", "La/b/C;", true),
        ("La/**;", "Lab/C;", false),
        ("L**/C;", "La/b/C;", true),
        ("La/?;", "La/é;", true),
        ("La/??;", "La/é;", false),
        ("La?B;", "La/B;", false),
        ("La/B;?", "La/B;", false),
        ("*(*)V", "<init>(I[J)V", true),
        ("*(*)V", "run(La/B;)V", false),
        ("**()**", "run(I)V", false),
        ("get*(**)**", "get()La/B;", true),
        (&format!("{}b", "**a".repeat(40)), &"a".repeat(200), false),
    ] {
        assert_eq!(matches(pattern.as_bytes(), text.as_bytes()), expected, "{pattern} {text}");
    }
}

fn sample(version: Version) -> Binary {
    let file = DexRecord {
        key: b"k".to_vec(),
        checksum: 0x0403_0201,
        method_count: 5,
        type_count: if version == Version::V015 { 9 } else { 0 },
        methods: BTreeMap::from([(1, Flags::HOT), (4, Flags::HOT | Flags::POST_STARTUP)]),
        types: vec![2, 7],
        definitions: Vec::new(),
    };
    Binary { version, files: vec![file] }
}

/// The body of a file whose header, sizes included, has so many bytes.
fn body(file: &[u8], header: usize) -> Vec<u8> {
    let word = |at| u32::from_le_bytes(*file[at..].first_chunk().unwrap()) as usize;
    assert_eq!(word(header - 4), file.len() - header);
    inflate(&file[header..], word(header - 8)).unwrap()
}

const HEADER_010: [u8; 17] = [1, 0, 2, 0, 8, 0, 0, 0, 1, 2, 3, 4, 5, 0, 0, 0, b'k'];
const HOT: [u8; 8] = [1, 0, 0, 0, 3, 0, 0, 0];
const TYPES: [u8; 4] = [2, 0, 5, 0];

#[test]
fn version_010_has_the_bytes_of_the_format() {
    let bytes = sample(Version::V010).write().unwrap();
    assert!(bytes.starts_with(b"pro\x00010\x00\x01"));
    assert_eq!(body(&bytes, 17), [&HEADER_010[..], &HOT, &TYPES, &[0, 2]].concat());
    assert_eq!(Binary::read(&bytes), Ok(sample(Version::V010)));
}

#[test]
fn version_015_has_a_bitmap_only_for_the_flags_in_use() {
    let bytes = sample(Version::V015).write().unwrap();
    let word = |at| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()) as usize;
    let section = |index: usize| {
        let [kind, offset, packed, size] = [0, 4, 8, 12].map(|at| word(12 + 16 * index + at));
        let packed = &bytes[offset..][..packed];
        (kind, if size == 0 { packed.to_vec() } else { inflate(packed, size).unwrap() })
    };
    assert!(bytes.starts_with(b"pro\x00015\x00\x03\0\0\0"));
    assert_eq!(section(0), (0, vec![1, 0, 1, 2, 3, 4, 9, 0, 0, 0, 5, 0, 0, 0, 1, 0, b'k']));
    assert_eq!(section(1), (2, [&[0, 0, 2, 0], &TYPES[..]].concat()));
    assert_eq!(section(2), (3, [&[0, 0, 11, 0, 0, 0, 5, 0, 0x10], &HOT[..]].concat()));
    assert_eq!(Binary::read(&bytes), Ok(sample(Version::V015)));
}

#[test]
fn metadata_has_the_bytes_of_the_format() {
    let mut binary = sample(Version::V015);
    binary.files[0].definitions = vec![1, 4];
    let [old, new] = [MetadataVersion::V001, MetadataVersion::V002].map(|version| {
        let bytes = binary.write_metadata(version);
        assert_eq!(MetadataVersion::of(&bytes), Ok(version));
        bytes
    });
    assert!(old.starts_with(b"prm\x00001\x00\x01") && new.starts_with(b"prm\x00002\x00\x01\0"));
    assert_eq!(body(&old, 17), [1, 0, 2, 0, b'k', 1, 0, 3, 0]);
    assert_eq!(body(&new, 18), [0, 0, 1, 0, b'k', 9, 0, 0, 0, 2, 0, 1, 0, 3, 0]);
}

#[test]
fn inline_caches_are_read_past() {
    let caches = [1, 0, 2, 0, 9, 0, 7, 12, 0, 1, 0, 2, 5, 0, 6, 0, 3, 0, 0, 0];
    let mut body = Writer([&HEADER_010[..], &caches, &TYPES, &[0, 2]].concat());
    body.0[4] = caches.len() as u8;
    let mut file = Writer(b"pro\x00010\x00\x01".to_vec());
    assert_eq!(Binary::read(&file.compressed(&body).0), Ok(sample(Version::V010)));
}

#[test]
fn a_damaged_or_unknown_file_is_refused() {
    for version in [Version::V010, Version::V015] {
        let bytes = sample(version).write().unwrap();
        for at in 0..bytes.len() {
            assert_eq!(Binary::read(&bytes[..at]), Err(BinaryError::Damaged), "{at}");
            let mut changed = bytes.clone();
            changed[at] ^= 0xff;
            assert_ne!(Binary::read(&changed), Ok(sample(version)), "{at}");
        }
    }
    assert_eq!(Binary::read(b"pro\x00016\x00"), Err(BinaryError::Version("016".into())));
    let crowded = Binary { version: Version::V010, files: vec![DexRecord::default(); 256] };
    assert_eq!(crowded.write(), Err(BinaryError::TooManyFiles));
}

#[test]
fn only_what_a_file_defines_is_compiled_and_only_its_own_bytes_decompile_it() {
    let rules = parse(b"SL**->area()D\nHL**-><init>()V\nLMain$C*;\nLjava/lang/Object;").unwrap();
    let mut binary = compile(Version::V010, &Matcher::new(&rules), vec![(b"k".to_vec(), HELLO)]);
    let mut found = decompile(binary.clone(), &[HELLO]);
    found.rules.retain(|rule| rule.class != b"LMain$Shape;");
    found.rules.sort();
    let expected = "LMain$Calculator;\nHLMain$Calculator;-><init>()V\n\
        LMain$Circle;\nSLMain$Circle;->area()D\nSLMain$Rectangle;->area()D\n\
        HLMain;-><init>()V\n";
    assert_eq!((print(&found.rules).as_str(), found.keys), (expected, vec![Some(b"k".to_vec())]));

    let mut out_of_range = binary.clone();
    out_of_range.files[0].methods.insert(9999, Flags::HOT);
    binary.files[0].checksum ^= 1;
    for stale in [binary, out_of_range] {
        let found = decompile(stale, &[HELLO]);
        assert_eq!(
            (found.rules.len(), found.keys, found.stale),
            (0, vec![None], vec![b"k".to_vec()])
        );
    }
}

#[test]
fn a_small_file_cannot_ask_for_much_memory_or_time() {
    let zeros = |size: usize| {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut encoder, &vec![0; size]).unwrap();
        inflate(&encoder.finish().unwrap(), size).map(|bytes| bytes.len())
    };
    assert_eq!([zeros(64 << 20), zeros((64 << 20) + 1)], [Ok(64 << 20), Err(BinaryError::Damaged)]);

    let with_records = |count: usize| {
        let list = [1, 0, 1, 2, 3, 4, 9, 0, 0, 0, 5, 0, 0, 0, 0, 0];
        let methods = [0, 0, 3, 0, 0, 0, 2, 0, 0x1f].repeat(count);
        let mut file = Writer(b"pro\x00015\x00".to_vec());
        for word in [2, 0, 44, list.len(), 0, 3, 44 + list.len(), methods.len(), 0] {
            file.int::<4>(word);
        }
        Binary::read(&file.bytes(&list).bytes(&methods).0).map(|it| it.files[0].methods.len())
    };
    assert_eq!([with_records(1), with_records(2)], [Ok(5), Err(BinaryError::Damaged)]);
}
