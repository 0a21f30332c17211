//! Writes the chunks out in their order, with the jumps and try ranges that this needs.

use smallvec::{SmallVec, smallvec};

use super::{Few, Graph, Item, Label};
use crate::codegen::Devices;
use crate::codegen::devices::nop;
use crate::dex::{Action, Insn, Operand, Try};

pub fn emit(mut graph: Graph, order: &[Label], devices: Devices) -> (Vec<Insn>, Vec<Try>) {
    let returns: SmallVec<[Option<Item>; 4]> =
        graph.chunks.iter().map(|it| it.is_lone_return().then(|| it.items[0].clone())).collect();
    let mut starts: Few<u32> = smallvec![0; graph.chunks.len()];
    let mut insns =
        Vec::with_capacity(graph.chunks.iter().map(|chunk| chunk.items.len() + 1).sum());
    let mut tries = Tries::default();
    for (place, &label) in order.iter().enumerate() {
        let mut chunk = std::mem::take(&mut graph.chunks[label as usize]);
        starts[label as usize] = insns.len() as u32;
        // No `if` may branch to itself, and a `goto` that does never stops for the collector.
        if chunk.items.is_empty() && chunk.successors().any(|succ| succ == label) {
            chunk.items.push(Item::unmergeable(nop()));
        }
        let is_lone_goto = chunk.items.is_empty() || chunk.branch.is_some();
        let guarded = chunk.items.iter().rposition(|item| item.insn.action().can_throw());
        for (index, item) in chunk.items.into_iter().enumerate() {
            tries.is_open &= !item.shuns_handlers;
            if item.insn.action().can_throw() {
                let catches = if Some(index) == guarded {
                    std::mem::take(&mut chunk.catches)
                } else {
                    SmallVec::new()
                };
                tries.cover(Try {
                    start: insns.len() as u32,
                    end: insns.len() as u32 + 1,
                    catches,
                });
            }
            insns.push(item.insn);
        }
        let Some(mut next) = chunk.next else { continue };
        let following = order.get(place + 1).copied();
        if let Some(mut branch) = chunk.branch {
            if let Operand::Target(target) = branch.operand
                && Some(next) != following
                && (Some(target) == following || returns[target as usize].is_some())
            {
                branch = negated(&branch, std::mem::replace(&mut next, target));
            }
            insns.push(branch);
        }
        if Some(next) == following {
            continue;
        }
        if let Some(item) = &returns[next as usize] {
            tries.is_open &= !item.shuns_handlers;
            insns.push(item.insn.clone());
            continue;
        }
        if is_lone_goto && !devices.can_have_lone_goto() {
            insns.push(nop());
        }
        insns.extend(Insn::shortest(Action::Goto, &[], Operand::Target(next)));
    }
    let mut tries = tries.ranges;
    let catches = tries.iter_mut().flat_map(|it| &mut it.catches).map(|catch| &mut catch.target);
    for target in insns.iter_mut().flat_map(Insn::targets_mut).chain(catches) {
        *target = starts[*target as usize];
    }
    (insns, tries)
}

fn negated(branch: &Insn, target: Label) -> Insn {
    let action = match branch.action() {
        Action::If(condition) => Action::If(condition.negated()),
        Action::IfZero(condition) => Action::IfZero(condition.negated()),
        other => other,
    };
    Insn::shortest(action, &branch.regs, Operand::Target(target))
        .expect("a negation has the same format")
}

/// A range runs on over instructions that cannot throw, for as long as the handlers stay the same.
#[derive(Default)]
struct Tries {
    ranges: Vec<Try>,
    is_open: bool,
}

impl Tries {
    fn cover(&mut self, next: Try) {
        let was_open = std::mem::replace(&mut self.is_open, !next.catches.is_empty());
        match self.ranges.last_mut() {
            Some(last) if was_open && last.catches == next.catches => last.end = next.end,
            _ if self.is_open => self.ranges.push(next),
            _ => {}
        }
    }
}
