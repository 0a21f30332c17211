//! Runs with a pass that only a test has.

mod transaction;

use std::fs;
use std::ops::ControlFlow;

use super::optimize::run;
use crate::options::Options;
use crate::pipeline::progress::ProgressHook;
use crate::pipeline::recovery::retry;
use crate::report::Report;
use crate::transform::{Pass, ProgramPass, Step};

/// Puts one more step after the method passes.
fn run_with(options: &Options, extra: Option<Step>) -> Report {
    let report = ProgressHook::watch(&|_| ControlFlow::Continue(()), |hook| {
        retry(|revise| {
            run(options, hook, &|plan, report| {
                let steps = &mut plan.groups[1].steps;
                let after_methods = steps.partition_point(|it| matches!(it, Step::Method(_)));
                steps.splice(after_methods..after_methods, extra);
                revise(plan, report);
            })
        })
    });
    report.unwrap()
}

/// The sample's dex and report.
fn optimize_with(extra: Option<Step>) -> (Vec<u8>, Report) {
    let folder = tempfile::tempdir().unwrap();
    let (inputs, output) = (vec!["samples/hello.dex".into()], Some(folder.path().to_owned()));
    let report =
        run_with(&Options { inputs, output, force_codegen: true, ..Options::default() }, extra);
    (fs::read(folder.path().join("classes.dex")).unwrap(), report)
}

#[test]
fn a_panic_in_a_whole_program_pass_costs_that_pass() {
    static WRECKER: ProgramPass = ProgramPass {
        name: "wrecker",
        run: |program, _, _| {
            program.classes.pop();
            rayon::join(|| {}, || panic!("half done"));
        },
        summary: "",
    };
    let (dex, report) = optimize_with(Some(Step::Program(&WRECKER)));
    assert!(dex == optimize_with(None).0);
    assert!(matches!(&report.warnings[..], [it] if it.starts_with("the pass wrecker panicked")));
}

#[test]
fn a_panic_in_a_method_pass_costs_that_method() {
    static PICKY: Pass = Pass {
        name: "picky",
        summary: "",
        run: |context, func, _| {
            assert!(!context.program.names.show(func.method).to_string().contains("fibonacci"));
        },
    };
    let (_, report) = optimize_with(Some(Step::Method(&PICKY)));
    assert_eq!((report.methods.reverted, report.methods.changed), (1, report.methods.total - 1));
    assert!(
        matches!(&report.warnings[..], [it] if it.contains("panicked") && it.contains("fibonacci"))
    );
}
