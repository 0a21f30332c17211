//! Infers the declared class of each reference, as far as ART's verifier can know it.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::{Cfg, Function, Inst, Op, Value};
use crate::dex::{Names, Storage, TypeId};

/// The most phis to look behind for the classes of one value.
const MAX_PHIS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RefType {
    Null,
    /// Null, or an instance of the type. For an interface ART does not enforce that.
    Class(TypeId),
    /// A merge of different types, whose join may differ from device to device.
    Mixed,
}

impl RefType {
    pub fn join(self, other: RefType) -> RefType {
        match (self, other) {
            (RefType::Null, ty) | (ty, RefType::Null) => ty,
            _ if self == other => self,
            _ => RefType::Mixed,
        }
    }
}

/// The type of every reference. Entries for other values mean nothing.
pub fn infer_classes(names: &Names, func: &Function, cfg: &Cfg) -> SecondaryMap<Value, RefType> {
    let mut types = func.value_map(RefType::Null);
    for (&param, ty) in func.params.iter().zip(func.param_types(names)) {
        types[param] = RefType::Class(ty);
    }
    // In the first round, a loop's phis have not seen what its instructions give.
    let mut is_first_round = true;
    loop {
        let mut changed = is_first_round;
        for &block in cfg.order() {
            for phi in &func[block].phis {
                let ty = phi.inputs.iter().fold(RefType::Null, |ty, it| ty.join(types[it.1]));
                changed |= std::mem::replace(&mut types[phi.result], ty) != ty;
            }
            for &inst in &func[block].insts {
                let follows_operand =
                    matches!(func[inst].op, Op::Copy | Op::ArrayGet(Storage::Object));
                if (is_first_round || follows_operand)
                    && let Some(result) = func[inst].result
                {
                    types[result] = result_type(names, func, inst, &types);
                }
            }
        }
        if !(changed && cfg.has_loop()) {
            return types;
        }
        is_first_round = false;
    }
}

/// The types that meet in a value.
pub fn source_classes(
    func: &Function,
    classes: &SecondaryMap<Value, RefType>,
    value: Value,
) -> SmallVec<[RefType; 4]> {
    let mut sources = SmallVec::new();
    let mut values: SmallVec<[Value; 8]> = smallvec![value];
    let mut next = 0;
    while let Some(&value) = values.get(next) {
        let is_open = classes[value] == RefType::Mixed && next < MAX_PHIS;
        match is_open.then(|| func.phis().find(|phi| phi.result == value)).flatten() {
            Some(phi) => phi.inputs.iter().for_each(|input| add_new(&mut values, input.1)),
            None => add_new(&mut sources, classes[value]),
        }
        next += 1;
    }
    sources
}

fn add_new<A: smallvec::Array<Item: PartialEq>>(list: &mut SmallVec<A>, item: A::Item) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn result_type(
    names: &Names,
    func: &Function,
    inst: Inst,
    types: &SecondaryMap<Value, RefType>,
) -> RefType {
    let op = func[inst].op;
    RefType::Class(match op {
        Op::Copy => return types[func.args(inst)[0]],
        Op::ArrayGet(Storage::Object) => match types[func.args(inst)[0]] {
            RefType::Class(array) => {
                return names.component(array).map_or(RefType::Mixed, RefType::Class);
            }
            other => return other,
        },
        Op::Catch(class) => class.unwrap_or(TypeId::THROWABLE),
        Op::ConstString(_) => TypeId::STRING,
        Op::ConstClass(_) => TypeId::CLASS,
        Op::ConstMethodHandle(_) => TypeId::METHOD_HANDLE,
        Op::ConstMethodType(_) => TypeId::METHOD_TYPE,
        Op::CheckCast(ty) | Op::NewInstance(ty) | Op::NewArray(ty) | Op::FilledNewArray(ty) => ty,
        Op::InstanceGet(field) | Op::StaticGet(field) => names.field(field).ty,
        _ => match op.callee(names) {
            Some((_, proto)) => names.proto(proto).returns,
            None => return RefType::Mixed,
        },
    })
}
