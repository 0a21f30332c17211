//! Runs the file tests in `tests/files`. `DEXHONE_BLESS=1` rewrites their expected output.
//!
//! ```text
//! === what the case shows
//! run: constant-propagation dead-code
//! static LA;->f()I
//! b0:
//!     v0:int = add-int 1, 2
//!     return v0
//! ---
//! the expected output
//! ```
//!
//! The input is IR, or dex after a line `dex static METHOD` or `dex instance METHOD`, which is
//! lifted. `run:` lists passes, `update-ssa`, `restore-casts` and `codegen`. `classes:` declares
//! classes as [`Program::for_test`] reads them, `min-api:` is 30 unless given, and `goal:` is
//! balanced. The IR is verified after every stage and must parse back, and generated code must pass
//! the type checker. The cases of `tests/files/program` have [a form of their
//! own](super::programs).

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use crate::codegen;
use crate::dex::{Access, Code, Names, parse_body};
use crate::ir::{self, Function, text};
use crate::pipeline::table::method_passes;
use crate::program::Program;
use crate::transform::{Context, PassStats, Plan};
use crate::typecheck;

#[test]
fn ir() {
    run_folder("ir", run_function);
}

#[test]
fn passes() {
    run_folder("passes", run_function);
}

#[test]
fn codegen() {
    run_folder("codegen", run_function);
}

#[test]
fn program() {
    run_folder("program", super::run_case);
}

fn run_function(case: &str) -> String {
    run_case(case).unwrap_or_else(|error| format!("error: {error}\n"))
}

fn run_folder(name: &str, run: fn(&str) -> String) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name);
    let (mut cases, mut failures) = (0, String::new());
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let mut blessed = String::new();
        for case in fs::read_to_string(&path).unwrap().split("=== ").skip(1) {
            let (input, expected) = case.split_once("---\n").expect("a case has a `---` line");
            let (title, source) = input.split_once('\n').unwrap();
            let actual = run(source);
            if actual.trim_end() != expected.trim_end() {
                writeln!(
                    failures,
                    "{}: {title}\nexpected:\n{expected}actual:\n{actual}",
                    path.display()
                )
                .unwrap();
            }
            writeln!(blessed, "=== {input}---\n{actual}").unwrap();
            cases += 1;
        }
        if env::var_os("DEXHONE_BLESS").is_some() {
            fs::write(&path, format!("{}\n", blessed.trim_end())).unwrap();
        }
    }
    assert!(cases > 0 && failures.is_empty(), "{failures}");
}

/// An `Err` is a result to expect. Mistakes in the case itself panic.
fn run_case(case: &str) -> Result<String, Box<dyn std::error::Error>> {
    let setting = |key: &str| case.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
    let is_setting = |line: &&str| {
        ["run:", "classes:", "min-api:", "goal:", "dex "].iter().any(|it| line.starts_with(it))
    };
    let source = case.lines().filter(|line| !is_setting(line)).collect::<Vec<_>>().join("\n");
    let mut names = Names::default();
    let mut func = match setting("dex ").map(|header| header.split_once(' ').unwrap()) {
        Some((keyword, method)) => {
            let (method, body) =
                (names.parse_method(method).unwrap(), parse_body(&source, &mut names).unwrap());
            ir::lift(&names, method, access(keyword == "instance"), &body)?
        }
        None => text::parse(&source, &mut names).unwrap(),
    };
    let mut program = Program::for_test(names, setting("classes:").unwrap_or(""));
    let stages: Vec<&str> = setting("run:").unwrap_or("").split_whitespace().collect();
    if stages.first() != Some(&"update-ssa") {
        ir::verify(&program.names, &func)?;
    }
    let mut plan =
        crate::testing::full_plan(setting("min-api:").map_or(30, |level| level.parse().unwrap()));
    plan.goal = setting("goal:").map_or(plan.goal, |goal| goal.parse().unwrap());
    let mut notes = String::new();
    for stage in stages {
        match stage {
            "codegen" => return Ok(notes + &generate(&program, &plan, func)?),
            "restore-casts" => codegen::restore_casts(&program, &mut func),
            "update-ssa" => {
                let cfg = func.remove_unreachable();
                ir::update_ssa(&mut func, &cfg);
            }
            name => {
                let pass = method_passes().find(|pass| pass.name == name).expect("the pass exists");
                let mut stats = PassStats::default();
                (pass.run)(&Context::new(&program, &plan), &mut func, &mut stats);
                stats
                    .declined
                    .iter()
                    .try_for_each(|reason| writeln!(notes, "# {name} declined: {reason}"))?;
            }
        }
        ir::verify(&program.names, &func)?;
    }
    let printed = func.show(&program.names).to_string();
    let parsed = text::parse(&printed, &mut program.names).unwrap();
    assert_eq!(parsed.show(&program.names).to_string(), printed);
    Ok(notes + &printed)
}

fn generate(
    program: &Program,
    plan: &Plan,
    func: Function,
) -> Result<String, codegen::CodegenError> {
    let (method, access) = (func.method, access(func.has_receiver));
    let body = codegen::generate(program, plan.devices, plan.favour(), func)?;
    let encoded = Code::assemble(&body, &program.names, method, None).unwrap().decode().unwrap();
    let text = encoded.show(&program.names).to_string();
    if let Err(error) = typecheck::check(program, method, access, &encoded) {
        panic!("{error}\n{text}");
    }
    Ok(text)
}

pub fn access(has_receiver: bool) -> Access {
    if has_receiver { Access::PUBLIC } else { Access::STATIC }
}
