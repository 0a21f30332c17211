use std::fs;

use super::pattern::Numbering;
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
        let pattern = Pattern::of_type(pattern, &mut Numbering::new(true)).unwrap();
        assert!(pattern.matches(matched, &mut Captures::default()), "{matched}");
        assert!(!pattern.matches(unmatched, &mut Captures::default()), "{unmatched}");
    }
    assert!(
        Pattern::of_type("***", &mut Numbering::new(true))
            .unwrap()
            .matches("int[][]", &mut Captures::default())
    );
}

#[test]
fn many_wildcards_do_not_take_exponential_time() {
    let pattern = Pattern::of_name(&("*a".repeat(30) + "b*"), &mut Numbering::new(true)).unwrap();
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
    assert_eq!(rule.class.members[3].name.as_ref().unwrap().exact(), Some("<init>"));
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

/// What the rules mean, without their text and places.
fn meaning(text: &str) -> String {
    let mut rules = Rules::parse(text).unwrap();
    for keep in &mut rules.keeps {
        (keep.text, keep.place.line) = Default::default();
    }
    format!("{rules:?}")
}

/// Those of `names` that the name of the rule's last member matches.
fn matched<'n>(rule: &str, names: &[&'n str]) -> Vec<&'n str> {
    let pattern = keep(rule).class.members.pop().unwrap().name.unwrap();
    names.iter().copied().filter(|it| pattern.matches(it, &mut Captures::default())).collect()
}

#[test]
fn odd_spellings_that_r8_accepts_mean_the_same_as_the_usual_ones() {
    for (odd, usual) in [
        ("-keep class A{native<methods>;}", "-keep class A { native <methods>; }"),
        ("-keep class A{public!staticint a;}", "-keep class A { public !static int a; }"),
        ("-keep class A{public*;static*** b();}", "-keep class A { public *; static *** b(); }"),
        ("-keep publicfinalclass* extends@a.B C", "-keep public final class * extends @a.B C"),
        ("-keep !@interfaceA implementsB", "-keep !@interface A implements B"),
        ("-keep,class A", "-keep class A"),
        ("-keep ,,allowshrinking, ,allow,disallow @B class A", "-keepnames @B class A"),
        ("-keep,allowshrinkingclass A", "-keepnames class A"),
        ("-keep,allowaccessmodification,disallowaccessmodification class A", "-keep class A"),
        ("-keep,disallowfinalmodification,disallowcodereplacement class A", "-keep class A"),
        ("-keep class A { int a; @B public }", "-keep class A { int a; }"),
        ("-keep class A { 'int'\"a\"('...'); }", "-keep class A { int a(...); }"),
        ("-keep class A { private !int a; }", "-keep class A { private int a; }"),
        ("-keep class A { int '!a'; }", "-keep class A { int !a; }"),
        ("-ifclass*{}-keep class<1>", "-if class * -keep class <1>"),
        ("-keepattributes*Annotation*,'A'", "-keepattributes *Annotation*, A"),
        ("-keepattributesSignature", "-keepattributes Signature"),
        ("-verbose-dontshrink-dontobfuscate", "-dontshrink -dontobfuscate"),
        ("-dontwarn a.B,\n-dontobfuscate\n-dontshrink", "-dontshrink"),
        ("-keep\u{1f}class A", "-keep class A"),
        (
            "-keepkotlinmetadata",
            "-keepattributes RuntimeVisibleAnnotations -keep class kotlin.Metadata { *; }",
        ),
    ] {
        assert_eq!(meaning(odd), meaning(usual), "{odd}");
    }
}

#[test]
fn an_ignored_option_ends_where_r8_ends_it() {
    for ignored in [
        "-dontwarncom.foo.**",
        "-dontwarn!a.*,'!b' ,c#d -dontshrink\n",
        "-dontnote <1>",
        "-checkdiscard class A> { void a(B>); }",
        "-dontshrinkduringoptimization",
        "-optimizations",
        "-optimizations , !code/*,,' ! a/b ',",
        "-optimizations 'a, !b','\n!c'",
        "-keepdirectories 'a",
        "-optimizationpasses5",
        "-repackageclasses'a.b'",
        "-flattenpackagehierarchy a#b -dontshrink\n",
        "-printmapping a#b.txt",
        "-printseeds\"my seeds.txt\"",
        "-target -dontshrink",
        "-renamesourcefileattribute a;b(c",
        "-adaptresourcefilenames ! a#b , **.{c}",
        "-libraryjars a.jar:'b c.jar' ( !d , e ):f.jar;",
        "-maximumremovedandroidloglevel VERBOSE @a.B class a.** { <methods>; }",
        "-maximumremovedandroidloglevel4class a.B",
        "-checkkotlinmetadatadiscarded -checkkotlinmetadatadiscarded class a.**",
        "-processkotlinnullchecks keep -ar_flag a=b -runtype -trace class A",
        r#"-assumevalues class A { *** a() return "b\";} # -keep"; int c return-2 ..-1; }"#,
        r#"-assumenosideeffects class A { void a(int = 1..2, B=@NonNull, C = ")") returnnull; }"#,
        "-assumevalues class A { B a() return @NonNull a.B.c; B d return _NONNULL_; }",
    ] {
        assert_eq!(meaning(&format!("{ignored} -keep class A")), meaning("-keep class A"));
    }
}

#[test]
fn a_members_name_may_be_negated() {
    let rule = "-keep class A { void !get*(); }";
    assert_eq!(matched(rule, &["get", "getA", "setA"]), ["setA"]);
    let name = keep("-keep class A { int !a; }").class.members.remove(0).name.unwrap();
    assert_eq!((name.exact(), name.prefix(&Captures::default())), (None, (String::new(), false)));
}

#[test]
fn a_name_without_a_type_is_a_methods_and_perhaps_the_constructors() {
    let names = ["<init>", "B", "onEvent"];
    assert_eq!(matched("-keep class a.B { onEvent(...); }", &names), ["onEvent"]);
    assert_eq!(matched("-keep class a.B { B(...); }", &names), ["<init>", "B"]);
    assert_eq!(matched("-keep class a.C$B { a.C$B(...); }", &names), ["<init>"]);
}

#[test]
fn what_r8_accepts_and_matches_with_nothing_matches_nothing() {
    let names = ["a", "fields"];
    assert!(matched("-keep class A { public static int <fields>; }", &names).is_empty());
    assert!(matched("-keep class A { int <1>; }", &names).is_empty());
    let ty = keep("-keep class A { a.List<B> c; }").class.members.remove(0).ty.unwrap();
    assert!(!ty.matches("a.List", &mut Captures::default()));
    let flags = keep("-keep !class A").class.flags;
    assert!(!flags.matches(Access::PUBLIC) && !flags.matches(Access::INTERFACE));
}

#[test]
fn reads_r8s_own_flags_modifiers_and_any_type() {
    let rule = keep("-keep,allowfinalmodification class A { !constructor ... *(varargsA.B); }");
    assert_eq!(rule.modifiers, Modifiers::ALLOWFINALMODIFICATION);
    let member = &rule.class.members[0];
    assert_eq!(member.flags, Flags { set: Access::empty(), unset: Access::CONSTRUCTOR });
    assert!(member.ty.as_ref().unwrap().matches("int[]", &mut Captures::default()));
    let rule = keep("-keep class A extends nativelib.B { varargslib.C d; }");
    assert_eq!(rule.class.supertype.unwrap().name.exact(), Some("nativelib.B"));
    assert_eq!(rule.class.members[0].ty.as_ref().unwrap().exact(), Some("varargslib.C"));
}

#[test]
fn a_members_asterisks_are_numbered_as_r8_numbers_them() {
    for (member, number) in [("*** get*", 2), ("a.** get*", 3), ("a.* get**", 3), ("... get*", 1)] {
        let rule = keep(&format!("-if class A {{ {member}(); }} -keep class <{number}>"));
        let (member, captures) = (&rule.condition.unwrap().members[0], &mut Captures::default());
        assert!(member.ty.as_ref().unwrap().matches("a.B", captures));
        assert!(member.name.as_ref().unwrap().matches("getName", captures));
        assert_eq!(rule.class.names.0[0].1.prefix(captures), ("Name".to_owned(), true));
    }
}

#[test]
fn an_unknown_option_that_cannot_keep_anything_is_a_warning() {
    for (option, arguments) in [
        ("futureflag", ""),
        ("futurelist", "a.**, !b 'c -d' # e\n f/g"),
        ("dontrepackageresources", ""),
        ("printmappingas", "json out.json"),
        ("assumevaluesof", "@a.B class C { int d return -1; E f return \"}\"; }"),
        ("whyareyoukeepingthis", "class A"),
    ] {
        let rules = Rules::parse(&format!("\n -{option} {arguments}\n-keep class A")).unwrap();
        let warning = format!("rules.pro:2:2: the unknown option `-{option}` is ignored");
        assert!(matches!(&rules.warnings[..], [it] if it.starts_with(&warning)), "{rules:?}");
        assert_eq!(rules.keeps.len(), 1);
    }
    let warnings = Rules::parse("-dontwran a.**").unwrap().warnings;
    assert!(warnings[0].ends_with("is ignored. Did you mean `-dontwarn`?"), "{warnings:?}");
}

#[test]
fn an_unknown_option_that_may_keep_something_is_an_error() {
    for text in [
        "-keepfields",
        "-keepclass A",
        "-keepattribute Signature",
        "-neverinline class A",
        "-pin @a.B class *",
        "-pin a.B { *; }",
        "-dontoptimise",
        "-dontshrinkmembers",
        "-inlcude a.pro",
        "-iff class A -keep class B",
    ] {
        assert!(error(text).starts_with("rules.pro:1:1: there is no option"), "{text}");
    }
    assert!(error("-assumefoo class A {\n-keep class B").contains("expected `}`"));
}

#[test]
fn notes_the_first_dontoptimize() {
    let rules = Rules::parse("# a.pro\r\n-dontoptimize\r\n-dontoptimize").unwrap();
    assert_eq!(rules.dont_optimize, Some(Place { file: 0, line: 2 }));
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
