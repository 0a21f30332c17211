//! `dexhone explain`.

use crate::make::{self, Stored, UNDEFINED_OPCODE};
use crate::report::KEEP_MAIN;
use crate::sandbox::Sandbox;

const MAPPING: &str = "\
app.Start -> Main:
    1:1:int app.Clock.hours(int):7:7 -> secondsIn
    1:1:int seconds(int):20 -> secondsIn
    long numbers(int) -> fibonacci
app.Box -> Main$Rectangle:
    int across -> width
    double size() -> area
";

#[track_caller]
fn assert_tells(text: &str, parts: &[&str]) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = &*words;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in turn in\n{text}")).1;
    }
}

fn explain(name: &str, rules: &str, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", rules);
    sandbox.write("mapping.txt", MAPPING);
    let rules = if rules.is_empty() { "" } else { " --keep-rules keep.pro" };
    let text = sandbox.run(&format!("explain {name} hello.dex{rules}{flags}"), 0).out;
    assert_eq!(sandbox.list("."), ["hello.dex", "keep.pro", "mapping.txt"]);
    text
}

#[test]
fn a_method_has_its_passes_and_its_code_before_and_after() {
    let parts = [
        "method Main.secondsIn(int) LMain;->secondsIn(I)I in the input",
        "Without keep rules",
        "constant-propagation makes",
        "code-generator changes its code",
        "Code before",
        "const/16 v0, 60",
        "Code after",
        "86400",
    ];
    assert_tells(&explain("secondsIn", "", " -o out --report r.html"), &parts);
    let parts = ["None has changed it", "Code before and after"];
    assert_tells(&explain("secondsIn", "", " --only none"), &parts);
}

#[test]
fn names_are_the_sources() {
    let rules = "-keep class app.Start { void main(...); }";
    let parts = [
        "method app.Box.size() LMain$Rectangle;->area()D in the input",
        "Kept by -keep class app.Start { void main(...); } your rule, at keep.pro:1 \
         which keeps app.Start.main(java.lang.String[]) \
         which calls app.Box.size(), on an instance of app.Box",
        "deleted -keep class app.Start { void main(...); } your rule, at keep.pro:1",
        "propagate-values changes its code",
        "app.Box.across",
    ];
    for name in ["app.Box.size()", "Box#size", "Main$Rectangle.area", "LMain$Rectangle;->area()D"] {
        assert_tells(&explain(name, rules, " --mapping-in mapping.txt"), &parts);
    }
}

#[test]
fn passes_over_the_whole_program_say_what_they_did_and_declined() {
    let flags = " --mapping-out new.txt";
    let parts = ["inline removes it. Its code lives on in Main.main(", "not in the output"];
    assert_tells(&explain("Circle.<init>", KEEP_MAIN, flags), &parts);
    let rules = format!("{KEEP_MAIN}\n-keep,allowshrinking class Main {{ int secondsIn(int); }}");
    let parts = [
        "which calls Main.secondsIn(int)",
        "Pinned by -keep,allowshrinking class Main { int secondsIn(int); }",
        "keep.pro:2 pins its name, signature, access flags",
        "inline declines: something that would change is pinned",
    ];
    assert_tells(&explain("Main.secondsIn(int)", &rules, flags), &parts);
}

#[test]
fn a_class_comes_with_its_members() {
    let parts = [
        "class Main$Circle",
        "which creates Main$Circle",
        "merge-classes declines: the class still has the name",
        "field Main$Circle.radius",
        "method Main$Circle.area()",
    ];
    assert_tells(&explain("Main.Circle", KEEP_MAIN, " --mapping-out new.txt"), &parts);
    let parts = ["Kept by Nothing", "remove-unreachable removes it", "not in the output"];
    assert_tells(&explain("Circle", "-keep class Main", ""), &parts);
}

#[test]
fn code_that_stays_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.dex", make::with_opcode(UNDEFINED_OPCODE));
    let text = sandbox.run("explain Rectangle.area hello.dex", 0).out;
    assert_tells(&text, &["keeps the old code: its code is beyond Dexhone", "cannot be decoded"]);
}

#[test]
fn a_name_that_fits_nothing_or_too_much_gets_advice() {
    let sandbox = Sandbox::new();
    sandbox.write("mapping.txt", MAPPING);
    for (name, advice) in [
        ("Start.numbres", "Did you mean `app.Start.numbers(int)`?"),
        ("app.start", "Did you mean `app.Start`?"),
        ("numbers(long)", "Did you mean `app.Start.numbers(int)`?"),
        ("area", "may be Main$Circle.area(), Main$Shape.area(). Give more"),
        ("Clock.hours", "R8 has inlined or merged `Clock.hours` into app.Start.seconds(int)"),
        ("Zzzzzzzz", "no class or member `Zzzzzzzz`. R8 may have removed it"),
    ] {
        let printed = sandbox.run(&format!("explain {name} hello.dex --mapping-in mapping.txt"), 1);
        assert_tells(&printed.err, &[advice]);
    }
}

#[test]
fn the_manifest_comes_before_any_rule_and_guesses_are_only_counted() {
    let sandbox = Sandbox::new();
    let activity = r#"<application><activity android:name="Main"/></application>"#;
    let manifest = sandbox.compiled_manifest(r#"package="a.bc""#, activity, false);
    let dex = make::edit(make::HELLO, "~~D8{", "~~R8{");
    let entries = [("AndroidManifest.xml", Stored, &*manifest), ("classes.dex", Stored, &dex)];
    sandbox.write("app.apk", make::archive(&entries));
    let rules = "-dontobfuscate\n-keep @a.Keep class *\n-keep @a.Entry class *\n\
        # The proguard configuration file for the following section is a:b:1 (extracted file: p)\n\
        -keep class Main";
    sandbox.write("keep.pro", rules);
    let text = sandbox.run("explain Main app.apk --keep-rules keep.pro", 0).out;
    let text = text.split("\nPasses").next().unwrap();
    let parts = [
        "Kept by the manifest or a resource which keeps Main Pinned by the manifest",
        "-keep class Main a rule of a:b:1, at keep.pro:5",
        "2 rules that R8 may have matched",
    ];
    assert_tells(text, &parts);
    assert!(!text.contains("@a.Keep"), "{text}");
}
