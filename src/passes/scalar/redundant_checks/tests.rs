//! Random functions whose branches often ask again what is known. Each rule and each refusal has
//! a case in `tests/files/passes/redundant_checks.test`.

use fastrand::Rng;

use super::*;
use crate::dex::Condition::*;
use crate::ir::{fold_copies, update_ssa, verify};
use crate::testing::{assert_same_behaviour, random_function};

/// Makes each `if` compare one of a few variables with another, with null or with a small number.
fn crowd_tests(func: &mut Function, rng: &mut Rng) {
    let variables: Vec<Value> =
        func[func.entry].insts.iter().filter_map(|&inst| func[inst].result).collect();
    let tests: Vec<Inst> = func.insts().filter(|&it| matches!(func[it].op, Op::If(_))).collect();
    for test in tests {
        let (kind, conditions, bits) = match rng.bool() {
            true => (Kind::Ref, &[Eq, Ne][..], 0),
            false => (Kind::Int, &[Eq, Ne, Lt, Ge, Gt, Le][..], rng.i64(-1..4)),
        };
        let mut choices = variables.clone();
        choices.retain(|&variable| func.kind(variable) == kind);
        let mut operands = [0; 2].map(|_| *rng.choice(&choices).unwrap());
        if rng.u8(..3) > 0 {
            operands[rng.usize(..2)] = func.constant(kind, bits);
        }
        func[test].op = Op::If(*rng.choice(conditions).unwrap());
        func.args_mut(test).copy_from_slice(&operands);
    }
}

#[test]
fn random_functions_keep_their_behaviour() {
    let mut changed = 0;
    for seed in 0..1500 {
        let (program, mut before) = random_function(seed, 1 + seed as usize % 2);
        crowd_tests(&mut before, &mut Rng::with_seed(seed));
        let cfg = Cfg::of(&before);
        update_ssa(&mut before, &cfg);
        fold_copies(&mut before);
        let plan = crate::testing::full_plan(21);
        let context = Context::new(&program, &plan);
        // What is left after this is decided by paths alone.
        context.run(&crate::passes::scalar::constant_propagation::PASS, &mut before).unwrap();

        let mut func = before.clone();
        let stats = context.run(&PASS, &mut func).unwrap();
        assert_eq!(verify(&program.names, &func), Ok(()), "seed {seed}");
        assert_same_behaviour(&program, &before, &func, &format!("seed {seed}"));
        changed += usize::from(stats.changes > 0);
    }
    assert!(changed > 300, "{changed}");
}
