//! Finds code that sets a variable to null only to let go of its object.
//!
//! ```text
//! new-array v0, v1, [B
//! const/4 v0, 0                     # nothing reads it
//! invoke-static {}, Ljava/lang/System;->gc()V
//! ```
//!
//! To ART's interpreter every register is a root, so the store matters although it is dead. SSA has
//! no place for it. Only debug builds have such stores: D8 and R8 drop them for a release.
//!
//! Kotlin's debug code is full of dead zeros that only mark inlined calls. So a store counts only in
//! a method that can see its effect: one that asks for a collection, or catches a lack of memory.

use smallvec::{SmallVec, smallvec};

use crate::dex::{Action, Body, Insn, Names, Operand, Storage, Width};

pub fn releases_local(names: &Names<'_>, body: &Body) -> bool {
    has_dead_null(body) && watches_memory(names, body)
}

fn watches_memory(names: &Names<'_>, body: &Body) -> bool {
    let collects = |insn: &Insn| {
        let Operand::Method(callee) = insn.operand else { return false };
        let name = String::from_utf8_lossy(names.string(names.method(callee).name));
        name.starts_with("gc") || ["Gc", "GC", "Finaliz"].iter().any(|it| name.contains(it))
    };
    let mut caught = body.tries.iter().flat_map(|it| &it.catches).filter_map(|it| it.class);
    caught.any(|class| names.descriptor(class) == b"Ljava/lang/OutOfMemoryError;")
        || body.insns.iter().any(collects)
}

fn has_dead_null(body: &Body) -> bool {
    let mut is_named_later: SmallVec<[bool; 32]> = smallvec![false; usize::from(body.registers)];
    let mut has_later_call = false;
    // The first instruction that control can come back to from further down.
    let handlers =
        body.tries.iter().flat_map(|it| it.catches.iter().map(|catch| (it.end, catch.target)));
    let mut reentry =
        handlers.filter(|(end, target)| target < end).map(|it| it.1).min().unwrap_or(u32::MAX);
    for (index, insn) in body.insns.iter().enumerate().rev() {
        if let (Action::Const, Operand::Literal(0), &[reg]) =
            (insn.action(), &insn.operand, &insn.regs[..])
            && has_later_call
            && !is_named_later[usize::from(reg)]
            && reentry > index as u32
        {
            let mut before = body.insns[..index].iter().rev();
            if before
                .find(|it| it.regs.first() == Some(&reg) && it.action().has_result())
                .is_some_and(gives_reference)
            {
                return true;
            }
        }
        insn.regs.iter().for_each(|&reg| is_named_later[usize::from(reg)] = true);
        has_later_call |= matches!(insn.action(), Action::Invoke(_));
        reentry = insn.targets().fold(reentry, u32::min);
    }
    false
}

fn gives_reference(insn: &Insn) -> bool {
    use Action::*;
    matches!(
        insn.action(),
        NewInstance | NewArray | CheckCast | Move(Width::Object) | MoveResult(Width::Object)
    ) || matches!(insn.action(), ArrayGet(it) | InstanceGet(it) | StaticGet(it) if it == Storage::Object)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dex::parse_body;

    fn releases(code: &str) -> bool {
        let text = format!(".registers 2\n{}\nreturn-void", code.replace('|', "\n"));
        let mut names = Names::default();
        let body = parse_body(&text, &mut names).unwrap();
        releases_local(&names, &body)
    }

    #[test]
    fn only_a_dead_null_over_an_object_and_before_a_collection_is_a_release() {
        let (new, call) = ("new-array v0, v1, [B", "invoke-static {}, LA;->gc()V");
        assert!(releases(&format!("{new} | const/4 v0, 0 | {call}")));
        assert!(!releases(&format!("{call} | {new} | const/4 v0, 0")));
        assert!(!releases(&format!("{new} | const/4 v0, 0 | invoke-static {{}}, LA;->work()V")));
        assert!(!releases(&format!("const/4 v0, 1 | const/4 v0, 0 | {call}")));
        assert!(!releases(&format!("{new} | const/4 v0, 0 | {call} | throw v0")));
        assert!(!releases(&format!(":top | {new} | const/4 v0, 0 | {call} | goto :top")));
    }
}
