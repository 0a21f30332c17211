//! The changes of a trial, where each new instruction has come from, and which must not stay.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::dex::{Access, MethodId, TypeId};
use crate::ir::{Cfg, Function, Inst, Op};
use crate::transform::{Context, Decline};

#[derive(Default)]
pub struct SpeculationLog {
    pub entries: SecondaryMap<Inst, Entry>,
    pub changes: Vec<Change>,
}

/// The default is that of an instruction which was there before the trial.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// The change that is to blame for it.
    pub change: Option<usize>,
    /// The instruction from before the trial in whose place it stands.
    pub root: Option<Inst>,
    /// The class whose code it was, if that is another.
    pub inlinee: Option<TypeId>,
    /// Whether a stack trace through it would lack its method's frame.
    pub is_frameless: bool,
    /// The change is right only if the instruction's object is virtual, and has this shape.
    pub guess: Option<Shape>,
}

pub struct Change {
    pub key: Key,
    /// The change that has brought in the code which this one changes.
    pub parent: Option<usize>,
    /// It is useful if one of these allocations goes.
    pub sites: SmallVec<[Inst; 2]>,
    /// Whether it is also useful if an allocation goes that it has brought in.
    pub is_factory: bool,
}

/// What a change is known by in the next trial: its root, and the callee if it has one.
pub type Key = (Inst, Option<MethodId>);

impl SpeculationLog {
    /// The other class that the instruction has come from. The inliner has checked it against that.
    pub fn inlinee(&self, inst: Inst) -> Option<TypeId> {
        self.entries[inst].inlinee
    }

    pub fn guess(&self, inst: Inst) -> Option<Shape> {
        self.entries[inst].guess
    }

    pub fn root(&self, inst: Inst) -> Inst {
        self.entries[inst].root.unwrap_or(inst)
    }

    /// The change that has brought the instruction in, and then those that it builds on.
    pub fn history(&self, inst: Inst) -> impl Iterator<Item = usize> {
        std::iter::successors(self.entries[inst].change, |&it| self.changes[it].parent)
    }

    /// The changes that have not helped any of these allocations to go.
    pub fn useless(&self, gone: &[Inst]) -> impl Iterator<Item = Key> {
        let brought: FxHashSet<usize> = gone.iter().flat_map(|&it| self.history(it)).collect();
        let has_helped = move |index: usize, change: &Change| {
            change.sites.iter().any(|site| gone.contains(site))
                || (change.is_factory && brought.contains(&index))
        };
        let useless = self.changes.iter().enumerate().filter(move |it| !has_helped(it.0, it.1));
        useless.map(|(_, change)| change.key)
    }

    /// The roots of the allocations that changes were made for, and that are not among those gone.
    pub fn unhelped(&self, gone: &[Inst]) -> impl Iterator<Item = Inst> {
        let gone: FxHashSet<Inst> = gone.iter().map(|&site| self.root(site)).collect();
        let roots = self.changes.iter().flat_map(|change| {
            let sites = change.sites.iter().map(|&site| self.root(site));
            sites.chain(change.is_factory.then_some(change.key.0))
        });
        roots.filter(move |root| !gone.contains(root))
    }

    /// The changes that have left code in the rewritten function which may not stand there.
    pub fn illegal(&self, context: &Context, func: &Function) -> Vec<(Key, Decline)> {
        let (program, names) = (context.program, &context.program.names);
        let (host, cfg) = (names.method(func.method).class, Cfg::of(func));
        let model = context.effects(func, &cfg);
        let mut illegal = Vec::new();
        for inst in func.insts().filter(|&inst| self.entries[inst].change.is_some()) {
            let (entry, op) = (self.entries[inst], func[inst].op);
            let writes_final = matches!(op, Op::InstancePut(field) if program
                .resolve_field(field)
                .is_some_and(|it| it.access.contains(Access::FINAL)));
            let reason = if entry.guess.is_some() {
                Decline::Escapes
            } else if writes_final {
                Decline::FinalFields
            } else if let Some(Err(why)) =
                entry.inlinee.map(|it| func.check_move(program, (it, host), op))
            {
                why.into()
            } else if entry.is_frameless && model.of(inst).can_show_in_trace() {
                Decline::LosesFrame
            } else {
                continue;
            };
            // Without this change its call would be left, and lose the frames of the changes before.
            let blamed = if reason == Decline::LosesFrame { usize::MAX } else { 1 };
            illegal
                .extend(self.history(inst).take(blamed).map(|it| (self.changes[it].key, reason)));
        }
        illegal
    }
}

/// Objects of one shape can stand for each other.
pub type Shape = (TypeId, usize);
