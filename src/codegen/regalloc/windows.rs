//! Places the consecutive registers, the *window*, of each call with more than five words.
//!
//! Windows choose before any web has a register, the widest first. An argument whose web fits its
//! slot is pinned there and needs no move, and neither does one that is in its slot already, as
//! when a method passes its own parameters on.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Pinning;
use super::assignment::Assignment;
use super::frame::Taken;
use super::regions::{during, straight};
use super::webs::{Web, WebId};
use crate::analysis::size::{constant_units, move_units};
use crate::codegen::select::Shape;
use crate::dex::{BYTE, LOW, Reg, Width};
use crate::ir::Value;

/// The first register of the window at each step that has one.
pub type Windows = FxHashMap<usize, Reg>;

/// The price of moving a value that must stay put: more than any other choice saves.
const FORBIDDEN: u32 = 1 << 16;

pub fn place(assignment: &mut Assignment, pinning: Pinning) -> Option<Windows> {
    let code = assignment.code;
    let calls: Vec<usize> =
        (0..code.steps.len()).filter(|&it| code.steps[it].shape == Shape::Window).collect();
    let mut widest_first = calls.clone();
    widest_first.sort_by_key(|&step| Reverse(code.steps[step].uses.len()));

    let other_calls = if pinning == Pinning::ShortLived { &calls[..] } else { &[] };
    let mut windows = Windows::default();
    for step in widest_first {
        let args = arguments(assignment, step, other_calls);
        let words: Reg = args.iter().map(|arg| arg.width.words()).sum();
        let at_call = assignment.frame.taken(straight(during(step), during(step)));
        let first = if pinning == Pinning::High { LOW + 1 } else { 0 };
        let cost = |base: Reg| -> Option<u32> {
            args.iter().map(|arg| Some(arg.plan(&at_call, base)?.0)).sum()
        };
        // Other things being equal, a window stays out of the low registers if there are others.
        let bases = first..=assignment.frame.size().checked_sub(words)?;
        let (_, _, base) = bases.filter_map(|base| Some((cost(base)?, base <= LOW, base))).min()?;
        for arg in &args {
            if let (Some((_, true)), Some(web)) =
                (arg.plan(&at_call, base), assignment.webs.of(arg.value))
            {
                assignment.pin(web, base + arg.offset);
            }
        }
        assignment.frame.take(straight(during(step), during(step)), base, words);
        windows.insert(step, base);
    }
    Some(windows)
}

/// What is asked of it for each possible base is looked up once.
struct Argument<'w> {
    value: Value,
    width: Width,
    bits: Option<i64>,
    web: Option<&'w Web>,
    assigned: Option<Reg>,
    offset: Reg,
    /// Whether the argument's web keeps its register during the call. `None` if it keeps it for
    /// another value, or there is no web.
    occupies_call: Option<bool>,
    /// What is in the way of the web, if it has no register yet and may be pinned.
    obstacles: Option<Taken>,
}

/// Only webs that are live across none of `other_calls` may be pinned.
fn arguments<'w>(
    assignment: &Assignment<'w, '_, '_>,
    step: usize,
    other_calls: &[usize],
) -> Vec<Argument<'w>> {
    let webs = assignment.webs;
    let mut seen: SmallVec<[WebId; 8]> = SmallVec::new();
    let mut offset = 0;
    let argument = |&value: &Value| {
        let web = webs.of(value);
        let occupies_call = web.and_then(|web| match webs[web].holds_at(during(step)) {
            None => Some(webs[web].is_reserved),
            Some(held) => (held == webs.tag(value)).then_some(true),
        });
        let is_short_lived = |&web: &WebId| {
            webs[web].must_stay_put
                || webs[web].ranges().all(|range| {
                    let next = other_calls.partition_point(|&call| during(call) < range.start);
                    other_calls.get(next).is_none_or(|&call| during(call) >= range.end)
                })
        };
        let unplaced = web.filter(|&web| assignment.of_web(web).is_none() && !seen.contains(&web));
        let obstacles =
            unplaced.filter(is_short_lived).map(|web| assignment.frame.taken(webs[web].ranges()));
        seen.extend(web);
        let place = offset;
        offset += assignment.code.words(value);
        let (width, bits) = (assignment.code.width(value), assignment.code.func.bits(value));
        let (web, assigned) = (web.map(|web| &webs[web]), assignment.of(value));
        Argument { value, width, bits, web, assigned, offset: place, occupies_call, obstacles }
    };
    assignment.code.steps[step].uses.iter().map(argument).collect()
}

impl Argument<'_> {
    /// The cost of this argument in a window at `base`, and whether its web then lives in the slot.
    /// `None` if something else is in the slot.
    fn plan(&self, at_call: &Taken, base: Reg) -> Option<(u32, bool)> {
        let (slot, words, assigned) = (base + self.offset, self.width.words(), self.assigned);
        let is_resident = assigned == Some(slot) && self.occupies_call.is_some();
        let is_occupant = is_resident && self.occupies_call == Some(true);
        if !is_occupant && !at_call.is_free(slot, words) {
            return None;
        }
        let Some(web) = self.web else {
            let load = constant_units(self.bits?, self.width, slot);
            return Some((load + if slot > BYTE { move_units(slot, 0) } else { 0 }, false));
        };
        if is_resident {
            return Some((0, true));
        }
        let moved =
            move_units(slot, assigned.unwrap_or(0)) + if web.must_stay_put { FORBIDDEN } else { 0 };
        let fits = self.obstacles.as_ref().is_some_and(|it| it.is_free(slot, words));
        let pinned = match slot + words - 1 {
            last if last > BYTE => web.weight + moved,
            last if last > LOW => web.weight,
            _ => 0,
        };
        Some(if fits && self.occupies_call.is_some() && pinned <= moved {
            (pinned, true)
        } else {
            (moved, false)
        })
    }
}
