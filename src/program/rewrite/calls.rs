//! Gives each call of a method with a new signature its new arguments, and each call on an interface
//! that becomes a class its new kind.

use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{argument_types, changes_kinds};
use super::renaming::Targets;
use super::{Changes, Refusal, Signature};
use crate::dex::{Access, Action, Code, Dispatch, Insn, Method, MethodId, Operand, Reference, Reg};
use crate::program::{Definitions, Item, KeepFlags};

/// The new code of each method that needs any. It still has the old names.
pub fn rewrite<'a>(
    definitions: &Definitions<'_, 'a>,
    changes: &Changes<'a>,
    targets: &Targets,
) -> Result<FxHashMap<MethodId, Option<Code<'a>>>, Vec<Refusal>> {
    let fields = changes.fields.keys().map(|&id| Item::Field(id));
    let changed = fields.chain(changes.methods.keys().map(|&id| Item::Method(id)));
    let retyped = changed.filter(|&item| changes_kinds(definitions, changes, item)).collect();
    let calls = Calls { definitions, changes, targets, retyped };
    let new_code = |method: &Method<'a>| {
        if changes.removes(&definitions.program.names, Item::Method(method.id)) {
            return None;
        }
        if changes.withheld.contains(&method.id) {
            return Some(Either::Left((method.id, None)));
        }
        if let Some(member) = calls.mismatch(method) {
            return Some(Either::Right(Refusal::Mismatch(member)));
        }
        let replaced = changes.signatures.get(&method.id).map(|it| &it.code);
        let code = replaced.unwrap_or(&method.code).as_ref();
        match code.filter(|code| calls.are_in(code)).map(|code| calls.mend(method.id, code)) {
            None => replaced.map(|code| Either::Left((method.id, code.clone()))),
            Some(None) => Some(Either::Right(Refusal::Caller(method.id))),
            Some(mended) => Some(Either::Left((method.id, mended))),
        }
    };
    let methods = definitions.classes.par_iter().flat_map_iter(|class| &class.methods);
    let (rewritten, refusals): (_, Vec<_>) = methods.filter_map(new_code).partition_map(|it| it);
    if refusals.is_empty() { Ok(rewritten) } else { Err(refusals) }
}

struct Calls<'c, 'p, 'a> {
    definitions: &'c Definitions<'p, 'a>,
    changes: &'c Changes<'a>,
    targets: &'c Targets,
    /// The members that only new code can use.
    retyped: FxHashSet<Item>,
}

impl<'a> Calls<'_, '_, 'a> {
    /// A member that the method's code takes to be of its old kinds. That may be the method itself.
    fn mismatch(&self, method: &Method<'_>) -> Option<Item> {
        let code = method.code.as_ref().filter(|_| !self.retyped.is_empty())?;
        let named = code.references().iter().filter_map(|reference| match reference {
            Reference::Field(_, id) => self.targets.fields.get(id).copied().map(Item::Field),
            Reference::Method(_, id) => self.targets.methods.get(id).copied().map(Item::Method),
            _ => None,
        });
        named.chain([Item::Method(method.id)]).find(|item| self.retyped.contains(item))
    }

    /// The method that a reference leads to, if that has a new signature.
    fn callee(&self, id: MethodId) -> Option<(&MethodId, &Signature<'a>)> {
        self.changes.signatures.get_key_value(self.targets.methods.get(&id)?)
    }

    fn becomes_virtual(&self, dispatch: Dispatch, id: MethodId) -> bool {
        let program = self.definitions.program;
        let into = self.changes.merges.get(&program.names.method(id).class);
        dispatch == Dispatch::Interface
            && into.is_some_and(|&it| program.is_interface(it) == Some(false))
    }

    fn are_in(&self, code: &Code<'_>) -> bool {
        let is_changed =
            |(dispatch, id)| self.callee(id).is_some() || self.becomes_virtual(dispatch, id);
        (!self.changes.signatures.is_empty() || !self.changes.merges.is_empty())
            && code.calls().any(is_changed)
    }

    fn mend(&self, caller: MethodId, code: &Code<'a>) -> Option<Code<'a>> {
        let (program, names) = (self.definitions.program, &self.definitions.program.names);
        // A dropped argument may be the very reason why ART rejects the class.
        if program.is_rejected(names.method(caller).class)
            || program.keep_flags(Item::Method(caller)).contains(KeepFlags::CODE)
        {
            return None;
        }
        let mut body = code.decode().ok()?;
        for index in 0..body.insns.len() {
            let insn = &body.insns[index];
            let (Action::Invoke(dispatch), &Operand::Method(id)) = (insn.action(), &insn.operand)
            else {
                continue;
            };
            let becomes_virtual = self.becomes_virtual(dispatch, id);
            let dispatch = if becomes_virtual { Dispatch::Virtual } else { dispatch };
            let Some((&callee, signature)) = self.callee(id) else {
                if becomes_virtual {
                    body.insns[index] = call(insn, dispatch, &insn.regs)?;
                }
                continue;
            };
            let new = names.method(self.changes.new_method(callee));
            let next = body.insns.get(index + 1).map(Insn::action);
            if names.letter(names.proto(new.proto).returns) == b'V'
                && matches!(next, Some(Action::MoveResult(_)))
            {
                return None;
            }
            if argument_types(names, self.changes.new_method(callee), signature.access).len()
                > signature.arguments.len()
            {
                return None;
            }
            let mut words = &insn.regs[..];
            let old = argument_types(names, callee, self.definitions.method(callee)?.access)
                .into_iter()
                .map(|ty| words.split_off(..usize::from(names.storage(ty)?.width().words())));
            let old: Vec<_> = old.collect::<Option<_>>()?;
            let regs: Vec<_> =
                signature.arguments.iter().flat_map(|&it| old[it]).copied().collect();
            let dispatch = match dispatch {
                _ if signature.access.contains(Access::STATIC) => Dispatch::Static,
                _ if signature.access.intersects(Access::PRIVATE | Access::CONSTRUCTOR) => {
                    Dispatch::Direct
                }
                Dispatch::Static | Dispatch::Direct => match program.is_interface(new.class) {
                    Some(true) => Dispatch::Interface,
                    _ => Dispatch::Virtual,
                },
                same => same,
            };
            body.insns[index] = call(insn, dispatch, &regs)?;
        }
        Code::assemble(&body, names, self.changes.new_method(caller), Some(code)).ok()
    }
}

/// A call of the same method on the same line.
fn call(old: &Insn, dispatch: Dispatch, regs: &[Reg]) -> Option<Insn> {
    let new = Insn::shortest(Action::Invoke(dispatch), regs, old.operand.clone())?;
    Some(Insn { line: old.line, ..new })
}
