//! How two values compare, going by the branches that every path has taken. Ranges cannot say that
//! `x < y`, nor that `x != 5`.

use crate::dex::Condition;
use crate::ir::{Block, Cfg, Function, Op, Value};

/// How many dominators to look at for one question.
const MAX_DISTANCE: usize = 48;

pub struct Relations<'r> {
    func: &'r Function,
    cfg: &'r Cfg,
}

impl<'r> Relations<'r> {
    pub fn new(func: &'r Function, cfg: &'r Cfg) -> Self {
        Relations { func, cfg }
    }

    /// The only successor that the block's `if` can take, if there is just one.
    pub fn successor(&self, block: Block) -> Option<Block> {
        self.decide(block, |value| value, self.edges_above(block))
    }

    /// As [`Relations::successor`] for a block that only branches, when control comes from `pred`.
    pub fn successor_from(&self, pred: Block, block: Block) -> Option<Block> {
        let on_edge = |value: Value| {
            let phi = self.func[block].phis.iter().find(|phi| phi.result == value);
            phi.map_or(value, |phi| phi.input(pred))
        };
        self.decide(block, on_edge, [(pred, block)].into_iter().chain(self.edges_above(pred)))
    }

    /// The edges that every path to the block takes, the last first.
    fn edges_above(&self, block: Block) -> impl Iterator<Item = (Block, Block)> {
        let parent =
            |&it: &Block| (it != self.func.entry).then(|| self.cfg.dominators().parent(it));
        let above = std::iter::successors(Some(block), parent).take(MAX_DISTANCE);
        above
            .filter_map(|it| if let &[pred] = self.cfg.preds(it) { Some((pred, it)) } else { None })
    }

    fn decide(
        &self,
        block: Block,
        rename: impl Fn(Value) -> Value,
        edges: impl Iterator<Item = (Block, Block)>,
    ) -> Option<Block> {
        let (condition, operands) = self.test(block)?;
        let [left, right] = operands.map(rename);
        // Each stands for the sign of a difference that the operands may still have.
        let mut signs = [-1, 0, 1].map(|sign| (left != right || sign == 0).then_some(sign));
        for (branch, target) in edges {
            let known = match self.test(branch) {
                Some((known, operands)) if operands == [left, right] => known,
                Some((known, operands)) if operands == [right, left] => known.swapped(),
                _ => continue,
            };
            let [if_true, if_false] = [0, 1].map(|it| self.func[branch].succs[it] == target);
            let is_possible = |&sign: &i64| if known.holds(sign, 0) { if_true } else { if_false };
            signs = signs.map(|sign| sign.filter(is_possible));
        }
        let mut outcomes = signs.into_iter().flatten().map(|sign| condition.holds(sign, 0));
        let first = outcomes.next()?;
        outcomes.all(|it| it == first).then(|| self.func[block].succs[usize::from(!first)])
    }

    fn test(&self, block: Block) -> Option<(Condition, [Value; 2])> {
        let terminator = self.func.terminator(block);
        match (self.func[terminator].op, self.func.args(terminator)) {
            (Op::If(condition), &[left, right]) => Some((condition, [left, right])),
            _ => None,
        }
    }
}
