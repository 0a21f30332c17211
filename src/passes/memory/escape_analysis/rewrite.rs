//! What the analysis has decided, and how that is done to the function.
//!
//! Each slot of each virtual object becomes a variable. So does each value that named such an
//! object: it is set where the object is materialized. The SSA updater then makes the phis.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::state::Name;
use crate::dex::FieldId;
use crate::ir::{Block, Function, Inst, Kind, Op, Phi, Position, Value, fold_copies, update_ssa};

#[derive(Default)]
pub struct Rewrite {
    /// What goes ahead of an instruction.
    pub ahead: FxHashMap<Inst, Vec<NewInst>>,
    pub removed: FxHashSet<Inst>,
    /// The allocations of which only the initialization of the class is left.
    pub initializers: Vec<(Inst, FieldId)>,
    pub on_edges: IndexMap<(Block, Block), Vec<NewInst>, FxBuildHasher>,
    pub new_phis: Vec<SlotPhi>,
    pub removed_phis: FxHashSet<Value>,
    /// The branches that are decided, with the successor that each takes.
    pub jumps: Vec<(Block, Block)>,
}

/// An instruction to add. None can fail but for want of memory or stack.
pub struct NewInst {
    pub op: Op,
    pub args: SmallVec<[Operand; 3]>,
    pub result: Option<Operand>,
    pub position: Position,
}

/// Where different objects become one.
pub struct SlotPhi {
    pub block: Block,
    pub result: Operand,
    pub inputs: Vec<(Block, Operand)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(Value),
    Constant(Kind, i64),
    Slot(Name, usize, Kind),
    /// The object that has just been materialized.
    Real(Name),
}

impl NewInst {
    pub fn copy(to: Operand, from: Operand) -> NewInst {
        let args = SmallVec::from_slice(&[from]);
        NewInst { op: Op::Copy, args, result: Some(to), position: Position::default() }
    }
}

impl Rewrite {
    pub fn apply(mut self, func: &mut Function) {
        let mut variables = Variables::default();
        for SlotPhi { block, result, inputs } in self.new_phis {
            let inputs = inputs.into_iter().map(|it| (it.0, variables.get(func, it.1))).collect();
            let result = variables.get(func, result);
            func[block].phis.push(Phi { result, inputs });
        }
        for (inst, field) in self.initializers {
            (func[inst].op, func[inst].result) = (Op::InitClass(field), None);
        }
        for block in func.blocks().collect::<Vec<_>>() {
            func[block].phis.retain(|phi| !self.removed_phis.contains(&phi.result));
            for inst in std::mem::take(&mut func[block].insts) {
                variables.append(func, block, self.ahead.remove(&inst).unwrap_or_default());
                func[block].insts.push(inst);
            }
        }
        for (block, succ) in self.jumps {
            func.replace_terminator(block, Op::Goto, &[], &[succ]);
        }
        for ((pred, succ), steps) in self.on_edges {
            let edge = func.split_edge(pred, succ);
            let terminator = func[edge].insts.pop();
            variables.append(func, edge, steps);
            func[edge].insts.extend(terminator);
        }
        func.remove_insts(self.removed.into_iter().collect());
        let cfg = func.remove_unreachable();
        update_ssa(func, &cfg);
        fold_copies(func);
    }
}

#[derive(Default)]
struct Variables(FxHashMap<Operand, Value>);

impl Variables {
    fn get(&mut self, func: &mut Function, operand: Operand) -> Value {
        let kind = match operand {
            Operand::Value(value) => return value,
            Operand::Constant(kind, bits) => return func.constant(kind, bits),
            Operand::Slot(_, _, kind) => kind,
            Operand::Real(_) => Kind::Ref,
        };
        *self.0.entry(operand).or_insert_with(|| func.add_value(kind))
    }

    fn append(&mut self, func: &mut Function, block: Block, steps: Vec<NewInst>) {
        for step in steps {
            let args: Vec<Value> = step.args.iter().map(|&arg| self.get(func, arg)).collect();
            let result = step.result.map(|result| self.get(func, result));
            let inst = func.append(block, step.op, &args, result);
            func[inst].position = step.position;
        }
    }
}
