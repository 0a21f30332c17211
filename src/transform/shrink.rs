//! The loop of a whole-program pass that edits each method by itself, and only to save bytes.

use super::schedule::{largest_first, units};
use super::{Context, Decline, LiftedMethod, PassStats, contain};
use crate::dex::{Code, Method, MethodId};
use crate::ir::Function;
use crate::program::Item;

impl<'p, 'a> Context<'p, 'a> {
    /// New code for the methods that look `promising`. `edit` gives versions of one, and the first
    /// is taken that adds at most `growth` bytes.
    pub fn shrink<Versions: IntoIterator<Item = Function>>(
        &self,
        stats: &mut PassStats,
        growth: isize,
        promising: impl Fn(MethodId, &Code<'a>) -> bool + Sync,
        edit: impl Fn(Function, &mut Vec<Decline>) -> Versions + Sync,
    ) -> Vec<(MethodId, Code<'a>)> {
        let attempt = |method: &'p Method<'a>| {
            let class = self.program.names.method(method.id).class;
            method
                .code
                .as_ref()
                .filter(|it| promising(method.id, it) && !self.program.may_never_load(class))?;
            let mut declined = Vec::new();
            let result = contain(|| {
                let LiftedMethod { func, access, old, assumed } = self.lift(method)?;
                let mut is_edited = false;
                for mut func in edit(func, &mut declined) {
                    is_edited = true;
                    func.remove_unreachable();
                    self.clean(&mut func)?;
                    let lifted = LiftedMethod { func, access, old, assumed: assumed.clone() };
                    if let Some(code) = self.finish_within(lifted, growth)? {
                        return Ok(Some(code));
                    }
                }
                declined.extend(is_edited.then_some(Decline::NoGain));
                Ok(None)
            });
            Some((method.id, result, declined))
        };
        let mut changes = Vec::new();
        for (method, result, declined) in
            largest_first(self.methods(), |it| units(it), attempt).into_iter().flatten()
        {
            declined.into_iter().for_each(|why| stats.decline(Item::Method(method), why));
            changes.extend(stats.accept(method, result).flatten().map(|code| (method, code)));
        }
        stats.changes += changes.len();
        changes
    }
}
