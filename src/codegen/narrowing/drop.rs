//! Removes each `check-cast` of a register to the class that the verifier knows it to have.
//!
//! The type checker says which those are. It takes no chances with the order in which ART visits
//! the code: a register that has passed another test on some path is not sure to be narrowed.

use rustc_hash::FxHashSet;

use super::is_narrowing_class;
use crate::codegen::select::Selected;
use crate::codegen::typecheck;
use crate::dex::{Access, Action, Body, Insn, Operand};

pub fn drop_casts(code: &Selected, body: &mut Body) {
    let (program, func) = (code.program, &code.func);
    let host = program.names.method(func.method).class;
    let tests = body.insns.iter().filter(|insn| insn.action() == Action::InstanceOf);
    let tested: FxHashSet<&Operand> = tests.map(|insn| &insn.operand).collect();
    let is_candidate = |insn: &Insn| match (insn.action(), &insn.operand) {
        (Action::CheckCast, &Operand::Type(class)) => {
            tested.contains(&insn.operand)
                && program.names.component(class).is_none()
                && is_narrowing_class(program, class)
                && program.can_name(host, class)
        }
        _ => false,
    };
    if tested.is_empty() || !body.insns.iter().any(is_candidate) {
        return;
    }
    let access = if func.has_receiver { Access::empty() } else { Access::STATIC };
    let Some(retypes) = typecheck::retyping_casts(program, func.method, access, body) else {
        return;
    };
    let mut is_dropped = vec![false; body.insns.len()];
    for (index, insn) in body.insns.iter().enumerate() {
        is_dropped[index] =
            !retypes[index] && is_candidate(insn) && can_go(code, body, index, &is_dropped);
    }
    remove(body, &is_dropped);
}

/// A cast stays if it is all that leads to a handler, or all that a block has besides its `goto`.
fn can_go(code: &Selected, body: &Body, index: usize, is_dropped: &[bool]) -> bool {
    let range = body.tries.get(body.tries.partition_point(|it| it.end as usize <= index));
    let range = range.map(|it| it.start as usize..it.end as usize).filter(|it| it.contains(&index));
    let throws = |it: usize| it != index && !is_dropped[it] && body.insns[it].action().can_throw();
    range.is_none_or(|mut range| range.any(throws))
        && (code.devices.can_have_lone_goto() || body.insns[index + 1].action() != Action::Goto)
}

/// Branches to an instruction that goes lead to the next.
fn remove(body: &mut Body, is_dropped: &[bool]) {
    let mut places = vec![0; is_dropped.len() + 1];
    for (index, &is_dropped) in is_dropped.iter().enumerate() {
        places[index + 1] = places[index] + u32::from(!is_dropped);
    }
    let renumber = |index: &mut u32| *index = places[*index as usize];
    body.insns.iter_mut().flat_map(Insn::targets_mut).for_each(renumber);
    for range in &mut body.tries {
        let handlers = range.catches.iter_mut().map(|catch| &mut catch.target);
        [&mut range.start, &mut range.end].into_iter().chain(handlers).for_each(renumber);
    }
    let mut is_dropped = is_dropped.iter();
    body.insns.retain(|_| is_dropped.next() == Some(&false));
}
