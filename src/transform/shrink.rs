//! The loop of a whole-program pass that edits each method by itself, and only to save bytes.

use super::schedule::{largest_first, units};
use super::{Context, Decline, PassStats, contain};
use crate::analysis::size;
use crate::dex::{Code, Method, MethodId};
use crate::ir::Function;

impl<'p, 'a> Context<'p, 'a> {
    /// New code for each method that looks `promising`, that `edit` changes, and that is then smaller.
    pub fn shrink(
        &self,
        stats: &mut PassStats,
        promising: impl Fn(&Code<'a>) -> bool + Sync,
        edit: impl Fn(&mut Function, &mut Vec<Decline>) -> bool + Sync,
    ) -> Vec<(MethodId, Code<'a>)> {
        let attempt = |method: &'p Method<'a>| {
            let class = self.program.names.method(method.id).class;
            let old = method
                .code
                .as_ref()
                .filter(|it| promising(it) && !self.program.may_never_load(class))?;
            let mut declined = Vec::new();
            let result = contain(|| {
                let mut lifted = self.lift(method)?;
                if !edit(&mut lifted.func, &mut declined) {
                    return Ok(None);
                }
                lifted.func.remove_unreachable();
                self.clean(&mut lifted.func)?;
                let code = self.finish_if(lifted, |new| {
                    size::growth(new, old, self.plan.writes_mapping) < 0
                })?;
                declined.extend(code.is_none().then_some(Decline::NoGain));
                Ok(code)
            });
            Some((method.id, result, declined))
        };
        let edits = largest_first(self.methods(), |it| units(it), attempt);
        stats.accept_edits(edits.into_iter().flatten().collect())
    }
}
