//! Files that are broken by accident or by design.

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::dex::bytes::u32_at;
use crate::dex::header::{self, Section};
use crate::dex::read::Problem;

fn problem(bytes: &[u8]) -> Option<Problem> {
    try_read(bytes).err().map(|error| error.problem)
}

/// The sample with `new` at `at`, and a checksum to match.
fn patched(at: usize, new: &[u8]) -> Vec<u8> {
    let mut bytes = sample();
    bytes[at..at + new.len()].copy_from_slice(new);
    sealed(&bytes)
}

fn table(bytes: &[u8], section: Section) -> usize {
    u32_at(bytes, section.header_field().unwrap() + 4) as usize
}

#[test]
fn a_bad_header_is_named() {
    let good = sample();
    assert_eq!(problem(b""), Some(Problem::NotDex));
    assert_eq!(problem(b"PK\x03\x04 is an archive"), Some(Problem::NotDex));
    for version in [34, 36, 40, 41] {
        let bytes = patched(4, format!("{version:03}").as_bytes());
        assert_eq!(problem(&bytes), Some(Problem::Version(version)));
    }
    for length in 8..good.len() {
        assert!(matches!(problem(&good[..length]), Some(Problem::CutShort(_))), "{length}");
    }
    assert_eq!(problem(&[&good[..], &[0]].concat()), Some(Problem::TrailingBytes));
    let mut flipped = good;
    flipped[200] ^= 1;
    assert!(matches!(problem(&flipped), Some(Problem::Checksum { .. })));
}

#[test]
fn the_error_names_the_first_bad_file_and_the_place() {
    let (good, bad) = (sample(), patched(header::BYTES, &[0, 0, 0, 1]));
    let error = read(&mut Names::default(), &[&good, &bad, b""]).unwrap_err();
    assert_eq!(error.file, 1);
    assert_eq!(error.to_string(), "at offset 0x70: the offset 0x1000000 is out of range");
}

#[test]
fn bad_counts_indexes_and_names_are_refused() {
    let good = sample();
    let [types, methods, classes] =
        [Section::TypeIds, Section::MethodIds, Section::ClassDefs].map(|it| table(&good, it));
    let find = |text: &[u8]| good.windows(text.len()).position(|it| it == text).unwrap();
    for (at, new, expected) in [
        (56, &[0xff; 4][..], Problem::Overrun),
        (types, &[0, 1], Problem::Index(IdKind::String, 256)),
        (methods + 2, &[99], Problem::Index(IdKind::Proto, 99)),
        (classes + 8, &[99, 0, 0, 0], Problem::Index(IdKind::Type, 99)),
        (types + 4, &good[types..types + 4], Problem::Order(IdKind::Type)),
        (find(b"A.java"), b"z", Problem::Order(IdKind::String)),
        (find(b"Object;"), b"Ob.", Problem::Descriptor),
        (find(b".java"), &[0xff], Problem::Invalid("a string is not MUTF-8 of the stated length")),
        (
            classes + 32,
            &good[classes..classes + 4],
            Problem::Invalid("a class defines a member of another class"),
        ),
        (
            classes + 32,
            &good[classes..classes + 32],
            Problem::Invalid("a duplicate class: the file defines it twice"),
        ),
    ] {
        assert_eq!(problem(&patched(at, new)), Some(expected));
    }
    for descriptor in ["", "X", "[V", "II", "L;", "LA", "La//b;", "La;b;", "["] {
        assert!(!is_descriptor(descriptor.as_bytes()), "{descriptor}");
    }
}

#[test]
fn hidden_api_flags_are_only_for_libraries() {
    let last_of_map = sample().len() - 12;
    let bytes = patched(last_of_map, &(Section::HiddenApi as u16).to_le_bytes());
    assert_eq!(problem(&bytes), Some(Problem::HiddenApi));
    assert_eq!(LibraryFile::open(0, &bytes).unwrap().descriptors().unwrap().len(), 2);
}

#[test]
fn values_nest_64_deep() {
    let nested = |depth| {
        let names = &mut Names::default();
        let value =
            (0..depth).fold(EncodedValue::Null, |inner, _| EncodedValue::Array(vec![inner]));
        let annotations = annotated(names, "LB;", value);
        let file = file(vec![Class { annotations, ..class(names, "LA;", Vec::new()) }]);
        problem(&written(names, &file))
    };
    assert_eq!([nested(64), nested(65)], [None, Some(Problem::Nesting)]);
}

#[test]
fn annotations_and_their_elements_do_not_repeat() {
    let names = &mut Names::default();
    let [b, c] = ["LB;", "LC;"].map(|ty| names.parse_type(ty).unwrap());
    let [x, y] = [b"x", b"y"].map(|name| names.intern_string(&name[..]));
    let flat = |ty, keys: &[StringId]| EncodedAnnotation {
        ty,
        elements: keys.iter().map(|&key| (key, EncodedValue::Null)).collect(),
    };
    let holding =
        |inner| EncodedAnnotation { ty: b, elements: vec![(x, EncodedValue::Annotation(inner))] };
    let types = Some(Problem::Invalid("a set has two annotations of one type"));
    let elements = Some(Problem::Invalid("an annotation has two elements of one name"));
    for (set, expected) in [
        (vec![holding(flat(b, &[x])), flat(c, &[y, x])], None),
        (vec![flat(b, &[x]), flat(c, &[x]), flat(b, &[y])], types),
        (vec![flat(b, &[x]), flat(b, &[x])], types),
        (vec![flat(b, &[x, y, x])], elements),
        (vec![holding(flat(c, &[y, y]))], elements),
    ] {
        let set = set.into_iter().map(|value| Annotation { visibility: 1, value });
        let class = Class { annotations: Some(set.collect()), ..class(names, "LA;", Vec::new()) };
        assert_eq!(problem(&written(names, &file(vec![class]))), expected);
    }
}

#[test]
fn a_large_item_shared_without_end_is_refused() {
    let names = &mut Names::default();
    let shared = |names: &Names<'_>, file| {
        problem(&write_file(names, &file, WriteOptions { share_code: true }).unwrap())
    };
    let long = code(names, &"nop\n".repeat(10_000));
    let idle =
        with_debug(code(names, "nop"), &[&[1, 0][..], &[0x07; 20_000], &[0]].concat(), false);
    for code in [long, idle] {
        let file = file_of(names, vec![code; 200]);
        assert_eq!(shared(names, file), Some(Problem::Expansion));
    }

    let big = EncodedValue::Array(vec![EncodedValue::Null; 20_000]);
    let set = annotated(names, "LB;", big.clone());
    let mut each = |edit: &dyn Fn(&mut Names<'_>, &mut Class<'_>, &str)| {
        let class = |it| {
            let name = format!("LC{it};");
            let mut class = class(names, &name, Vec::new());
            edit(names, &mut class, &name);
            class
        };
        let file = file((0..200).map(class).collect());
        shared(names, file)
    };
    let interfaces = each(&|_, class, _| class.interfaces = vec![TypeId::CLONEABLE; 10_000]);
    let values = each(&|names, class, name| {
        class.fields.push(field(names, &format!("{name}->f:[I"), Some(big.clone())));
    });
    assert_eq!([interfaces, values], [Some(Problem::Expansion); 2]);
    // A set is shared in memory too, so it costs nothing.
    assert_eq!(each(&|_, class, _| class.annotations = set.clone()), None);
}

#[test]
fn no_change_of_one_byte_causes_a_panic() {
    let good = sample();
    let mut taken = 0;
    for at in header::FILE_SIZE_AT..good.len() {
        for new in [0, 0x7f, 0xff, good[at].wrapping_add(1), good[at].wrapping_sub(1)] {
            let mut bytes = good.clone();
            bytes[at] = new;
            taken += usize::from(new != good[at] && crate::fuzzing::dex(&bytes));
        }
    }
    assert!(taken > good.len(), "too few changes got past the reader to test what follows it");
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn no_change_of_several_bytes_causes_a_panic(
        start: Index,
        changes in prop::collection::vec((0..24usize, any::<u8>()), 1..5),
    ) {
        let mut bytes = sample();
        let start = start.index(bytes.len() - 24);
        changes.into_iter().for_each(|(distance, new)| bytes[start + distance] = new);
        crate::fuzzing::dex(&bytes);
    }
}
