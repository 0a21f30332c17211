//! Gives each call of a method with a new signature its new arguments.

use rustc_hash::FxHashMap;

use super::checks::argument_types;
use super::renaming::Targets;
use super::{Changes, Refusal};
use crate::dex::{Access, Action, Code, Dispatch, Insn, MethodId, Operand, Reference};
use crate::program::Definitions;

/// The new code of each method that needs any. It still has the old names.
pub fn rewrite<'a>(
    definitions: &Definitions<'_, 'a>,
    changes: &Changes<'a>,
    targets: &Targets,
) -> Result<FxHashMap<MethodId, Option<Code<'a>>>, Refusal> {
    let names = &definitions.program.names;
    let mut rewritten = FxHashMap::default();
    let signature =
        |id| targets.methods.get(&id).and_then(|it| changes.signatures.get_key_value(it));
    let methods = definitions.classes.iter().flat_map(|class| &class.methods);
    for method in methods.filter(|_| !changes.signatures.is_empty()) {
        let replaced = changes.signatures.get(&method.id).map(|it| &it.code);
        rewritten.extend(replaced.map(|code| (method.id, code.clone())));
        let Some(code) = replaced.unwrap_or(&method.code) else { continue };
        let mut calls = false;
        code.for_each_reference(|it| {
            calls |= matches!(it, Reference::Method(_, id) if signature(id).is_some());
        });
        if !calls {
            continue;
        }
        let refusal = Refusal::Caller(method.id);
        let mut body = code.decode().map_err(|_| refusal)?;
        for insn in &mut body.insns {
            let (Action::Invoke(dispatch), &Operand::Method(id)) = (insn.action(), &insn.operand)
            else {
                continue;
            };
            let Some((&callee, new)) = signature(id) else { continue };
            let access = definitions.method(callee).ok_or(refusal)?.access;
            let mut words = &insn.regs[..];
            let old = argument_types(names, callee, access)
                .into_iter()
                .map(|ty| words.split_off(..usize::from(names.storage(ty)?.width().words())));
            let old: Vec<_> = old.collect::<Option<_>>().ok_or(refusal)?;
            let regs: Vec<_> = new.arguments.iter().flat_map(|&it| old[it]).copied().collect();
            let dispatch = match dispatch {
                _ if new.access.contains(Access::STATIC) => Dispatch::Static,
                _ if new.access.intersects(Access::PRIVATE | Access::CONSTRUCTOR) => {
                    Dispatch::Direct
                }
                Dispatch::Static | Dispatch::Direct => {
                    let holder = names.method(changes.methods[&callee]).class;
                    let is_interface = definitions.program.is_interface(holder) == Some(true);
                    if is_interface { Dispatch::Interface } else { Dispatch::Virtual }
                }
                same => same,
            };
            let call = Insn::shortest(Action::Invoke(dispatch), &regs, Operand::Method(id));
            *insn = Insn { line: insn.line, ..call.ok_or(refusal)? };
        }
        let id = changes.methods.get(&method.id).copied().unwrap_or(method.id);
        let new = Code::assemble(&body, names, id, Some(code)).map_err(|_| refusal)?;
        rewritten.insert(method.id, Some(new));
    }
    Ok(rewritten)
}
