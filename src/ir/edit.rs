//! Changes to the graph that keep phis and handlers in step with it.

use cranelift_entity::EntityList;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::{Block, BlockData, Cfg, Function, Inst, InstData, Kind, Op, Position, Value};

impl Function {
    /// Ends a block that has no terminator yet.
    pub fn append_terminator(&mut self, block: Block, op: Op, args: &[Value], succs: &[Block]) {
        self.append(block, op, args, None);
        self[block].succs = SmallVec::from_slice(succs);
    }

    /// Adds an instruction to a block that has no terminator yet, and gives its result.
    pub fn append_value(
        &mut self,
        block: Block,
        position: Position,
        op: Op,
        args: &[Value],
        kind: Kind,
    ) -> Value {
        let result = self.add_value(kind);
        let inst = self.append(block, op, args, Some(result));
        self[inst].position = position;
        result
    }

    /// A position for an instruction that no trace will show. One that is there costs a mapping nothing.
    pub fn any_position(&self) -> Position {
        let first = self.insts().find(|&inst| self[inst].op.can_throw());
        first.map_or(Position::default(), |inst| self[inst].position)
    }

    /// Replaces a block's terminator and drops its handlers. The phis of lost successors forget the
    /// block; those of new ones are the caller's to extend.
    pub fn replace_terminator(&mut self, block: Block, op: Op, args: &[Value], succs: &[Block]) {
        self.drop_handlers(block);
        for old in std::mem::take(&mut self[block].succs) {
            if !self[old].phis.is_empty() && !succs.contains(&old) {
                self.forget_pred(old, block);
            }
        }
        self[block].insts.pop();
        self.append_terminator(block, op, args, succs);
    }

    /// Puts a new instruction ahead of one in the block. The block's handlers do not cover it.
    pub fn insert_before(&mut self, block: Block, anchor: Inst, inst: Inst) {
        let index = self.index_in(block, anchor);
        self[block].insts.insert(index, inst);
    }

    /// Puts a new instruction where it runs as soon as `anchor`, which is no terminator, has
    /// completed.
    pub fn insert_after(&mut self, block: Block, anchor: Inst, inst: Inst) {
        if self.guarded(block) == Some(anchor) {
            self.prepend(self[block].succs[0], inst);
        } else {
            let index = self.index_in(block, anchor);
            self[block].insts.insert(index + 1, inst);
        }
    }

    /// Puts a new instruction first in a block, but for its `catch`.
    pub fn prepend(&mut self, block: Block, inst: Inst) {
        let index = usize::from(self.is_landing(block));
        self[block].insts.insert(index, inst);
    }

    /// Puts a new instruction ahead of one that can throw, on its line and under its handlers. If
    /// it has any, the anchor moves to a new block.
    pub fn insert_alongside(&mut self, block: Block, anchor: Inst, inst: Inst) {
        self[inst].position = self[anchor].position;
        if self.guarded(block) != Some(anchor) {
            return self.insert_before(block, anchor, inst);
        }
        let tail = self.split_block(block, anchor);
        self.insert_before(block, self.terminator(block), inst);
        self[block].handlers = self[tail].handlers.clone();
        for handler in self[tail].handlers.clone() {
            for phi in &mut self[handler].phis {
                phi.inputs.push((block, phi.input(tail)));
            }
        }
    }

    /// Makes an instruction another, which keeps its place and its line.
    pub fn replace_inst(&mut self, inst: Inst, op: Op, args: &[Value], result: Option<Value>) {
        let args = EntityList::from_slice(args, &mut self.pool);
        self[inst] = InstData { op, args, result, ..self[inst] };
    }

    /// Makes an instruction give a value, and do nothing else. Its handlers go, and the blocks that
    /// only they led to are the caller's to remove.
    pub fn replace_by_copy(&mut self, block: Block, inst: Inst, source: Value) {
        if self.guarded(block) == Some(inst) {
            self.drop_handlers(block);
        }
        self.replace_inst(inst, Op::Copy, &[source], self[inst].result);
    }

    /// Removes instructions whose results are unused. A block's handlers go with the instruction
    /// that they cover, and so do the blocks that only they led to.
    pub fn remove_insts(&mut self, mut insts: Vec<Inst>) {
        if insts.is_empty() {
            return;
        }
        insts.sort_unstable();
        let mut has_lost_edges = false;
        for block in self.blocks.keys() {
            if self.guarded(block).is_some_and(|inst| insts.binary_search(&inst).is_ok()) {
                self.drop_handlers(block);
                has_lost_edges = true;
            }
            self.blocks[block].insts.retain(|inst| insts.binary_search(inst).is_err());
        }
        if has_lost_edges {
            self.remove_unreachable();
        }
    }

    /// Moves the instructions from `first` on, with the handlers, to a new block that follows.
    pub fn split_block(&mut self, block: Block, first: Inst) -> Block {
        let index = self.index_in(block, first);
        let head = &mut self[block];
        let tail = BlockData {
            phis: ThinVec::new(),
            insts: head.insts.drain(index..).collect(),
            succs: std::mem::take(&mut head.succs),
            handlers: std::mem::take(&mut head.handlers),
            rank: head.rank,
        };
        let tail = self.blocks.push(tail);
        self.inherit_edges(tail, block);
        self.append_terminator(block, Op::Goto, &[], &[tail]);
        tail
    }

    /// Puts an empty block on the normal edges from `pred` to `succ`.
    pub fn split_edge(&mut self, pred: Block, succ: Block) -> Block {
        let middle = self.add_block(self[pred].rank);
        self.append_terminator(middle, Op::Goto, &[], &[succ]);
        self.inherit_edges(middle, pred);
        self.retarget(pred, succ, middle);
        middle
    }

    /// Appends a block's only successor to it. The successor has no phis and no other predecessor,
    /// and the block has no handlers.
    pub fn absorb_successor(&mut self, block: Block) {
        let succ = self[block].succs[0];
        let tail = std::mem::take(&mut self[succ]);
        let head = &mut self[block];
        head.insts.pop();
        head.insts.extend(tail.insts);
        head.succs = tail.succs;
        head.handlers = tail.handlers;
        self.inherit_edges(block, succ);
    }

    /// Points the normal edges from `block` to `old` at `new`. Phis are the caller's to mend.
    pub fn retarget(&mut self, block: Block, old: Block, new: Block) {
        self[block].succs.iter_mut().filter(|succ| **succ == old).for_each(|succ| *succ = new);
    }

    /// Removes the inputs that a block's phis have from `pred`.
    pub fn forget_pred(&mut self, block: Block, pred: Block) {
        for phi in &mut self[block].phis {
            phi.inputs.retain(|input| input.0 != pred);
        }
    }

    /// Removes the blocks that the entry does not reach. The graph stays valid.
    pub fn remove_unreachable(&mut self) -> Cfg {
        let cfg = Cfg::of(self);
        if self.blocks().count() > cfg.order().len() {
            for (block, data) in self.blocks.iter_mut() {
                if !cfg.reaches(block) {
                    *data = BlockData::default();
                }
                for phi in &mut data.phis {
                    phi.inputs.retain(|input| cfg.reaches(input.0));
                }
            }
        }
        cfg
    }

    fn index_in(&self, block: Block, inst: Inst) -> usize {
        self[block]
            .insts
            .iter()
            .position(|&it| it == inst)
            .expect("the instruction is in the block")
    }

    fn drop_handlers(&mut self, block: Block) {
        for handler in std::mem::take(&mut self[block].handlers) {
            self.forget_pred(handler, block);
        }
    }

    /// Tells the phis after `successor` that what came from `former` now comes from `successor`.
    fn inherit_edges(&mut self, successor: Block, former: Block) {
        let succs: SmallVec<[Block; 4]> = self[successor].edges().collect();
        for succ in succs {
            for input in self[succ].phis.iter_mut().flat_map(|phi| &mut phi.inputs) {
                if input.0 == former {
                    input.0 = successor;
                }
            }
        }
    }
}
