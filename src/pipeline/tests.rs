//! What holds of every pass. Each has its own cases in `tests/files/passes`.

use super::table::{FOLDING, SWEEPING, TRADE_OFFS};
use crate::ir::verify;
use crate::passes::scalar::dead_code;
use crate::testing::{
    access, assert_same_behaviour, random_ssa, random_ssa_with_objects, run_case,
};
use crate::transform::{Context, Goal, Pass, PassStats, Plan};
use crate::typecheck;

#[test]
fn passes_in_any_order_keep_functions_valid_and_their_behaviour() {
    let passes: Vec<&Pass> = [FOLDING, SWEEPING].concat();
    let mut changes = vec![0; passes.len()];
    for seed in 0..1500 {
        let (program, before) = random_ssa(seed, 1 + seed as usize % 3);
        let mut order: Vec<usize> = (0..passes.len()).collect();
        if seed % 2 == 0 {
            fastrand::Rng::with_seed(seed).shuffle(&mut order);
        }
        let plan = crate::testing::full_plan(21);
        let context = Context::new(&program, &plan);
        let mut func = before.clone();
        for index in order {
            let (pass, mut stats) = (passes[index], PassStats::default());
            (pass.run)(&context, &mut func, &mut stats);
            let context = format!("seed {seed}, {}", pass.name);
            assert_eq!(verify(&program.names, &func), Ok(()), "{context}");
            if stats.changes > 0 {
                assert_same_behaviour(&program, &before, &func, &context);
                changes[index] += 1;
            }
        }
        let compact = func.compacted();
        assert_eq!(verify(&program.names, &compact), Ok(()), "seed {seed}");
        assert_eq!(compact.size(), func.insts().count());
        assert_same_behaviour(&program, &before, &compact, &format!("seed {seed}, compacted"));
    }
    assert!(changes.iter().all(|&functions| functions >= 50), "{changes:?}");
}

#[test]
fn passes_that_follow_memory_keep_behaviour_and_make_code_that_verifies() {
    let passes: Vec<&Pass> = [TRADE_OFFS, &[&dead_code::PASS]].concat();
    let mut changes = vec![0; passes.len()];
    for seed in 0..400 {
        let (program, before) = random_ssa_with_objects(seed);
        let goal = if seed % 4 == 0 { Goal::Size } else { Goal::Speed };
        let plan = Plan { goal, check: true, ..crate::testing::full_plan(30) };
        let (context, mut func) = (Context::new(&program, &plan), before.clone());
        let mut order: Vec<usize> = (0..passes.len()).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        for index in order {
            let place = format!("seed {seed}, {}", passes[index].name);
            let stats = context.run(passes[index], &mut func).expect(&place);
            if stats.changes > 0 {
                assert_same_behaviour(&program, &before, &func, &place);
                changes[index] += 1;
            }
        }
        let (method, flags) = (func.method, access(func.has_receiver));
        let body = context.generate(func).unwrap();
        let assumed = typecheck::check(&program, method, flags, &body);
        let old = typecheck::check(&program, method, flags, &context.generate(before).unwrap());
        let is_sound = assumed.is_ok_and(|new| new.follow_from(&old.unwrap()));
        assert!(is_sound, "seed {seed}\n{}", body.show(&program.names));
    }
    assert!(changes.iter().all(|&functions| functions >= 100), "{changes:?}");
}

#[test]
fn only_the_goal_size_generates_a_long_caller_again_for_a_few_bytes() {
    let is_changed = |pass: &str, goal: &str, length: usize| {
        let filler = "invoke-static v0, LMain;->move(I)V @1\n".repeat(length);
        let output = run_case(&format!(
            "run: {pass}\ngoal: {goal}\nmapping: yes\nrules: -keep class Main {{ void main(...); }}
classes: class LMain; {{ static main(I)V, static draw(II)V, static native move(I)V }}
static LMain;->main(I)V v0\nb0:\n{filler}invoke-static v0, v0, LMain;->draw(II)V @2\nreturn
static LMain;->draw(II)V v0 v1\nb0:\n{}return",
            "invoke-static v0, LMain;->move(I)V @3\n".repeat(3)
        ));
        output.contains("removed LMain;->draw(II)V")
    };
    for pass in ["inline", "unused-arguments"] {
        assert!(is_changed(pass, "balanced", 10) && is_changed(pass, "size", 2000), "{pass}");
        assert!(!is_changed(pass, "balanced", 2000), "{pass}");
    }
}
