//! Removes the branches, null checks and casts whose outcome follows from the path to them.
//!
//! ```text
//! b0: v1 = iget v0, LA;->f:I              b0: v1 = iget v0, LA;->f:I
//!     if-le v1, 9 -> b3, b1                   if-le v1, 9 -> b3, b1
//! b1: invoke-virtual v0, getClass()  =>   b1: goto -> b2
//!     if-lt v1, 0 -> b3, b2
//! ```
//!
//! [`Facts`] gives the range, nullness and class of each operand where it is used, and
//! [`Relations`] what earlier comparisons of the same two values have shown.
//!
//! - A branch that is decided becomes a jump, and a switch loses the cases outside its range.
//! - An edge that decides the branch that it leads to goes straight to the outcome.
//! - A type test, or arithmetic, with one possible result gives way to that constant.
//! - A null check of an object goes. So does one that the next instruction [repeats](repeated).
//! - A cast that cannot fail goes.
//!
//! It declines a cast whose type ART's verifier needs, and one to a class that a device may lack.
//! A value that is constant on one path only stays as it is: its register holds it already.

mod repeated;

#[cfg(test)]
mod tests;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::constant_propagation::Folding;
use super::simplify_branches::thread_jumps;
use crate::analysis::effects_model::EffectsModel;
use crate::analysis::facts::{Fact, Facts, Range};
use crate::analysis::java_lang;
use crate::analysis::needs::Needs;
use crate::analysis::null_checks::NullCheckMethods;
use crate::analysis::relations::Relations;
use crate::dex::TypeId;
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, RefType, Substitution, Value};
use crate::platform::MethodFacts;
use crate::program::Program;
use crate::transform::{Context, Decline, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "redundant-checks",
    summary: "removes branches, null checks and casts that earlier tests and uses decide",
    run,
};

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    let program = context.program;
    let use_counts = func.use_counts();
    let is_unused = |inst: Inst| func[inst].result.is_none_or(|result| use_counts[result] == 0);
    let cfg = Cfg::of(func);
    let insts = cfg.order().iter().flat_map(|&block| &func[block].insts);
    let checks: Vec<(Inst, Check)> = insts
        .filter_map(|&it| Some((it, Check::of(context.null_checks(), func, it, is_unused(it))?)))
        .collect();
    let is_test =
        |&inst: &Inst| matches!(func[inst].op, Op::If(_) | Op::Switch(_) | Op::InstanceOf(_));
    // `value-numbering` has removed such a cast if the declared class of its operand allows that.
    let is_settled = |&(inst, check): &(Inst, Check)| {
        matches!(check, Check::Cast(_)) && use_counts[func.args(inst)[0]] == 1
    };
    if checks.iter().all(is_settled) && !func.insts().any(|inst| is_test(&inst)) {
        return;
    }
    let mut is_check = EntitySet::new();
    is_check.extend(checks.iter().map(|check| check.0));
    let is_asked = |inst, _| is_test(&inst) || is_check.contains(inst);
    let facts = Facts::on_paths(context.null_checks(), func, &cfg, is_asked);
    let (removed, operands) = passed_checks(program, func, &cfg, &facts, &checks, stats);
    let Branches { jumps, shortcuts, switches } = Branches::decide(func, &cfg, &facts);
    // A phi would only trade its moves for a load, and null has no type that the verifier could use.
    let results = func.insts().filter_map(|inst| func[inst].result);
    let numbers = results.filter(|&it| func.kind(it) != Kind::Ref && use_counts[it] > 0);
    let constants = numbers.filter_map(|it| Some((it, facts.of(it).constant()?))).collect();

    operands.apply(func);
    switches.iter().for_each(|&(block, range)| drop_cases(func, block, range));
    stats.changes += removed.len() + switches.len() + Folding { constants, jumps }.apply(func);
    if !switches.is_empty() {
        func.remove_unreachable();
    }
    func.remove_insts(removed);
    if !shortcuts.is_empty() {
        let cfg = Cfg::of(func);
        let outcome = |func: &Function, pred, block: Block| {
            shortcuts.get(&(pred, block)).copied().filter(|it| func[block].succs.contains(it))
        };
        stats.changes += thread_jumps(func, &cfg, outcome).0;
    }
    if checks.iter().any(|check| check.1 == Check::Unused) {
        repeated::remove(program, func, stats);
    }
}

/// An instruction that does nothing, or gives back its operand, unless it throws.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Check {
    Cast(TypeId),
    RequireNonNull,
    /// A call of one of the program's [null checks](crate::analysis::null_checks), which tests this
    /// operand.
    Guard(usize),
    /// For a string, it is a null check.
    ToString,
    /// A load, a division or a pure call, whose result nothing reads.
    Unused,
}

impl Check {
    fn of(
        null_checks: NullCheckMethods,
        func: &Function,
        inst: Inst,
        is_unused: bool,
    ) -> Option<Check> {
        let (names, op) = (&null_checks.definitions.program.names, func[inst].op);
        match op {
            Op::CheckCast(ty) => Some(Check::Cast(ty)),
            Op::InstanceGet(_) | Op::ArrayLength => is_unused.then_some(Check::Unused),
            Op::Binary(..) => (is_unused && op.can_throw()).then_some(Check::Unused),
            _ if null_checks.is_silent_call(func, inst) => {
                null_checks.proves_object(op).map(Check::Guard)
            }
            _ if java_lang::requires_non_null(names, op) => Some(Check::RequireNonNull),
            _ if is_unused && java_lang::facts(names, op).contains(MethodFacts::PURE) => {
                Some(Check::Unused)
            }
            _ => java_lang::is_to_string(names, op).then_some(Check::ToString),
        }
    }
}

/// The checks that can go, and what stands for their results. They come in reverse postorder.
fn passed_checks(
    program: &Program,
    func: &Function,
    cfg: &Cfg,
    facts: &Facts,
    checks: &[(Inst, Check)],
    stats: &mut PassStats,
) -> (Vec<Inst>, Substitution) {
    let effects = EffectsModel::new(program, func, cfg);
    let host = program.names.method(func.method).class;
    let passes = |&&(inst, check): &&(Inst, Check)| {
        let first = || facts.operand(inst, 0);
        match (check, func[inst].op) {
            (Check::Cast(ty), _) => first().passes_cast(program, ty) && program.can_name(host, ty),
            (Check::RequireNonNull, _) => first().is_never_null(),
            (Check::Guard(index), _) => facts.operand(inst, index).is_never_null(),
            (Check::ToString, _) => first().is_instance(program, TypeId::STRING) == Some(true),
            (_, Op::Binary(..)) => facts.operand(inst, 1).range().is_some_and(|it| !it.contains(0)),
            (_, op @ Op::Invoke(..)) => op.dereferences().is_none() || first().is_never_null(),
            _ => {
                let inst_effects = effects.inst_effects(inst);
                inst_effects.effects.is_removable()
                    && facts.are_never_null(inst, &inst_effects.dereferenced)
            }
        }
    };
    let (mut removed, mut operands) = (Vec::new(), Substitution::default());
    let mut verifier = None;
    for &(inst, check) in checks.iter().filter(passes) {
        if let Some(result) = func[inst].result.filter(|_| check != Check::Unused) {
            let (needs, is_merge) =
                verifier.get_or_insert_with(|| (Needs::new(program, func), merges(func)));
            let operand = operands.resolve(func.args(inst)[0]);
            // The class of a merge changes with each cast that goes from its inputs.
            let declared = match effects.class_of(operand) {
                RefType::Class(class) if !is_merge[operand] => RefType::Class(class),
                _ => RefType::Mixed,
            };
            if !needs.uses(result).iter().all(|&found| needs.accepts(found, declared)) {
                stats.declined.push(Decline::VerifierNeedsType);
                continue;
            }
            operands.insert(result, operand);
        }
        removed.push(inst);
    }
    (removed, operands)
}

/// Which values are the results of phis and copies.
fn merges(func: &Function) -> SecondaryMap<Value, bool> {
    let copies =
        func.insts().filter(|&it| func[it].op == Op::Copy).filter_map(|it| func[it].result);
    let mut is_merge = func.value_map(false);
    func.phis().map(|phi| phi.result).chain(copies).for_each(|value| is_merge[value] = true);
    is_merge
}

#[derive(Default)]
struct Branches {
    jumps: Vec<(Block, Block)>,
    /// Where an edge into a block that only branches leads in the end.
    shortcuts: FxHashMap<(Block, Block), Block>,
    /// The switches that have cases outside the range of their operand.
    switches: Vec<(Block, Range)>,
}

impl Branches {
    fn decide(func: &Function, cfg: &Cfg, facts: &Facts) -> Branches {
        let mut found = Branches::default();
        let mut relations = None;
        for &block in cfg.order().iter().filter(|&&it| func[it].succs.len() > 1) {
            let relations = relations.get_or_insert_with(|| Relations::new(func, cfg));
            if let Some(succ) = facts.successor(block).or_else(|| relations.successor(block)) {
                found.jumps.push((block, succ));
                continue;
            }
            let terminator = func.terminator(block);
            if let (Op::Switch(keys), Fact::Number(range)) =
                (func[terminator].op, facts.operand(terminator, 0))
                && func.keys[keys].iter().any(|&key| !range.contains(key.into()))
            {
                found.switches.push((block, range));
            }
            let preds = cfg.preds(block);
            if func[block].insts.len() > 1 || preds.len() < 2 {
                continue;
            }
            let outcome = |&pred: &Block| {
                let succ = facts.successor_from(pred, block);
                Some(((pred, block), succ.or_else(|| relations.successor_from(pred, block))?))
            };
            let mut shortcuts: Vec<_> = preds.iter().filter_map(outcome).collect();
            // A block that fell into the branch would need a jump, which pays only if the branch goes.
            if shortcuts.len() < preds.len() {
                shortcuts.retain(|&((pred, _), _)| func[pred].succs.len() > 1);
            }
            found.shortcuts.extend(shortcuts);
        }
        found
    }
}

fn drop_cases(func: &mut Function, block: Block, range: Range) {
    let terminator = func.terminator(block);
    let Op::Switch(keys) = func[terminator].op else { return };
    let cases = func.keys[keys].iter().copied().zip(func[block].succs[1..].iter().copied());
    let (keys, mut succs): (Vec<i32>, Vec<Block>) =
        cases.filter(|case| range.contains(case.0.into())).unzip();
    succs.insert(0, func[block].succs[0]);
    let (op, subject) = (Op::Switch(func.keys.push(keys)), func.args(terminator)[0]);
    func.replace_terminator(block, op, &[subject], &succs);
}
