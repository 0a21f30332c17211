//! Inlines the constructors that write final fields, and keeps their fence.
//!
//! ```text
//! class Task { final Job job; Task(Job j) { job = j } }         class Task { Job job; }
//! run(new Task(job))                                       =>   t = new Task; t.job = job
//!                                                               fence(); run(t)
//! ```
//!
//! ART ends each constructor of a class that has final fields in a fence, so that a thread which
//! gets the object by a race still sees their values. Only the class itself may write such a field.
//! So the fields lose that flag, and the caller gets [a fence of its own](with_fence). The rest is
//! as for any method that goes into all its callers.
//!
//! A class that is left without a final field loses ART's fence, so its other constructors get the
//! new one too. That is slower than ART's, so unless the goal is size it goes only into code that is
//! known to be cold, outside loops. The pass also declines a field whose flags are pinned.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::constructor::end_in_fence;
use super::fences::{Fences, finals};
use super::whole;
use crate::dex::{Access, Action, Class, FieldId, Method, MethodId, Reference, StringId};
use crate::program::{Item, KeepFlags, Program};
use crate::transform::helpers::with_fence;
use crate::transform::{Context, Decline, PassStats, Plan, ProgramPass, contain};

pub static PASS: ProgramPass = ProgramPass {
    name: "inline-constructors",
    summary: "inlines constructors that write final fields, and keeps their memory fence",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_none() || !plan.writes_mapping {
        return;
    }
    let constructors = candidates(&Context::new(program, plan), stats);
    if constructors.is_empty() {
        return;
    }
    let result = with_fence(program, plan, |program, helper| {
        let (checkpoint, changes) = (program.checkpoint(), stats.changes);
        let fences = Fences::new(&program.names, helper, constructors);
        let written = |is_wanted: &dyn Fn(MethodId) -> bool| -> FxHashSet<Item> {
            let wanted = fences.constructors.iter().filter(|it| is_wanted(*it.0));
            wanted.flat_map(|it| it.1).map(|&field| Item::Field(field)).collect()
        };
        let all = written(&|_| true);
        program.edit_flags(|item, access| {
            access.set(Access::FINAL, access.contains(Access::FINAL) && !all.contains(&item))
        });
        let gone = whole::inline_all(program, plan, Some(&fences), stats);
        let moved = written(&|constructor| gone.contains(&constructor));
        program.edit_flags(|item, access| {
            if all.contains(&item) && !moved.contains(&item) {
                *access |= Access::FINAL;
            }
        });
        if !fence_the_rest(program, plan, helper, &moved, stats) {
            program.restore(checkpoint);
            stats.changes = changes;
            return false;
        }
        gone.iter().any(|&constructor| fences.of(constructor).is_some())
    });
    stats.declined.extend(result.err().map(|_| Decline::Unproven));
}

/// Adds the fence to the constructors of each class whose last final field is among the `moved`.
fn fence_the_rest(
    program: &mut Program<'_>,
    plan: &Plan,
    helper: MethodId,
    moved: &FxHashSet<Item>,
    stats: &mut PassStats,
) -> bool {
    let context = Context::new(program, plan);
    let has_lost_fence = |class: &&&Class<'_>| {
        finals(class).next().is_none()
            && class.fields.iter().any(|it| moved.contains(&Item::Field(it.id)))
    };
    let classes = context.definitions.classes.iter().filter(has_lost_fence);
    let rest: Vec<_> = classes.flat_map(|class| constructors(program, class)).collect();
    let fenced = |method| {
        let mut lifted = context.lift(method)?;
        end_in_fence(&mut lifted.func, helper);
        context.finish(lifted)
    };
    let results: Vec<_> = rest.into_par_iter().map(|it| (it.id, contain(|| fenced(it)))).collect();
    let code = results.into_iter().map(|(id, result)| Some((id, stats.accept(id, result)?)));
    let Some(code) = code.collect() else { return false };
    drop(context);
    program.set_code(code);
    true
}

fn constructors<'c, 'a>(
    program: &Program<'_>,
    class: &'c Class<'a>,
) -> impl Iterator<Item = &'c Method<'a>> + Clone {
    class.methods.iter().filter(|it| program.names.method(it.id).name == StringId::INIT)
}

fn candidates(
    context: &Context<'_, '_>,
    stats: &mut PassStats,
) -> FxHashMap<MethodId, Vec<FieldId>> {
    let promising = whole::promising(context);
    let classes = context.definitions.classes.par_iter();
    let verdicts: Vec<_> = classes
        .filter_map(|class| Some((class.ty, of_class(context, class, &promising)?)))
        .collect();
    verdicts
        .into_iter()
        .filter_map(|(class, it)| stats.admit(Item::Class(class), it))
        .flatten()
        .collect()
}

type Constructors = Vec<(MethodId, Vec<FieldId>)>;

/// `None` if the class has no constructor with a fence that is worth inlining.
fn of_class<'a>(
    context: &Context<'_, 'a>,
    class: &Class<'a>,
    promising: &FxHashSet<MethodId>,
) -> Option<Result<Constructors, Decline>> {
    let program = context.program;
    let finals: Vec<FieldId> = finals(class).collect();
    let written = |method: &Method<'_>| {
        let writes = |field| {
            method.references().iter().any(
                |&it| matches!(it, Reference::Field(Action::InstancePut(_), id) if id == field),
            )
        };
        (method.id, finals.iter().copied().filter(|&it| writes(it)).collect())
    };
    let mut all = constructors(program, class);
    let chosen = all.clone().filter(|it| promising.contains(&it.id) && context.is_cold(it.id));
    let chosen: Constructors = chosen.map(written).collect();
    if finals.is_empty() || chosen.is_empty() {
        return None;
    }
    let is_written = |field: &FieldId| chosen.iter().any(|it| it.1.contains(field));
    let is_pinned =
        |&field: &FieldId| program.keep_flags(Item::Field(field)).contains(KeepFlags::ACCESS);

    let takes_fence = |method: &Method<'a>| {
        context.is_cold(method.id) && contain(|| context.view(method)).is_ok()
    };
    Some(if finals.iter().any(|it| is_written(it) && is_pinned(it)) {
        Err(Decline::Pinned)
    } else if finals.iter().all(is_written) && !all.all(takes_fence) {
        Err(Decline::FinalFields)
    } else {
        Ok(chosen)
    })
}
