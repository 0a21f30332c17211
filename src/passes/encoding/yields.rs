//! Follows an edge that does nothing but hand values on, as the cases of many switches do.

use smallvec::SmallVec;

use crate::ir::{Block, Function, Inst, Op, Value};

/// What takes the values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sink {
    Return,
    /// The phis of this block.
    Join(Block),
}

pub struct Yield {
    pub sink: Sink,
    pub values: SmallVec<[Value; 2]>,
}

impl Yield {
    /// The edge may lead through one block that only loads strings.
    pub fn of(func: &Function, (mut pred, mut block): (Block, Block)) -> Yield {
        let only_loads = |block: Block| {
            let is_load = |&inst: &Inst| matches!(func[inst].op, Op::ConstString(_));
            func[block].handlers.is_empty() && func[block].insts.iter().rev().skip(1).all(is_load)
        };
        if func[block].phis.is_empty()
            && only_loads(block)
            && func[func.terminator(block)].op == Op::Goto
        {
            (pred, block) = (block, func[block].succs[0]);
        }
        let (phis, terminator) = (&func[block].phis, func.terminator(block));
        if func[terminator].op != Op::Return || !only_loads(block) {
            let values = phis.iter().map(|phi| phi.input(pred)).collect();
            return Yield { sink: Sink::Join(block), values };
        }
        let arriving = |&value: &Value| {
            phis.iter().find(|it| it.result == value).map_or(value, |it| it.input(pred))
        };
        Yield { sink: Sink::Return, values: func.args(terminator).iter().map(arriving).collect() }
    }
}

impl Sink {
    /// Ends a block that has no terminator yet, with values of its own for the sink.
    pub fn feed(self, func: &mut Function, block: Block, values: &[Value]) {
        let Sink::Join(join) = self else {
            return func.append_terminator(block, Op::Return, values, &[]);
        };
        func.append_terminator(block, Op::Goto, &[], &[join]);
        func[join].phis.iter_mut().zip(values).for_each(|(phi, &it)| phi.inputs.push((block, it)));
    }
}
