//! Partial application, after the pass of that name in Redex: where many calls pass the same
//! constants, a helper passes them.
//!
//! ```text
//! foo(10, 20, Integer.valueOf(23))        h(10)
//! foo(13, 20, Integer.valueOf(23))   =>   h(13)
//! ...                                     static h(a) { foo(a, 20, Integer.valueOf(23)) }
//! ```
//!
//! A constant is a number, null, a string, a class, a static final field that only its class's
//! initializer writes, or a box that the runtime caches. The helper makes the very call that the
//! site made, so dispatch, null checks and the callee's initialization are as they were. For a
//! constructor it allocates too.
//!
//! The helper loads each constant again, which gives the same value. The site's own load goes only
//! if it has no effect, or if nothing lies between it and the call. So classes are initialized in
//! the same order, under the same handlers and on the same line, which a mapping can restore.
//!
//! It declines hot methods, loops unless the goal is size, calls of a superclass's method or
//! constructor, callees that look at their caller, and whatever would not pay.

mod calls;
mod choice;
mod filter;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::program::Program;
use crate::transform::helpers::{self, Margin, ProgramScan, Proposal};
use crate::transform::{Context, Decline, PassStats, Plan, ProgramPass};
use calls::Constants;

pub static PASS: ProgramPass = ProgramPass {
    name: "partial-application",
    summary: "moves the constant arguments that many calls share into helpers",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    let proposals = propose(&Context::new(program, plan), stats);
    helpers::install(program, plan, proposals, stats);
}

fn propose(context: &Context<'_, '_>, stats: &mut PassStats) -> Vec<Proposal> {
    let (names, margin) = (&context.program.names, Margin::of(context.plan));
    let mut scan = ProgramScan::new(context, stats);
    filter::keep_promising(&mut scan);
    let constants = Constants::new(context);
    let mut by_callee = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    for call in scan.examine(stats, |origin, declined| calls::find(origin, &constants, declined)) {
        by_callee.entry(call.callee).or_default().push(call);
    }
    let groups: Vec<_> = by_callee.into_values().collect();
    let chosen: Vec<_> =
        groups.par_iter().map(|calls| choice::choose(names, margin, calls)).collect();
    stats.declined.extend(chosen.iter().filter(|it| it.is_empty()).map(|_| Decline::NoGain));
    chosen.into_iter().flatten().collect()
}
