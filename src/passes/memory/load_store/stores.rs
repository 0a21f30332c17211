//! Removes stores that change nothing, and stores that nothing reads.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::memory::{Access, Content, Event, Memory, Set};
use crate::analysis::MAX_SWEEPS;
use crate::analysis::effects::Effects;
use crate::ir::{Block, Cfg, Function, Inst, Op};
use crate::transform::Decline;

/// Removes each store of what its location holds on every path. It cannot throw, since the access
/// that told us so did not. Returns how many there were.
pub fn remove_repeated(func: &mut Function, cfg: &Cfg, memory: &Memory) -> usize {
    let stored = |event: &Event| match event.access? {
        Access::Store { location, content, .. } => Some((location, content)),
        Access::Load { .. } => None,
    };
    let events = cfg.order().iter().flat_map(|&block| &memory.events[block]);
    let mut facts: IndexSet<(usize, Content), FxBuildHasher> = events.filter_map(stored).collect();
    facts.truncate(Set::BITS as usize);
    if facts.is_empty() {
        return 0;
    }
    let bit = |fact: (usize, Content)| facts.get_index_of(&fact).map_or(0, |it| (1 as Set) << it);
    let transfer = |event: &Event| {
        let ended = facts.iter().enumerate().filter(|(_, it)| event.clobbers & 1 << it.0 != 0);
        let begun = event.leaves.iter().map(|it| bit((it.location, it.content)));
        (ended.fold(0, |set, it| set | 1 << it.0), begun.fold(0, |set, it| set | it))
    };
    let mut repeated = Vec::new();
    memory.solve(func, cfg, transfer, |event, holding| {
        if stored(event).is_some_and(|fact| holding & bit(fact) != 0) {
            repeated.push(event.inst);
        }
    });
    remove(func, repeated)
}

/// The locations whose present content may yet be read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Demand {
    /// If others can reach them.
    shared: Set,
    /// If they are in an object that is private now. Then only this function can read them, until it
    /// exposes the object.
    private: Set,
}

/// Removes each store that is overwritten before anything can read it, or whose object has not
/// escaped and never will on any path from there. Returns how many there were.
pub fn remove_unread(
    func: &mut Function,
    cfg: &Cfg,
    memory: &Memory,
    declined: &mut Vec<Decline>,
) -> usize {
    let mut at_start = func.block_map(Demand::default());
    for _ in 0..MAX_SWEEPS {
        let (mut unread, mut is_stable) = (Vec::new(), true);
        for &block in cfg.order().iter().rev() {
            let beyond = |succs: &[Block]| {
                let edges = succs.iter().map(|&it| at_start[it].across(cfg, memory, block, it));
                edges.fold(Demand::default(), Demand::union)
            };
            let mut demand = beyond(&func[block].succs);
            let mut if_thrown = beyond(&func[block].handlers);
            for event in memory.events[block].iter().rev() {
                if demand.ignores(event) {
                    unread.push(event);
                }
                // The last event is the guarded one, which writes nothing if it throws.
                demand = demand.before(event).union(std::mem::take(&mut if_thrown));
            }
            is_stable &= std::mem::replace(&mut at_start[block], demand) == demand;
        }
        if is_stable {
            let (safe, throwing): (Vec<&Event>, _) =
                unread.into_iter().partition(|event| event.effects == Effects::WRITES);
            let mut count = remove(func, safe.iter().map(|event| event.inst).collect());
            let throwing = Vec::from_iter(throwing.iter().map(|event| event.inst));
            let passed_on = pass_on_null_checks(func, &throwing);
            declined
                .extend(std::iter::repeat_n(Decline::MayThrow, throwing.len() - passed_on.len()));
            count += remove(func, passed_on);
            return count;
        }
    }
    0
}

/// Of the unread stores that may throw, finds those that the next store to the same field follows
/// with nothing to see in between. That one takes the line, and throws in their place.
fn pass_on_null_checks(func: &mut Function, throwing: &[Inst]) -> Vec<Inst> {
    let mut passed_on = Vec::new();
    for block in func.blocks().filter(|_| !throwing.is_empty()).collect::<Vec<_>>() {
        let insts = func[block].insts.iter().copied();
        let visible = insts.filter(|&it| func[it].op.can_throw()).collect::<Vec<_>>();
        for pair in visible.windows(2).filter(|pair| throwing.contains(&pair[0])) {
            let [first, next] = [pair[0], pair[1]];
            if matches!(func[first].op, Op::InstancePut(_))
                && func[first].op == func[next].op
                && func.args(first)[1] == func.args(next)[1]
                && func.guarded(block) != Some(next)
            {
                func[next].position = func[first].position;
                passed_on.push(first);
            }
        }
    }
    passed_on
}

impl Demand {
    fn union(self, other: Demand) -> Demand {
        Demand { shared: self.shared | other.shared, private: self.private | other.private }
    }

    /// From the start of `succ` to the end of `pred`.
    fn across(mut self, cfg: &Cfg, memory: &Memory, pred: Block, succ: Block) -> Demand {
        self.private |= memory.merged[succ];
        // A loop may never end, and on its next turn a location's name may mean another place.
        if cfg.goes_back(pred, succ) {
            self.shared = Set::MAX;
            self.private |= memory.moving;
        }
        self
    }

    fn before(mut self, event: &Event) -> Demand {
        if let Some(Access::Store { location, .. }) = event.access {
            self.shared &= !(1 << location);
            self.private &= !(1 << location);
        }
        self.union(Demand { shared: event.reads, private: event.exposes })
    }

    fn ignores(self, event: &Event) -> bool {
        matches!(event.access, Some(store @ Access::Store { is_private, .. })
            if !store.is_in(if is_private { self.private } else { self.shared }))
    }
}

fn remove(func: &mut Function, stores: Vec<Inst>) -> usize {
    let count = stores.len();
    func.remove_insts(stores);
    count
}
