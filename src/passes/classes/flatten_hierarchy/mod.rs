//! Merges a type that has no instance of its own into its only subtype, and drops empty interfaces.
//!
//! ```text
//! interface Source { read() }
//! abstract class Base : Source { int n; close() { ... } }   =>   class Impl { int n; close() { ... }
//! class Impl : Base { read() { ... } }                                        read() { ... } }
//! ```
//!
//! This is vertical class merging, as in R8 and ProGuard, and needs a closed world. Every instance
//! of the type is one of its subtype, so type tests give what they gave, and each object keeps its
//! class. An interface without members that nothing tests for becomes `Object`.
//!
//! It declines a type that is pinned, annotated, has an initializer, is caught or is the element of
//! an array that code makes; one whose static members would come to set off an initializer; one
//! whose methods the subtype calls through `super`; one that would take a member out of the package
//! that uses it; and one above a class that is asked for its supertypes. Code moves only if a mapping
//! is written. The verifier takes any object for an interface, so all code that names one is checked
//! again, and the merge is withdrawn if it does not hold up as a class.

mod legality;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::legality::Merge;
use self::legality::is_marker;
use crate::dex::{Action, Class, TypeId};
use crate::program::{Changes, Item, Namer, Program};
use crate::transform::restructure::{Proposal, restructure};
use crate::transform::{Context, PassStats, Plan, ProgramPass};
use legality::Legality;

pub static PASS: ProgramPass = ProgramPass {
    name: "flatten-hierarchy",
    summary: "merges abstract classes and interfaces into their only subtype",
    run,
};

/// Each round halves a chain.
const MAX_ROUNDS: usize = 4;

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_none() {
        return;
    }
    let mut tried = FxHashSet::default();
    for _ in 0..MAX_ROUNDS {
        let (merges, has_deferred) = find(&Context::new(program, plan), &mut tried, stats);
        restructure(program, plan, stats, merges, |program, merges| propose(program, plan, merges));
        if !has_deferred {
            break;
        }
    }
}

/// Merges that do not touch each other, and whether others have had to wait for them.
fn find<'p, 'a>(
    context: &Context<'p, 'a>,
    tried: &mut FxHashSet<TypeId>,
    stats: &mut PassStats,
) -> (Vec<Merge>, bool) {
    let definitions = &context.definitions;
    let mut classes = definitions.classes.clone();
    classes.retain(|class| {
        let subtypes = definitions.subtypes(class.ty).len();
        !tried.contains(&class.ty) && (subtypes == 1 || (subtypes > 1 && is_marker(class)))
    });
    let mut mentions = context.mentions(classes.iter().map(|class| class.ty));
    classes.retain(|class| !mentions[&class.ty].has(Action::NewInstance));
    let may_change_package = |class: &&Class<'_>| {
        let mut subtypes = definitions.subtypes(class.ty).iter();
        subtypes.any(|it| !context.program.share_package(class.ty, it.ty))
    };
    let bound = match classes.iter().any(may_change_package) {
        true => legality::bound_to_package(context),
        false => FxHashSet::default(),
    };
    let legality = Legality { context, mentions: &mentions, bound: &bound };
    let verdicts: Vec<_> = classes.par_iter().map(|class| legality.merge(class)).collect();

    let (mut merges, mut busy, mut has_deferred) = (Vec::new(), FxHashSet::default(), false);
    for (class, verdict) in classes.into_iter().zip(verdicts) {
        match verdict {
            Ok(_) if busy.contains(&class.ty) => {
                has_deferred = true;
                continue;
            }
            Ok(mut merge) => {
                busy.extend(class.superclass.iter().chain(&class.interfaces));
                busy.extend(definitions.subtypes(class.ty).iter().map(|it| it.ty));
                merge
                    .affected
                    .extend(mentions.remove(&class.ty).into_iter().flat_map(|it| it.items));
                merges.push(merge);
            }
            Err(reason) => stats.decline(Item::Class(class.ty), reason),
        }
        tried.insert(class.ty);
    }
    (merges, has_deferred)
}

fn propose<'a>(program: &mut Program<'a>, plan: &Plan, merges: &[Merge]) -> Proposal<'a> {
    let (mut changes, mut namer) = (Changes::default(), Namer::default());
    let context = Context::new(program, plan);
    for merge in merges.iter().filter(|it| !it.clashing.is_empty()) {
        namer.survey(&context.definitions, merge.from);
    }
    drop(context);
    for merge in merges {
        changes.merge_class(merge.from, merge.into);
        merge.overridden.iter().for_each(|&method| changes.remove(Item::Method(method)));
        for &method in &merge.clashing {
            let wanted = program.names.method(method);
            changes.change_method(method, namer.method(&mut program.names, wanted), None);
        }
    }
    Proposal {
        changes,
        bodies: Vec::new(),
        affected: merges.iter().map(|it| it.affected.clone()).collect(),
    }
}
