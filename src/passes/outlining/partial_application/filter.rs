//! Picks the methods that are worth lifting, by a sweep over their code that ignores branches.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::calls::is_boxing;
use crate::dex::{Action, Method, Names, Operand};
use crate::transform::Goal;
use crate::transform::helpers::ProgramScan;
use crate::transform::schedule::units;

/// A call is promising if its constants are passed so often in all, each at its place.
const FEWEST_REPEATS: usize = 8;
/// A method with fewer such constants takes as long to generate again, and gains a few bytes. Those
/// are two thirds of the code that has any.
const MOST_UNITS_PER_CONSTANT: usize = 20;

pub fn keep_promising(scan: &mut ProgramScan<'_, '_, '_>) {
    let names = &scan.context.program.names;
    let calls: Vec<_> = scan.methods.par_iter().map(|it| constant_arguments(names, it)).collect();
    let mut counts = FxHashMap::<u64, usize>::default();
    for &(_, argument) in calls.iter().flatten() {
        *counts.entry(argument).or_default() += 1;
    }
    let repeats = |call: &[(usize, u64)]| call.iter().map(|it| counts[&it.1] - 1).sum::<usize>();
    let takes_every_byte = scan.context.plan.goal == Goal::Size;
    let is_promising = |(arguments, method): (&Vec<(usize, u64)>, &&Method<'_>)| {
        let calls = arguments.chunk_by(|a, b| a.0 == b.0);
        let constants: usize =
            calls.filter(|it| repeats(it) >= FEWEST_REPEATS).map(<[_]>::len).sum();
        constants > 0 && (takes_every_byte || units(method) <= constants * MOST_UNITS_PER_CONSTANT)
    };
    let are_promising = calls.par_iter().zip(&scan.methods).map(is_promising);
    let mut are_promising = are_promising.collect::<Vec<_>>().into_iter();
    scan.methods.retain(|_| are_promising.next() == Some(true));
}

/// For each argument that looks constant: its call, and a hash of callee, place and constant.
fn constant_arguments(names: &Names<'_>, method: &Method<'_>) -> Vec<(usize, u64)> {
    let mut found = Vec::new();
    let code = method.code.as_ref().filter(|code| code.calls().next().is_some());
    let Some(Ok(body)) = code.map(|code| code.decode_without_lines()) else { return found };
    let mut constants: Vec<Option<u64>> = vec![None; usize::from(body.registers)];
    let mut boxed = None;
    for (index, insn) in body.insns.iter().enumerate() {
        let held = |word: usize| *constants.get(usize::from(*insn.regs.get(word)?))?;
        let value = match (insn.action(), &insn.operand) {
            (Action::Invoke(_), &Operand::Method(callee)) => {
                let argument = |word| Some(FxBuildHasher.hash_one((callee, word, held(word)?)));
                boxed = argument(0).filter(|_| is_boxing(names, callee));
                if boxed.is_none() {
                    found.extend((0..insn.regs.len()).filter_map(argument).map(|it| (index, it)));
                }
                continue;
            }
            (Action::Const | Action::ConstWide | Action::ConstString, operand)
            | (Action::ConstClass | Action::StaticGet(_), operand) => {
                Some(FxBuildHasher.hash_one(operand))
            }
            (Action::Move(_), _) => held(1),
            (Action::MoveResult(_), _) => boxed.take(),
            (Action::If(_) | Action::IfZero(_) | Action::Return(_) | Action::FilledNewArray, _)
            | (Action::ArrayPut(_) | Action::InstancePut(_) | Action::StaticPut(_), _) => continue,
            _ => None,
        };
        if let Some(slot) = insn.regs.first().and_then(|&reg| constants.get_mut(usize::from(reg))) {
            *slot = value;
        }
    }
    found
}
