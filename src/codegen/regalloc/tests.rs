//! The checker must refuse what is wrong, or its approval means nothing.

use super::*;
use crate::codegen::{Devices, flow, prepare, select};
use crate::dex::Code;
use crate::ir;
use crate::testing::{access, assert_same_behaviour, random_ssa};

/// Changes one register, or drops or reorders moves. Returns false if the step has none of them.
fn corrupt(rng: &mut fastrand::Rng, code: &Selected, allocation: &mut Allocation) -> bool {
    let index = rng.usize(..code.steps.len());
    let (placed, reg) = (&mut allocation.steps[index], rng.u16(..allocation.registers.max(2) - 1));
    match (rng.u8(..4), &mut placed.before[..], &mut placed.uses[..]) {
        (0, [_, ..], _) => drop(placed.before.pop()),
        (1, [first, .., last], _) => std::mem::swap(first, last),
        (2, _, [first, ..]) => *first = reg,
        (3, ..) if code.steps[index].def.is_some() => placed.def = reg,
        _ => return false,
    }
    true
}

#[test]
fn a_corrupted_allocation_is_refused_or_still_right() {
    let (mut refused, mut accepted) = (0, 0);
    for seed in 0..3000 {
        let (program, before) = random_ssa(seed, 2);
        let mut func = before.clone();
        prepare::prepare(&program, Devices::new(30), Favour::Speed, &mut func);
        let code = select::select(&program, Devices::new(30), func);
        let mut allocation = allocate(&code, Favour::Speed).unwrap();
        if !corrupt(&mut fastrand::Rng::with_seed(seed), &code, &mut allocation) {
            continue;
        }
        if checker::check(&code, &allocation).is_err() {
            refused += 1;
        } else if let Ok(body) = flow::arrange(&code, &allocation) {
            let names = &program.names;
            let body = Code::assemble(&body, names, before.method, None).unwrap().decode().unwrap();
            let after = ir::lift(names, before.method, access(before.has_receiver), &body).unwrap();
            assert_same_behaviour(&program, &before, &after, &format!("seed {seed}"));
            accepted += 1;
        }
    }
    assert!(refused > 300 && accepted > 30, "{refused} refused, {accepted} accepted");
}
