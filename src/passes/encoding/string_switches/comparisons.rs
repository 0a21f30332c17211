//! Recognizes the blocks that compare a string with a literal.

use cranelift_entity::SecondaryMap;

use crate::analysis::java_lang::signature;
use crate::dex::{Condition, Names, StringId};
use crate::ir::{Block, Cfg, Function, Inst, Op, Value};

pub const EQUALS: &[&str] = &["virtual", "String", "equals", "Object", "boolean"];

/// A block that ends in `subject.equals(literal)` and a branch on that.
pub struct Comparison {
    pub block: Block,
    pub call: Inst,
    pub subject: Value,
    pub literal: StringId,
    /// Where it leads if they are equal, and if they differ.
    pub case: Block,
    pub otherwise: Block,
    /// Whether it has nothing else, but for the load of the literal.
    pub is_alone: bool,
}

pub struct Matcher<'m, 'a> {
    pub names: &'m Names<'a>,
    pub func: &'m Function,
    pub cfg: Cfg,
    definitions: SecondaryMap<Value, Option<Inst>>,
}

impl<'m, 'a> Matcher<'m, 'a> {
    pub fn new(names: &'m Names<'a>, func: &'m Function, cfg: Cfg) -> Self {
        Matcher { names, func, cfg, definitions: func.definitions() }
    }

    pub fn comparison(&self, block: Block) -> Option<Comparison> {
        let func = self.func;
        let (&[.., call, terminator], &[first, second]) =
            (&func[block].insts[..], &func[block].succs[..])
        else {
            return None;
        };
        let &[result, zero] = func.args(terminator) else { return None };
        let (case, otherwise) = match (func[terminator].op, func.bits(zero)?) {
            (Op::If(Condition::Ne), 0) if first != second => (first, second),
            (Op::If(Condition::Eq), 0) if first != second => (second, first),
            _ => return None,
        };
        let &[subject, operand] = self.call(result, EQUALS)? else { return None };
        let Op::ConstString(literal) = func[self.definitions[operand]?].op else { return None };
        let is_part =
            |&inst: &Inst| inst == terminator || inst == call || func[inst].result == Some(operand);
        let is_alone = func[block].phis.is_empty() && func[block].insts.iter().all(is_part);
        let comparison = Comparison { block, call, subject, literal, case, otherwise, is_alone };
        (func[call].result == Some(result)).then_some(comparison)
    }

    /// The comparison of `subject` that only `pred` leads to, if the block is no more than that.
    pub fn next(&self, pred: Block, block: Block, subject: Value) -> Option<Comparison> {
        let follows = |it: &Comparison| it.is_alone && it.subject == subject;
        self.comparison(block).filter(|it| follows(it) && self.cfg.preds(block) == [pred])
    }

    /// The arguments of the call that gives the value, if it is of this method.
    pub fn call(&self, value: Value, method: &[&str]) -> Option<&'m [Value]> {
        let inst = self.definitions[value]?;
        (signature(self.names, self.func[inst].op)?[..] == *method).then(|| self.func.args(inst))
    }

    /// An edge, or the next one if it leads to a block that only jumps on.
    pub fn past_jump(&self, (pred, block): (Block, Block)) -> (Block, Block) {
        let func = self.func;
        let is_empty = func[block].phis.is_empty() && func[func[block].insts[0]].op == Op::Goto;
        if is_empty { (block, func[block].succs[0]) } else { (pred, block) }
    }
}
