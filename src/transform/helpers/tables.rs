//! What both helper passes need to know of a method's values.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Bits, UNIT};
use crate::analysis::size;
use crate::dex::{Action, LOW, Method, Names, Number, Operand, Width};
use crate::ir::{Block, Cfg, Function, Inst, Op, Value};

pub fn constructions(names: &Names<'_>, func: &Function, cfg: &Cfg) -> FxHashMap<Value, Inst> {
    // `None` until the constructor is called. A dominator comes before its subtree.
    let mut objects = FxHashMap::<Value, Option<(Block, Inst)>>::default();
    let is_ready = |call: Option<(Block, Inst)>, block: Block| {
        call.is_some_and(|call| cfg.dominators().dominates(func.completion(call), block))
    };
    for &block in cfg.dominators().preorder() {
        for &inst in &func[block].insts {
            for (index, arg) in func.args(inst).iter().enumerate() {
                match objects.get(arg) {
                    Some(None) if index == 0 && func[inst].op.is_constructor_call(names) => {
                        objects.insert(*arg, Some((block, inst)));
                    }
                    Some(&call) if !is_ready(call, block) => _ = objects.remove(arg),
                    _ => {}
                }
            }
            if let (Op::NewInstance(_), Some(object)) = (func[inst].op, func[inst].result) {
                objects.insert(object, None);
            }
        }
    }
    for &(pred, value) in func.phis().flat_map(|phi| &phi.inputs) {
        if objects.get(&value).is_some_and(|&call| !is_ready(call, pred)) {
            objects.remove(&value);
        }
    }
    objects.into_iter().filter_map(|(object, call)| Some((object, call?.1))).collect()
}

pub fn number_loads(
    func: &Function,
    method: &Method<'_>,
    mut uses: SecondaryMap<Value, u32>,
) -> SecondaryMap<Value, Bits> {
    let mut spent = FxHashMap::<(bool, i64), u32>::default();
    for insn in method
        .code
        .as_ref()
        .and_then(|code| code.decode_without_lines().ok())
        .unwrap_or_default()
        .insns
    {
        if let (Action::Const | Action::ConstWide, &Operand::Literal(bits)) =
            (insn.action(), &insn.operand)
        {
            *spent.entry((insn.action() == Action::ConstWide, bits)).or_default() +=
                insn.opcode.units();
        }
    }
    for inst in func.insts() {
        match (func[inst].op, func.args(inst)) {
            (Op::Binary(_, Number::Int), &[_, literal]) => uses[literal] -= 1,
            (Op::If(_), &[_, zero]) if func.bits(zero) == Some(0) => uses[zero] -= 1,
            _ => {}
        }
    }
    let mut loads = func.value_map(0);
    for (value, &uses) in uses.iter().filter(|it| *it.1 > 0) {
        let (Some(bits), width) = (func.bits(value), func.kind(value).width()) else {
            continue;
        };
        let spent = spent.get(&(width == Width::Wide, bits)).copied().unwrap_or(0);
        let most = Bits::from(size::constant_units(bits, width, LOW + 1)) * UNIT;
        loads[value] = most.min(Bits::from(spent) * UNIT / Bits::from(uses));
    }
    loads
}
