//! Declares parameters and results as `Object`, where methods then have a prototype in common.
//!
//! ```text
//! void bind(Item item, Holder holder)              void bind(Object item, Object holder) {
//!                                            =>        Item it = (Item) item; ...
//! boolean same(Object a, Object b)                 }
//! ```
//!
//! A prototype takes 12 bytes and a list of its parameters, and in an app most have one method. A
//! cast takes 4, and a value that is only passed on, or used as an interface, needs none. The
//! verifier had proven each value to be of its class, so no cast can fail. `erasure` prices each
//! type of each family of methods, and `choice` picks the prototypes that stay.
//!
//! It needs a closed world and a mapping. It declines a prototype that a pinned, native or
//! annotated method has, or one of the library. Casts go only into code that is known to be cold.

mod choice;
mod erasure;

use rustc_hash::FxHashMap;

use self::choice::Replacement;
use crate::dex::{MethodId, MethodRef};
use crate::program::{Changes, Item, Program};
use crate::transform::restructure::{Proposal, restructure};
use crate::transform::{Context, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "share-prototypes",
    summary: "declares parameters and results as Object, where that saves a prototype",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_none() || !plan.writes_mapping {
        return;
    }
    let prototypes = erasure::survey(&Context::new(program, plan));
    let replacements = choice::choose(&program.names, prototypes, stats);
    restructure(program, plan, stats, replacements, |program, all| propose(program, plan, all));
}

fn propose<'a>(program: &mut Program<'a>, plan: &Plan, all: &[Replacement]) -> Proposal<'a> {
    let (mut changes, names) = (Changes::default(), &mut program.names);
    let mut by_method = FxHashMap::<MethodId, &Replacement>::default();
    for replacement in all {
        let proto = names.intern_proto(replacement.new.clone());
        for &method in &replacement.old.methods {
            let new = names.intern_method(MethodRef { proto, ..names.method(method) });
            changes.change_method(method, new, None);
            by_method.insert(method, replacement);
        }
    }
    let context = Context::new(program, plan);
    let erased = |reference| {
        let mut resolved = context.definitions.possible_methods(reference).into_iter();
        resolved.find_map(|it| by_method.get(&it.id)).map_or(0, |it| it.erased)
    };
    let casters = all.iter().flat_map(Replacement::casters);
    let affected = |it: &Replacement| it.users().map(Item::Method).collect();
    Proposal {
        changes,
        bodies: context.edit_all(casters, |func| erasure::cast(context.program, func, erased)),
        affected: all.iter().map(affected).collect(),
    }
}
