//! Methods that are null checks, such as Kotlin's `checkNotNullParameter`, found by their shape.
//!
//! Such a method is static and tests one parameter first of all. For an object it just returns, and
//! for null it never does. So a call is needless for an object, and proves one once it has
//! returned.

use super::lifting::lift;
use crate::dex::{Access, Condition, Dispatch, Method, MethodId};
use crate::ir::{Block, Function, Inst, Kind, Op};
use crate::program::{Definitions, Memo};

/// A null check may build its message in line, or call a method that calls the one that throws.
const MAX_UNITS: usize = 160;
const MAX_DEPTH: usize = 2;

/// The tested parameter of each method that has been asked about.
pub type NullCheckCache = Memo<MethodId, Option<u8>>;

#[derive(Clone, Copy)]
pub struct NullCheckMethods<'g, 'a> {
    pub definitions: &'g Definitions<'g, 'a>,
    pub cache: &'g NullCheckCache,
}

impl NullCheckMethods<'_, '_> {
    /// The index of the operand that is not null once the operation has completed.
    pub fn proves_object(self, op: Op) -> Option<usize> {
        op.dereferences().or_else(|| self.tested(op))
    }

    /// Whether the instruction calls a null check, and does nothing at all if the check passes.
    pub fn is_silent_call(self, func: &Function, inst: Inst) -> bool {
        let (program, op) = (self.definitions.program, func[inst].op);
        let Op::Invoke(_, callee) = op else { return false };
        let (host, owner) = [func.method, callee].map(|it| program.names.method(it).class).into();
        self.tested(op).is_some()
            && program.initialization_is_unobservable(owner, host, !func.has_receiver)
            && func.always_links(program, host, op)
    }

    fn tested(self, op: Op) -> Option<usize> {
        let Op::Invoke(Dispatch::Static, id) = op else { return None };
        let find = || u8::try_from(self.tested_parameter(self.static_method(id)?)?).ok();
        self.cache.get(id, find).map(usize::from)
    }

    fn static_method(&self, id: MethodId) -> Option<&Method<'_>> {
        let (definitions, program) = (self.definitions, self.definitions.program);
        let class = program.names.method(id).class;
        let is_plain = |it: &&Method<'_>| {
            it.access.contains(Access::STATIC)
                && it.code.as_ref().is_some_and(|code| code.units() <= MAX_UNITS)
                && program.is_own_class(class)
        };
        definitions.method(id).filter(is_plain)
    }

    fn tested_parameter(self, method: &Method<'_>) -> Option<usize> {
        let names = &self.definitions.program.names;
        let is_void = Kind::of(names, names.proto(names.method(method.id).proto).returns).is_none();
        let func = lift(self.definitions.program, Some(method).filter(|_| is_void)?)?;
        let first = past_jumps(&func, func.entry);
        let (&[test], &[taken, other]) = (&func[first].insts[..], &func[first].succs[..]) else {
            return None;
        };
        let (on_null, on_object) = match func[test].op {
            Op::If(Condition::Eq) => (taken, other),
            Op::If(Condition::Ne) => (other, taken),
            _ => return None,
        };
        let &[tested, null] = func.args(test) else { return None };
        let passes = &func[past_jumps(&func, on_object)];
        let is_guard = func.kind(tested) == Kind::Ref
            && func.bits(null).is_some()
            && func[passes.insts[0]].op == Op::Return
            && !self.may_return(&func, on_null, MAX_DEPTH);
        func.params.iter().position(|&it| it == tested).filter(|_| is_guard)
    }

    fn may_return(self, func: &Function, start: Block, depth: usize) -> bool {
        let may_complete = |&inst: &Inst| match func[inst].op {
            Op::Invoke(Dispatch::Static, callee) if depth > 0 => {
                let callee =
                    self.static_method(callee).and_then(|it| lift(self.definitions.program, it));
                callee.is_none_or(|it| self.may_return(&it, it.entry, depth - 1))
            }
            _ => true,
        };
        let (mut pending, mut is_seen) = (vec![start], func.block_map(false));
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_seen[block], true) {
                continue;
            }
            pending.extend(&func[block].handlers);
            if func[block].insts.iter().all(may_complete) {
                if func[func.terminator(block)].op == Op::Return {
                    return true;
                }
                pending.extend(&func[block].succs);
            }
        }
        false
    }
}

fn past_jumps(func: &Function, block: Block) -> Block {
    let is_jump = func[func[block].insts[0]].op == Op::Goto;
    if is_jump { func[block].succs[0] } else { block }
}
