//! Runs in which a pass panics.

use std::fs;
use std::ops::ControlFlow;

use super::optimize::run;
use crate::options::Options;
use crate::pipeline::progress::ProgressHook;
use crate::pipeline::recovery::retry;
use crate::report::Report;
use crate::transform::{Pass, ProgramPass, Step};

/// The sample's dex and report, with one more step in the middle of the pipeline.
fn optimize_with(extra: Option<Step>) -> (Vec<u8>, Report) {
    let folder = tempfile::tempdir().unwrap();
    let (inputs, output) = (vec!["samples/hello.dex".into()], Some(folder.path().to_owned()));
    let options = Options { inputs, output, force_codegen: true, ..Options::default() };
    let report = ProgressHook::watch(&|_| ControlFlow::Continue(()), |hook| {
        retry(|revise| {
            run(&options, hook, &|plan, report| {
                let is_method = |step: &Step| matches!(step, Step::Method(_));
                let after_methods = plan.steps.iter().rposition(is_method).unwrap() + 1;
                plan.steps.splice(after_methods..after_methods, extra);
                revise(plan, report);
            })
        })
    });
    (fs::read(folder.path().join("classes.dex")).unwrap(), report.unwrap())
}

#[test]
fn a_panic_in_a_whole_program_pass_costs_that_pass() {
    static WRECKER: ProgramPass = ProgramPass {
        name: "wrecker",
        run: |program, _, _| {
            program.files[0].classes.pop();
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
