//! `dexhone bisect`, with tests that object to a change which is in fact harmless.

use crate::make::{self, DEFLATED, HELLO};
use crate::sandbox::{Printed, Sandbox};

const KEEP_MAIN: &str = "-keep class Main { public static void main(java.lang.String[]); }";

/// The test is a script of `sh`, in which `dexhone` is the command.
fn bisect(sandbox: &Sandbox, flags: &str, script: &str, status: i32) -> Printed {
    sandbox.write("test.sh", format!("dexhone() {{ \"$DEXHONE\" \"$@\"; }}\n{script}"));
    let mut command = sandbox.command(&format!("bisect {flags} -- sh test.sh"));
    let output = command.env("DEXHONE", env!("CARGO_BIN_EXE_dexhone")).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(status), "{out}{err}");
    Printed { out, err }
}

fn flags_of(printed: &Printed) -> &str {
    printed.out.lines().find_map(|line| line.strip_prefix("  command  ")).unwrap()
}

#[test]
fn it_finds_the_pass_and_the_method_and_leaves_a_build_that_passes() {
    let sandbox = Sandbox::new();
    let script = "! dexhone dump out --method secondsIn | grep 86400";
    let printed = bisect(&sandbox, "hello.dex -o out --max-dex-size 1", script, 0);
    assert_eq!(flags_of(&printed), "--exclude='constant-propagation:Main.secondsIn(int)'");
    assert!(printed.out.starts_with("The pass constant-propagation makes the test fail."));

    let config = printed.out.lines().find_map(|line| line.strip_prefix("  config   ")).unwrap();
    sandbox.write("c.toml", config);
    sandbox.optimize("hello.dex -o again --config c.toml");
    assert!(sandbox.read("again/classes.dex") == sandbox.read("out/classes.dex"));
}

#[test]
fn its_flags_keep_what_the_config_file_excludes() {
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", "exclude = ['Main.fibonacci']");
    let script = "! dexhone dump out --method secondsIn | grep 86400";
    let printed = bisect(&sandbox, "hello.dex -o out --config c.toml", script, 0);
    let flags = flags_of(&printed).replace('\'', "");
    sandbox.optimize(&format!("hello.dex -o again --config c.toml {flags}"));
    assert!(sandbox.read("again/classes.dex") == sandbox.read("out/classes.dex"));
    assert!(flags.starts_with("--exclude=Main.fibonacci --exclude=constant-propagation:"));
}

#[test]
fn it_names_the_sources_methods_after_a_whole_program_pass() {
    let sandbox = Sandbox::new();
    let dex = make::edit(HELLO, "~~D8{", "~~R8{");
    sandbox.write("app.zip", make::archive(&[("classes.dex", DEFLATED, &dex)]));
    sandbox.write("mapping.txt", "app.Start$1 -> Main:\n    long numbers(int) -> fibonacci\n");
    sandbox.write("keep.pro", KEEP_MAIN.replace("Main", "app.Start$1"));
    let flags = "app.zip -o out.zip --keep-rules keep.pro --mapping-in mapping.txt --mapping-out m";
    let printed = bisect(&sandbox, flags, "dexhone dump out.zip --method fibonacci", 0);
    let settings = r#"
  command  --exclude='inline:app.Start$1.numbers(int)'
  config   exclude = ["inline:app.Start$1.numbers(int)"]
  Gradle   dexhone { exclude("inline:app.Start\$1.numbers(int)") }
  Bazel    dexhone_exclude = ["inline:app.Start$1.numbers(int)"]
"#;
    assert!(printed.out.ends_with(settings), "{}", printed.out);
}

#[test]
fn a_fault_of_several_passes_in_two_classes_gets_two_exclusions_from_all() {
    let sandbox = Sandbox::new();
    // Any method pass brings in the code generator, which drops the names of variables.
    let script = "grep -q square out/classes.dex && grep -q minute out/classes.dex";
    let printed = bisect(&sandbox, "hello.dex -o out --goal speed", script, 0);
    assert_eq!(
        flags_of(&printed),
        "--exclude='Main.secondsIn(int)' --exclude='Main$Circle.area()'"
    );
    assert!(printed.out.starts_with("Several passes, or the code generator"));
}

#[test]
fn a_pass_that_no_exclusion_stops_is_to_be_disabled() {
    let sandbox = Sandbox::new();
    sandbox.optimize("hello.dex -o bad --only layout --goal speed");
    let script = "! cmp out/classes.dex bad/classes.dex";
    let printed = bisect(&sandbox, "hello.dex -o out --only layout --goal speed", script, 0);
    assert_eq!(flags_of(&printed), "--disable='layout'");
}

#[test]
fn a_test_that_cannot_guide_a_search_is_told_why() {
    let sandbox = Sandbox::new();
    let fails_every_other_time = "rm odd || ! touch odd";
    for (script, parts) in [
        ("echo no device; exit 3", &["fails on the input's own dex too", "| no device\n"][..]),
        ("true", &["passes on the optimized dex"]),
        (fails_every_other_time, &["flaky", "--runs"]),
        ("cmp out/classes.dex hello.dex", &["fails even if no pass runs"]),
    ] {
        let printed = bisect(&sandbox, "hello.dex -o out --mapping-out m", script, 1);
        assert!(parts.iter().all(|it| printed.err.contains(it)), "{}", printed.err);
    }
    let missing = sandbox.run("bisect hello.dex -o out -- ./gone", 1).err;
    assert!(missing.starts_with("error: ./gone: cannot be run"), "{missing}");
    sandbox.run("bisect hello.dex -o out", 2);
}

#[test]
fn runs_finds_a_fault_that_shows_only_at_times() {
    let sandbox = Sandbox::new();
    let script = "! dexhone dump out --method secondsIn | grep 86400 || rm odd || ! touch odd";
    assert!(bisect(&sandbox, "hello.dex -o out", script, 1).err.contains("flaky"));
    assert!(
        flags_of(&bisect(&sandbox, "hello.dex -o out --runs 2", script, 0)).contains("secondsIn")
    );
}

#[test]
fn the_words_of_the_test_reach_it_as_they_are() {
    let sandbox = Sandbox::new();
    let words = ["a b", "$(touch made)", "*", "{}", "--help", "", "it's"];
    let mut command = sandbox.command("bisect hello.dex -o out -- sh -c");
    command.args([r#"printf '%s\n' "$@" > words"#, "sh"]).args(words).output().unwrap();
    assert_eq!(sandbox.text("words"), words.join("\n") + "\n");
    assert!(!sandbox.path("made").exists());
}
