//! Files at exactly a limit, and one reference more.

use std::ops::Range;

use super::*;
use crate::dex::{
    Access, Annotation, Class, DexFile, EncodedAnnotation, EncodedValue, FileInfo, Names, StringId,
    WriteError, WriteOptions,
};
use crate::profile;
use crate::program::Library;

/// The reference of a kind with this number. Types are named `LT7;`.
fn reference(names: &mut Names<'_>, kind: IdKind, number: usize) -> Mention {
    let reference = match kind {
        IdKind::Type => names.parse_type(&format!("LT{number};")).map(Mention::Type),
        IdKind::Field => names.parse_field(&format!("LX;->f{number}:I")).map(Mention::Field),
        IdKind::Method => names.parse_method(&format!("LX;->m{number}()V")).map(Mention::Method),
        _ => {
            let text = format!("LX;->m(LP{};)LR{};", number % 256, number / 256);
            names.parse_method(&text).map(Mention::Method)
        }
    };
    reference.unwrap()
}

/// A class that names itself and these, and nothing else.
fn class(names: &mut Names<'_>, name: &str, kind: IdKind, numbers: Range<usize>) -> Class<'static> {
    let ty = names.parse_type(name).unwrap();
    let values = numbers.map(|number| match reference(names, kind, number) {
        Mention::Type(id) => EncodedValue::Type(id),
        Mention::Field(id) => EncodedValue::Field(id),
        Mention::Method(id) => EncodedValue::Method(id),
    });
    let elements = vec![(StringId::INIT, EncodedValue::Array(values.collect()))];
    let annotation = Annotation { visibility: 1, value: EncodedAnnotation { ty, elements } };
    Class {
        ty,
        file: 0,
        access: Access::PUBLIC,
        superclass: None,
        interfaces: Vec::new(),
        source_file: None,
        annotations: Some([annotation].into()),
        fields: Vec::new(),
        methods: Vec::new(),
    }
}

type Content<'c> = &'c [(&'c str, Range<usize>)];

fn program(kind: IdKind, files: &[(u16, Content<'_>)]) -> Program<'static> {
    let mut names = Names::default();
    let dex = files.iter().map(|(_, classes)| DexFile {
        info: FileInfo::new(35, Vec::new()),
        classes: classes.iter().map(|it| class(&mut names, it.0, kind, it.1.clone())).collect(),
    });
    let dex = dex.collect();
    Program::new(names, dex, files.iter().map(|it| it.0).collect(), Library::default()).unwrap()
}

/// Replaces what a class names, as a pass would that asks nobody.
fn rewrite(program: &mut Program<'_>, at: (usize, usize), kind: IdKind, numbers: Range<usize>) {
    let old = program.classes.iter_mut().filter(|it| it.file == at.0).nth(at.1).unwrap();
    let name = program.names.show(old.ty).to_string();
    old.annotations = class(&mut program.names, &name, kind, numbers).annotations;
}

/// Each file's module and classes.
fn layout(program: &Program<'_>) -> String {
    let files = program.classes_by_file().into_iter().enumerate().map(|(file, classes)| {
        let names = classes.iter().map(|class| program.names.show(class.ty).to_string());
        format!("{}:{}", program.module(file), names.collect::<String>())
    });
    files.collect::<Vec<_>>().join(" ")
}

fn write(program: &Program<'_>, file: usize) -> Result<(), WriteError> {
    program.write(file, WriteOptions::default()).map(drop)
}

fn limit_types(program: &mut Program<'_>, limit: usize) {
    set_limits(program, IdLimits { types: Some(limit), fields: None });
}

fn set_limits(program: &mut Program<'_>, limits: IdLimits) {
    let facts = (0..program.files.len()).map(|file| InputFacts {
        type_count: program.ids_in(file).count(IdKind::Type),
        field_count: program.ids_in(file).count(IdKind::Field),
        is_startup: false,
    });
    program.set_budget(limits, facts.collect());
}

#[test]
fn a_full_file_refuses_one_more_reference_or_gives_up_a_class() {
    use IdKind::*;
    // The two classes are types too.
    for (kind, limit, full) in [
        (Method, 65_536, 65_536),
        (Field, 65_536, 65_536),
        (Proto, 65_535, 65_535),
        (Type, 65_535, 65_533),
    ] {
        let mut program = program(kind, &[(0, &[("LA;", 0..40_000), ("LB;", 40_000..full - 1)])]);
        let [old, last, extra] =
            [0, full - 1, full].map(|it| reference(&mut program.names, kind, it));
        let mut room = Room::of(&program, 0);
        assert!(!room.take(&program, &[last, extra]), "{kind}");
        assert!(room.take(&program, &[last, last]), "{kind}");
        assert!(!room.take(&program, &[extra]), "{kind}");
        assert!(room.take(&program, &[old, last]), "{kind}");

        rewrite(&mut program, (0, 1), kind, 40_000..full);
        assert_eq!((program.fit_files(), program.is_restructured()), (0, false));
        assert_eq!(write(&program, 0), Ok(()));

        rewrite(&mut program, (0, 1), kind, 40_000..full + 1);
        assert_eq!(write(&program, 0), Err(WriteError::TooMany { kind, count: limit + 1, limit }));
        assert_eq!((program.fit_files(), program.is_restructured()), (1, true));
        assert_eq!(layout(&program), "0:LA; 0:LB;");
        assert_eq!((write(&program, 0), write(&program, 1)), (Ok(()), Ok(())));
    }
}

#[test]
fn a_member_needs_room_for_the_types_in_its_signature() {
    let mut program = program(IdKind::Type, &[(0, &[("LA;", 0..8)])]);
    limit_types(&mut program, 10);
    let [two_new, one_new] = ["LA;->m(LT8;)LT9;", "LA;->m(LT8;)LT1;"]
        .map(|text| Mention::Method(program.names.parse_method(text).unwrap()));
    let field = Mention::Field(program.names.parse_field("LA;->f:[LT1;").unwrap());
    let mut room = Room::of(&program, 0);
    assert_eq!(
        [two_new, one_new, field].map(|it| room.take(&program, &[it])),
        [false, true, false]
    );
}

#[test]
fn an_input_past_the_limit_of_old_devices_stays_but_gets_no_worse() {
    for (types, moved) in [(32_767, 0), (32_768, 1), (40_000, 1)] {
        let mut program = program(IdKind::Type, &[(0, &[("LA;", 0..types - 2), ("LB;", 0..1)])]);
        limit_types(&mut program, 32_768);
        assert_eq!(program.fit_files(), 0);
        let extra = reference(&mut program.names, IdKind::Type, types);
        assert_eq!(Room::of(&program, 0).take(&program, &[extra]), moved == 0);
        rewrite(&mut program, (0, 1), IdKind::Type, types..types + 1);
        assert_eq!(program.fit_files(), moved, "{types}");
    }
}

#[test]
fn no_field_comes_to_have_the_last_id() {
    let limited = || {
        let mut program = program(IdKind::Field, &[(0, &[("LA;", 0..65_535), ("LB;", 0..1)])]);
        set_limits(&mut program, IdLimits { types: None, fields: Some(65_535) });
        program
    };
    let mut below = limited();
    let extra = reference(&mut below.names, IdKind::Field, 65_535);
    assert!(!Room::of(&below, 0).take(&below, &[extra]));
    rewrite(&mut below, (0, 1), IdKind::Field, 65_535..65_536);
    assert_eq!((below.fit_files(), layout(&below)), (1, "0:LA; 0:LB;".into()));

    let mut full = limited();
    rewrite(&mut full, (0, 1), IdKind::Field, 65_535..65_536);
    set_limits(&mut full, IdLimits { types: None, fields: Some(65_535) });
    assert_eq!(full.fit_files(), 0);
    full.note_removal();
    assert_eq!(full.fit_files(), 1);
}

/// A base of two files and a feature, where `LA;` has just overfilled the first file.
fn overfilled(second: Range<usize>) -> Program<'static> {
    let first = [("LA;", 0..1), ("LB;", 10..13), ("LC;", 20..23)];
    let mut program =
        program(IdKind::Type, &[(0, &first), (0, &[("LD;", second)]), (1, &[("LF;", 0..0)])]);
    limit_types(&mut program, 10);
    rewrite(&mut program, (0, 0), IdKind::Type, 0..2);
    program
}

#[test]
fn classes_move_to_the_last_file_of_their_own_module_or_to_a_new_one() {
    let mut roomy = overfilled(30..35);
    roomy.files[0].version = 38;
    roomy.fit_files();
    assert_eq!(layout(&roomy), "0:LA;LB; 0:LD;LC; 1:LF;");
    assert_eq!(roomy.files[1].version, 38);

    let (full, mut for_startup) = (overfilled(30..36), overfilled(30..35));
    for_startup.budget.inputs[1].is_startup = true;
    for mut program in [full, for_startup] {
        program.fit_files();
        assert_eq!(layout(&program), "0:LA;LB; 0:LD; 1:LF; 0:LC;");
    }
}

#[test]
fn startup_classes_stay_and_keep_their_order() {
    let mut program = overfilled(30..35);
    program.add_profile(&profile::parse(b"LC;").unwrap());
    program.fit_files();
    assert_eq!(layout(&program), "0:LA;LC; 0:LD;LB; 1:LF;");
}

#[test]
fn a_surplus_may_take_several_files_and_a_class_too_large_ends_up_alone() {
    let classes = [("LA;", 0..0), ("LB;", 0..0), ("LC;", 0..0)];
    let mut program = program(IdKind::Type, &[(0, &[("LBase;", 0..0)]), (2, &classes)]);
    limit_types(&mut program, 10);
    for (class, numbers) in [0..9, 10..30, 30..39].into_iter().enumerate() {
        rewrite(&mut program, (1, class), IdKind::Type, numbers);
    }
    assert_eq!(program.fit_files(), 2);
    assert_eq!(layout(&program), "0:LBase; 2:LA; 2:LB; 2:LC;");
}

#[test]
fn no_module_comes_to_name_the_class_of_another_feature() {
    let files: [(u16, Content<'_>); 3] =
        [(0, &[("LT0;", 1..2)]), (1, &[("LT1;", 0..0), ("LT2;", 0..0)]), (2, &[("LT3;", 0..0)])];
    let mut program = program(IdKind::Type, &files);
    program.set_budget(IdLimits::default(), Vec::new());
    let types = ["LT0;", "[LT1;", "[LT2;", "LT3;"].map(|it| program.names.parse_type(it).unwrap());
    let granted =
        |file| types.map(|ty| Room::of(&program, file).take(&program, &[Mention::Type(ty)]));
    assert_eq!(granted(0), [true, true, false, false]);
    assert_eq!(granted(1), [true, true, true, false]);
    assert_eq!(program.forbidden_references(), []);

    rewrite(&mut program, (0, 0), IdKind::Type, 1..3);
    assert_eq!(program.forbidden_references(), [(0, program.names.parse_type("LT2;").unwrap())]);
}
