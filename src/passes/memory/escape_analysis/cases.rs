//! One case of a method that switches on a field of its receiver, as R8's merged lambdas do.
//!
//! A trial inlines only the case that a virtual receiver's field selects. The other edges go to a
//! trap, and the trial fails unless the analysis then finds that unreachable.

use smallvec::SmallVec;

use crate::dex::{Condition, FieldId, Method};
use crate::ir::{Function, Inst, Kind, Op};
use crate::transform::Context;
use crate::transform::schedule::units;

/// The fields of an object that hold constant ints.
pub type Tags = SmallVec<[(FieldId, i64); 1]>;

/// Cutting a case out takes time in proportion to the whole method.
const MAX_UNITS: usize = 8192;

pub struct Case {
    pub func: Function,
    pub trap: Inst,
}

pub fn has_cases<'a>(context: &Context<'_, 'a>, method: &Method<'a>) -> bool {
    units(method) <= MAX_UNITS && context.view(method).is_ok_and(|func| tag(&func).is_some())
}

/// The field that the method's first branch is a switch on.
fn tag(func: &Function) -> Option<FieldId> {
    let branch = func.terminator(func.entry);
    let (Op::Switch(_), &[subject]) = (func[branch].op, func.args(branch)) else { return None };
    let load = *func[func.entry].insts.iter().find(|&&it| func[it].result == Some(subject))?;
    let Op::InstanceGet(field) = func[load].op else { return None };
    (func.receiver() == Some(func.args(load)[0])).then_some(field)
}

pub fn select<'a>(context: &Context<'_, 'a>, method: &Method<'a>, tags: &Tags) -> Option<Case> {
    let whole = (!tags.is_empty()).then(|| context.view(method).ok())??;
    let field = tag(&whole)?;
    let key = tags.iter().find(|it| it.0 == field)?.1;
    let mut func = Function::clone(&whole);
    let (entry, switch) = (func.entry, func.terminator(func.entry));
    let taken = func[entry].succs[func.taken_successor(switch, |_| Some(key))?];
    let (other, null) = (func.add_block(func[taken].rank), func.constant(Kind::Ref, 0));
    let trap = func.append(other, Op::Throw, &[null], None);
    let operands = [func.args(switch)[0], func.constant(Kind::Int, key)];
    func.replace_terminator(entry, Op::If(Condition::Eq), &operands, &[taken, other]);
    func.remove_unreachable();
    Some(Case { func, trap })
}
