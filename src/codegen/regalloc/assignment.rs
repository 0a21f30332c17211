//! Gives each web the register that it keeps for life.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;

use super::frame::Frame;
use super::regions::{Point, Region, points};
use super::webs::{WebId, Webs};
use crate::analysis::size::move_units;
use crate::codegen::select::Selected;
use crate::dex::{BYTE, LOW, Reg};
use crate::ir::Value;

pub struct Assignment<'c, 'p, 'a> {
    pub code: &'c Selected<'p, 'a>,
    pub webs: &'c Webs,
    pub frame: Frame,
    pub locals: Reg,
    assignment: SecondaryMap<WebId, Option<Reg>>,
    /// Webs that a window counts on to stay where they are.
    pinned: SecondaryMap<WebId, bool>,
    /// The webs with a low register that could be sent higher, for each low register.
    occupants: [Vec<WebId>; LOW as usize + 1],
}

impl<'c, 'p, 'a> Assignment<'c, 'p, 'a> {
    /// Starts with each parameter where it arrives. `None` if no such frame can be laid out.
    pub fn new(code: &'c Selected<'p, 'a>, webs: &'c Webs, locals: Reg, ins: Reg) -> Option<Self> {
        if locals <= BYTE && locals + ins > BYTE + 1 {
            return None;
        }
        let mut assignment = Assignment {
            code,
            webs,
            frame: Frame::new(locals + ins, points(code)),
            locals,
            assignment: webs.map(None),
            pinned: webs.map(false),
            occupants: Default::default(),
        };
        for (id, web) in webs.iter() {
            let Some(offset) = web.param_offset else { continue };
            assignment.assign(id, locals + offset);
            if web.is_reserved {
                assignment.frame.take(
                    std::iter::once(0..points(code) as Point),
                    locals + offset,
                    1,
                );
            }
        }
        Some(assignment)
    }

    /// `None` for a constant, and for a web that has no register yet.
    pub fn of(&self, value: Value) -> Option<Reg> {
        self.assignment[self.webs.of(value)?]
    }

    pub fn of_web(&self, web: WebId) -> Option<Reg> {
        self.assignment[web]
    }

    pub fn pin(&mut self, web: WebId, reg: Reg) {
        self.assign(web, reg);
        self.pinned[web] = true;
    }

    /// Finds a register for every web that has none, and a low one for the parameters that need it.
    pub fn settle(&mut self, by_density: bool) -> Option<()> {
        let is_open = |id: WebId| match self.assignment[id] {
            None => true,
            Some(reg) if !self.can_live_in(id, reg) => !self.pinned[id],
            Some(reg) => reg > LOW && !self.pinned[id] && self.webs[id].weight > move_units(0, reg),
        };
        let mut open: Vec<WebId> =
            self.webs.iter().map(|it| it.0).filter(|&id| is_open(id)).collect();
        if by_density {
            open.sort_by_cached_key(|&id| {
                let web = &self.webs[id];
                let area =
                    web.ranges().map(|it| it.len() as u64).sum::<u64>() * u64::from(web.words);
                Reverse((web.must_stay_put, (u64::from(web.weight) << 20) / area))
            });
        } else {
            // A short web chooses before those that it lies within, so it mostly gets v0 or v1,
            // whatever else is live. Like sequences then have like bytes, and deflate well.
            open.sort_by_key(|&id| Reverse(self.webs[id].spans[0].start));
        }
        for id in open {
            let web = &self.webs[id];
            let taken = self.frame.taken(web.ranges());
            let low = || taken.first_free(0..=LOW + 1 - web.words, web.words);
            let high = || taken.first_free(LOW..=Reg::MAX, web.words);
            let reg = match self.assignment[id] {
                // A parameter that finds no low register stays where it arrives.
                Some(arrival) if self.can_live_in(id, arrival) => low().unwrap_or(arrival),
                Some(_) => low().or_else(high)?,
                None if web.weight == 0 => {
                    taken.first_free(LOW + 1..=BYTE, web.words).or_else(low).or_else(high)?
                }
                None => low().or_else(high)?,
            };
            self.assign(id, reg);
            if reg <= LOW && self.frame.size() > LOW + 1 {
                (reg..=LOW)
                    .take(web.words.into())
                    .for_each(|it| self.occupants[usize::from(it)].push(id));
            }
        }
        Some(())
    }

    /// Frees a low register up to `limit` over a short region, by sending the cheapest webs there
    /// to high registers.
    pub fn evict(&mut self, region: &Region, words: Reg, limit: Reg) -> Option<Reg> {
        let points = || region.iter().flat_map(|range| range.clone());
        let mut best: Option<(u64, Reg, Vec<WebId>)> = None;
        'candidates: for reg in 0..=limit.min(LOW + 1 - words) {
            let mut victims = Vec::new();
            for (reg, point) in (reg..reg + words).flat_map(|reg| points().map(move |it| (reg, it)))
            {
                if self.frame.taken(std::iter::once(point..point + 1)).is_free(reg, 1) {
                    continue;
                }
                let mut occupants = self.occupants[usize::from(reg)].iter();
                match occupants.find(|&&id| self.webs[id].holds_at(point).is_some()) {
                    Some(id) if victims.contains(id) => {}
                    Some(&id) => victims.push(id),
                    None => continue 'candidates,
                }
            }
            let cost = |&id: &WebId| {
                u64::from(self.webs[id].weight) + (u64::from(self.webs[id].must_stay_put) << 40)
            };
            let cost = victims.iter().map(cost).sum();
            if best.as_ref().is_none_or(|best| cost < best.0) {
                best = Some((cost, reg, victims));
            }
        }
        let (_, reg, victims) = best?;
        victims.into_iter().try_for_each(|id| self.send_high(id))?;
        Some(reg)
    }

    fn send_high(&mut self, id: WebId) -> Option<()> {
        let web = &self.webs[id];
        self.frame.release(web.ranges(), self.assignment[id]?, web.words);
        self.occupants.iter_mut().for_each(|occupants| occupants.retain(|&it| it != id));
        // A parameter's own register was kept for it.
        let arrival = web.param_offset.map(|offset| self.locals + offset);
        let arrival = arrival.filter(|&reg| self.can_live_in(id, reg));
        let free = || self.frame.taken(web.ranges()).first_free(LOW + 1..=Reg::MAX, web.words);
        self.assign(id, arrival.or_else(free).filter(|&reg| self.can_live_in(id, reg))?);
        Some(())
    }

    /// Above v255, each use would get a copy of its own, and ART would lose track of a lock.
    fn can_live_in(&self, id: WebId, reg: Reg) -> bool {
        reg <= BYTE || !self.webs[id].must_stay_put
    }

    fn assign(&mut self, id: WebId, reg: Reg) {
        self.assignment[id] = Some(reg);
        self.frame.take(self.webs[id].ranges(), reg, self.webs[id].words);
    }
}
