//! Merges classes of one shape into one, which keeps a number in each object for what it was.
//!
//! ```text
//! class A : Task { int x; run() { a(x) } }        class A : Task { int x; final int id;
//! class B : Task { int y; run() { b(y) } }   =>       run() { if (id == 0) a(x) else b(x) } }
//! new B(1); it instanceof B                       new A(1, 1); it instanceof A && it.id == 1
//! ```
//!
//! This is horizontal class merging, as in R8, with type tests on the number, as in Redex. It saves a
//! class's definition and name, and the ids and headers of the members that come to be shared. It
//! needs a closed world, and a mapping, in which each branch keeps the frames of its old method.
//!
//! `candidates` proves of a class that nothing can tell it from its siblings but `instance-of`: no
//! cast to it can fail, no array has it as its element, and no code looks at the identity of the
//! `Class` of an object that may be one. `groups` puts together those with the same supertypes and
//! overrides where that pays. `merge` proposes the change, and `bodies` writes the code.
//!
//! It declines a class that is pinned, annotated, hot or an exception, that has a subclass, that has
//! or inherits an initializer that is not quiet, or whose code a device may not link. The name of an
//! object's class changes, so it also declines one that still has the name that its author gave it.

mod bodies;
mod candidates;
mod groups;
mod merge;
mod statics;

use crate::program::Program;
use crate::transform::restructure::restructure;
use crate::transform::{Context, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "merge-classes",
    summary: "merges classes that have the same supertypes and overrides",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_none() || !plan.writes_mapping {
        return;
    }
    statics::run(program, plan, stats);
    let candidates = candidates::find(&Context::new(program, plan), stats);
    let groups = groups::form(candidates, stats);
    let done = restructure(program, plan, stats, groups, |program, groups| {
        merge::propose(program, plan, groups)
    });
    // Each group has counted once, for the first class that it took in.
    stats.changes +=
        done.map_or(0, |(groups, _)| groups.iter().map(|it| it.classes.len() - 2).sum());
}
