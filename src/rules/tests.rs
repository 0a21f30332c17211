use std::fs;

use super::*;

fn keep(text: &str) -> Keep {
    Rules::parse(text).unwrap().keeps.pop().unwrap()
}

fn error(text: &str) -> String {
    Rules::parse(text).unwrap_err().to_string()
}

#[test]
fn wildcards_stop_at_packages_arrays_and_primitives() {
    for (pattern, matched, unmatched) in [
        ("a.*", "a.B$C", "a.b.C"),
        ("a.**", "a.b.C", "a.B[]"),
        ("*", "a.b.C", "int"),
        ("**[]", "a.B[]", "a.B[][]"),
        ("a.?", "a.é", "a.BC"),
        ("%", "void", "a.B"),
        ("%[]", "int[]", "int"),
        ("a/B", "a.B", "a.BC"),
        ("*.*$<2>", "a.B$B", "a.B$C"),
    ] {
        let pattern = Pattern::of_type(pattern, &mut 0).unwrap();
        assert!(pattern.matches(matched, &mut Captures::default()), "{matched}");
        assert!(!pattern.matches(unmatched, &mut Captures::default()), "{unmatched}");
    }
    assert!(Pattern::of_type("***", &mut 0).unwrap().matches("int[][]", &mut Captures::default()));
}

#[test]
fn many_wildcards_do_not_take_exponential_time() {
    let pattern = Pattern::of_name(&("*a".repeat(30) + "b*"), &mut 0).unwrap();
    assert!(!pattern.matches(&"a".repeat(200), &mut Captures::default()));
}

#[test]
fn the_first_match_in_a_list_decides() {
    for list in ["!a.b.*, a.**", "'!a.b.*', \"a.**\""] {
        let names = keep(&format!("-keep class {list}")).class.names;
        let found = ["a.b.C", "a.C", "c.D"].map(|it| names.matches(it, &mut Captures::default()));
        assert_eq!(found, [false, true, false]);
    }
    assert!(keep("-keep class !a.**").class.names.matches("c.D", &mut Captures::default()));
}

#[test]
fn an_ellipsis_takes_any_run_of_parameters() {
    let member = keep("-keep class A { void m(..., int, ..., %[]); }").class.members.remove(0);
    let matches = |types: &str| {
        let types: Vec<_> = types.split_whitespace().map(str::to_owned).collect();
        member.matches_parameters(&types, &mut Captures::default())
    };
    assert_eq!(
        ["int byte[]", "a int int b int[]", "int", ""].map(matches),
        [true, true, false, false]
    );
}

#[test]
fn reads_every_part_of_a_rule() {
    let rule = keep(
        "\n-if @a.B class **$* -keepclasseswithmembernames , allowobfuscation,includecode\n\
         @a.C public !final !@interface <1> implements @a.D <1>$<2> {\n\
         @a.E !static <fields>; <methods>; *; <init>(...); A(int); int a; *** get*(); }",
    );
    assert_eq!((rule.place.line, rule.target), (2, Target::ClassWithMembers));
    let modifiers =
        Modifiers::ALLOWSHRINKING | Modifiers::ALLOWOBFUSCATION | Modifiers::INCLUDECODE;
    assert_eq!(rule.modifiers, modifiers);
    assert_eq!((rule.class.flags.set.bits(), rule.class.flags.unset.bits()), (1, 0x2010));
    let (field, method) = (Some(MemberKind::Field), Some(MemberKind::Method));
    let kinds: Vec<_> = rule.class.members.iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [field, method, None, method, method, field, method]);
    assert_eq!(rule.class.members[4].name.as_ref().unwrap().exact(), Some("<init>"));
}

#[test]
fn options_for_other_tools_are_skipped_with_their_arguments() {
    let rules = Rules::parse(
        "-injars 'my in.jar'(!META-INF/**;**.class):b.jar -libraryjars <java.home>/lib/rt.jar\n\
         -dontwarn -dontnote a.**, !b.* -optimizations !code/simplification/cast,!field/*\n\
         -optimizationpasses 5 -repackageclasses '' -printmapping C:\\out\\map.txt\n\
         -assumevalues class a.V { int SDK_INT return 21..2147483647; int m() return -1 .. 5; }\n\
         -assumenosideeffects class a.Log { *; } -maximumremovedandroidloglevel 4\n\
         -renamesourcefileattribute SourceFile -keepattributes -dontshrink -keep class A",
    );
    let rules = rules.unwrap();
    assert_eq!((rules.keeps.len(), rules.attributes.len(), rules.dont_shrink), (1, 1, true));
}

#[test]
fn notes_sections_and_the_first_dontoptimize() {
    let rules = Rules::parse(
        "# The proguard configuration file for the following section is a.pro\r\n\
         -dontoptimize\r\n# End of content from a.pro\r\n\
         # The proguard configuration file for the following section is <unknown>\r\n\
         -dontoptimize -shrinkunusedprotofields",
    );
    let rules = rules.unwrap();
    assert_eq!(rules.sections, ["a.pro", "<unknown>"]);
    assert_eq!(rules.dont_optimize, Some(Place { file: 0, line: 2 }));
    assert!(rules.shrinks_proto_fields);
}

#[test]
fn line_ends_marks_tabs_and_comments_change_nothing() {
    let clean = format!("{:?}", keep("\n-keep class A {\n int a;\n}\n"));
    for text in
        ["\u{feff}# é\r\n-keep\tclass A{ # x\r\n\tint a ;\r\n}", "#\r-keep class 'A' {\rint a;;}"]
    {
        assert_eq!(format!("{:?}", keep(text)), clean);
    }
}

#[test]
fn an_error_gives_file_line_column_and_cure() {
    for (text, message) in [
        ("\r\n  -kepp class A", "2:3: there is no option `-kepp`. Did you mean `-keep`?"),
        ("keep class A", "1:1: expected an option such as `-keep`, but found `keep`"),
        (
            "-keep,allowall class A",
            "1:7: expected a modifier such as `allowshrinking`, but found `allowall`",
        ),
        ("-keep A", "1:7: expected `class`, `interface` or `enum`, but found `A`"),
        ("-keep class\n-keep class A", "2:1: expected a class name, but found `-keep`"),
        ("-keep class A { int a }", "1:23: expected `;`, but found `}`"),
        ("-keep class A {", "1:16: expected a member or `}`, but found the end of the file"),
        (
            "-if class * -dontwarn",
            "1:13: expected a `-keep` option after `-if`, but found `-dontwarn`",
        ),
        (
            "-if class * -keep class <2>",
            "1:25: `<2>` refers to no wildcard: the rule has 1 before it",
        ),
        ("-include 'a\n'", "1:10: the quote does not end. Close it on this line"),
    ] {
        assert_eq!(error(text), format!("rules.pro:{message}"));
    }
}

#[test]
fn includes_are_relative_read_once_and_limited() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        fs::write(directory.path().join(name), text).unwrap();
        [directory.path().join(name)]
    };
    fs::create_dir(directory.path().join("sub dir")).unwrap();
    write("sub dir/b.pro", "\n-keep class B");
    let top =
        write("a.pro", "-include \"sub dir/b.pro\" -basedirectory 'sub dir' @b.pro -keep class A");
    let places: Vec<_> = read(&top).unwrap().keeps.iter().map(|it| it.place).collect();
    assert_eq!(places, [Place { file: 1, line: 2 }, Place { file: 0, line: 1 }]);

    write("sub dir/b.pro", "\n @../a.pro");
    let message = read(&top).unwrap_err().to_string();
    assert!(message.contains("b.pro:2:2: ") && message.contains("includes itself"), "{message}");

    let chain: Vec<_> =
        (0..40).map(|n| write(&format!("{n}.pro"), &format!("@{}.pro", n + 1))).collect();
    assert!(read(&chain[0]).unwrap_err().to_string().contains("over 32 levels deep"));
    assert!(read(&chain[30]).unwrap_err().to_string().contains("40.pro: cannot be read"));
}
