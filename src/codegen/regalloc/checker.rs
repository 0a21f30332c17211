//! Proves that an allocation is right, without knowing how it was made.
//!
//! Each operand makes a *claim*: "here, this register holds that value". The checker carries every
//! claim backwards, along all paths, until the register is written:
//!
//! - A move hands the claim on to its source.
//! - A load settles it if the value is that constant, and a result if it is that result.
//! - A cast writes a register only to rename what it holds, so other claims pass through.
//! - At the head of its block, a claim on a phi becomes one on each input. From a handler, it
//!   continues *before* the instruction that throws.
//! - At the entry, only the parameters are where they arrive.
//!
//! Any other write to the register, even to half of a pair, refutes the claim. So does passing the
//! value's definition, since the register can then only hold the value of an earlier round.

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::{Allocation, Source, Transfer};
use crate::codegen::select::{Selected, Shape};
use crate::dex::Reg;
use crate::ir::{Block, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Claim {
    pub reg: Reg,
    pub value: Value,
}

/// Returns a refuted claim, if there is one.
pub fn check(code: &Selected, allocation: &Allocation) -> Result<(), Claim> {
    let mut checker = Checker {
        code,
        allocation,
        claims: Vec::with_capacity(16),
        waiting: code.cfg.order().iter().map(|_| SmallVec::new()).collect(),
        seen: FxHashSet::with_capacity_and_hasher(
            4 * code.cfg.order().len().saturating_sub(3),
            FxBuildHasher,
        ),
        unsettled: 0,
    };
    let mut is_first_round = true;
    while is_first_round || checker.unsettled > 0 {
        for (index, &block) in code.cfg.order().iter().enumerate().rev() {
            if is_first_round || !checker.waiting[index].is_empty() {
                checker.walk_block(block, is_first_round)?;
            }
        }
        is_first_round = false;
    }
    Ok(())
}

struct Checker<'c, 'p, 'a> {
    code: &'c Selected<'p, 'a>,
    allocation: &'c Allocation,
    /// The claims at the point that the walk has reached.
    claims: Vec<Claim>,
    /// For each block, the claims from its successors, each with the step of its edge.
    waiting: Vec<SmallVec<[(u32, Claim); 4]>>,
    /// The claims that have left each block where paths part or a loop begins. Only there can one
    /// come up again and again.
    seen: FxHashSet<(Block, Claim)>,
    unsettled: usize,
}

impl Checker<'_, '_, '_> {
    fn walk_block(&mut self, block: Block, with_operands: bool) -> Result<(), Claim> {
        let code = self.code;
        let waiting = std::mem::take(&mut self.waiting[code.cfg.index(block)]);
        self.unsettled -= waiting.len();
        let first_edge = code.last_sure_step(block);
        for index in code.span(block).rev() {
            let (step, placed) = (&code.steps[index], &self.allocation.steps[index]);
            if let Some(transfer) = placed.after {
                self.undo_transfer(transfer)?;
            }
            if let Some(value) = step.def {
                let renames = step.shape == Shape::InPlace && placed.uses[0] == placed.def;
                self.undo_definition(Claim { reg: placed.def, value }, renames)?;
            }
            if index >= first_edge {
                self.claims.extend(waiting.iter().filter(|it| it.0 == index as u32).map(|it| it.1));
            }
            for (&value, &reg) in step.uses.iter().zip(&placed.uses).filter(|_| with_operands) {
                if !self.claims.contains(&Claim { reg, value }) {
                    self.claims.push(Claim { reg, value });
                }
            }
            placed.before.iter().rev().try_for_each(|&transfer| self.undo_transfer(transfer))?;
        }
        let may_repeat =
            code.func[block].edges().nth(1).is_some() || code.cfg.is_loop_header(block);
        while let Some(claim) = self.claims.pop() {
            if !may_repeat || self.seen.insert((block, claim)) {
                self.leave_block(block, claim)?;
            }
        }
        Ok(())
    }

    fn undo_transfer(&mut self, transfer: Transfer) -> Result<(), Claim> {
        let mut index = 0;
        while let Some(&claim) = self.claims.get(index) {
            index += 1;
            if !self.overlaps(claim, transfer.to, transfer.width.words()) {
                continue;
            }
            if claim.reg != transfer.to || self.code.width(claim.value) != transfer.width {
                return Err(claim);
            }
            match transfer.from {
                Source::Register(from) => self.claims[index - 1].reg = from,
                Source::Constant(bits) if self.code.func.bits(claim.value) == Some(bits) => {
                    index -= 1;
                    self.claims.swap_remove(index);
                }
                Source::Constant(_) => return Err(claim),
            }
        }
        Ok(())
    }

    fn undo_definition(&mut self, defined: Claim, renames: bool) -> Result<(), Claim> {
        self.claims.retain(|&claim| claim != defined);
        let words = self.code.words(defined.value);
        let is_refuted = |claim: &&Claim| {
            claim.value == defined.value || !renames && self.overlaps(**claim, defined.reg, words)
        };
        self.claims.iter().find(is_refuted).map_or(Ok(()), |&claim| Err(claim))
    }

    fn leave_block(&mut self, block: Block, claim: Claim) -> Result<(), Claim> {
        let code = self.code;
        if block == code.func.entry {
            let mut reg = self.allocation.registers - self.allocation.ins;
            for &value in &code.func.params {
                if claim == (Claim { reg, value }) {
                    return Ok(());
                }
                reg += code.words(value);
            }
            return Err(claim);
        }
        let mut pass_to = |pred: Block, value: Value| {
            let edge = (code.edge_step(pred, block) as u32, Claim { value, ..claim });
            self.waiting[code.cfg.index(pred)].push(edge);
            self.unsettled += 1;
        };
        match code.func[block].phis.iter().find(|phi| phi.result == claim.value) {
            Some(phi) => phi.inputs.iter().for_each(|&(pred, input)| pass_to(pred, input)),
            None => code.cfg.preds(block).iter().for_each(|&pred| pass_to(pred, claim.value)),
        }
        Ok(())
    }

    fn overlaps(&self, claim: Claim, reg: Reg, words: Reg) -> bool {
        claim.reg < reg + words && reg < claim.reg + self.code.words(claim.value)
    }
}
