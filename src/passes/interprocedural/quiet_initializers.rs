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
//! reads a field that may change, uses a class that is not quiet or leads back to its own, calls the
//! library for more than a plain object, may throw, or runs for long.

use rayon::prelude::*;

use crate::analysis::initializers;
use crate::dex::{Access, Action, Class, Reference, StringId};

use crate::program::{Definitions, Item, KeepFlags, Program, Traits, Why};
use crate::transform::{Decline, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "quiet-initializers",
    summary: "finds the class initializers that may run at any time",
    run,
};

fn run(program: &mut Program<'_>, _: &Plan, stats: &mut PassStats) {
    program.add_traits(constant_fields(&Definitions::new(program)), Traits::CONSTANT);
    let definitions = Definitions::new(program);
    let open = definitions.classes.par_iter().filter(|class| {
        program.always_loads(class.ty)
            && class.initializer(&program.names).is_some()
            && !program.initialization_is_unobservable(class.ty, class.ty, false)
    });
    let verdicts = open.map(|class| (class.ty, initializers::run(&definitions, class).is_some()));
    let (quiet, loud): (Vec<_>, Vec<_>) = verdicts.partition(|&(_, is_quiet)| is_quiet);
    loud.into_iter().for_each(|it| stats.decline(Item::Class(it.0), Decline::BusyInitializer));
    stats.changes +=
        program.add_traits(quiet.into_iter().map(|it| Item::Class(it.0)), Traits::QUIET);
}

/// A class may write its final fields in any method, and reflection those of an object.
fn constant_fields(definitions: &Definitions<'_, '_>) -> Vec<Item> {
    let (program, names) = (definitions.program, &definitions.program.names);
    let of_class = |class: &&Class<'_>| {
        let mut fields: Vec<_> =
            class.fields.iter().filter(|it| it.access.contains(Access::FINAL)).collect();
        for method in &class.methods {
            for &reference in method.references() {
                let (writer, field) = match reference {
                    Reference::Field(Action::StaticPut(_), field) => (StringId::CLINIT, field),
                    Reference::Field(Action::InstancePut(_), field) => (StringId::INIT, field),
                    _ => continue,
                };
                if names.method(method.id).name != writer {
                    fields.retain(|it| {
                        definitions.possible_fields(field).iter().all(|written| written.id != it.id)
                    });
                }
            }
        }
        let fields = fields.into_iter().map(|it| Item::Field(it.id));
        fields.filter(|&it| !may_be_written_unseen(program, it)).collect::<Vec<_>>()
    };
    definitions.classes.par_iter().flat_map_iter(of_class).collect()
}

/// The runtime only reads the constants of an enum.
fn may_be_written_unseen(program: &Program<'_>, field: Item) -> bool {
    let mut pins = program.pins_of(field).iter();
    program.world().is_none()
        || pins.any(|pin| pin.flags.contains(KeepFlags::SHAPE) && pin.why != Why::Enum)
}
