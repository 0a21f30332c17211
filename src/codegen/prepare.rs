//! Shapes the graph so that every move has a place to go.
//!
//! Afterwards the entry is a lone `goto`, where parameters can leave the registers that they arrive
//! in, and a normal edge into a block with phis comes from a `goto`, where the phis' moves go.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::locks::separate_locks;
use super::switches::lower_switches;
use super::{Devices, Favour};
use crate::analysis::effects_model::EffectsModel;
use crate::analysis::fit::{Declared, Fit};
use crate::dex::{Names, Storage, TypeId, UnaryOp};
use crate::ir::{
    Block, Cfg, Function, Inst, Kind, Op, RefType, Substitution, Value, fold_copies, infer_classes,
};
use crate::program::Program;

pub fn prepare(program: &Program, devices: Devices, favour: Favour, func: &mut Function) {
    fold_copies(func);
    if !devices.can_fill_array_with_subtypes() {
        cast_array_elements(program, func);
    }
    narrow_array_stores(program, func);
    lower_switches(favour, func);
    let mut trivial = Substitution::default();
    for phi in func.phis().filter(|phi| phi.inputs.len() == 1) {
        trivial.insert(phi.result, phi.inputs[0].1);
    }
    trivial.apply(func);
    separate_locks(func);
    add_entry(func);

    let joins: Vec<Block> = func.blocks().filter(|&block| !func[block].phis.is_empty()).collect();
    for join in joins {
        if func.is_landing(join) {
            isolate_phis(func, join);
            continue;
        }
        let preds: SmallVec<[Block; 4]> = func[join].phis[0].inputs.iter().map(|it| it.0).collect();
        for pred in preds {
            if func[func.terminator(pred)].op != Op::Goto {
                func.split_edge(pred, join);
            }
        }
    }
}

fn add_entry(func: &mut Function) {
    let entry = func.add_block(0);
    func.append_terminator(entry, Op::Goto, &[], &[func.entry]);
    func.entry = entry;
}

/// For an array literal whose elements could be of a subclass: the class that they are to have.
pub fn element_class(names: &Names, op: Op) -> Option<TypeId> {
    let Op::FilledNewArray(array) = op else { return None };
    let is_open = |&ty: &TypeId| {
        Kind::of(names, ty) == Some(Kind::Ref) && ![TypeId::OBJECT, TypeId::STRING].contains(&ty)
    };
    names.component(array).filter(is_open)
}

/// Gives the elements of array literals their exact class again, where a pass has found a subclass.
fn cast_array_elements(program: &Program, func: &mut Function) {
    let names = &program.names;
    let literals = func
        .placed_insts()
        .filter_map(|(block, inst)| Some((block, inst, element_class(names, func[inst].op)?)));
    let literals: Vec<(Block, Inst, TypeId)> = literals.collect();
    if literals.is_empty() {
        return;
    }
    let classes = infer_classes(names, func, &Cfg::of(func));
    for (block, literal, class) in literals {
        for index in 0..func.args(literal).len() {
            let element = func.args(literal)[index];
            if matches!(classes[element], RefType::Class(ty) if ty != class && program.is_always_subtype(ty, class))
            {
                let result = func.add_value(Kind::Ref);
                let cast = func.add_inst(Op::CheckCast(class), &[element], Some(result));
                func[cast].position = func[literal].position;
                func.insert_before(block, literal, cast);
                func.args_mut(literal)[index] = result;
            }
        }
    }
}

/// ART leaves it to a store to narrow a value, unless it takes the array for null. It may do so once
/// a pass has dropped a cast of null, or has put null in the place of a variable.
fn narrow_array_stores(program: &Program, func: &mut Function) {
    let narrowing = |(block, inst): (Block, Inst)| {
        let Op::ArrayPut(storage) = func[inst].op else { return None };
        let conversion = match storage {
            Storage::Byte => UnaryOp::IntToByte,
            Storage::Char => UnaryOp::IntToChar,
            Storage::Short => UnaryOp::IntToShort,
            _ => return None,
        };
        Some((block, inst, storage, conversion))
    };
    let mut stores: Vec<_> = func.placed_insts().filter_map(narrowing).collect();
    if stores.is_empty() {
        return;
    }
    let (nulls, cfg) = (possible_nulls(func), Cfg::of(func));
    let effects = EffectsModel::new(program, func, &cfg);
    let fit = Fit::new(program, &effects);
    stores.retain(|&(_, store, storage, _)| {
        let (value, array) = (func.args(store)[0], func.args(store)[1]);
        (func.bits(array).is_some() || nulls.contains(&array))
            && !fit.suits(value, Declared::Primitive(storage))
    });
    for (block, store, _, conversion) in stores {
        let (value, narrow) = (func.args(store)[0], func.add_value(Kind::Int));
        let inst = func.add_inst(Op::Unary(conversion), &[value], Some(narrow));
        func.insert_before(block, store, inst);
        func.args_mut(store)[0] = narrow;
    }
}

/// The values that the constant null can reach, through phis and as the array of an element.
fn possible_nulls(func: &Function) -> FxHashSet<Value> {
    let inputs = func.phis().flat_map(|phi| phi.inputs.iter().map(|it| (it.1, phi.result)));
    let loads = func.insts().filter(|&inst| func[inst].op == Op::ArrayGet(Storage::Object));
    let loads = loads.filter_map(|inst| Some((func.args(inst)[0], func[inst].result?)));
    let (mut users, mut work) = (FxHashMap::<Value, Vec<Value>>::default(), Vec::new());
    for (from, to) in inputs.chain(loads).filter(|it| func.kind(it.0) == Kind::Ref) {
        match func.bits(from) {
            Some(_) => work.push(to),
            None => users.entry(from).or_default().push(to),
        }
    }
    let mut found = FxHashSet::default();
    while let Some(value) = work.pop() {
        found.insert(value);
        work.extend(users.remove(&value).into_iter().flatten());
    }
    found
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
