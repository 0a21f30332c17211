//! Choosing passes, the testing switches, and what the optimizer reports.

use serde_json::{Value, json};

use crate::make::*;
use crate::sandbox::Sandbox;

fn all_passes(sandbox: &Sandbox) -> Vec<String> {
    let lines = sandbox.run("passes", 0).out;
    lines.lines().map(|line| line.split_once("  ").unwrap().0.to_owned()).collect()
}

fn reported_passes(report: &Value) -> Vec<&str> {
    report["passes"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn the_default_run_makes_the_sample_smaller() {
    let sandbox = Sandbox::new();
    let report = sandbox.optimize("hello.dex -o out --check-passes");
    assert!(sandbox.read("out/classes.dex").len() < HELLO.len());
    assert!(report["methods"]["changed"].as_u64().unwrap() > 0);
    assert_eq!(reported_passes(&report), all_passes(&sandbox));
    let passes = report["passes"].as_array().unwrap();
    assert!(passes.iter().all(|pass| pass["millis"].is_u64()));
    assert!(passes.iter().any(|pass| pass["changes"].as_u64().unwrap() > 0));
    sandbox.run("verify out", 0);
}

#[test]
fn only_and_disable_select_passes() {
    let sandbox = Sandbox::new();
    let all = all_passes(&sandbox);
    let (first, last) = (&all[0], &all[all.len() - 1]);
    let report = sandbox.optimize(&format!("hello.dex -o out --only {last},{first}"));
    assert_eq!(reported_passes(&report), [first, last]);
    let report = sandbox.optimize(&format!("hello.dex -o out --disable {first}"));
    assert_eq!(reported_passes(&report), all[1..]);
}

#[test]
fn an_unknown_pass_is_answered_with_the_real_ones() {
    let sandbox = Sandbox::new();
    let all = all_passes(&sandbox).join(", ");
    sandbox.refuses("hello.dex -o out --only magic", 2, &["--only", "`magic`", &all]);
    sandbox.refuses("hello.dex -o out --disable magic", 2, &["--disable", "`magic`", &all]);
}

#[test]
fn force_codegen_changes_every_method_and_no_variable_turns_it_on() {
    let sandbox = Sandbox::new();
    let report = sandbox.optimize("hello.dex -o flag --only none --force-codegen");
    let all = json!({"total": METHODS, "changed": METHODS, "skipped": 0, "reverted": 0});
    assert_eq!(report["methods"], all);
    let mut command = sandbox.command("optimize hello.dex -o env --only none --report r.json");
    assert!(command.env("DEXHONE_FORCE_CODEGEN", "1").output().unwrap().status.success());
    assert_eq!(sandbox.json("r.json")["methods"]["changed"], 0);
}

#[test]
fn helpers_do_not_count_as_changed_methods() {
    let sandbox = Sandbox::new();
    (1..=20).for_each(|it| sandbox.write(&format!("in/{it}.dex"), numbered(it)));
    let report = sandbox.optimize("in -o out --goal size --force-codegen --mapping-out map.txt");
    let verified = sandbox.run("verify out", 0).out;
    let in_output: usize = verified.split(' ').next().unwrap().parse().unwrap();
    assert!(in_output > 20 * METHODS, "there is no helper: {verified}");
    assert_eq!(report["methods"]["total"], 20 * METHODS);
    assert_eq!(report["methods"]["changed"], 20 * METHODS);
}

#[test]
fn a_method_that_cannot_be_lifted_is_named_and_keeps_its_code() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.dex", with_opcode(UNDEFINED_OPCODE));
    let report = sandbox.optimize("odd.dex -o out --force-codegen");
    assert_eq!(report["methods"]["skipped"], 1);
    assert_eq!(report["methods"]["changed"], METHODS - 1);
    assert_eq!(report["skipped"][0]["count"], 1);
    assert_eq!(report["skipped"][0]["methods"], json!(["LMain$Rectangle;->area()D"]));
    assert!(sandbox.run("verify out", 1).out.contains("undefined opcode"));
}

#[test]
fn verify_names_a_method_with_a_type_error() {
    const MUL_FLOAT: u8 = 0xc8;
    let sandbox = Sandbox::new();
    sandbox.write("odd.dex", with_opcode(MUL_FLOAT));
    let printed = sandbox.run("verify odd.dex", 1);
    assert!(printed.out.starts_with("odd.dex: LMain$Rectangle;->area()D: "), "{}", printed.out);
    assert_eq!(printed.err, format!("error: 1 of {METHODS} methods failed the check\n"));
}

#[test]
fn dump_shows_the_ir_after_each_pass_that_changes_it() {
    let sandbox = Sandbox::new();
    let report = sandbox.optimize("hello.dex -o out");
    let ir = sandbox.run("dump hello.dex --ir", 0).out;
    assert_eq!(ir.matches("# lifted\n").count(), METHODS);
    for pass in report["passes"].as_array().unwrap() {
        let title = format!("# after {}\n", pass["name"].as_str().unwrap());
        assert_eq!(ir.contains(&title), pass["changes"] != 0, "{title}");
    }
    assert!(!sandbox.run("dump hello.dex --ir --only none", 0).out.contains("# after"));
}

#[test]
fn a_report_without_times_is_the_same_on_every_run() {
    let sandbox = Sandbox::new();
    let report = sandbox.optimize("hello.dex -o out --no-times --threads 1");
    assert_eq!(report["millis"], 0);
    assert_eq!(report, sandbox.optimize("hello.dex -o out --no-times --threads 2"));
}
