//! A method's IR. In a closed world many passes want it, so it stays in memory beside the code.
//!
//! The IR is attached to the very code that it stands for: lifted from it, or generated into it.
//! So it moves, is restored and goes with that code, and cannot be stale. In an open world few
//! methods are wanted twice, and nothing stays.

use std::sync::Arc;

use rayon::prelude::*;

use super::release::releases_local;
use crate::dex::{Access, Action, Code, Method};
use crate::ir::{self, Function};
use crate::program::{Item, KeepFlags, Program};
use crate::typecheck::{self, RecordedAssumptions};

/// The IR of code that has passed the type checker.
#[derive(Clone)]
pub struct CheckedIr {
    pub func: Arc<Function>,
    pub access: Access,
    pub assumed: RecordedAssumptions,
    /// Whether it is as lifted, and has a type test from which ART's verifier may infer a cast.
    pub may_lack_casts: bool,
    /// Whether the code clears a variable to free its object, which no IR can say.
    pub releases_local: bool,
}

pub fn stays_in_memory(program: &Program<'_>) -> bool {
    program.world().is_some()
}

/// The error says why the code is beyond us.
pub fn checked_ir(
    program: &Program<'_>,
    method: &Method<'_>,
    code: &Code<'_>,
) -> Result<Arc<CheckedIr>, String> {
    let fits = |it: &Arc<CheckedIr>| (it.func.method, it.access) == (method.id, method.access);
    if let Some(resident) = code.ir().filter(fits) {
        return Ok(resident);
    }
    let body = code.decode().map_err(|error| error.to_string())?;
    let assumed = typecheck::check(program, method.id, method.access, &body);
    let assumed = assumed.map_err(|error| error.reason.to_string())?.record();
    program.work.count_lift();
    let func = ir::lift(&program.names, method.id, method.access, &body);
    let func = func.map_err(|error| error.to_string())?;
    let lifted = Arc::new(CheckedIr {
        func: Arc::new(if stays_in_memory(program) { func.compacted() } else { func }),
        access: method.access,
        assumed,
        may_lack_casts: body.insns.iter().any(|insn| insn.action() == Action::InstanceOf),
        releases_local: releases_local(&program.names, &body),
    });
    if stays_in_memory(program) {
        code.attach_ir(Arc::clone(&lifted));
    }
    Ok(lifted)
}

/// Lifts every method whose IR will stay, for threads that have nothing else to do.
pub fn lift_ahead(program: &Program<'_>) {
    if stays_in_memory(program) {
        program.classes.par_iter().flat_map_iter(|class| &class.methods).for_each(|method| {
            method.code.as_ref().map(|code| checked_ir(program, method, code));
        });
    }
}

/// A method to be read, and not generated again. `None` if nothing may be concluded from its code.
pub fn lift(program: &Program<'_>, method: &Method<'_>) -> Option<Arc<Function>> {
    if program.is_rejected(program.names.method(method.id).class)
        || program.keep_flags(Item::Method(method.id)).contains(KeepFlags::CODE)
    {
        return None;
    }
    if stays_in_memory(program) {
        let checked = checked_ir(program, method, method.code.as_ref()?);
        return checked.ok().map(|it| Arc::clone(&it.func));
    }
    // The code of a class that is not rejected has passed the type checker, as lifting demands.
    lift_on_trust(program, method)
}

/// Also gives IR for some code that the type checker refuses, as it would be if ART ran it.
pub fn lift_on_trust(program: &Program<'_>, method: &Method<'_>) -> Option<Arc<Function>> {
    let code = method.code.as_ref()?;
    if stays_in_memory(program)
        && let Ok(checked) = checked_ir(program, method, code)
    {
        return Some(Arc::clone(&checked.func));
    }
    program.work.count_lift();
    ir::lift(&program.names, method.id, method.access, &code.decode().ok()?).ok().map(Arc::new)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dex::MethodRef;
    use crate::program::Changes;

    fn program() -> Program<'static> {
        let bodies = ["LA;->main()V | invoke-static {}, LA;->old()V", "LA;->other()V | nop"];
        Program::with_code("class LA; { static main()V, static old()V, static other()V }", &bodies)
    }

    fn all_ir(program: &Program<'_>) -> Vec<Arc<Function>> {
        program.classes[0].methods.iter().map(|it| lift(program, it).unwrap()).collect()
    }

    fn which_stay(before: &[Arc<Function>], program: &Program<'_>) -> Vec<bool> {
        before.iter().zip(all_ir(program)).map(|(old, new)| Arc::ptr_eq(old, &new)).collect()
    }

    #[test]
    fn ir_stays_only_in_a_closed_world_and_until_what_it_names_is_renamed() {
        let open = program();
        assert_eq!(which_stay(&all_ir(&open), &open), [false; 3]);

        let mut program = program().closed("-keep class A { void main(); }");
        let before = all_ir(&program);
        assert_eq!(which_stay(&before, &program), [true; 3]);

        let (old, name) = (before[1].method, program.names.intern_string(&b"new"[..]));
        let new = program.names.intern_method(MethodRef { name, ..program.names.method(old) });
        let mut changes = Changes::default();
        changes.change_method(old, new, None);
        program.rewrite(changes).unwrap();
        assert_eq!(which_stay(&before, &program), [false, false, true]);
        assert!(all_ir(&program)[0].show(&program.names).to_string().contains("LA;->new()V"));
    }
}
