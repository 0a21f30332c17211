//! Turns dex instructions into blocks of IR in which each register is a variable.
//!
//! Kinds are not known yet: every one-word value is an int here and every wide one a long. Only
//! reachable code is translated, so junk between blocks does no harm.
//!
//! Most methods have no branch. There a register simply stands for the last value written to it,
//! which leaves neither variables nor copies.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::LiftError;
use crate::dex::{
    Action, BinaryOp, Body, Catch, Insn, MethodId, Names, Number, Operand, Reg, Width,
};
use crate::ir::{Block, Function, Kind, Kinds, Op, Position, Value};

/// Also says whether the translation is in SSA form already.
pub fn translate(
    names: &Names,
    method: MethodId,
    has_receiver: bool,
    body: &Body,
) -> Result<(Function, bool), LiftError> {
    let mut is_target: SmallVec<[bool; 64]> = smallvec![false; body.insns.len()];
    let catches = body.tries.iter().flat_map(|it| &it.catches).map(|catch| catch.target);
    for target in body.insns.iter().flat_map(Insn::targets).chain(catches) {
        is_target[target as usize] = true;
    }
    let mut variables: SmallVec<[_; 16]> = smallvec![[None; 2]; usize::from(body.registers)];
    let mut translator = Translator {
        names,
        body,
        func: Function::new(method, has_receiver),
        variables: &mut variables,
        is_straight: !is_target.contains(&true),
        is_target: &is_target,
        blocks: Vec::new(),
        landings: FxHashMap::default(),
        pending: SmallVec::new(),
    };
    translator.func.reserve(body.insns.len() + 4);
    translator.func.frames = body.frames.clone();
    translator.declare_params()?;
    translator.translate_block(translator.func.entry, 0)?;
    while let Some((block, start)) = translator.pending.pop() {
        translator.translate_block(block, start)?;
    }
    Ok((translator.func, translator.is_straight))
}

struct Translator<'t, 'a> {
    names: &'t Names<'a>,
    body: &'t Body,
    func: Function,
    /// For each register, its one-word variable and its wide one.
    variables: &'t mut [[Option<Value>; 2]],
    is_straight: bool,
    is_target: &'t [bool],
    /// The block that starts at each instruction. Empty until there is one.
    blocks: Vec<Option<Block>>,
    landings: FxHashMap<Catch, Block>,
    pending: SmallVec<[(Block, u32); 8]>,
}

type Args = SmallVec<[Value; 8]>;

impl<'t> Translator<'t, '_> {
    fn declare_params(&mut self) -> Result<(), LiftError> {
        let names = self.names;
        let kinds = self.func.param_types(names).map(|ty| Kinds::of(names, ty));
        let first = self.body.registers.checked_sub(self.body.ins).ok_or(LiftError::Signature)?;
        let regs: SmallVec<[Reg; 8]> = (first..self.body.registers).collect();
        self.func.params = self.arguments(kinds, &regs)?.into_vec();
        Ok(())
    }

    fn translate_block(&mut self, mut block: Block, start: u32) -> Result<(), LiftError> {
        let mut index = start;
        loop {
            let insn = self.insn(index)?;
            if self.is_target[index as usize]
                && self.blocks.get(index as usize) != Some(&Some(block))
            {
                let next = self.block_at(index)?;
                self.func.append_terminator(block, Op::Goto, &[], &[next]);
                return Ok(());
            }
            if self.translate_terminator(block, index, insn)? {
                return Ok(());
            }
            let next = self.translate_insn(block, index, insn)?;
            if insn.action().can_throw() && self.guard(block, index)? {
                let rest = self.func.add_block(next);
                self.func.append_terminator(block, Op::Goto, &[], &[rest]);
                block = rest;
            }
            index = next;
        }
    }

    /// Ends the block and returns true if the instruction is a terminator.
    fn translate_terminator(
        &mut self,
        block: Block,
        index: u32,
        insn: &Insn,
    ) -> Result<bool, LiftError> {
        let op = match (insn.action(), &insn.operand) {
            (Action::Goto, _) => Op::Goto,
            (Action::ReturnVoid | Action::Return(_), _) => Op::Return,
            (Action::Throw, _) => Op::Throw,
            (Action::If(condition) | Action::IfZero(condition), _) => Op::If(condition),
            (Action::Switch, Operand::Cases(cases)) => {
                Op::Switch(self.func.keys.push(cases.iter().map(|case| case.0).collect()))
            }
            _ => return Ok(false),
        };
        let mut succs: SmallVec<[u32; 2]> = insn.targets().collect();
        match op {
            Op::If(_) => succs.push(index + 1),
            Op::Switch(_) => succs.insert(0, index + 1),
            _ => {}
        }
        let is_wide = insn.action() == Action::Return(Width::Wide);
        let mut args = Args::new();
        for &reg in &insn.regs {
            args.push(self.variable(reg, is_wide)?);
        }
        if matches!(insn.action(), Action::IfZero(_)) {
            args.push(self.func.constant(Kind::Int, 0));
        }
        let terminator = self.func.append(block, op, &args, None);
        self.func[block].succs =
            succs.iter().map(|&it| self.block_at(it)).collect::<Result<_, _>>()?;
        if op == Op::Throw {
            self.func[terminator].position = Position { line: insn.line };
            self.guard(block, index)?;
        }
        Ok(true)
    }

    /// Returns the index of the next instruction to translate.
    fn translate_insn(&mut self, block: Block, index: u32, insn: &Insn) -> Result<u32, LiftError> {
        let action = insn.action();
        let regs = &insn.regs[..];
        let literal = if let Operand::Literal(bits) = insn.operand { bits } else { 0 };
        let mut next = index + 1;
        let mut args = Args::new();
        let (op, result) = match action {
            Action::Nop => return Ok(next),
            Action::MoveResult(_) | Action::MoveException => return Err(LiftError::StrayResult),
            Action::Move(width) => {
                let source = self.variable(regs[1], width == Width::Wide)?;
                return self.copy(block, regs[0], width == Width::Wide, source).and(Ok(next));
            }
            Action::Const | Action::ConstWide => {
                let is_wide = action == Action::ConstWide;
                let source = self.func.constant(kind(is_wide), literal);
                return self.copy(block, regs[0], is_wide, source).and(Ok(next));
            }
            Action::BinaryLiteral(op) => {
                args.extend([
                    self.variable(regs[1], false)?,
                    self.func.constant(Kind::Int, literal),
                ]);
                if op == BinaryOp::Sub {
                    args.swap(0, 1);
                }
                (Op::Binary(op, Number::Int), Some(self.result(regs[0], false)?))
            }
            Action::Invoke(_) | Action::FilledNewArray => {
                let op = self.operation(insn)?;
                let signature = op.signature(self.names, self.func.method, regs.len());
                args = self.arguments(signature.args.into_iter(), regs)?;
                let after = self.insn(next)?;
                let mut result = None;
                if matches!(after.action(), Action::MoveResult(_)) && !self.is_target[next as usize]
                {
                    result = Some(self.result(after.regs[0], is_wide(signature.result))?);
                    next += 1;
                }
                (op, result)
            }
            _ => {
                let op = self.operation(insn)?;
                let signature = op.signature(self.names, self.func.method, 0);
                // The operands are the last registers, and the result goes to the first.
                let first =
                    regs.len().checked_sub(signature.args.len()).ok_or(LiftError::Signature)?;
                for (&reg, &kinds) in regs[first..].iter().zip(&signature.args) {
                    args.push(self.variable(reg, is_wide(kinds))?);
                }
                let has_result = !signature.result.is_empty();
                let result = has_result.then(|| self.result(regs[0], is_wide(signature.result)));
                (op, result.transpose()?)
            }
        };
        let inst = self.func.append(block, op, &args, result);
        if action.can_throw() {
            self.func[inst].position = Position { line: insn.line };
        }
        Ok(next)
    }

    fn operation(&mut self, insn: &Insn) -> Result<Op, LiftError> {
        self.func.operation(insn.action(), &insn.operand).ok_or(LiftError::Signature)
    }

    /// The variables in a list of registers that names both halves of a wide value.
    fn arguments(
        &mut self,
        kinds: impl Iterator<Item = Kinds>,
        regs: &[Reg],
    ) -> Result<Args, LiftError> {
        let mut args = Args::new();
        let mut word = 0;
        for kinds in kinds {
            args.push(self.variable(*regs.get(word).ok_or(LiftError::Signature)?, is_wide(kinds))?);
            word += 1 + usize::from(is_wide(kinds));
        }
        if word == regs.len() { Ok(args) } else { Err(LiftError::Signature) }
    }

    /// Gives the block the handlers that cover an instruction. Returns whether there are any.
    fn guard(&mut self, block: Block, index: u32) -> Result<bool, LiftError> {
        let tries = &self.body.tries;
        if tries.is_empty() {
            return Ok(false);
        }
        let covering = tries.get(tries.partition_point(|it| it.end <= index));
        for &catch in covering.iter().filter(|it| it.start <= index).flat_map(|it| &it.catches) {
            let landing = self.landing(catch)?;
            self.func[block].handlers.push(landing);
        }
        Ok(!self.func[block].handlers.is_empty())
    }

    /// One landing block for each handler and class, since old verifiers cannot share them.
    fn landing(&mut self, catch: Catch) -> Result<Block, LiftError> {
        if let Some(&landing) = self.landings.get(&catch) {
            return Ok(landing);
        }
        let first = self.insn(catch.target)?;
        let takes_exception = first.action() == Action::MoveException;
        let result = takes_exception.then(|| self.variable(first.regs[0], false)).transpose()?;
        let landing = self.func.add_block(catch.target);
        let rest = self.block_at(catch.target + u32::from(takes_exception))?;
        self.func.append(landing, Op::Catch(catch.class), &[], result);
        self.func.append_terminator(landing, Op::Goto, &[], &[rest]);
        self.landings.insert(catch, landing);
        Ok(landing)
    }

    fn block_at(&mut self, index: u32) -> Result<Block, LiftError> {
        self.blocks.resize(self.body.insns.len(), None);
        let slot = self.blocks.get_mut(index as usize).ok_or(LiftError::RunsOffEnd)?;
        Ok(*slot.get_or_insert_with(|| {
            let block = self.func.add_block(index);
            self.pending.push((block, index));
            block
        }))
    }

    fn variable(&mut self, reg: Reg, is_wide: bool) -> Result<Value, LiftError> {
        let variable = slot(self.variables, reg, is_wide)?;
        Ok(*variable.get_or_insert_with(|| self.func.add_value(kind(is_wide))))
    }

    /// What an instruction defines by writing the register. Its operands must have been read.
    fn result(&mut self, reg: Reg, is_wide: bool) -> Result<Value, LiftError> {
        if self.is_straight {
            *slot(self.variables, reg, is_wide)? = None;
        }
        self.variable(reg, is_wide)
    }

    fn copy(
        &mut self,
        block: Block,
        reg: Reg,
        is_wide: bool,
        source: Value,
    ) -> Result<(), LiftError> {
        if self.is_straight {
            *slot(self.variables, reg, is_wide)? = Some(source);
        } else {
            let result = self.variable(reg, is_wide)?;
            self.func.append(block, Op::Copy, &[source], Some(result));
        }
        Ok(())
    }

    fn insn(&self, index: u32) -> Result<&'t Insn, LiftError> {
        self.body.insns.get(index as usize).ok_or(LiftError::RunsOffEnd)
    }
}

fn slot(
    variables: &mut [[Option<Value>; 2]],
    reg: Reg,
    is_wide: bool,
) -> Result<&mut Option<Value>, LiftError> {
    Ok(&mut variables.get_mut(usize::from(reg)).ok_or(LiftError::WrongKind)?[usize::from(is_wide)])
}

fn kind(is_wide: bool) -> Kind {
    if is_wide { Kind::Long } else { Kind::Int }
}

fn is_wide(kinds: Kinds) -> bool {
    kinds.intersects(Kinds::LONG | Kinds::DOUBLE)
}
