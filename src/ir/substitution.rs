//! Replaces values by others, many in one sweep, so that the IR needs no use lists.

use cranelift_entity::SecondaryMap;

use super::{Function, Op, Value};

#[derive(Default)]
pub struct Substitution {
    replacements: SecondaryMap<Value, Option<Value>>,
    len: usize,
}

impl Substitution {
    /// Records that `old` is the same as `new`, whose definition dominates the uses of `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            self.replacements[old] = Some(new);
            self.len += 1;
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// What stands for the value after all replacements so far.
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.replacements[value] {
            // Halving the path keeps long chains cheap.
            if let Some(after) = self.replacements[next] {
                self.replacements[value] = Some(after);
            }
            value = next;
        }
        value
    }

    /// Rewrites every operand, and removes the phis that were replaced. Instructions stay.
    pub fn apply(mut self, func: &mut Function) {
        if self.len == 0 {
            return;
        }
        for block in func.blocks.values_mut() {
            block.phis.retain(|phi| self.replacements[phi.result].is_none());
            for input in block.phis.iter_mut().flat_map(|phi| &mut phi.inputs) {
                input.1 = self.resolve(input.1);
            }
            for &inst in &block.insts {
                for arg in func.insts[inst].args.as_mut_slice(&mut func.pool) {
                    *arg = self.resolve(*arg);
                }
            }
        }
    }
}

/// Removes every copy from a function in SSA form, and says how many there were.
pub fn fold_copies(func: &mut Function) -> usize {
    if func.insts().all(|inst| func[inst].op != Op::Copy) {
        return 0;
    }
    let mut substitution = Substitution { replacements: func.value_map(None), len: 0 };
    let mut copies = 0;
    for block in func.blocks.values_mut() {
        block.insts.retain(|&mut inst| {
            let data = &func.insts[inst];
            if let (Op::Copy, Some(result)) = (data.op, data.result) {
                substitution.insert(result, data.args.as_slice(&func.pool)[0]);
            }
            copies += usize::from(data.op == Op::Copy);
            data.op != Op::Copy
        });
    }
    substitution.apply(func);
    copies
}
