//! Partial escape analysis with scalar replacement, after Stadler, Würthinger and Mössenböck (2014)
//! and ArkCompiler.
//!
//! ```text
//! b0: v2 = new-instance LP;               b0: if-ge v0, 0 -> b2, b1
//!     invoke-direct v2, v0, LP;-><init>   b1: v2 = new-instance LP;
//!     if-ge v0, 0 -> b2, b1        =>         invoke-direct v2, v0, LP;-><init>
//! b1: sput-object v2, LA;->bad:LP;            sput-object v2, LA;->bad:LP;
//!     return -1                               return -1
//! b2: v3 = iget v2, LP;->x:I              b2: return v0
//!     return v3
//! ```
//!
//! An object, a box or a short array starts *virtual*: it is only a list of what its slots hold.
//! [`flow`] carries those lists through the function, [`fold`] says what instructions do to them, and
//! [`merge`] joins them where paths meet. Any other use needs a real object, and [`materialize`] makes
//! one there, once. A site whose objects gain nothing by that, or cannot be made legally, goes back
//! to allocating as it did, and the analysis runs again. Only then does [`rewrite`] change anything.
//!
//! Calls and merges that are in the way are removed on [`trial`].
//!
//! It declines classes with a finalizer or a superclass in the library, and so every `Throwable` and
//! `Reference`. In a method that is not hot, it takes only objects that never escape. It never moves
//! the allocation of an object that is locked, nor past a memory fence, nor into or out of a handler
//! that catches errors.

mod cases;
mod fates;
mod flow;
mod fold;
mod liveness;
mod log;
mod materialize;
mod merge;
mod rewrite;
mod sites;
mod split;
mod state;
mod trial;

use rustc_hash::FxHashSet;

use crate::dex::{Method, MethodId, StringId};
use crate::ir::Function;
use crate::transform::schedule::units;
use crate::transform::{Context, Goal, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "escape-analysis",
    summary: "keeps objects in registers, and allocates them only where they escape",
    run,
};

/// Cleaning up can uncover a constant index or the class of a receiver.
const MAX_ROUNDS: usize = 3;

#[derive(Clone, Copy)]
struct Limits {
    /// Whether the method may grow.
    is_hot: bool,
    /// The code units of a callee, or of one of its [`cases`].
    most_units: usize,
    /// Instructions analyzed, in all the trials of a function.
    most_work: usize,
}

impl Limits {
    fn of(context: &Context, method: MethodId) -> Limits {
        let runs_once = context.program.names.method(method).name == StringId::CLINIT;
        let is_hot = context.is_hot(method) && !runs_once;
        let most_work = if context.plan.goal == Goal::Speed { 1 << 16 } else { 1 << 13 };
        Limits { is_hot, most_units: if is_hot { 400 } else { 12 }, most_work }
    }

    /// Whether all or part of the callee may be tried.
    fn admits<'a>(self, context: &Context<'_, 'a>, caller: MethodId, callee: &Method<'a>) -> bool {
        callee.code.is_some()
            && !context.compiles_cold_code(caller, callee)
            && (units(callee) <= self.most_units
                || (self.is_hot && cases::has_cases(context, callee)))
    }
}

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    let limits = Limits::of(context, func.method);
    let mut given_up = FxHashSet::default();
    for _ in 0..MAX_ROUNDS {
        let verdict = trial::run(context, func, limits, &mut given_up);
        stats.declined = verdict.declined;
        let Some((new, sites)) = verdict.improved else { break };
        *func = new;
        stats.changes += sites.len();
        stats.allocations.extend(sites);
        // Whoever runs this pass verifies the function next, and reports what cleaning has found.
        if context.clean(func).is_err() {
            break;
        }
    }
}
