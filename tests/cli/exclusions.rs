//! `--exclude`. That each pass obeys it is tested on the cases of `tests/files/program`.

use crate::make::{self, HELLO, METHODS};
use crate::sandbox::Sandbox;

const KEEP_MAIN: &str = "-keep class Main { public static void main(java.lang.String[]); }";

fn code(sandbox: &Sandbox, input: &str, method: &str) -> String {
    let dump = sandbox.run(&format!("dump {input} --method {method}"), 0).out;
    dump.split_once(".method").unwrap().1.to_owned()
}

#[test]
fn an_excluded_method_keeps_its_code_even_from_the_code_generator() {
    let sandbox = Sandbox::new();
    for (exclusion, left_alone) in
        [("Main.secondsIn", 1), ("Main.secondsIn(int)", 1), ("Main", 4), ("**", METHODS)]
    {
        let args = format!("hello.dex -o out --force-codegen --exclude {exclusion}");
        assert_eq!(sandbox.optimize(&args)["methods"]["changed"], METHODS - left_alone);
        assert_eq!(code(&sandbox, "out", "secondsIn"), code(&sandbox, "hello.dex", "secondsIn"));
    }
}

#[test]
fn an_exclusion_from_one_pass_leaves_the_method_to_the_others() {
    let sandbox = Sandbox::new();
    sandbox.optimize("hello.dex -o all");
    sandbox.optimize("hello.dex -o off --disable constant-propagation");
    sandbox.write("c.toml", "exclude = ['constant-propagation:Main.secondsIn']");
    sandbox.optimize("hello.dex -o one --config c.toml");
    let [input, all, off, one] =
        ["hello.dex", "all", "off", "one"].map(|it| code(&sandbox, it, "secondsIn"));
    assert!(one == off && one != all && one != input, "{one}");
    assert_eq!(code(&sandbox, "one", "evaluate"), code(&sandbox, "all", "evaluate"));
}

#[test]
fn whole_program_passes_neither_remove_nor_inline_what_is_excluded() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.pro", KEEP_MAIN);
    let has_both = |exclusions: &str| {
        sandbox.optimize(&format!("hello.dex -o out --keep-rules keep.pro{exclusions}"));
        let dump = sandbox.run("dump out", 0).out;
        [" secondsIn(", " fibonacci("].map(|name| dump.contains(name))
    };
    assert_eq!(has_both(""), [false, false]);
    assert_eq!(has_both(" --exclude Main.secondsIn"), [true, false]);
    assert_eq!(has_both(" --exclude inline:Main.fib*"), [false, true]);
    assert_eq!(has_both(" --exclude outline:Main"), [false, false]);
}

#[test]
fn names_are_the_sources_and_one_that_matches_nothing_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.dex", make::edit(HELLO, "~~D8{", "~~R8{"));
    let mapping = "app.Start -> Main:\n    1:1:int app.Days.hours(int):7:7 -> secondsIn\n    \
                   1:1:int week(int):3 -> secondsIn\n";
    sandbox.write("mapping.txt", mapping);
    let run = |exclusion: &str| {
        let args = "hello.dex -o out --mapping-in mapping.txt --force-codegen --exclude";
        let report = sandbox.optimize(&format!("{args} {exclusion}"));
        let left_alone = METHODS as u64 - report["methods"]["changed"].as_u64().unwrap();
        (left_alone, report["warnings"][0].as_str().unwrap_or("").to_owned())
    };
    assert_eq!(run("app.Start.week"), (1, String::new()));
    for (exclusion, cure) in [
        ("Main.secondsIn", "Check the name"),
        ("Start.week", "starts with its package"),
        (
            "app.Days.hours",
            "R8 has inlined it, so exclude where its code is, such as `app.Start.week(int)`",
        ),
    ] {
        let (left_alone, warning) = run(exclusion);
        assert!(
            left_alone == 0 && warning.contains(exclusion) && warning.contains(cure),
            "{warning}"
        );
    }
}

#[test]
fn a_malformed_exclusion_is_refused_with_its_cure() {
    let sandbox = Sandbox::new();
    for (exclusion, cure) in [
        ("LMain;->main", "such as com.example.Cart"),
        ("inlin:Main", "Did you mean `inline`?"),
        ("layout:Main", "Disable it"),
        ("List<String>", "Leave type arguments out"),
    ] {
        sandbox.refuses(&format!("hello.dex -o out --exclude {exclusion}"), 2, &[exclusion, cure]);
    }
}
