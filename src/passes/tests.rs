//! What holds of every pass. Each has its own cases in `tests/files/passes`.

use super::*;
use crate::ir::verify;
use crate::testing::{assert_same_behaviour, random_ssa};

#[test]
fn passes_in_any_order_keep_functions_valid_and_their_behaviour() {
    let passes: Vec<&Pass> = CLEANUP.to_vec();
    let mut changes = vec![0; passes.len()];
    for seed in 0..1500 {
        let (program, before) = random_ssa(seed, 1 + seed as usize % 3);
        let mut order: Vec<usize> = (0..passes.len()).collect();
        if seed % 2 == 0 {
            fastrand::Rng::with_seed(seed).shuffle(&mut order);
        }
        let plan = Plan::new(21, |_| true);
        let context = Context::new(&program, &plan);
        let mut func = before.clone();
        for index in order {
            let (pass, mut tally) = (passes[index], Tally::default());
            (pass.run)(&context, &mut func, &mut tally);
            let context = format!("seed {seed}, {}", pass.name);
            assert_eq!(verify(&program.names, &func), Ok(()), "{context}");
            if tally.changes > 0 {
                assert_same_behaviour(&program.names, &before, &func, &context);
                changes[index] += 1;
            }
        }
    }
    assert!(changes.iter().all(|&functions| functions >= 50), "{changes:?}");
}
