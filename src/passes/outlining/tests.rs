//! What file tests cannot show: files, modules, room and profiles.

use super::partial_application;
use crate::dex::{Class, IdKind};
use crate::profile::{self, Flags};
use crate::program::{IdLimits, Program};
use crate::transform::{Decline, Goal, PassStats, Plan};

/// A file for each count, with a class that makes so many equal calls. The first has the callee.
fn program(counts: &[usize]) -> Program<'static> {
    in_modules(counts, &[0; 3])
}

fn in_modules(counts: &[usize], modules: &[u16]) -> Program<'static> {
    const CALL: &str = "const-wide v0, 1234567890123 | const-wide v2, 2345678901234 \
        | invoke-static {v0, v1, v2, v3}, LCallee;->take(JJ)V";
    let (mut files, mut bodies) = (Vec::new(), Vec::new());
    for (file, &count) in counts.iter().enumerate() {
        let methods: String = (0..count).map(|index| format!("static f{index}()V, ")).collect();
        files.push((modules[file], format!("class LC{file}; {{ {methods} }} ")));
        bodies.extend((0..count).map(|index| format!("LC{file};->f{index}()V | {CALL}")));
    }
    files[0].1 += "public class LCallee; { public static native take(JJ)V }";
    let bodies: Vec<&str> = bodies.iter().map(String::as_str).collect();
    Program::of_files(Default::default(), files).with_bodies(&bodies)
}

fn run(program: &mut Program<'_>) -> PassStats {
    let plan = Plan { goal: Goal::Balanced, writes_mapping: true, ..crate::testing::full_plan(30) };
    let mut stats = PassStats::default();
    (partial_application::PASS.run)(program, &plan, &mut stats);
    assert_eq!(stats.reverted, []);
    stats
}

/// For each file, how many helpers it defines and how many calls of helpers it has.
fn helpers_and_calls(program: &Program<'_>) -> Vec<(usize, usize)> {
    let count = |classes: &[Class<'_>]| {
        let (mut helpers, mut calls) = (0, 0);
        for method in classes.iter().flat_map(|class| &class.methods) {
            helpers += usize::from(program.input_method(method.id).is_none());
            calls += method.calls().filter(|it| program.input_method(it.1).is_none()).count();
        }
        (helpers, calls)
    };
    program.classes_by_file().into_iter().map(count).collect()
}

#[test]
fn files_share_a_helper_where_it_pays_for_their_ids() {
    let mut program = program(&[10, 10, 1]);
    assert_eq!(run(&mut program).changes, 20);
    assert_eq!(helpers_and_calls(&program), [(1, 10), (0, 10), (0, 0)]);
    assert!(program.is_restructured());
}

#[test]
fn each_module_has_its_own_helpers() {
    let mut program = in_modules(&[0, 12, 12], &[0, 1, 2]);
    run(&mut program);
    assert_eq!(helpers_and_calls(&program), [(0, 0), (1, 12), (1, 12)]);
    assert_eq!(program.forbidden_references(), []);
}

#[test]
fn a_full_file_gets_no_helper() {
    let mut program = program(&[12]);
    let types = program.ids_in(0).count(IdKind::Type);
    program.set_budget(IdLimits { types: Some(types), fields: None }, Vec::new());
    assert_eq!(run(&mut program).declined, [Decline::NoRoom]);
    assert_eq!(helpers_and_calls(&program), [(0, 0)]);
}

#[test]
fn a_class_that_does_not_pay_is_withdrawn_without_a_trace() {
    let mut program = program(&[6]);
    let stats = run(&mut program);
    assert_eq!((stats.changes, stats.declined), (0, vec![Decline::NoGain]));
    assert!(!program.is_restructured());
    assert_eq!(program.classes_in(0).len(), 2);
}

#[test]
fn a_helper_takes_the_profile_flags_of_its_callers() {
    let mut program = program(&[12]);
    program.add_profile(&profile::parse(b"SLC0;->f3()V").unwrap());
    run(&mut program);
    let class = program.classes_in(0).last().unwrap();
    assert_eq!(program.input_class(class.ty), None);
    assert_eq!(program.method_flags(class.methods[0].id), Flags::STARTUP);
    assert!(program.is_startup_class(class));
}
