//! Shapes the graph so that every move has a place to go.
//!
//! Afterwards the entry is a lone `goto`, where parameters can leave the registers that they arrive
//! in, and a normal edge into a block with phis comes from a `goto`, where the phis' moves go.

use smallvec::SmallVec;

use super::switches::lower_switches;
use crate::ir::{Block, Function, Op, Substitution, fold_copies};

pub fn prepare(func: &mut Function) {
    fold_copies(func);
    lower_switches(func);
    let mut trivial = Substitution::default();
    for phi in func.phis().filter(|phi| phi.inputs.len() == 1) {
        trivial.insert(phi.result, phi.inputs[0].1);
    }
    trivial.apply(func);

    let entry = func.add_block(0);
    func.append_exit(entry, Op::Goto, &[], &[func.entry]);
    func.entry = entry;

    let joins: Vec<Block> = func.blocks().filter(|&block| !func[block].phis.is_empty()).collect();
    for join in joins {
        if func.is_landing(join) {
            isolate_phis(func, join);
            continue;
        }
        let preds: SmallVec<[Block; 4]> = func[join].phis[0].inputs.iter().map(|it| it.0).collect();
        for pred in preds {
            if func[func.exit(pred)].op != Op::Goto {
                func.split_edge(pred, join);
            }
        }
    }
}

/// An exception edge cannot be split, so a handler's phi is written before each instruction that may
/// throw. Its value from an earlier round may still be needed there, so that moves out at once.
fn isolate_phis(func: &mut Function, landing: Block) {
    for index in 0..func[landing].phis.len() {
        let result = func[landing].phis[index].result;
        let carrier = func.add_value(func.kind(result));
        func[landing].phis[index].result = carrier;
        let copy = func.add_inst(Op::Copy, &[carrier], Some(result));
        func[landing].insts.insert(1, copy);
    }
}
