//! Copies a function without the blocks, instructions and values that passes have left behind.

use cranelift_entity::ListPool;

use super::{BlockData, Function, Phi, Value};

impl Function {
    /// Blocks but the entry keep their order. The tables of keys and data are copied whole.
    pub fn compacted(&self) -> Function {
        let mut new = Function::new(self.method, self.has_receiver);
        (new.frames, new.keys, new.data) =
            (self.frames.clone(), self.keys.clone(), self.data.clone());
        new.inlined_from.clone_from(&self.inlined_from);
        let (count, operands) = self.insts().fold((0, 0), |(count, operands), inst| {
            (count + 1, operands + pool_words(self.args(inst).len()))
        });
        new.insts.reserve_exact(count);
        new.values.reserve_exact(self.values.len().min(count + self.params.len()));
        new.blocks.reserve_exact(self.blocks().count() - 1);
        new.pool = ListPool::with_capacity(operands);

        let mut blocks = self.block_map(new.entry);
        for block in self.blocks().filter(|&block| block != self.entry) {
            blocks[block] = new.add_block(0);
        }
        let mut values = self.value_map(None);
        let mut value = |new: &mut Function, old: Value| {
            *values[old].get_or_insert_with(|| new.values.push(self.values[old]))
        };
        new.params = self.params.iter().map(|&param| value(&mut new, param)).collect();
        let mut args = Vec::new();
        for block in self.blocks() {
            let old = &self[block];
            let phis = old.phis.iter().map(|phi| Phi {
                result: value(&mut new, phi.result),
                inputs: phi.inputs.iter().map(|it| (blocks[it.0], value(&mut new, it.1))).collect(),
            });
            let phis = phis.collect();
            let insts = old.insts.iter().map(|&inst| {
                args.clear();
                args.extend(self.args(inst).iter().map(|&arg| value(&mut new, arg)));
                let result = self[inst].result.map(|result| value(&mut new, result));
                let copy = new.add_inst(self[inst].op, &args, result);
                new[copy].position = self[inst].position;
                copy
            });
            new[blocks[block]] = BlockData {
                phis,
                insts: insts.collect(),
                succs: old.succs.iter().map(|&it| blocks[it]).collect(),
                handlers: old.handlers.iter().map(|&it| blocks[it]).collect(),
                rank: old.rank,
            };
        }

        new.values.shrink_to_fit();
        new
    }
}

/// What a `ListPool`, which cannot shrink, takes for a list of this length.
fn pool_words(length: usize) -> usize {
    if length == 0 { 0 } else { (length + 1).next_power_of_two().max(4) }
}
