//! Load and store elimination, after ART's.
//!
//! ```text
//! b1: iput 1, v0, LA;->f:I                b1: iput 1, v0, LA;->f:I
//!     goto -> b3                              goto -> b3
//! b2: v1 = iget v0, LA;->f:I       =>     b2: v1 = iget v0, LA;->f:I
//!     goto -> b3                              goto -> b3
//! b3: v2 = iget v0, LA;->f:I              b3: v2 = phi b1: 1, b2: v1
//! ```
//!
//! [`survey`] finds the *locations* that the function names, and what each instruction may do to
//! each. Three steps follow, and each starts from the function as the last has left it:
//!
//! 1. [`loads`] replaces a load whose location has a known content on every path.
//! 2. [`stores`] removes a store of what is already there.
//! 3. It then removes a store that nothing can read.
//!
//! So no step leans on a store that another removes. A load that has to stay, because some path
//! brings an unknown value, is still there to keep the stores of the other paths.
//!
//! It declines volatile fields and those of the library, and forgets all that is shared at a lock, a
//! class initializer and a call that it has no summary of. It declines to forward a value that the
//! verifier might not accept in the load's place, and to remove a store that a memory fence follows,
//! or that may throw where no other store can do so in its place.

mod loads;
mod memory;
mod proofs;
mod stores;
mod survey;

use crate::ir::{Cfg, Function};
use crate::transform::{Context, Pass, PassStats};
use memory::Memory;

pub static PASS: Pass = Pass {
    name: "load-store",
    summary: "forwards values through fields and arrays, and removes needless stores",
    run,
};

/// Each round can show that two more objects are one, as in `this.a.b.c`.
const MAX_ROUNDS: usize = 4;

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    let mut cfg = Cfg::of(func);
    if !survey::is_promising(context, func, &cfg) {
        return;
    }
    let mut memory = Memory::new(context, func, &cfg);
    let mut after = |changes: usize, func: &Function, cfg: &mut Cfg, memory: &mut Memory| {
        if changes > 0 {
            *cfg = Cfg::of(func);
            *memory = Memory::new(context, func, cfg);
        }
        stats.changes += changes;
        changes > 0
    };
    for _ in 0..MAX_ROUNDS {
        if !after(loads::forward(func, &cfg, &memory), func, &mut cfg, &mut memory) {
            break;
        }
    }
    after(stores::remove_repeated(func, &cfg, &memory), func, &mut cfg, &mut memory);
    stats.changes += stores::remove_unread(func, &cfg, &memory, &mut stats.declined);
    stats.declined.extend(loads::refusals(&memory));
    if stats.changes > 0 {
        // Whoever runs this pass verifies the function next, and reports what folding has found.
        let _ = context.fold(func);
    }
}
