//! The IR verifier. A function is valid when:
//!
//! 1. Every block is reachable and ends in its only terminator, with the successors that this needs.
//!    Nothing leads to the entry. A switch's keys rise.
//! 2. A block with handlers ends in a `throw`, or in a throwing instruction and a `goto` to a block
//!    that has no other predecessor. No handler follows one that catches everything.
//! 3. A handler opens with `catch`, which stands nowhere else, and no normal edge leads to it.
//! 4. A phi has one input for each predecessor.
//! 5. Every value but a constant is defined once, and the definition dominates each use. A guarded
//!    instruction's result is defined on the way to the normal successor.
//! 6. Parameters, operands and results have the kinds that their places call for.

use cranelift_entity::SecondaryMap;

use super::{Block, Cfg, Dominators, Function, Inst, Kind, Kinds, Op, Value};
use crate::dex::Names;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{block}: {fault}")]
pub struct InvalidIr {
    pub block: Block,
    pub fault: Fault,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("an edge has changed since the function's graph was made")]
    StaleGraph,
    #[error("the block is unreachable")]
    Unreachable,
    #[error("the terminator or its successors are wrong")]
    Exit,
    #[error("the handlers or the instruction that they cover are wrong")]
    Handlers,
    #[error("a catch is out of place, or a normal edge leads to one")]
    Landing,
    #[error("the inputs of the phi for {0} do not match the predecessors")]
    PhiInputs(Value),
    #[error("{0} is defined twice")]
    Redefined(Value),
    #[error("{0} is used where its definition does not dominate")]
    Undefined(Value),
    #[error("an operand or a result has the wrong kind")]
    Kinds,
}

pub fn verify(names: &Names, func: &Function) -> Result<(), InvalidIr> {
    let cfg = Cfg::of(func);
    let at = |block| move |fault| InvalidIr { block, fault };
    if !cfg.describes(func) {
        return Err(at(func.entry)(Fault::StaleGraph));
    }
    if let Some(&block) = cfg.order().iter().find(|&&block| func[block].insts.is_empty()) {
        return Err(at(block)(Fault::Exit));
    }
    for block in func.blocks() {
        check_edges(func, &cfg, block).map_err(at(block))?;
    }
    let mut values = Values { func, dominators: cfg.dominators(), homes: func.value_map(None) };
    values.define_params(names).map_err(at(func.entry))?;
    for &block in cfg.order() {
        values.check_block(names, block).map_err(at(block))?;
    }
    for &block in cfg.order() {
        values.check_phis(&cfg, block).map_err(at(block))?;
    }
    Ok(())
}

fn require(holds: bool, fault: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault) }
}

fn check_edges(func: &Function, cfg: &Cfg, block: Block) -> Result<(), Fault> {
    let data = &func[block];
    require(cfg.reaches(block), Fault::Unreachable)?;
    let ops = || data.insts.iter().map(|&inst| func[inst].op);
    let terminator = func[func.terminator(block)].op;
    let succs = match terminator {
        Op::Goto => 1,
        Op::If(_) => 2,
        Op::Switch(keys) if func.keys[keys].is_sorted_by(|a, b| a < b) => func.keys[keys].len() + 1,
        Op::Return | Op::Throw => 0,
        _ => return Err(Fault::Exit),
    };
    require(data.succs.len() == succs && !data.succs.contains(&func.entry), Fault::Exit)?;
    require(!ops().rev().skip(1).any(Op::is_terminator), Fault::Exit)?;

    require(!ops().skip(1).any(|op| matches!(op, Op::Catch(_))), Fault::Landing)?;
    require(!data.succs.iter().any(|&succ| func.is_landing(succ)), Fault::Landing)?;
    require(!func.is_landing(func.entry), Fault::Landing)?;
    if let Some((_, earlier)) = data.handlers.split_last() {
        let catches_all = |&handler: &Block| func[func[handler].insts[0]].op == Op::Catch(None);
        let holds = func.guarded(block).is_some_and(|inst| func[inst].op.can_throw())
            && data.succs.iter().all(|&succ| cfg.preds(succ).len() == 1)
            && data.handlers.iter().all(|&handler| func.is_landing(handler))
            && !earlier.iter().any(catches_all);
        require(holds, Fault::Handlers)?;
    }
    Ok(())
}

struct Values<'f> {
    func: &'f Function,
    dominators: &'f Dominators,
    /// The first block that has the value, once the walk has passed its definition.
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Values<'_> {
    fn define_params(&mut self, names: &Names) -> Result<(), Fault> {
        let func = self.func;
        let declared = func.param_types(names).map(|ty| Kind::of(names, ty));
        require(declared.eq(func.params.iter().map(|&it| Some(func.kind(it)))), Fault::Kinds)?;
        func.params.iter().try_for_each(|&param| self.define(param, func.entry))
    }

    fn check_block(&mut self, names: &Names, block: Block) -> Result<(), Fault> {
        let func = self.func;
        func[block].phis.iter().try_for_each(|phi| self.define(phi.result, block))?;
        for &inst in &func[block].insts {
            func.args(inst).iter().try_for_each(|&arg| self.check_use(arg, block))?;
            require(has_right_kinds(names, func, inst), Fault::Kinds)?;
            if let Some(result) = func[inst].result {
                let is_guarded = func.guarded(block) == Some(inst);
                self.define(result, if is_guarded { func[block].succs[0] } else { block })?;
            }
        }
        Ok(())
    }

    fn check_phis(&self, cfg: &Cfg, block: Block) -> Result<(), Fault> {
        let func = self.func;
        for phi in &func[block].phis {
            let mut sources: Vec<Block> = phi.inputs.iter().map(|input| input.0).collect();
            sources.sort_by_key(|&pred| cfg.index(pred));
            require(
                !sources.is_empty() && sources == cfg.preds(block),
                Fault::PhiInputs(phi.result),
            )?;
            for &(pred, input) in &phi.inputs {
                let from_edge =
                    func.guarded(pred).and_then(|inst| func[inst].result) == Some(input);
                self.check_use(input, if from_edge { block } else { pred })?;
                require(func.kind(input) == func.kind(phi.result), Fault::Kinds)?;
            }
        }
        Ok(())
    }

    fn define(&mut self, value: Value, block: Block) -> Result<(), Fault> {
        let is_new = self.func.bits(value).is_none() && self.homes[value].replace(block).is_none();
        require(is_new, Fault::Redefined(value))
    }

    fn check_use(&self, value: Value, block: Block) -> Result<(), Fault> {
        let is_defined =
            self.homes[value].is_some_and(|home| self.dominators.dominates(home, block));
        require(is_defined || self.func.bits(value).is_some(), Fault::Undefined(value))
    }
}

fn has_right_kinds(names: &Names, func: &Function, inst: Inst) -> bool {
    let (op, args, result) = (func[inst].op, func.args(inst), func[inst].result);
    let signature = op.signature(names, func.method, args.len());
    let fits = |value: Value, kinds: Kinds| kinds.contains(func.kind(value).into());
    args.len() == signature.args.len()
        && args.iter().zip(&signature.args).all(|(&arg, &kinds)| fits(arg, kinds))
        && result.is_none_or(|result| fits(result, signature.result))
        && match op {
            Op::If(_) => func.kind(args[0]) == func.kind(args[1]),
            Op::Copy => result.is_some_and(|result| func.kind(result) == func.kind(args[0])),
            _ => true,
        }
}
