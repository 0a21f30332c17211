//! One method's way through the pipeline, and the checks that decide whether it takes its new code.

use std::fmt::Write;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use super::plan::Plan;
use super::stats::Stats;
use crate::analysis::size;
use crate::codegen::{self, typecheck};
use crate::dex::{Body, Code, Method};
use crate::ir::{self, Function};
use crate::passes::Tally;
use crate::program::Program;

pub enum Outcome<'a> {
    Changed(Code<'a>),
    NoBetter,
    /// The old code is beyond us.
    Skipped(String),
    /// The new code failed a check, which is a fault of ours.
    Reverted(String),
}

/// Runs the passes at `places` in the plan.
pub fn optimize_method<'a>(
    program: &Program<'a>,
    plan: &Plan,
    places: Range<usize>,
    method: &Method<'a>,
    stats: &mut Stats,
) -> Outcome<'a> {
    // All that a panic can leave half done is the statistics.
    let regenerate = || regenerate(program, plan, places, method, stats);
    match panic::catch_unwind(AssertUnwindSafe(regenerate)) {
        Ok(Ok(code)) => Outcome::Changed(code),
        Ok(Err(outcome)) => outcome,
        Err(_) => Outcome::Reverted("Dexhone panicked".into()),
    }
}

/// The method after lifting and after each pass that changes it, and then as dex.
pub fn dump_ir(program: &Program, plan: &Plan, method: &Method) -> String {
    let mut text = String::new();
    let mut section = |title: &str, content: &dyn std::fmt::Display| {
        let _ = writeln!(text, "# {title}\n{content}");
    };
    let result = lift(program, method).and_then(|(_, _, mut func)| {
        section("lifted", &func.show(&program.names));
        run_passes(program, plan, 0..plan.steps.len(), &mut func, |index, func, tally, _| {
            if tally.changes > 0 {
                section(&format!("after {}", plan.steps[index].name()), &func.show(&program.names));
            }
        })?;
        generate(program, plan, func)
    });
    match result {
        Ok(body) => section("generated", &body.show(&program.names)),
        Err(Outcome::Skipped(why) | Outcome::Reverted(why)) => section("keeps its code", &why),
        Err(Outcome::Changed(_) | Outcome::NoBetter) => {}
    }
    text
}

fn regenerate<'a>(
    program: &Program<'a>,
    plan: &Plan,
    places: Range<usize>,
    method: &Method<'a>,
    stats: &mut Stats,
) -> Result<Code<'a>, Outcome<'a>> {
    let (old, assumed, mut func) = lift(program, method)?;
    run_passes(program, plan, places, &mut func, |index, _, tally, start| {
        stats.record(index, tally, start.elapsed())
    })?;
    let body = generate(program, plan, func)?;
    let new = Code::assemble(&body, &program.names, method.id, Some(old)).map_err(reverted)?;
    if !plan.force && !size::is_smaller(&new, old, plan.writes_mapping) {
        return Err(Outcome::NoBetter);
    }
    let encoded = new.decode().map_err(reverted)?;
    if !traceable_lines(&encoded).eq(traceable_lines(&body)) {
        return Err(reverted("the new code shows other lines"));
    }
    let assumptions = typecheck::check(program, method.id, method.access, &encoded);
    if !assumptions.map_err(|error| reverted(error.reason))?.follow_from(&assumed) {
        return Err(reverted("the new code assumes more of the device's classes"));
    }
    Ok(new)
}

fn traceable_lines(body: &Body) -> impl Iterator<Item = u32> {
    body.insns.iter().filter(|insn| insn.action().can_throw()).map(|insn| insn.line)
}

/// Code that fails the type check stays as it is: ART may reject it, and a program can tell.
fn lift<'p, 'm, 'a>(
    program: &'p Program<'a>,
    method: &'m Method<'a>,
) -> Result<(&'m Code<'a>, typecheck::Assumptions<'p>, Function), Outcome<'a>> {
    let code = method.code.as_ref().ok_or(Outcome::NoBetter)?;
    let body = code.decode().map_err(skipped)?;
    let assumed = typecheck::check(program, method.id, method.access, &body)
        .map_err(|error| skipped(error.reason))?;
    let func = ir::lift(&program.names, method.id, method.access, &body).map_err(skipped)?;
    Ok((code, assumed, func))
}

/// `observe` gets the place of each pass in the plan, what it made, and when it started.
fn run_passes<'a>(
    program: &Program,
    plan: &Plan,
    places: Range<usize>,
    func: &mut Function,
    mut observe: impl FnMut(usize, &Function, Tally, Instant),
) -> Result<(), Outcome<'a>> {
    let verify =
        |func: &Function, stage: &str| match plan.check.then(|| ir::verify(&program.names, func)) {
            Some(Err(error)) => Err(reverted(format!("invalid IR after {stage}: {error}"))),
            _ => Ok(()),
        };
    verify(func, "lifting")?;
    for (index, pass) in plan.method_passes(places) {
        let (mut tally, start) = (Tally::default(), Instant::now());
        (pass.run)(program, func, &mut tally);
        verify(func, pass.name)?;
        observe(index, func, tally, start);
    }
    Ok(())
}

fn generate<'a>(program: &Program, plan: &Plan, func: Function) -> Result<Body, Outcome<'a>> {
    let to_outcome = |error: codegen::CodegenError| {
        if error.is_fault() { reverted(error) } else { skipped(error) }
    };
    codegen::generate(program, plan.devices, func).map_err(to_outcome)
}

fn skipped<'a>(why: impl ToString) -> Outcome<'a> {
    Outcome::Skipped(why.to_string())
}

fn reverted<'a>(why: impl ToString) -> Outcome<'a> {
    Outcome::Reverted(why.to_string())
}
