//! What a file keeps, drops, orders and shares.

use proptest::prelude::*;

use super::sample::{BODY, MARKER, sample};
use super::*;

#[test]
fn a_file_reads_back_as_it_was_built() {
    let bytes = sample();
    let (names, file) = reread(&bytes);
    let show = |ty: TypeId| names.show(ty).to_string();
    let [b, a] = &file.classes[..] else { panic!("not two classes") };
    assert_eq!([a.ty, b.ty, a.superclass.unwrap()].map(show), ["LA;", "LB;", "LB;"]);
    assert_eq!(a.interfaces, [TypeId::CLONEABLE]);
    assert_eq!(names.string(a.source_file.unwrap()), b"A.java");
    assert_eq!(names.string(file.info.markers[0]), MARKER.as_bytes());

    let values: Vec<_> = a.fields.iter().map(|field| field.value.clone()).collect();
    assert_eq!(values, [Some(EncodedValue::Int(0)), Some(EncodedValue::Long(-1)), None]);
    let annotation = |set: &Annotations| set.as_ref().map(|set| show(set[0].value.ty));
    assert_eq!(annotation(&a.annotations).unwrap(), "LOnClass;");
    let big = &a.methods[0];
    assert!(Arc::ptr_eq(
        a.fields[1].annotations.as_ref().unwrap(),
        big.annotations.as_ref().unwrap()
    ));
    let parameters: Vec<_> = big.parameter_annotations.iter().map(annotation).collect();
    assert_eq!(parameters, [None, Some("LOnParameter;".to_owned())]);
    assert_eq!(text(&names, codes(&file)[0]), BODY);
    assert_eq!(lines(&codes(&file)[1].decode().unwrap()), [9, 10]);
}

#[test]
fn the_version_stays() {
    let names = &mut Names::default();
    for (version, magic) in
        [(35, b"dex\n035\0"), (37, b"dex\n037\0"), (38, b"dex\n038\0"), (39, b"dex\n039\0")]
    {
        let bytes = written(
            names,
            &DexFile { info: FileInfo::new(version, Vec::new()), classes: Vec::new() },
        );
        assert_eq!((&bytes[..8], reread(&bytes).1.info.version), (&magic[..], version));
    }
}

#[test]
fn the_bytes_depend_on_neither_other_files_nor_threads() {
    let names = &mut Names::default();
    let other =
        code(names, "sget-wide v0, LA;->j:J\nconst-string v0, \"local\"\ncheck-cast v0, LZ;");
    let other = file_of(names, [other]);
    let inputs = [written(names, &other), sample()];
    for threads in [1, 3] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut names = Names::default();
            let files = read(&mut names, &[&inputs[0], &inputs[1]]).unwrap();
            assert_eq!(files[0].classes[0].ty, files[1].classes[1].ty);
            assert_eq!([0, 1].map(|it| written(&names, &files[it])), inputs);
        });
    }
}

#[test]
fn what_nothing_uses_any_more_is_dropped() {
    let bytes = sample();
    let (names, mut file) = reread(&bytes);
    file.classes.pop();
    let bytes = written(&names, &file);
    let header_ids_and_map = 0x70 + 3 * 4 + 2 * 4 + 32 + 4 + 6 * 12;
    let strings = "LB;Ljava/lang/Object;".len() + MARKER.len() + 3 * 2;
    assert_eq!(bytes.len(), header_ids_and_map + strings.next_multiple_of(4));
}

#[test]
fn supertypes_come_first_however_deep_and_a_cycle_keeps_its_order() {
    let names = &mut Names::default();
    let order = |names: &Names<'_>, classes| {
        let bytes = written(names, &file(classes));
        let (names, file) = try_read(&bytes).unwrap();
        file.classes.iter().map(|class| names.show(class.ty).to_string()).collect::<Vec<_>>()
    };
    let [mut a, b, c, mut d] = ["LA;", "LB;", "LC;", "LD;"].map(|it| class(names, it, Vec::new()));
    (a.superclass, a.interfaces) = (Some(d.ty), vec![c.ty]);
    assert_eq!(order(names, vec![a.clone(), b, c, d.clone()]), ["LD;", "LC;", "LA;", "LB;"]);
    d.superclass = Some(a.ty);
    assert_eq!(order(names, vec![a.clone(), d.clone()]), ["LA;", "LD;"]);
    assert_eq!(order(names, vec![d, a]), ["LD;", "LA;"]);

    let link = |depth: u32| Class {
        superclass: names.parse_type(&format!("LC{};", depth + 1)),
        ..class(names, &format!("LC{depth};"), Vec::new())
    };
    let chain = (0..60_000).map(link).collect();
    assert_eq!(order(names, chain)[..2], ["LC59999;", "LC59998;"]);
}

#[test]
fn a_class_or_member_defined_twice_is_not_written() {
    let names = &mut Names::default();
    let mut a = class(names, "LA;", Vec::new());
    let error = |names: &Names<'_>, classes| {
        write_file(names, &file(classes), WriteOptions::default()).unwrap_err().to_string()
    };
    assert_eq!(error(names, vec![a.clone(), a.clone()]), "LA; is defined twice");
    a.fields = vec![field(names, "LA;->f:I", None); 2];
    assert_eq!(error(names, vec![a]), "LA;->f:I is defined twice");
}

#[test]
fn equal_code_is_shared_on_request_or_as_it_was_and_never_with_a_super_call() {
    let names = &mut Names::default();
    let plain = code(names, "return-void");
    let calls_super = code(names, "invoke-super {v0}, LB;->m()V");
    let other_line = with_debug(plain.clone(), &[1, 0, 0], false);
    let file = file_of(names, [plain.clone(), plain, other_line, calls_super.clone(), calls_super]);
    let sharing =
        |bytes| codes(&reread(bytes).1).into_iter().map(Code::shares_item).collect::<Vec<_>>();
    let apart = written(names, &file);
    let together = write_file(names, &file, WriteOptions { share_code: true }).unwrap();
    assert_eq!(sharing(&apart), [false; 5]);
    assert_eq!(sharing(&together), [true, true, false, false, false]);

    // Equal replacements of a shared item are shared again, and a lone one is not.
    let (mut names, mut file) = reread(&together);
    let throwing = body(&mut names, "throw v0");
    for (position, expected) in [(0, false), (1, true)] {
        let code = &mut file.classes[0].methods[position].code;
        *code = Some(assemble(&mut names, &throwing, code.as_ref()).unwrap());
        assert_eq!(codes(&reread(&written(&names, &file)).1)[0].shares_item(), expected);
    }
}

#[test]
fn sorted_code_has_its_parts_first_and_like_items_side_by_side() {
    let names = &mut Names::default();
    let texts = ["throw v0", "nop\nreturn-void", "throw v0", "return-void", "nop\nnop\nthrow v0"];
    let items = texts.map(|text| code(names, text));
    let mut file = file_of(names, items);
    let startup = file.classes[0].methods[4].id;
    let parts = [(startup, 0)].into_iter().collect();
    file.info.layout.order_code(crate::dex::CodeOrder { parts, clusters: false });
    let bytes = written(names, &file);
    let file = reread(&bytes).1;
    let codes = codes(&file);
    let mut order: Vec<usize> = (0..codes.len()).collect();
    order.sort_by_key(|&method| codes[method].extent().start);
    assert_eq!(order, [4, 3, 0, 2, 1]);
}

#[test]
fn replaced_code_keeps_its_place_and_new_code_goes_last() {
    let names = &mut Names::default();
    let mut placed = |offset| {
        let origin = super::super::code::Origin { offset, shared: false };
        Code { origin, ..code(names, "return-void") }
    };
    let placed = [placed(30), placed(10), placed(20)];
    let file = file_of(names, placed);
    let bytes = written(names, &file);
    let (mut names, mut file) = reread(&bytes);
    let longer = body(&mut names, "nop\nnop\nreturn-void");
    let methods = &mut file.classes[0].methods;
    methods[1].code = Some(assemble(&mut names, &longer, None).unwrap());
    methods[2].code = Some(assemble(&mut names, &longer, methods[2].code.as_ref()).unwrap());
    let sizes = [2, 0].map(|it| codes(&file)[it].item_bytes() as u32);

    let bytes = written(&names, &file);
    let offsets: Vec<_> = codes(&reread(&bytes).1).iter().map(|code| code.origin.offset).collect();
    assert_eq!([offsets[0], offsets[1]], [offsets[2] + sizes[0], offsets[0] + sizes[1]]);
}

#[test]
fn assembled_code_knows_its_size_in_the_file() {
    let names = &mut Names::default();
    let catches = (0..8).map(|it| format!(".catch LE{it}; {{:a .. :b}} :b\n")).collect::<String>();
    let new = code(names, &format!(":a\nthrow v0\n:b\nreturn-void\n{catches}"));
    let file = file_of(names, [new.clone()]);
    let bytes = written(names, &file);
    let (mut names, file) = reread(&bytes);
    let original = codes(&file)[0];
    let again = assemble(&mut names, &original.decode().unwrap(), Some(original)).unwrap();
    assert_eq!([original, &again, &new].map(Code::item_bytes), [48, 48, 64]);
}

#[test]
fn the_min_api_is_the_lowest_that_a_marker_gives() {
    let level = |markers: &[&'static str]| {
        let mut names = Names::default();
        let markers = markers.iter().map(|it| names.intern_string(it.as_bytes())).collect();
        let bytes =
            written(&names, &DexFile { info: FileInfo::new(39, markers), classes: Vec::new() });
        let (names, file) = reread(&bytes);
        file.info.min_api(&names)
    };
    assert_eq!(level(&[MARKER, r#"~~D8{"min-api":24}"#, r#"~~L8{"min-api":30}"#]), Some(24));
    assert_eq!(level(&["~~", "~~D8{", r#"~~~{"min-api":1}"#, r#"~~R8{"backend":"cf"}"#]), None);
}

#[test]
fn equal_call_sites_stay_apart_and_share_their_array() {
    let names = &mut Names::default();
    let bootstrap = names.parse_method_handle("invoke-static@LB;->link()V").unwrap();
    let proto = names.parse_proto("()V").unwrap();
    for name in [StringId::INIT, StringId::CLINIT, StringId::INIT] {
        names.add_call_site(CallSite { bootstrap, name, proto, arguments: Vec::new() });
    }
    let calls = [0, 1, 2].map(|it| format!("invoke-custom {{}}, call_site{it}\n")).concat();
    let code = code(names, &calls);
    let file = file_of(names, [code]);
    let bytes = written(names, &file);
    assert_eq!(reread(&bytes).0.count(IdKind::CallSite), 3);
    // Their table follows the one class definition.
    let table = bytes::u32_at(&bytes, 100) as usize + 32;
    let [first, second, third] = [0, 4, 8].map(|at| bytes::u32_at(&bytes, table + at));
    assert!(first == third && first != second);
}

/// UTF-16 units, many of them where the length of their encoding changes.
fn tail() -> impl Strategy<Value = Vec<u16>> {
    prop::collection::vec(prop_oneof![0..3u16, 0x7e..0x82u16, any::<u16>()], 0..4)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn numbers_of_every_length_read_back(bits: i64, shift in 0..64u32) {
        use EncodedValue::*;
        let (low, high) = (bits >> shift, (bits as u64) << shift);
        let value = Array(vec![
            Byte(low as i8), Short(low as i16), Char(low as u16), Int(low as i32), Long(low),
            Float((high >> 32) as u32), Double(high),
        ]);
        let names = &mut Names::default();
        let annotations = annotated(names, "LB;", value.clone());
        let file = file(vec![Class { annotations, ..class(names, "LA;", Vec::new()) }]);
        let bytes = written(names, &file);
        let set = reread(&bytes).1.classes.remove(0).annotations.unwrap();
        assert_eq!(set[0].value.elements[0].1, value);

        let mut leb = Vec::new();
        leb.put_uleb(low as u32);
        leb.put_sleb(low as i32);
        let mut cursor = bytes::Cursor::new(&leb, 0);
        assert_eq!((cursor.uleb(), cursor.sleb()), (Ok(low as u32), Ok(low as i32)));
        assert_eq!(cursor.at, leb.len());
    }

    #[test]
    fn strings_sort_by_their_utf16_units(prefix in 0..20usize, tails in [tail(), tail()]) {
        let [left, right] = tails.map(|tail| [vec![0x61; prefix], tail].concat());
        let [left_bytes, right_bytes] = [&left, &right].map(|units| mutf8::encode(units.clone()));
        assert!(mutf8::is_valid(&left_bytes));
        assert_eq!(mutf8::units(&left_bytes).collect::<Vec<_>>(), left);
        assert_eq!(mutf8::compare(&left_bytes, &right_bytes), left.cmp(&right));
    }
}
