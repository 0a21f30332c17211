//! What each instruction may do to the locations of one function, and the data flow over that.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::analysis::MAX_SWEEPS;
use crate::analysis::effects::Effects;
use crate::ir::{Block, Cfg, Function, Inst, Kind, Value};

/// A bit for each location that is followed, or for each fact about them.
pub type Set = u128;

pub struct Memory {
    /// The kind of each location's content.
    pub kinds: Vec<Kind>,
    /// In order, the instructions that touch memory or may show it to others.
    pub events: SecondaryMap<Block, Vec<Event>>,
    /// The locations in objects that escape into a block's phis.
    pub merged: SecondaryMap<Block, Set>,
    /// The elements at an index that is no constant.
    pub moving: Set,
}

#[derive(Clone)]
pub struct Event {
    pub inst: Inst,
    pub access: Option<Access>,
    /// All that the instruction can still do where it stands.
    pub effects: Effects,
    /// The locations that it may change.
    pub clobbers: Set,
    /// Those whose content may be read, by the instruction or by whoever comes after it.
    pub reads: Set,
    /// Those that it reads by their own name, and those of the objects that it lends or lets escape.
    pub exposes: Set,
    /// What locations hold once it has completed.
    pub leaves: SmallVec<[Deposit; 1]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Load { location: usize },
    Store { location: usize, content: Content, is_private: bool },
}

impl Access {
    pub fn is_in(self, locations: Set) -> bool {
        let (Access::Load { location } | Access::Store { location, .. }) = self;
        locations & 1 << location != 0
    }
}

#[derive(Clone, Copy)]
pub struct Deposit {
    pub location: usize,
    pub content: Content,
    /// Whether the content can stand for the location's loads.
    pub fits: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content {
    Value(Value),
    Constant(i64),
}

impl Memory {
    /// Shows `visit` each event with the facts that hold before it on every path. `transfer` gives
    /// the facts that an event may end, and those that hold once it has completed.
    pub fn solve(
        &self,
        func: &Function,
        cfg: &Cfg,
        transfer: impl Fn(&Event) -> (Set, Set),
        mut visit: impl FnMut(&Event, Set),
    ) {
        // What holds on a block's normal edges, and what on those to its handlers.
        let mut at_end = func.block_map([Set::MAX; 2]);
        let mut sweep = |visit: &mut dyn FnMut(&Event, Set)| {
            let mut is_stable = true;
            for &block in cfg.order() {
                let edge = usize::from(func.is_landing(block));
                let arriving = cfg.preds(block).iter().map(|&pred| at_end[pred][edge]);
                let mut facts = [arriving.reduce(|a, b| a & b).unwrap_or(0); 2];
                for event in &self.events[block] {
                    visit(event, facts[0]);
                    let (ended, begun) = transfer(event);
                    facts = [(facts[0] & !ended) | begun, facts[0] & !ended];
                }
                is_stable &= std::mem::replace(&mut at_end[block], facts) == facts;
            }
            is_stable
        };
        if !cfg.has_loop() || (0..MAX_SWEEPS).any(|_| sweep(&mut |_, _| {})) {
            sweep(&mut visit);
        }
    }
}
