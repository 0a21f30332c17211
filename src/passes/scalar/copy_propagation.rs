//! Copy propagation.
//!
//! ```text
//! b1: v1 = phi b0: v0, b3: v2             b1: ...
//! b3: v2 = phi b1: v1, b2: v0      =>     b3: return v0
//!     v3 = copy v2
//!     return v3
//! ```
//!
//! Besides plain copies it removes each phi that only ever passes one value on, even around loops
//! and through other such phis. It assumes that of every phi until two values meet in it, and so
//! needs no reducible graph. That one value dominates the phi, since it reaches it on every path.
//!
//! It leaves the phis of a function whose loops nest too deeply for that to settle.

use crate::ir::{Cfg, Function, Substitution, Value, fold_copies};
use crate::transform::{Context, Pass, PassStats};

pub static PASS: Pass = Pass {
    name: "copy-propagation",
    summary: "removes copies, and phis that only pass one value on",
    run,
};

/// A loop needs a round for each level of nesting. Past this many, phis are left as they are.
const MAX_ROUNDS: usize = 100;

fn run(_: &Context, func: &mut Function, stats: &mut PassStats) {
    stats.changes += fold_copies(func);
    if func.phis().next().is_none() {
        return;
    }
    let cfg = Cfg::of(func);
    let phis = || cfg.order().iter().flat_map(|&block| &func[block].phis);
    // What each phi passes on: `None` while nothing has reached it, and itself once two values have.
    let mut sources = func.value_map(Source::NotAPhi);
    phis().for_each(|phi| sources[phi.result] = Source::Phi(None));
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for phi in phis() {
            let source = |value| match sources[value] {
                Source::NotAPhi => Some(value),
                Source::Phi(source) => source,
            };
            let others = phi.inputs.iter().filter(|input| input.1 != phi.result);
            let mut inputs = others.filter_map(|input| source(input.1));
            let first = inputs.next();
            let is_copy = inputs.all(|it| Some(it) == first);
            let found = Source::Phi(if is_copy { first } else { Some(phi.result) });
            changed |= std::mem::replace(&mut sources[phi.result], found) != found;
        }
        if !changed {
            let mut copies = Substitution::default();
            for phi in phis() {
                if let Source::Phi(Some(source)) = sources[phi.result] {
                    copies.insert(phi.result, source);
                }
            }
            stats.changes += copies.len();
            return copies.apply(func);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    NotAPhi,
    Phi(Option<Value>),
}
