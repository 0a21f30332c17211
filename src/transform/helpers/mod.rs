//! Helpers: static methods that take over some straight code from many places.
//!
//! A pass looks at each [`OutlineSource`], proposes a [`Recipe`] with the [`Site`]s that could call
//! it, and leaves the rest to [`install`].
//!
//! | Module | Job |
//! |---|---|
//! | `origin`, `tables` | which methods and instructions may give way to a call |
//! | `gather` | brings the instructions that make one object together |
//! | `observers` | which code would notice a new frame or a new method |
//! | `recipe` | a helper's code, and its price |
//! | `placement` | its class, file and name |
//! | `fence` | the one helper that takes over no code, but orders stores |
//! | `install` | rewriting the sites, and withdrawing what does not pay once it is encoded |

mod fence;
mod gather;
mod install;
mod observers;
mod origin;
mod placement;
mod recipe;
mod tables;

pub use fence::with_fence;
pub use install::install;
pub use origin::{OutlineSource, Place, ProgramScan};
pub use recipe::{Input, Recipe};

use smallvec::SmallVec;

use super::{Context, Failure, Goal, LiftedMethod, Plan};
use crate::dex::{Method, MethodId};
use crate::ir::{Inst, Value};
use crate::program::AccessScope;

/// An amount of dex. A site's share of an instruction may be less than a byte.
pub type Bits = i64;

pub const BYTE: Bits = 8;
pub const UNIT: Bits = 16;

/// The most words that a call takes in registers of its choice. More need a range.
pub const MAX_FREE_WORDS: usize = 5;

/// What a helper has to save, in percent of what it costs.
#[derive(Clone, Copy)]
pub struct Margin(Bits);

impl Margin {
    /// The repeated code that goes had deflated far better than a helper's header and ids do. So one
    /// that barely pays leaves the download no smaller, and only the goal size takes its calls.
    pub fn of(plan: &Plan) -> Margin {
        Margin(if plan.goal == Goal::Size { 100 } else { 150 })
    }

    pub fn pays(self, saved: Bits, cost: Bits) -> bool {
        100 * saved > self.0 * cost
    }
}

/// The method as every [`Site`] in it means it.
fn lift<'p, 'a>(
    context: &Context<'p, 'a>,
    method: &'p Method<'a>,
) -> Result<LiftedMethod<'p, 'a>, Failure> {
    let mut lifted = context.lift(method)?;
    gather::gather(context, &mut lifted.func);
    Ok(lifted)
}

/// A helper that might pay. Its sites are all in one module.
pub struct Proposal {
    pub recipe: Recipe,
    /// That of all its instructions and types together.
    pub reach: AccessScope,
    pub sites: Vec<Site>,
}

impl Proposal {
    /// Whether a stack trace needs the helper's line to tell the caller's.
    fn is_outline(&self) -> bool {
        self.sites.iter().any(|site| site.lines.iter().any(|&line| line != site.lines[0]))
    }
}

/// A place that could call a helper. Lifting its method again gives the same ids.
pub struct Site {
    pub method: MethodId,
    /// An instruction that can throw, whose place and handlers the call takes.
    pub call: Inst,
    pub args: SmallVec<[Value; 4]>,
    pub result: Option<Value>,
    /// The other instructions that the helper stands for.
    pub replaced: SmallVec<[Inst; 4]>,
    /// Instructions that go too, if no use of their results is left.
    pub spare: SmallVec<[Inst; 4]>,
    /// The line that each step of the helper stands for here. They differ only under a mapping.
    pub lines: SmallVec<[u32; 4]>,
    /// An estimate, above zero.
    pub saving: Bits,
}
