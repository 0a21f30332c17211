//! What the input's code shows of the ways in which it is observed, beyond what the rules say.
//!
//! | Module | Finds |
//! |---|---|
//! | `reflection` | which classes reach which reflective calls, and so what those can see |
//! | `frames` | the methods whose frames a reader of the stack may count |
//! | `old_members` | the members of the platform that R8 has taken to be at every level |
//! | `leftovers` | what R8 has left although no code reaches it |

mod frames;
mod leftovers;
mod old_members;
mod reflection;
#[cfg(test)]
mod tests;

pub use leftovers::{leftover_pins, unexplained};

use crate::analysis::lifting::lift_ahead;
use crate::program::{Definitions, Item, KeepFlags, Pin, Program, Traits, When, Why};
use crate::typecheck;

/// Tells the passes what is observed, and which classes ART may reject. A closed world gets its last pins.
pub fn gather(program: &mut Program<'_>) {
    let definitions = Definitions::new(program);
    let frames = frames::counted(&definitions);
    // The analysis has one thread. The others check the code meanwhile, and lift what it may ask for.
    let check = || {
        lift_ahead(program);
        typecheck::rejected_classes(program)
    };
    let (seen, rejected) = rayon::join(|| reflection::analyze(&definitions, &frames), check);
    let mut pins = seen.pins;
    let frame = Pin { flags: KeepFlags::FORM, when: When::Always, why: Why::StackFrame };
    pins.extend(frames.iter().map(|&method| (Item::Method(method), frame)));
    program.add_traits(seen.listed.into_iter().map(Item::Class), Traits::METHODS_LISTED);
    program.add_traits(frames.into_iter().map(Item::Method), Traits::FRAME_COUNTED);
    program.add_traits(rejected, Traits::REJECTED);
    program.add_pins(pins);
    program.set_old_members(old_members::find(program));
}
