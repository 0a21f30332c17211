//! Carries the virtual objects through the function, and notes how it is to be rewritten.
//!
//! A sweep takes the blocks in reverse postorder. The head of a loop sees what its back edges brought
//! in the sweep before, and at first nothing. Once those edges bring the same again, the last sweep
//! is true of every run. That needs no nesting of loops, so the graph may be irreducible.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cases::Tags;
use super::fates::Fates;
use super::liveness::LiveValues;
use super::log::{Shape, SpeculationLog};
use super::rewrite::Rewrite;
use super::sites::{Site, Slot};
use super::state::{Content, Name, State};

use crate::analysis::MAX_SWEEPS;
use crate::analysis::effects_model::EffectsModel;
use crate::analysis::fit::Fit;
use crate::dex::TypeId;
use crate::ir::{Block, Cfg, Function, Inst, Op, Value, table};
use crate::transform::{Context, Decline};

/// What stays the same from sweep to sweep.
pub struct Analysis<'f, 'p, 'a> {
    pub context: &'f Context<'p, 'a>,
    pub func: &'f Function,
    pub cfg: &'f Cfg,
    pub model: &'f EffectsModel<'f, 'a>,
    pub fit: Fit<'f, 'a>,
    pub log: &'f SpeculationLog,
    pub sites: Vec<Site>,
    pub live: LiveValues,
    pub is_common: SecondaryMap<Block, bool>,
    /// Whether some handler of the function may catch an `Error`.
    pub catches_errors: bool,
}

pub struct Outcome {
    pub rewrite: Rewrite,
    pub fates: Fates,
    pub obstacles: Vec<Obstacle>,
}

/// Something that makes objects real, and that a change to the function might remove.
pub struct Obstacle {
    pub kind: ObstacleKind,
    /// The allocations of those objects.
    pub sites: SmallVec<[Inst; 2]>,
}

#[derive(Clone, PartialEq)]
pub enum ObstacleKind {
    /// With what the receiver looks like, if it is virtual. Later turns of a loop may differ.
    Call(Inst, Option<Shape>, Tags),
    /// An access to an array of this shape, at an index that is no constant.
    Index(Inst, Shape),
    /// These predecessors bring a real object to the block, and the others a virtual one.
    Merge(Block, SmallVec<[Block; 2]>),
}

/// One sweep.
pub struct Flow<'s, 'f, 'p, 'a> {
    pub analysis: &'s Analysis<'f, 'p, 'a>,
    pub outcome: Outcome,
    /// The values that are constants once objects are virtual.
    pub constants: FxHashMap<Value, i64>,
    /// The class of each value that is a new instance, whether that is virtual or real.
    pub classes: FxHashMap<Value, TypeId>,
    site_at: &'s SecondaryMap<Inst, Option<u8>>,
}

/// How control leaves a block that it can reach.
#[derive(Clone, PartialEq)]
struct Exit {
    state: State,
    /// The successor of a branch that is decided.
    only: Option<Block>,
    may_throw: bool,
}

impl Analysis<'_, '_, '_> {
    /// `None` if loops nest too deeply for the flow to settle.
    pub fn solve(&self) -> Option<Outcome> {
        let mut site_at = table(self.func.size(), None);
        self.sites.iter().zip(0..).for_each(|(site, index)| site_at[site.inst] = Some(index));
        let mut exits: SecondaryMap<Block, Option<Exit>> = self.func.block_map(None);
        let mut earlier: Vec<Obstacle> = Vec::new();
        for _ in 0..MAX_SWEEPS {
            let (rewrite, fates) = (Rewrite::default(), Fates::new(self.sites.len()));
            let outcome = Outcome { rewrite, fates, obstacles: Vec::new() };
            let (constants, classes) = Default::default();
            let mut flow = Flow { analysis: self, outcome, constants, classes, site_at: &site_at };
            let is_stable = flow.sweep(&mut exits);
            // What makes an object real inside a loop finds it real in the next sweep.
            let mut outcome = flow.outcome;
            earlier.retain(|it| !matches!(it.kind, ObstacleKind::Merge(..)));
            earlier.append(&mut outcome.obstacles);
            if is_stable {
                return Some(Outcome { obstacles: earlier, ..outcome });
            }
        }
        None
    }
}

impl Flow<'_, '_, '_, '_> {
    /// Returns whether the back edges bring what they did before.
    fn sweep(&mut self, exits: &mut SecondaryMap<Block, Option<Exit>>) -> bool {
        let Analysis { func, cfg, .. } = *self.analysis;
        let (mut is_stable, mut edges) = (true, Vec::new());
        for &block in cfg.order() {
            let arrives = |exit: &&Exit| match func.is_landing(block) {
                true => exit.may_throw,
                false => exit.only.is_none_or(|only| only == block),
            };
            let edge =
                |&pred: &Block| Some((pred, exits[pred].as_ref().filter(arrives)?.state.clone()));
            edges.clear();
            edges.extend(cfg.preds(block).iter().filter_map(edge));
            let is_reached = block == func.entry || !edges.is_empty();
            let exit = is_reached.then(|| {
                let state = self.merge(block, &mut edges);
                self.visit(block, state)
            });
            let goes_back = func[block].edges().any(|succ| cfg.goes_back(block, succ));
            is_stable &= !goes_back || exits[block] == exit;
            exits[block] = exit;
        }
        is_stable
    }

    fn visit(&mut self, block: Block, mut state: State) -> Exit {
        let func = self.analysis.func;
        let mut only = None;
        for &inst in &func[block].insts {
            if let (Op::NewInstance(class), Some(object)) = (func[inst].op, func[inst].result) {
                self.classes.insert(object, class);
            }
            let is_settled = match (func[inst].op, self.site_at[inst]) {
                (Op::If(_) | Op::Switch(_), _) => {
                    only = self.decide(&state, inst).map(|taken| func[block].succs[taken]);
                    only.is_some()
                }
                (_, Some(site)) => self.allocate(&mut state, site.into()),
                _ => self.fold(&mut state, inst),
            };
            if !is_settled && !state.objects.is_empty() {
                self.escape(&mut state, block, inst);
                self.pass_fence(&state, inst);
            }
        }
        if func[func.terminator(block)].op == Op::Return && self.analysis.is_common[block] {
            state.objects.iter().for_each(|it| self.outcome.fates.of(it.site).is_spared = true);
        }
        let rewrite = &mut self.outcome.rewrite;
        rewrite.jumps.extend(only.map(|succ| (block, succ)));
        let may_throw = func.guarded(block).is_some_and(|inst| !rewrite.removed.contains(&inst));
        Exit { state, only, may_throw }
    }

    /// An object that is made after a fence could be published ahead of its contents.
    fn pass_fence(&mut self, state: &State, inst: Inst) {
        if !state.objects.is_empty() && self.analysis.context.is_fence(self.analysis.func, inst) {
            for object in &state.objects {
                self.outcome.fates.of(object.site).anchor = Some(Decline::Fence);
            }
        }
    }

    /// Makes the instruction's operands real.
    fn escape(&mut self, state: &mut State, block: Block, inst: Inst) {
        let Analysis { func, sites, .. } = self.analysis;
        let args = func.args(inst);
        let names: SmallVec<[Name; 4]> = args.iter().filter_map(|&it| state.name_of(it)).collect();
        if names.is_empty() {
            return;
        }
        let shape = |value| state.name_of(value).map(|it| sites[state.object(it).site].shape());
        let kind = match (func[inst].op, args) {
            (Op::Invoke(..), _) => {
                Some(ObstacleKind::Call(inst, shape(args[0]), self.tags(state, args[0])))
            }
            (Op::ArrayGet(_) | Op::ArrayPut(_), &[.., array, index])
                if self.bits(index).is_none() =>
            {
                shape(array).map(|shape| ObstacleKind::Index(inst, shape))
            }
            _ => None,
        };
        let sites = names.iter().flat_map(|&name| self.sites_behind(state, name)).collect();
        self.outcome.obstacles.extend(kind.map(|kind| Obstacle { kind, sites }));
        for name in names {
            if state.has(name) {
                let steps = self.materialize(state, name, Some((block, inst)));
                self.outcome.rewrite.ahead.entry(inst).or_default().extend(steps);
            }
        }
    }

    fn tags(&self, state: &State, value: Value) -> Tags {
        let Some(object) = state.name_of(value).map(|name| state.object(name)) else {
            return Tags::new();
        };
        let slots = self.analysis.sites[object.site].slots.iter().zip(&object.contents);
        let names = &self.analysis.context.program.names;
        let tag = |(slot, content): (&Slot, &Content)| match *content {
            Content::Constant(bits) if names.descriptor(slot.ty) == b"I" => {
                Some((slot.field?, bits))
            }
            _ => None,
        };
        slots.filter_map(tag).collect()
    }

    /// The allocations of an object and of all that it holds.
    pub fn sites_behind(&self, state: &State, name: Name) -> SmallVec<[Inst; 2]> {
        let site = |name| self.analysis.sites[state.object(name).site].inst;
        state.closure(name).into_iter().map(site).collect()
    }

    pub fn bits(&self, value: Value) -> Option<i64> {
        self.analysis.func.bits(value).or_else(|| self.constants.get(&value).copied())
    }
}
