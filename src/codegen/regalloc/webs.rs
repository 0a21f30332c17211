//! Webs: sets of values that share one register.
//!
//! A web knows which value it holds at each point where it is live. Two webs can join if they
//! nowhere hold *different* values, which is Boissinot et al.'s value-based interference
//! ("Revisiting Out-of-SSA Translation", 2009). A phi's web already holds each input on that
//! input's edge, so an input that joins it needs no move, and any other has a safe place for one.

use std::cmp::Reverse;
use std::ops::{Index, Range};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;

use super::casts::Casts;
use super::regions::{Point, Regions, after, before, during, points};
use super::uses::{self, Uses};
use crate::analysis::size::constant_units;
use crate::codegen::select::{Selected, Shape};
use crate::dex::{LOW, Reg, TypeId};
use crate::ir::{Block, Op, Value, table};

/// The most blocks that all values together may be live in.
const MAX_LIVE_BLOCKS: usize = 30_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct WebId(u32);
entity_impl!(WebId);

#[derive(Clone, Copy)]
pub struct Span {
    pub start: Point,
    pub end: Point,
    pub holds: Value,
}

#[derive(Default)]
pub struct Web {
    /// Sorted and disjoint.
    pub spans: SmallVec<[Span; 2]>,
    /// Zero once the web has joined another.
    pub words: Reg,
    /// The code units that a register above v15 would cost.
    pub weight: u32,
    /// For a parameter, how many words of others come before it.
    pub param_offset: Option<Reg>,
    /// The receiver, on devices where nothing else may use its register.
    pub is_reserved: bool,
    /// Whether ART follows the value by its register: a lock, or a `String` before its constructor.
    pub must_stay_put: bool,
}

pub struct Webs {
    webs: PrimaryMap<WebId, Web>,
    /// Of the webs that have been joined, the representative has all the spans.
    sets: UnionFind<u32>,
    /// `None` for constants.
    web_of: SecondaryMap<Value, Option<WebId>>,
    /// For a cast that shares its operand's register, the first value of that family.
    family: SecondaryMap<Value, Option<Value>>,
    /// The words live at each point.
    pressure: Vec<u32>,
}

impl Webs {
    /// `None` if the function is too large.
    pub fn new(code: &Selected, regions: &mut Regions) -> Option<Webs> {
        let mut webs = Webs {
            webs: PrimaryMap::with_capacity(code.steps.len()),
            sets: UnionFind::with_capacity(code.steps.len()),
            web_of: code.func.value_map(None),
            family: SecondaryMap::new(),
            pressure: Vec::new(),
        };
        let uses = uses::find(code);
        webs.add_values(code, regions, &uses)?;
        webs.join_casts(code, &uses);
        webs.join_phis(code);
        webs.join_two_address_operands(code);
        for value in webs.web_of.keys() {
            webs.web_of[value] = webs.find(value);
        }
        webs.separate_results(code);
        webs.weigh(code);
        webs.measure_pressure(code);
        Some(webs)
    }

    /// `None` for a constant.
    pub fn of(&self, value: Value) -> Option<WebId> {
        self.web_of[value]
    }

    /// A table with room for every web.
    pub fn map<T: Clone>(&self, default: T) -> SecondaryMap<WebId, T> {
        table(self.webs.len(), default)
    }

    pub fn iter(&self) -> impl Iterator<Item = (WebId, &Web)> {
        self.webs.iter().filter(|(_, web)| web.words > 0)
    }

    /// The name under which spans hold a value.
    pub fn tag(&self, value: Value) -> Value {
        self.family[value].unwrap_or(value)
    }

    pub fn pressure(&self, points: &Range<Point>) -> u32 {
        self.pressure[points.start as usize..points.end as usize].iter().copied().max().unwrap_or(0)
    }

    pub fn max_pressure(&self) -> Reg {
        self.pressure(&(0..self.pressure.len() as Point)).try_into().unwrap_or(Reg::MAX)
    }

    pub fn web_mut(&mut self, web: WebId) -> &mut Web {
        &mut self.webs[web]
    }

    fn add_values(&mut self, code: &Selected, regions: &mut Regions, uses: &Uses) -> Option<()> {
        let mut add = |webs: &mut Webs, value: Value, start: Point| {
            let region = regions.find(start, uses.get(value).iter().map(|it| it.point));
            let spans = region.iter().map(|it| Span { start: it.start, end: it.end, holds: value });
            let web = Web { spans: spans.collect(), words: code.words(value), ..Web::default() };
            let id = webs.webs.push(web);
            webs.sets.new_set();
            webs.web_of[value] = Some(id);
            (regions.effort <= MAX_LIVE_BLOCKS).then_some(id)
        };
        let mut offset = 0;
        for &param in &code.func.params {
            let web = add(self, param, before(0))?;
            self.webs[web].param_offset = Some(offset);
            self.webs[web].is_reserved =
                code.func.receiver() == Some(param) && !code.devices.can_reuse_receiver_register();
            offset += code.words(param);
        }
        for &block in code.cfg.order() {
            for phi in &code.func[block].phis {
                let web = add(self, phi.result, before(code.span(block).start))?;
                for &(pred, holds) in &phi.inputs {
                    let edge = edge_points(code, pred, block);
                    self.webs[web].paint(Span { start: edge.start, end: edge.end, holds });
                }
            }
            for index in code.span(block) {
                let step = &code.steps[index];
                let Some(def) = step.def else { continue };
                let web = add(self, def, after(index))?;
                if step.shape == Shape::InPlace {
                    let operand =
                        Span { start: during(index), end: after(index), holds: step.uses[0] };
                    self.webs[web].paint(operand);
                }
                self.webs[web].must_stay_put = code.op(index) == Op::NewInstance(TypeId::STRING)
                    && !code.devices.can_move_new_string();
            }
        }
        for step in code.steps.iter().filter(|step| code.func[step.inst].op == Op::MonitorEnter) {
            if let Some(web) = self.of(step.uses[0]) {
                self.webs[web].must_stay_put = true;
            }
        }
        Some(())
    }

    /// A cast retypes its register. It can share one with values that outlive it if it was derived
    /// from them, and the new type serves all of their remaining uses.
    fn join_casts(&mut self, code: &Selected, uses: &Uses) {
        let mut casts = Casts::new(code, uses);
        for (index, step) in code.steps.iter().enumerate() {
            let (Op::CheckCast(_), Some(def)) = (code.op(index), step.def) else { continue };
            let operand = step.uses[0];
            let (Some(into), Some(from)) = (self.find(operand), self.find(def)) else { continue };
            let tolerates = |old: &Span, new: &Span| {
                old.holds == new.holds || new.holds == def && casts.may_retype(old.holds, index)
            };
            let is_allowed =
                !self.webs[into].is_reserved || code.devices.can_cast_receiver_in_place();
            // Only the cast's own spans count: at its operand's point the register is as it was.
            let own = self.webs[from].spans.iter().filter(|span| span.holds == def);
            if is_allowed && self.webs[into].admits(own, tolerates) {
                self.absorb(into, from);
                casts.note_shared(def, operand);
                self.family[def] = Some(self.tag(operand));
            }
        }
        for span in self.webs.values_mut().flat_map(|web| &mut web.spans) {
            span.holds = self.family[span.holds].unwrap_or(span.holds);
        }
    }

    /// The pairs that save the most moves go first, and among those the moves of a loop.
    fn join_phis(&mut self, code: &Selected) {
        let mut pairs = Vec::new();
        for &block in code.cfg.order() {
            for phi in &code.func[block].phis {
                for &(pred, input) in phi.inputs.iter().filter(|it| self.of(it.1).is_some()) {
                    pairs.push((phi.result, input, code.cfg.goes_back(pred, block)));
                }
            }
        }
        pairs.sort_unstable();
        let same_pair = pairs.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        let mut ranked: Vec<_> = same_pair.map(|all| (all.len(), all[all.len() - 1])).collect();
        ranked.sort_by_key(|&(moves, (_, _, in_loop))| Reverse((in_loop, moves)));
        for (_, (result, input, _)) in ranked {
            self.try_join(result, input);
        }
        for step in code.steps.iter().filter(|step| step.shape == Shape::InPlace) {
            self.try_join(step.def.expect("a cast or copy has a result"), step.uses[0]);
        }
    }

    fn join_two_address_operands(&mut self, code: &Selected) {
        for step in &code.steps {
            if let (Shape::TwoAddress { commutes }, Some(def)) = (step.shape, step.def) {
                let operands = &step.uses[..1 + usize::from(commutes)];
                if !operands.iter().any(|&operand| self.find(operand) == self.find(def)) {
                    operands.iter().any(|&operand| self.try_join(def, operand));
                }
            }
        }
    }

    /// Keeps operands alive through the write where a device needs their registers left alone.
    fn separate_results(&mut self, code: &Selected) {
        for (index, step) in code.steps.iter().enumerate() {
            if step.action.is_some_and(|it| code.devices.result_must_not_overlap_operands(it)) {
                for &operand in &step.uses {
                    if let Some(web) =
                        self.of(operand).filter(|&it| Some(it) != self.of_def(step.def))
                    {
                        let holds = self.tag(operand);
                        self.webs[web].paint(Span {
                            start: after(index),
                            end: after(index) + 1,
                            holds,
                        });
                    }
                }
            }
        }
    }

    fn of_def(&self, def: Option<Value>) -> Option<WebId> {
        def.and_then(|def| self.of(def))
    }

    fn weigh(&mut self, code: &Selected) {
        const FAR_MOVE: u32 = 2;
        for step in &code.steps {
            let def = self.of_def(step.def);
            let joins_def = step.uses.iter().any(|&it| self.of(it) == def);
            let (per_use, for_def) = match step.shape {
                Shape::Limited(LOW) => (FAR_MOVE, FAR_MOVE),
                Shape::Listed if step.uses.len() > 1 => (FAR_MOVE, 0),
                Shape::TwoAddress { .. } if joins_def => (1, 0),
                _ => (0, 0),
            };
            step.uses.iter().for_each(|&operand| self.add_weight(operand, per_use));
            if let Some(def) = step.def {
                self.add_weight(def, for_def);
            }
        }
    }

    /// Notes that a web is loaded from a constant or another web, which is shorter if both are low.
    pub fn weigh_load(&mut self, code: &Selected, web: WebId, source: Value) {
        let units =
            |reg| code.func.bits(source).map(|it| constant_units(it, code.width(source), reg));
        self.webs[web].weight += units(LOW + 1).zip(units(LOW)).map_or(1, |(high, low)| high - low);
        self.add_weight(source, 1);
    }

    fn add_weight(&mut self, value: Value, units: u32) {
        if let Some(web) = self.of(value) {
            self.webs[web].weight += units;
        }
    }

    fn measure_pressure(&mut self, code: &Selected) {
        let mut pressure = vec![0u32; points(code) + 1];
        for web in self.webs.values() {
            for span in &web.spans {
                let (start, end) = (span.start as usize, span.end as usize);
                pressure[start] = pressure[start].wrapping_add(web.words.into());
                pressure[end] = pressure[end].wrapping_sub(web.words.into());
            }
        }
        for point in 1..pressure.len() {
            pressure[point] = pressure[point].wrapping_add(pressure[point - 1]);
        }
        self.pressure = pressure;
    }

    /// Returns whether the two values share a web now.
    fn try_join(&mut self, a: Value, b: Value) -> bool {
        let (Some(mut into), Some(mut from)) = (self.find(a), self.find(b)) else { return false };
        if into == from {
            return true;
        }
        if self.webs[into].spans.len() < self.webs[from].spans.len() {
            std::mem::swap(&mut into, &mut from);
        }
        let (large, small) = (&self.webs[into], &self.webs[from]);
        let fits = !large.is_reserved
            && !small.is_reserved
            && large.words == small.words
            && large.admits(small.spans.iter(), |old, new| old.holds == new.holds);
        if fits {
            self.absorb(into, from);
        }
        fits
    }

    fn absorb(&mut self, into: WebId, from: WebId) {
        self.sets.union(into.0, from.0);
        let [large, from] = [into, from].map(|web| std::mem::take(&mut self.webs[web]));
        let into = &mut self.webs[WebId(self.sets.find(into.0))];
        *into = large;
        into.param_offset = into.param_offset.or(from.param_offset);
        into.must_stay_put |= from.must_stay_put;
        from.spans.into_iter().for_each(|span| into.paint(span));
    }

    fn find(&self, value: Value) -> Option<WebId> {
        self.web_of[value].map(|web| WebId(self.sets.find(web.0)))
    }
}

impl Index<WebId> for Webs {
    type Output = Web;
    fn index(&self, web: WebId) -> &Web {
        &self.webs[web]
    }
}

impl Web {
    pub fn ranges(&self) -> impl Iterator<Item = Range<Point>> + Clone {
        self.spans.iter().map(|span| span.start..span.end)
    }

    pub fn holds_at(&self, point: Point) -> Option<Value> {
        self.spans[self.overlapping(point, point + 1)].first().map(|span| span.holds)
    }

    /// Whether every span of this web that meets one of `spans` tolerates it.
    pub fn admits<'s>(
        &self,
        mut spans: impl Iterator<Item = &'s Span>,
        mut tolerates: impl FnMut(&Span, &Span) -> bool,
    ) -> bool {
        spans.all(|new| {
            self.spans[self.overlapping(new.start, new.end)].iter().all(|old| tolerates(old, new))
        })
    }

    /// Adds a span, over whatever was at its points.
    pub fn paint(&mut self, span: Span) {
        let covered = self.overlapping(span.start, span.end);
        let old = &self.spans[covered.clone()];
        let head = old
            .first()
            .filter(|it| it.start < span.start)
            .map(|it| Span { end: span.start, ..*it });
        let tail =
            old.last().filter(|it| it.end > span.end).map(|it| Span { start: span.end, ..*it });
        self.spans.drain(covered.clone());
        self.spans.insert_many(covered.start, [head, Some(span), tail].into_iter().flatten());
    }

    fn overlapping(&self, start: Point, end: Point) -> Range<usize> {
        let first = self.spans.partition_point(|span| span.end <= start);
        first..first + self.spans[first..].partition_point(|span| span.start < end)
    }
}

/// Where a phi's register holds the input from `pred`, from the move to the jump or the throw.
pub fn edge_points(code: &Selected, pred: Block, block: Block) -> Range<Point> {
    let step = code.edge_step(pred, block);
    during(step)..after(step) + Point::from(!code.func.is_landing(block))
}
