//! Two ways to give paths code of their own, so that an object can stay virtual on some.

use smallvec::SmallVec;

use super::log::Shape;
use crate::dex::Names;
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Phi, Value, update_ssa};

/// Each new instruction, and the one that it is a copy of.
pub type Copies = Vec<(Inst, Inst)>;

/// A copy of a loop's head would give the loop a second entry. The verifier cannot merge two objects
/// that await their constructors, nor two ways to hold a lock. A call site links once.
pub fn can_duplicate(names: &Names, func: &Function, cfg: &Cfg, block: Block) -> bool {
    let insts = &func[block].insts;
    let constructs = |inst: Inst, object| {
        func[inst].op.is_constructor_call(names) && Some(func.args(inst)[0]) == object
    };
    let can_copy = |&inst: &Inst| match func[inst].op {
        Op::NewInstance(_) => insts.iter().any(|&call| constructs(call, func[inst].result)),
        Op::Catch(_) | Op::MonitorEnter | Op::MonitorExit | Op::InvokeCustom(_) => false,
        _ => true,
    };
    !cfg.is_loop_header(block) && insts.iter().all(can_copy)
}

/// Gives some of a block's predecessors a copy of it.
pub fn duplicate(func: &mut Function, block: Block, preds: &[Block]) -> Copies {
    let twin = func.add_block(func[block].rank);
    for index in 0..func[block].phis.len() {
        let phi = &mut func[block].phis[index];
        let (theirs, others) = phi.inputs.iter().copied().partition(|it| preds.contains(&it.0));
        phi.inputs = others;
        let result = phi.result;
        func[twin].phis.push(Phi { result, inputs: theirs });
    }
    preds.iter().for_each(|&pred| func.retarget(pred, block, twin));
    let mut copies = Copies::new();
    for inst in func[block].insts.clone() {
        let args: SmallVec<[Value; 8]> = func.args(inst).into();
        copies.push((append_like(func, twin, inst, &args), inst));
    }
    (func[twin].succs, func[twin].handlers) =
        (func[block].succs.clone(), func[block].handlers.clone());
    share_inputs(func, twin, block);
    // The normal successor of a block with handlers has no other predecessor.
    if let (Some(_), &[succ]) = (func.guarded(block), &func[block].succs[..]) {
        func.split_edge(block, succ);
        func.split_edge(twin, succ);
    }
    update_ssa(func, &Cfg::of(func));
    copies
}

/// Makes an array access a switch on its index, with an access at a constant index in each case.
/// Any other index has to throw, and does so on a new array of the same shape. That access is the
/// old instruction; the others are returned.
pub fn enumerate_index(func: &mut Function, block: Block, access: Inst, shape: Shape) -> Copies {
    let (class, length) = shape;
    let mut args: SmallVec<[Value; 3]> = func.args(access).into();
    let (array_at, index_at) = (args.len() - 2, args.len() - 1);
    let index = args[index_at];
    let default = func.split_block(block, access);
    let rest = match func.guarded(default) == Some(access) {
        true => func[default].succs[0],
        false => func.split_block(default, func[default].insts[1]),
    };
    let last = func.split_edge(default, rest);

    let (mut copies, mut succs) = (Copies::new(), vec![default]);
    for constant in 0..length as i64 {
        let case = func.add_block(func[block].rank);
        args[index_at] = func.constant(Kind::Int, constant);
        copies.push((append_like(func, case, access, &args), access));
        func.append_terminator(case, Op::Goto, &[], &[rest]);
        share_inputs(func, case, last);
        succs.push(case);
    }
    let keys = func.keys.push((0..length as i32).collect());
    func.replace_terminator(block, Op::Switch(keys), &[index], &succs);

    let (length, decoy) = (func.constant(Kind::Int, length as i64), func.add_value(Kind::Ref));
    let allocation = func.add_inst(Op::NewArray(class), &[length], Some(decoy));
    func[allocation].position = func[access].position;
    func.prepend(default, allocation);
    func.args_mut(access)[array_at] = decoy;
    update_ssa(func, &Cfg::of(func));
    copies
}

/// The copy defines the same value again.
fn append_like(func: &mut Function, block: Block, model: Inst, args: &[Value]) -> Inst {
    let copy = func.append(block, func[model].op, args, func[model].result);
    func[copy].position = func[model].position;
    copy
}

/// Has the phis after `twin` take from it what they take from `model`.
fn share_inputs(func: &mut Function, twin: Block, model: Block) {
    let mut succs: Vec<Block> = func[twin].edges().collect();
    succs.sort_unstable();
    succs.dedup();
    for succ in succs {
        func[succ].phis.iter_mut().for_each(|phi| phi.inputs.push((twin, phi.input(model))));
    }
}
