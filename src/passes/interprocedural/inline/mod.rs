//! Inlining, where it saves bytes.
//!
//! ```text
//! v1 = invoke-virtual v0, LPoint;->getX()I @7    =>    v1 = iget v0, LPoint;->x:I @7
//! ```
//!
//! A call goes if the callee's code is no longer than the call. In a closed world, a method also
//! goes into all its callers if that takes fewer bytes than the method does; see [`whole`]. The
//! target is known by the call's kind, by the class of a new object, or by the hierarchy.
//!
//! The code does in the caller what it did in the callee: a null receiver still throws, the
//! callee's class is still initialized, and the caller's handlers cover it. Each line keeps the
//! callee's frame for the mapping. Where none is written, only code that no trace can show moves.
//!
//! It declines code that names what the caller's class may not, or what some device lacks; a
//! constructor whose class has final fields, which ends in a fence; locks under handlers or other
//! locks; recursion; outlines and helpers; and methods that read the stack.

mod callee;
mod constructor;
mod fenced;
mod fences;
mod prologue;
mod splice;
mod types;
mod whole;

pub use callee::Inliner;
pub use fenced::PASS as CONSTRUCTORS;
pub use splice::{Spliced, graft};
pub use whole::PASS as WHOLE_METHODS;

use crate::analysis::size;
use crate::dex::Method;
use crate::ir::{Block, Function, Inst, Op};
use crate::transform::{Context, Pass, PassStats};

const NAME: &str = "inline";
const SUMMARY: &str = "replaces calls by their callees' code, where that is smaller";

pub static PASS: Pass = Pass { name: NAME, summary: SUMMARY, run };

/// No callee with more code units can come out as short as its call.
const MAX_SHORT_UNITS: usize = 8;

/// Each attempt takes time in proportion to the caller.
const MAX_WORK: usize = 1 << 22;

fn run(context: &Context, func: &mut Function, stats: &mut PassStats) {
    if context.program.may_never_load(context.program.names.method(func.method).class) {
        return;
    }
    let mut inliner = Inliner::new(context, func);
    let mut work = 0;
    for (block, call) in calls(func) {
        let is_short =
            |it: &&Method<'_>| it.code.as_ref().is_some_and(|it| it.units() <= MAX_SHORT_UNITS);
        // The block is empty if a splice has made it unreachable.
        if func[block].insts.is_empty() || work > MAX_WORK {
            continue;
        }
        let Some(target) = inliner.target(func, call, None).filter(is_short) else { continue };
        work += func.size();
        match inliner.callee(func, block, call, target) {
            Ok(callee) if callee.units() <= size::inst_units(func, call) => {
                inliner.splice(func, block, call, callee);
                stats.changes += 1;
            }
            Ok(_) => {}
            Err(reason) => stats.declined.push(reason),
        }
    }
}

/// The last of each block comes first, so that a splice leaves the others in their blocks. It may
/// make one unreachable, and then its block is empty.
fn calls(func: &Function) -> Vec<(Block, Inst)> {
    let of_block = |block: Block| func[block].insts.iter().rev().map(move |&inst| (block, inst));
    let insts = func.blocks().flat_map(of_block);
    insts.filter(|&(_, inst)| matches!(func[inst].op, Op::Invoke(..))).collect()
}
