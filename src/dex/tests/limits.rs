//! Files at the limits of the format, and one past them.

use super::*;
use crate::dex::debug::{DebugOp, DebugProgram};

/// Writes a file whose one annotation names `count` ids, and gives how many of their kind it has.
fn with_ids(
    kind: IdKind,
    count: usize,
    mut value: impl FnMut(&mut Names<'_>, usize) -> Option<EncodedValue>,
) -> Result<usize, WriteError> {
    let names = &mut Names::default();
    let values = (0..count).map(|it| value(names, it).unwrap()).collect();
    let annotations = annotated(names, "LA;", EncodedValue::Array(values));
    let a = Class { annotations, superclass: None, ..class(names, "LA;", Vec::new()) };
    let bytes = write_file(names, &file(vec![a]), WriteOptions::default())?;
    reread(&bytes);
    Ok(bytes::u32_at(&bytes, 56 + 8 * kind as usize) as usize)
}

fn assert_limit(
    kind: IdKind,
    limit: usize,
    value: fn(&mut Names<'_>, usize) -> Option<EncodedValue>,
) {
    for count in 65_535..=limit {
        assert_eq!(with_ids(kind, count, value), Ok(count));
    }
    let count = limit + 1;
    assert_eq!(with_ids(kind, count, value), Err(WriteError::TooMany { kind, count, limit }));
}

#[test]
fn a_file_holds_65536_methods() {
    assert_limit(IdKind::Method, 65_536, |names, it| {
        names.parse_method(&format!("LA;->m{it}()V")).map(EncodedValue::Method)
    });
}

#[test]
fn a_file_holds_65536_fields() {
    assert_limit(IdKind::Field, 65_536, |names, it| {
        names.parse_field(&format!("LA;->f{it}:I")).map(EncodedValue::Field)
    });
}

#[test]
fn a_file_holds_65535_types() {
    assert_limit(IdKind::Type, 65_535, |names, it| {
        names
            .parse_type(&format!("LA{};", it.to_string().trim_start_matches('0')))
            .map(EncodedValue::Type)
    });
}

#[test]
fn a_file_holds_65535_protos() {
    assert_limit(IdKind::Proto, 65_535, |names, it| {
        names
            .parse_proto(&format!("(LP{};)LR{};", it % 256, it / 256))
            .map(EncodedValue::MethodType)
    });
}

#[test]
fn an_instruction_can_name_the_last_method() {
    let names = &mut Names::default();
    let calls = (0..65_535).map(|it| format!("invoke-static {{}}, LB;->m{it}()V\n"));
    let code = code(names, &calls.collect::<String>());
    let expected = text(names, &code);
    let file = file_of(names, [code]);
    let bytes = written(names, &file);
    let (names, file) = reread(&bytes);
    assert!(units(codes(&file)[0]).contains(&0xffff));
    assert!(text(&names, codes(&file)[0]) == expected);
}

#[test]
fn long_and_odd_strings_are_kept() {
    let names = &mut Names::default();
    let mut strings: Vec<_> =
        (100..400).map(|it| format!("\"{}\"", it.to_string().repeat(20_000))).collect();
    strings.extend([r#""\u0000""#, r#""\u0001""#, r#""a\udc00\ud800""#, r#""""#].map(String::from));
    let loads: String =
        strings.iter().map(|string| format!("const-string v0, {string}\n")).collect();
    let code = code(names, &loads);
    let file = file_of(names, [code]);
    let bytes = written(names, &file);
    let (names, file) = reread(&bytes);
    for (insn, string) in codes(&file)[0].decode().unwrap().insns.iter().zip(strings) {
        assert!(insn.show(&names).to_string() == format!("const-string v0, {string}"));
    }
}

#[test]
fn arrays_have_up_to_255_dimensions() {
    let array = |dimensions| "[".repeat(dimensions) + "LA;";
    let value = |names: &mut Names<'_>, it| names.parse_type(&array(it)).map(EncodedValue::Type);
    assert_eq!(with_ids(IdKind::Type, 256, value), Ok(256));
    assert!(!is_descriptor(array(256).as_bytes()));
}

/// Writes the code into a file with so many other strings that `"z"` needs 32 bits and `""` 16.
fn among_many_strings(names: &mut Names<'_>, code: Code<'_>) -> Result<Vec<u8>, WriteError> {
    let mut file = file_of(names, [code]);
    let strings = (0..66_000).map(|it| names.intern_string(format!("s{it}").into_bytes()));
    let strings = EncodedValue::Array(strings.map(EncodedValue::String).collect());
    file.classes[0].annotations = annotated(names, "LA;", strings);
    write_file(names, &file, WriteOptions::default())
}

#[test]
fn a_string_past_65535_moves_branches_tries_and_lines() {
    let names = &mut Names::default();
    let source = format!(
        ":a\nconst-string v0, \"\"\ngoto :c\n.line 3\nconst-string v0, \"z\"\n\
        :b\n.line 5\nthrow v0\n{}\
        :c\npacked-switch v0, {{0 -> :b}}\n.catch LE; {{:a .. :b}} :c",
        "nop\n".repeat(123),
    );
    let narrow = code(names, &source);
    assert_eq!(narrow.debug_bytes(), 0);
    let expected =
        text(names, &narrow).replace(" v0, \"z", "/jumbo v0, \"z").replace("goto", "goto/16");
    let bytes = among_many_strings(names, narrow).unwrap();
    let (mut names, file) = reread(&bytes);
    let wide = codes(&file)[0];
    assert_eq!(text(&names, wide), expected);

    // Code that is generated anew asks for the short form, but must count the long one.
    let short = body(&mut names, &source);
    assert_eq!(assemble(&mut names, &short, Some(wide)).unwrap().item_bytes(), wide.item_bytes());
}

#[test]
fn a_string_past_65535_moves_locals() {
    let names = &mut Names::default();
    let code = code(names, "const-string v0, \"z\"\ncheck-cast v0, LB;\nreturn-void");
    // Line 9 at 0. At 2, line 10 and v0 as `z` of type `B`, which ends at 4.
    let code = with_debug(code, &[9, 0, 0x0e, 0x2d, 0x03, 0, 1, 1, 0x01, 2, 0x05, 0, 0], true);
    let bytes = among_many_strings(names, code).unwrap();
    let (names, file) = reread(&bytes);
    let code = codes(&file)[0];
    let steps: Vec<_> =
        DebugProgram::new(&code.debug.as_ref().unwrap().bytes).steps(drop).collect();
    let [
        _,
        DebugOp::Entry { address: 3, line: 1 },
        DebugOp::Note { names: [name, ty, _], .. },
        DebugOp::AdvanceAddress(2),
        _,
    ] = steps[..]
    else {
        panic!("the steps did not move with the code")
    };
    assert_eq!(names.string(code.ids.get(name - 1).unwrap()), b"z");
    assert_eq!(names.descriptor(code.ids.get(ty - 1).unwrap()), b"LB;");
}

#[test]
fn code_that_cannot_be_decoded_is_never_given_a_truncated_index() {
    let names = &mut Names::default();
    let junk = with_units(&code(names, "const-string v0, \"z\""), &[0x1a, 0, 0x0e, 0x3e]);
    assert!(matches!(among_many_strings(names, junk), Err(WriteError::Immovable { .. })));
}
