//! The size model: what instructions and methods take once they are encoded.

use rustc_hash::FxHashSet;

use crate::dex::{BYTE, Code, IdKind, IdSet, LOW, Names, Number, Reg, Width};
use crate::ir::{Function, Inst, Op};

/// What it costs to have a debug item of one's own, beyond its bytes. Its offset takes the place of
/// four bytes that many code items have in common, and so spoils the match around them as well.
const OWN_DEBUG_ITEM: usize = 8;

/// A method's entry in its class: the step to its index, its flags and the offset of its code.
pub const METHOD_ENTRY_BYTES: usize = 5;
/// The header of a code item, and the mean of its padding.
pub const CODE_ITEM_BYTES: usize = 17;
/// The id of a field or a method.
pub const MEMBER_ID_BYTES: usize = 8;
/// A class's definition, and the counts of its members.
pub const CLASS_BYTES: usize = 36;

/// All that a field or a method costs but for its name and its instructions.
pub const FIELD_BYTES: usize = MEMBER_ID_BYTES + 2;
pub const METHOD_BYTES: usize = MEMBER_ID_BYTES + METHOD_ENTRY_BYTES + CODE_ITEM_BYTES;

/// A load or a store of a field.
pub const ACCESS_BYTES: usize = 4;
/// A call, without the move of its result.
pub const CALL_UNITS: u32 = 3;

/// Whether a file gets smaller if a method takes new code. Other code of the same size counts too:
/// it uses its registers as the rest of the generated code does, and so deflates better.
pub fn is_smaller(new: &Code, old: &Code, writes_mapping: bool) -> bool {
    let insns = |code: &Code| code.decode().map(|body| (body.registers, body.insns)).ok();
    match growth(new, old, writes_mapping) {
        0 if new.units() == old.units() => insns(new) != insns(old),
        0 => new.units() < old.units(),
        growth => growth < 0,
    }
}

/// The bytes that a file gains if a method takes new code. Where a mapping is written, lines move
/// there and cost nothing.
pub fn growth(new: &Code, old: &Code, writes_mapping: bool) -> isize {
    if writes_mapping {
        return own_item_bytes(new) as isize - own_item_bytes(old) as isize;
    }
    let gains_debug_item = own_debug_bytes(old) == 0 && own_debug_bytes(new) > 0;
    (own_bytes(new) + if gains_debug_item { OWN_DEBUG_ITEM } else { 0 }) as isize
        - own_bytes(old) as isize
}

/// The bytes that a file loses with the method that has this code, apart from its name.
pub fn removal_bytes(code: &Code, writes_mapping: bool) -> usize {
    MEMBER_ID_BYTES
        + METHOD_ENTRY_BYTES
        + if writes_mapping { own_item_bytes(code) } else { own_bytes(code) }
}

/// About what it costs to generate a method again, whatever its new instructions: it can no longer
/// share its debug item, or do without one.
pub fn cost_of_change(code: &Code, writes_mapping: bool) -> usize {
    if writes_mapping || own_debug_bytes(code) > 0 {
        return 0;
    }
    OWN_DEBUG_ITEM + code.throw_sites().len()
}

/// The bytes that a file would lose with this code. What other methods share would stay.
fn own_bytes(code: &Code) -> usize {
    own_item_bytes(code) + own_debug_bytes(code)
}

fn own_item_bytes(code: &Code) -> usize {
    if code.shares_item() { 0 } else { code.item_bytes() }
}

fn own_debug_bytes(code: &Code) -> usize {
    if code.shares_debug() { 0 } else { code.debug_bytes() }
}

/// A string's offset, length, text and terminator.
pub fn string_bytes(length: usize) -> usize {
    4 + 1 + length + 1
}

/// A type's id and its descriptor.
pub fn type_bytes(length: usize) -> usize {
    4 + string_bytes(length)
}

/// A prototype's id and its list of parameters.
pub fn proto_bytes(parameters: usize) -> usize {
    12 + if parameters == 0 { 0 } else { (4 + 2 * parameters).next_multiple_of(4) }
}

/// What it takes to add these ids to a file, but for the names of members.
pub fn id_bytes(names: &Names, ids: &IdSet) -> usize {
    let types = ids.types().map(|ty| type_bytes(names.descriptor(ty).len()));
    let protos = ids.protos().map(|proto| proto_bytes(names.proto(proto).params.len()));
    let members = ids.count(IdKind::Field) + ids.count(IdKind::Method);
    types.chain(protos).sum::<usize>() + members * MEMBER_ID_BYTES
}

/// The code units of an instruction whose operands are all in low registers.
pub fn inst_units(func: &Function, inst: Inst) -> u32 {
    op_units(func[inst].op, func[inst].result.is_some())
}

pub fn op_units(op: Op, has_result: bool) -> u32 {
    let result = u32::from(has_result);
    match op {
        Op::Copy | Op::Goto => 0,
        Op::Catch(_) => result,
        Op::MonitorEnter | Op::MonitorExit | Op::ArrayLength | Op::Unary(_) => 1,
        Op::Return | Op::Throw => 1,
        Op::Invoke(..) | Op::InvokeCustom(_) | Op::FilledNewArray(_) => CALL_UNITS + result,
        Op::InvokePolymorphic(..) => 4 + result,
        Op::FillArrayData(_) | Op::Switch(_) => 3,
        _ => 2,
    }
}

/// About how many code units a function takes inside another, where its last return is nothing.
pub fn inlined_units(func: &Function) -> u32 {
    let mut constants = FxHashSet::default();
    let mut units = func.phis().map(|phi| phi.inputs.len() as u32).sum::<u32>();
    for inst in func.insts() {
        let has_literal = matches!(func[inst].op, Op::If(_) | Op::Binary(_, Number::Int));
        let loaded = &func.args(inst)[..if has_literal { 1 } else { func.args(inst).len() }];
        let loads = loaded.iter().filter(|&&it| func.bits(it).is_some() && constants.insert(it));
        let loads =
            loads.filter_map(|&it| Some(constant_units(func.bits(it)?, func.kind(it).width(), 0)));
        units += inst_units(func, inst) + loads.sum::<u32>();
    }
    units - u32::from(func.insts().any(|inst| func[inst].op == Op::Return))
}

/// The code units of the shortest load of a constant into a register up to v255.
pub fn constant_units(bits: i64, width: Width, reg: Reg) -> u32 {
    let high16_zeros = if width == Width::Wide { 48 } else { 16 };
    if width != Width::Wide && reg <= LOW && (-8..8).contains(&bits) {
        1
    } else if i16::try_from(bits).is_ok() || bits.trailing_zeros() >= high16_zeros {
        2
    } else if i32::try_from(bits).is_ok() {
        3
    } else {
        5
    }
}

/// The code units of the shortest move.
pub fn move_units(to: Reg, from: Reg) -> u32 {
    1 + u32::from(to.max(from) > LOW) + u32::from(to > BYTE)
}
