//! Outputs change together, whatever stops a run and whoever else writes them.
//!
//! A script that stands in for `apksigner` holds a run while its outputs are staged.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use crate::make::*;
use crate::sandbox::Sandbox;

const OUTPUTS: [&str; 3] = ["app.apk", "mapping.txt", "report.json"];
const FLAGS: &str = "-o out/app.apk --mapping-out out/mapping.txt --report out/report.json";

/// Has old outputs, and two inputs whose mappings differ.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, dex) in [("1.apk", numbered(1)), ("2.apk", numbered(2))] {
        let entries = [("AndroidManifest.xml", &manifest(26)), ("classes.dex", &dex)];
        sandbox.write(name, archive(&entries.map(|(name, bytes)| (name, DEFLATED, &bytes[..]))));
    }
    sandbox.write("signed.apk", with_signing_block(&sandbox.read("1.apk")));
    sandbox.write("test.jks", "keys");
    sandbox.tool("mkfifo", "gate");
    let script = "read -r _ < gate; for it; do [ \"$flag\" = --out ] && out=$it; flag=$it; done";
    crate::signing::script(&sandbox, "signer", &format!("{script}; cp signed.apk \"$out\""));
    OUTPUTS.iter().for_each(|name| sandbox.write(&format!("out/{name}"), "old"));
    sandbox
}

/// A run on `1.apk` that goes on when the gate is closed. `env` starts it with these flags.
fn hold(sandbox: &Sandbox, env_flags: &str) -> (Child, fs::File) {
    let signing = "--ks test.jks --ks-pass file:test.jks --apksigner ./signer";
    let mut command = Command::new("env");
    command.args([env_flags, env!("CARGO_BIN_EXE_dexhone")]).current_dir(sandbox.path("."));
    command.args(format!("optimize 1.apk {FLAGS} {signing}").split(' '));
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    // Opening a pipe waits for its reader.
    let path = sandbox.path("gate");
    let gate = thread::spawn(|| fs::File::options().write(true).open(path).unwrap());
    while !gate.is_finished() {
        assert!(run.try_wait().unwrap().is_none(), "{:?}", run.wait_with_output());
        thread::sleep(std::time::Duration::from_millis(2));
    }
    assert!(sandbox.list("out").iter().any(|name| name.starts_with(".dexhone-")));
    (run, gate.join().unwrap())
}

fn start(sandbox: &Sandbox, input: &str, flags: &str) -> Child {
    let mut command = sandbox.command(&format!("optimize {input} {flags}"));
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

fn send(sandbox: &Sandbox, signal: i32, run: &Child) {
    sandbox.write("send", format!("kill -{signal} {}", run.id()));
    sandbox.tool("sh", "send");
}

fn are_old(sandbox: &Sandbox) -> bool {
    OUTPUTS.iter().all(|name| sandbox.read(&format!("out/{name}")) == b"old")
}

#[test]
fn a_rename_that_fails_puts_the_old_outputs_back() {
    for blocked in OUTPUTS {
        let sandbox = sandbox();
        let (run, gate) = hold(&sandbox, "--");
        fs::remove_file(sandbox.path(&format!("out/{blocked}"))).unwrap();
        sandbox.write(&format!("out/{blocked}/mine"), "mine");
        drop(gate);
        let ended = run.wait_with_output().unwrap();
        assert_eq!(ended.status.code(), Some(1));
        assert!(contains(&ended.stderr, &format!("{blocked}: cannot be written")), "{ended:?}");
        assert_eq!(sandbox.list("out"), OUTPUTS);
        assert_eq!(sandbox.text(&format!("out/{blocked}/mine")), "mine");
        for name in OUTPUTS.iter().filter(|&&name| name != blocked) {
            assert_eq!(sandbox.read(&format!("out/{name}")), b"old", "{name}");
        }
    }
}

#[test]
fn a_signal_leaves_the_old_outputs_and_nothing_else() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let sandbox = sandbox();
        let (mut run, _gate) = hold(&sandbox, "--default-signal");
        send(&sandbox, signal, &run);
        assert_eq!(run.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.list("out"), OUTPUTS);
        assert!(are_old(&sandbox));
    }
}

#[test]
fn a_signal_that_the_caller_ignores_stays_ignored() {
    let sandbox = sandbox();
    let (mut run, mut gate) = hold(&sandbox, "--ignore-signal=HUP");
    send(&sandbox, libc::SIGHUP, &run);
    writeln!(gate).unwrap();
    assert!(run.wait().unwrap().success());
    assert_eq!(sandbox.read("out/app.apk"), sandbox.read("signed.apk"));
}

#[test]
fn the_next_run_removes_what_a_killed_one_left() {
    let sandbox = sandbox();
    let (mut run, _gate) = hold(&sandbox, "--");
    run.kill().unwrap();
    run.wait().unwrap();
    assert!(are_old(&sandbox) && sandbox.list("out").len() > OUTPUTS.len());
    sandbox.run(&format!("optimize 2.apk {FLAGS}"), 0);
    assert_eq!(sandbox.list("out"), OUTPUTS);
}

#[test]
fn a_second_run_waits_for_the_first() {
    let sandbox = sandbox();
    let (mut first, gate) = hold(&sandbox, "--");
    let mut second = start(&sandbox, "2.apk", FLAGS);
    let mut lines = BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("waiting for another run")));
    assert!(are_old(&sandbox));
    drop(gate);
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(sandbox.list("out"), OUTPUTS);
    assert!(sandbox.text("out/mapping.txt").contains("M002"));
    assert!(contains(&entries(&sandbox.read("out/app.apk"))[1].bytes, "LM002;"));
}

#[test]
fn runs_that_race_for_a_new_directory_leave_one_runs_outputs() {
    let sandbox = sandbox();
    for round in 0..4 {
        let flags = format!("-o {round}/dex --mapping-out {round}/mapping.txt");
        let runs = ["1.apk", "2.apk", "1.apk", "2.apk"].map(|it| start(&sandbox, it, &flags));
        for ended in runs.map(|run| run.wait_with_output().unwrap()) {
            assert!(ended.status.success(), "{ended:?}");
        }
        assert_eq!(sandbox.list(&round.to_string()), ["dex", "mapping.txt"]);
        assert_eq!(sandbox.list(&format!("{round}/dex")), ["classes.dex"]);
        let is_first = |name| contains(&sandbox.read(&format!("{round}/{name}")), "M001");
        assert_eq!(is_first("dex/classes.dex"), is_first("mapping.txt"));
    }
}
