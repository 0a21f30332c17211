//! Lets a `goto/16` hop to a nearby `goto` with the same target, which takes one code unit less.
//!
//! The cases of a long switch all jump to its end. Only jumps forwards take part, so no loop gets
//! a second entry.

use rustc_hash::FxHashMap;

use crate::dex::{Action, Insn, Operand};

/// How far a `goto` of one unit reaches.
const REACH: u32 = 127;

pub fn shorten_jumps(insns: &mut [Insn]) {
    // No instruction comes out longer, short of a jumbo string, for which the assembler widens.
    let most_units =
        |insn: &Insn| if insn.action() == Action::Goto { 2 } else { insn.opcode.units() };
    let ends = insns.iter().scan(0, |end, insn| {
        *end += most_units(insn);
        Some(*end)
    });
    let addresses: Vec<u32> = [0].into_iter().chain(ends).collect();
    // For each target, the jumps to it further on, the nearest last.
    let mut later = FxHashMap::<u32, Vec<u32>>::default();
    for (index, insn) in insns.iter_mut().enumerate().rev() {
        let (Action::Goto, Operand::Target(target)) = (insn.action(), &mut insn.operand) else {
            continue;
        };
        if *target as usize <= index {
            continue;
        }
        let is_near = |&other: &u32| addresses[other as usize] - addresses[index] <= REACH;
        let jumps = later.entry(*target).or_default();
        if !is_near(target) {
            *target = jumps.iter().rev().copied().take_while(is_near).last().unwrap_or(*target);
        }
        jumps.push(index as u32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dex::{Names, parse_body};

    /// The targets of jumps that are so many two-unit instructions apart, and all go to the end.
    fn targets(gaps: &[usize]) -> Vec<u32> {
        let parts =
            gaps.iter().map(|&gap| format!("goto :end\n{}", "const/16 v0, 9\n".repeat(gap)));
        let text = format!(".registers 1\n{}:end\nreturn-void", parts.collect::<String>());
        let mut insns = parse_body(&text, &mut Names::default()).unwrap().insns;
        shorten_jumps(&mut insns);
        insns.iter().flat_map(Insn::targets).collect()
    }

    #[test]
    fn a_far_jump_hops_to_the_farthest_one_in_reach() {
        assert_eq!(targets(&[20, 20, 50]), [42, 42, 93]);
        assert_eq!(targets(&[20, 20]), [42, 42]);
        assert_eq!(targets(&[70, 20]), [92, 92]);
    }
}
