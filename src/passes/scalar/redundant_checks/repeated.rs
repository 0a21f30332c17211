//! Removes a null check if the next thing that happens would throw the same exception.
//!
//! ```text
//! invoke-virtual v0, getClass() @1    =>    v1 = iget v0, LA;->f:I @1
//! v1 = iget v0, LA;->f:I @2
//! ```
//!
//! The frames must be the same, so the line must be. An instruction that throws for no other reason
//! takes the line of the check. `Objects.requireNonNull` stays, since it throws in a frame of its own.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::analysis::effects_model::EffectsModel;
use crate::analysis::java_lang;
use crate::ir::{Block, Cfg, Function, Inst, Op};
use crate::platform::MethodFacts;
use crate::program::Program;
use crate::transform::{Decline, PassStats};

/// The most instructions without effect that may stand between a check and its repetition.
const MAX_DISTANCE: usize = 12;

pub fn remove(program: &Program, func: &mut Function, stats: &mut PassStats) {
    let cfg = Cfg::of(func);
    let finder =
        Finder { program, func, cfg: &cfg, effects: EffectsModel::new(program, func, &cfg) };
    let use_counts = func.use_counts();
    let mut repeated = Vec::new();
    for &block in cfg.order() {
        for (index, &check) in func[block].insts.iter().enumerate() {
            let is_unused = func[check].result.is_none_or(|result| use_counts[result] == 0);
            if is_unused && finder.only_checks_for_null(check) {
                match finder.repetition(block, index) {
                    Some(Ok(next)) => repeated.push((check, next)),
                    Some(Err(reason)) => stats.declined.push(reason),
                    None => {}
                }
            }
        }
    }
    // A check that another one relies on stays, since its line may be about to change.
    let mut removed: Vec<Inst> = Vec::new();
    let mut relied_on = FxHashSet::default();
    for (check, next) in repeated {
        if !relied_on.contains(&check) {
            func[next].position = func[check].position;
            relied_on.insert(next);
            removed.push(check);
        }
    }
    stats.changes += removed.len();
    func.remove_insts(removed);
}

struct Finder<'f, 'a> {
    program: &'f Program<'a>,
    func: &'f Function,
    cfg: &'f Cfg,
    effects: EffectsModel<'f, 'a>,
}

impl Finder<'_, '_> {
    /// Compilers use `getClass()` for a null check, and any pure method of the object serves as well.
    fn only_checks_for_null(&self, inst: Inst) -> bool {
        let op = self.func[inst].op;
        op.dereferences().is_some()
            && java_lang::facts(&self.program.names, op).contains(MethodFacts::PURE)
    }

    /// The instruction that repeats the check at this place, if there is one.
    fn repetition(&self, block: Block, index: usize) -> Option<Result<Inst, Decline>> {
        let func = self.func;
        let check = func[block].insts[index];
        // A cast lets null pass, and the check lets every object pass, so their order is free.
        let mut names: SmallVec<[_; 2]> = smallvec![func.args(check)[0]];
        for (next_block, next) in self.following(block, index).take(MAX_DISTANCE) {
            let (op, args) = (func[next].op, func.args(next));
            if op.dereferences().is_some_and(|it| names.contains(&args[it])) && self.links(next) {
                return Some(if !self.have_same_handlers((block, check), (next_block, next)) {
                    Err(Decline::DifferentHandlers)
                } else if func[check].position != func[next].position && self.throws_otherwise(op) {
                    Err(Decline::DifferentLines)
                } else {
                    Ok(next)
                });
            } else if matches!(op, Op::CheckCast(_)) && names.contains(&args[0]) && self.links(next)
            {
                names.extend(func[next].result);
            } else if op != Op::Goto
                && (op.is_terminator() || !self.effects.of(next).is_removable())
            {
                return None;
            }
        }
        None
    }

    /// The instructions after this place, for as long as there is no other way to them.
    fn following(&self, block: Block, index: usize) -> impl Iterator<Item = (Block, Inst)> {
        let next = |&block: &Block| match self.func[block].succs[..] {
            [succ] if self.cfg.preds(succ).len() == 1 => Some(succ),
            _ => None,
        };
        let blocks = std::iter::successors(Some(block), next);
        let insts = blocks.flat_map(|it| self.func[it].insts.iter().map(move |&inst| (it, inst)));
        insts.skip(index + 1)
    }

    /// Linking comes before the test for null.
    fn links(&self, inst: Inst) -> bool {
        let names = &self.program.names;
        let host = names.method(self.func.method).class;
        let instruction = self.func.instruction(names, self.func[inst].op);
        java_lang::facts(names, self.func[inst].op).contains(MethodFacts::TOTAL)
            || instruction.is_some_and(|(action, it)| self.program.always_links(host, action, &it))
    }

    fn throws_otherwise(&self, op: Op) -> bool {
        !matches!(op, Op::InstanceGet(_) | Op::InstancePut(_) | Op::ArrayLength)
            && !java_lang::facts(&self.program.names, op).contains(MethodFacts::TOTAL)
    }

    /// The handlers must also see the same values.
    fn have_same_handlers(&self, first: (Block, Inst), second: (Block, Inst)) -> bool {
        let func = self.func;
        let handlers = |(block, inst): (Block, Inst)| match func.guarded(block) == Some(inst) {
            true => &func[block].handlers[..],
            false => &[],
        };
        let mut phis = handlers(first).iter().flat_map(|&handler| &func[handler].phis);
        handlers(first) == handlers(second)
            && phis.all(|it| it.input(first.0) == it.input(second.0))
    }
}
