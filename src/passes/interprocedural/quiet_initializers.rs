//! Finds the classes whose initialization no program can notice, for the other passes to rely on.
//!
//! ```text
//! class Unit { static INSTANCE = new Unit() }     Unit.INSTANCE      # unused, and may now go
//! class Log  { static out = open("log") }         Log.out            # stays
//! ```
//!
//! It changes no code. Such a class then counts as initialized from the start, so a use of it may be
//! removed or moved, its static methods inlined, and the class merged with others of its kind.
//!
//! [`initializers`] proves that an initializer only fills in its own class. It declines one that
//! reads another class's fields, uses a class that has an initializer, calls the library for more
//! than an empty container, may throw, or runs for long.

use rayon::prelude::*;

use crate::analysis::initializers;
use crate::program::{Definitions, Item, Program, Traits};
use crate::transform::{Decline, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "quiet-initializers",
    summary: "finds the class initializers that may run at any time",
    run,
};

fn run(program: &mut Program<'_>, _: &Plan, stats: &mut PassStats) {
    let definitions = Definitions::new(program);
    let open = definitions.classes.par_iter().filter(|class| {
        program.always_loads(class.ty)
            && class.initializer(&program.names).is_some()
            && !program.initialization_is_unobservable(class.ty, class.ty, false)
    });
    let verdicts = open.map(|class| (class.ty, initializers::is_quiet(&definitions, class)));
    let (quiet, loud): (Vec<_>, Vec<_>) = verdicts.partition(|&(_, is_quiet)| is_quiet);
    loud.into_iter().for_each(|it| stats.decline(Item::Class(it.0), Decline::BusyInitializer));
    stats.changes +=
        program.add_traits(quiet.into_iter().map(|it| Item::Class(it.0)), Traits::QUIET);
}
