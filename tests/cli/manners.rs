//! How much the command says, in what colours, and how it helps with typing.

use std::process::Command;

use crate::sandbox::Sandbox;

/// The level is above the one that the sample is built for.
const WITH_WARNING: &str = "optimize hello.dex -o out --min-api 30";

#[test]
fn quiet_leaves_only_errors_and_verbose_adds_the_passes() {
    let sandbox = Sandbox::new();
    let plain = sandbox.run(WITH_WARNING, 0);
    assert!(plain.out.starts_with("dex ") && plain.err.starts_with("warning: "));
    assert_eq!(plain.err.lines().count(), 1);

    for args in [&format!("{WITH_WARNING} --quiet"), "-q verify hello.dex"] {
        let quiet = sandbox.run(args, 0);
        assert_eq!(quiet.out + &quiet.err, "");
    }
    sandbox.refuses("gone.dex -o out -q", 1, &["gone.dex"]);

    sandbox.write("keep.pro", "-keep class Main { *; }");
    let verbose = sandbox.run("optimize hello.dex -o out --keep-rules keep.pro -v", 0);
    assert!(verbose.out.contains("  dead-code\n") && verbose.err.contains("running outline\n"));
    assert!(!verbose.err.contains("keep.pro:1"));
    let all = sandbox.run("optimize hello.dex -o out --keep-rules keep.pro -vv", 0).err;
    assert!(all.contains("LMain; is pinned by the rule at keep.pro:1"), "{all}");
}

#[test]
fn only_a_terminal_gets_colour() {
    let sandbox = Sandbox::new();
    let has_colour = |mut command: Command, no_color: &str| {
        command.env("TERM", "xterm").env("NO_COLOR", no_color).env_remove("CLICOLOR_FORCE");
        let output = command.env_remove("CLICOLOR").current_dir(sandbox.path("")).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains("warning:"), "{printed}");
        printed.contains("\x1b[33m")
    };
    let on_terminal = || {
        let mut script = Command::new("script");
        script.args(["--quiet", "--command", &format!("\"$DEXHONE\" {WITH_WARNING}"), "log"]);
        script.env("DEXHONE", env!("CARGO_BIN_EXE_dexhone"));
        script
    };
    assert!(has_colour(on_terminal(), ""));
    assert!(!has_colour(on_terminal(), "1"));
    assert!(!has_colour(sandbox.command(WITH_WARNING), ""));
}

#[test]
fn a_misspelt_pass_key_or_value_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    sandbox.refuses(
        "hello.dex -o out --disable inline,dead_code",
        2,
        &["Did you mean `dead-code`?"],
    );
    for (text, message) in [
        ("keep_rule = []", "c.toml:1: there is no key `keep_rule`. Did you mean `keep-rules`?"),
        ("goal = 'sped'", "c.toml:1: there is no value `sped`. Did you mean `speed`?"),
        ("colour = true", "c.toml:1: there is no key `colour`. Choose from `inputs`, `output`, "),
    ] {
        sandbox.write("c.toml", text);
        sandbox.refuses("hello.dex -o out --config c.toml", 2, &[message]);
    }
}

#[test]
fn bash_completes_commands_flags_passes_and_goals() {
    let sandbox = Sandbox::new();
    sandbox.write("completions", sandbox.run("completions bash", 0).out);
    let script = r#". ./completions; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _dexhone dexhone "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    for (line, expected) in [
        ("dexhone bis", "bisect\n"),
        ("dexhone optimize --max", "--max-dex-size --max-download-size --max-growth\n"),
        ("dexhone bisect --disable merge-", "merge-tails merge-classes\n"),
        ("dexhone optimize --goal s", "size speed\n"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", script, "bash"]).args(line.split(' ')).current_dir(sandbox.path(""));
        assert_eq!(String::from_utf8(bash.output().unwrap().stdout).unwrap(), expected);
    }
}
