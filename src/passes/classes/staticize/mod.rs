//! Takes the instance from a class that does not need one, and the receiver from a method that does not.
//!
//! ```text
//! class Vec { static Companion = new Vec$Companion() }          class Vec { static of(x) { ... } }
//! class Vec$Companion { of(x) { ... } }                   =>
//! Vec.Companion.of(1)                                           Vec.of(1)
//! ```
//!
//! This is after R8's class staticizer, and needs a closed world. It goes by shape and never by name.
//!
//! `uses` proves of a class without state that its instances are never null, and that nothing looks
//! at them: they are receivers, or on their way to one through phis, parameters and results.
//! `instances` then deletes them all. A read of the field leaves an `init-class` behind, where it stood.
//! If a mapping is written, the methods move into the class that held the field, so that the call
//! is trigger enough and the empty class can go. Without one, each frame has to keep its name.
//!
//! `receivers` makes a method static that ignores `this`, where the instance has to stay.
//!
//! It declines what is pinned, overridden or inherited; an instance that is stored, compared, locked,
//! cast or passed as anything else; a field that an initializer may read before it is set; and a
//! static call that might wait for an initializer, or fail with it, where the virtual one did not.

mod instances;
mod never_null;
mod receivers;
mod triggers;
mod uses;

use crate::dex::{Access, Method};
use crate::program::{Item, KeepFlags, Program};
use crate::transform::{PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "staticize",
    summary: "removes the instances of stateless singletons, and receivers that methods ignore",
    run,
};

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if program.world().is_some() {
        instances::run(program, plan, stats);
        receivers::run(program, plan, stats);
    }
}

/// Whether unseen code may call the method, or depend on how it is declared.
fn is_pinned(program: &Program<'_>, method: &Method<'_>) -> bool {
    program.keep_flags(Item::Method(method.id)).intersects(!KeepFlags::NAME)
}

fn as_static(access: Access) -> Access {
    access.difference(Access::FINAL) | Access::STATIC
}
