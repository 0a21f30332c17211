//! Carries constants, nullness and classes through arguments, results and fields, and removes the
//! code that they rule out.
//!
//! ```text
//! class Log { boolean on;  Log(boolean on) { this.on = on }        class Log { ...
//!     void say(Text text) { if (on) text.print() } }          =>       void say(Text text) { } }
//! new Log(false).say(new Fancy())                                  // and Fancy.print() is gone
//! ```
//!
//! [`flow`](crate::analysis::flow) proves, for a closed world, what each value can be and which
//! code can run. Then uses get their constants, decided branches become jumps, and what follows an
//! instruction that never completes goes. So does a method that is never called on any class that
//! has it, although a call names it or the method that it overrides.
//!
//! Each edit is true by itself, so a method that cannot take its own, or would grow, keeps its code.
//! It assumes nothing of what a pin holds, of array elements, or of what the library gives back.

mod edit;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::remove_unreachable::empty;
use crate::analysis::calls::CallGraph;
use crate::analysis::flow::{self, Bodies, Outcome};
use crate::dex::{Access, Method, MethodId, StringId};
use crate::ir::Function;
use crate::program::{Changes, Definitions, Item, KeepFlags, Program};
use crate::transform::schedule::{largest_first, units};
use crate::transform::{Context, Decline, PassStats, Plan, ProgramPass, contain};

pub static PASS: ProgramPass = ProgramPass {
    name: "propagate-values",
    summary: "follows constants and classes through the whole program, and removes what cannot run",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if !program.may_shrink() {
        return;
    }
    let context = Context::new(program, plan);
    let lift = |method| contain(|| context.view(method)).ok();
    let funcs = largest_first(context.methods(), |it| units(it), lift);
    let funcs: Vec<Arc<Function>> = funcs.into_iter().flatten().collect();
    let bodies = Bodies::new(context.null_checks(), &funcs);
    let prepare = || largest_first(&funcs, |it| it.size(), |it| _ = bodies.get(it.method));
    let (Some(flow), _) = rayon::join(|| flow::solve(&bodies), prepare) else {
        return stats.declined.push(Decline::TooLarge);
    };

    let idle =
        funcs.iter().map(|func| func.method).filter(|&it| !flow.running.contains(it)).collect();
    let outcome = |method| flow.outcomes[method].as_deref();
    let edit = |func: Function, _: &mut _| {
        outcome(func.method).map(|it| versions(&context, func, it)).into_iter().flatten()
    };
    let shrink = || context.shrink(stats, 0, |method, _| outcome(method).is_some(), edit);
    let (changes, ()) = rayon::join(shrink, || drop(bodies));
    drop(funcs);
    rayon::join(|| program.set_code(changes), || drop(flow));
    stats.changes += remove_idle(program, &idle);
}

/// With and without the constants, since each takes a load that may cost more than it saves.
fn versions(context: &Context, mut func: Function, outcome: &Outcome) -> Vec<Function> {
    let has_pruned = edit::prune(context.program, &mut func, outcome)
        | edit::drop_null_checks(context, &mut func, outcome);
    let pruned = has_pruned.then(|| func.clone());
    let with_constants = edit::use_constants(&mut func, outcome).then_some(func);
    let mut versions: Vec<_> = with_constants.into_iter().chain(pruned).collect();
    versions.iter_mut().for_each(|func| _ = edit::drop_null_checks(context, func, outcome));
    versions
}

/// Removes the methods that never run, or just their code where a call names them. Returns how many.
fn remove_idle(program: &mut Program<'_>, idle: &FxHashSet<MethodId>) -> usize {
    let definitions = Definitions::new(program);
    let may_go = |method: &Method<'_>| {
        idle.contains(&method.id)
            && program.names.method(method.id).name != StringId::CLINIT
            && !program.keep_flags(Item::Method(method.id)).contains(KeepFlags::EXISTENCE)
    };
    let methods = definitions.classes.iter().flat_map(|class| &class.methods);
    let going: FxHashSet<MethodId> = methods.filter(|it| may_go(it)).map(|it| it.id).collect();
    let graph = CallGraph::new(&definitions, |method| !going.contains(&method));
    let (mut changes, mut count) = (Changes::default(), 0);
    for class in program.classes.iter_mut() {
        // An interface is initialized with a class only as long as it has a default method.
        let is_interface = class.access.contains(Access::INTERFACE);
        for method in class.methods.iter_mut().filter(|it| going.contains(&it.id)) {
            if graph.callers(method.id).is_empty() && !is_interface {
                changes.remove(Item::Method(method.id));
                count += 1;
            } else {
                count += usize::from(empty(&program.names, method, false));
            }
        }
    }
    if count > 0 {
        program.note_removal();
    }
    program.rewrite(changes).expect("no pin holds these methods");
    count
}
