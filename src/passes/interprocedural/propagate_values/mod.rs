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

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::remove_unreachable::empty;
use crate::analysis::calls::CallGraph;
use crate::analysis::flow::{self, Body, Outcome};
use crate::analysis::size;
use crate::dex::{Access, Code, Method, MethodId, StringId};
use crate::program::{Changes, Definitions, Item, KeepFlags, Program};
use crate::transform::schedule::{largest_first, units};
use crate::transform::{
    Context, Decline, Failure, LiftedMethod, PassStats, Plan, ProgramPass, contain,
};

pub static PASS: ProgramPass = ProgramPass {
    name: "propagate-values",
    summary: "follows constants and classes through the whole program, and removes what cannot run",
    run,
};

fn run<'a>(program: &mut Program<'a>, plan: &Plan, stats: &mut PassStats) {
    let Some(world) = program.world().filter(|it| !it.everywhere.contains(KeepFlags::EXISTENCE))
    else {
        return;
    };
    let context = Context::new(program, plan);
    let lift = |method| contain(|| context.lift(method)).ok();
    let all_lifted = largest_first(context.methods(), |it| units(it), lift);
    let all_lifted: Vec<LiftedMethod> = all_lifted.into_iter().flatten().collect();
    let all = largest_first(
        &all_lifted,
        |it| it.func.size(),
        |it| Body::new(context.null_checks(), &it.func),
    );
    let mut bodies = SecondaryMap::new();
    all.iter().for_each(|body| bodies[body.func.method] = Some(body));
    let Some(flow) = flow::solve(context.null_checks(), world, &bodies) else {
        return stats.declined.push(Decline::TooLarge);
    };

    let methods = all_lifted.iter().map(|lifted| lifted.func.method);
    let idle: FxHashSet<MethodId> = methods.filter(|&it| !flow.running.contains(it)).collect();
    let rewrite = |lifted: LiftedMethod<'_, 'a>| {
        let method = lifted.func.method;
        let outcome = flow.outcomes[method].as_ref()?;
        Some((method, contain(|| regenerate(&context, lifted, outcome))))
    };
    let results = largest_first(all_lifted, |it| it.func.size(), rewrite);
    let accept = |(method, result)| Some((method, stats.accept(method, result)??));
    let changes: Vec<_> = results.into_iter().flatten().filter_map(accept).collect();
    stats.changes += changes.len();
    program.set_code(changes);
    stats.changes += remove_idle(program, &idle);
}

fn regenerate<'p, 'a>(
    context: &Context<'p, 'a>,
    mut lifted: LiftedMethod<'p, 'a>,
    outcome: &Outcome,
) -> Result<Option<Code<'a>>, Failure> {
    let old = lifted.old.ok_or(Failure::Untouchable)?;
    let has_pruned = edit::prune(context.program, &mut lifted.func, outcome)
        | edit::drop_null_checks(context, &mut lifted.func, outcome);
    let pruned = has_pruned.then(|| lifted.clone());
    let with_constants = edit::use_constants(&mut lifted.func, outcome).then_some(lifted);
    // A constant takes a load, which may cost more than it saves.
    for mut lifted in with_constants.into_iter().chain(pruned) {
        edit::drop_null_checks(context, &mut lifted.func, outcome);
        context.clean(&mut lifted.func)?;
        let fits = |new: &Code<'_>| size::growth(new, old, context.plan.writes_mapping) <= 0;
        if let Some(code) = context.finish_if(lifted, fits)? {
            return Ok(Some(code));
        }
    }
    Ok(None)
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
    for class in program.files.iter_mut().flat_map(|file| &mut file.classes) {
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
