//! The methods that may give code to helpers, and what each of their instructions allows.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::observers::Observers;
use super::tables::{constructions, number_loads};
use super::{Bits, UNIT, lift};
use crate::analysis::effects_model::EffectsModel;
use crate::analysis::size;
use crate::dex::{BYTE, Dispatch, Method, MethodId, StringId, TypeId};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Value};
use crate::program::{AccessScope, Item, Scope, Traits};
use crate::transform::schedule::{largest_first, units};
use crate::transform::{Context, Decline, Failure, Goal, PassStats, contain};

/// An instruction and its block.
pub type Place = (Block, Inst);

/// A look at the whole program, which stays as it is meanwhile.
pub struct ProgramScan<'c, 'p, 'a> {
    pub context: &'c Context<'p, 'a>,
    observers: Observers,
    /// Each method that may give code, in the program's order.
    pub methods: Vec<&'p Method<'a>>,
}

/// A method, lifted to be looked at.
pub struct OutlineSource<'d, 'p, 'a> {
    pub context: &'d Context<'p, 'a>,
    pub func: &'d Function,
    pub cfg: &'d Cfg,
    pub class: TypeId,
    pub effects: EffectsModel<'d, 'a>,
    pub uses: SecondaryMap<Value, u32>,
    /// The bits that the old code spends on loading each number, for each use that needs a register.
    pub number_loads: SecondaryMap<Value, Bits>,
    /// For each new object that nothing touches before its constructor, the call of that.
    pub constructions: FxHashMap<Value, Inst>,
    observers: &'d Observers,
    relies_on_hierarchy: bool,
}

impl<'c, 'p, 'a> ProgramScan<'c, 'p, 'a> {
    pub fn new(context: &'c Context<'p, 'a>, stats: &mut PassStats) -> Self {
        let (program, observers) = (context.program, Observers::find(&context.definitions));
        let mut methods = Vec::new();
        let may_give = |ty| program.is_own_class(ty) && !program.may_never_load(ty);
        for class in context.definitions.classes.iter().filter(|it| may_give(it.ty)) {
            let is_hidden = program.hides_frames(class.ty);
            let of_input = class.methods.iter().filter(|it| program.input_method(it.id).is_some());
            for method in of_input.filter(|it| it.code.is_some()) {
                if context.is_hot(method.id) {
                    stats.decline(Item::Method(method.id), Decline::Hot);
                } else if is_hidden || observers.watches(&program.names, method.id) {
                    stats.decline(Item::Method(method.id), Decline::FrameObserved);
                } else {
                    methods.push(method);
                }
            }
        }
        ProgramScan { context, observers, methods }
    }

    /// What `look` finds in each of the methods, in their order.
    pub fn examine<T: Send>(
        &self,
        stats: &mut PassStats,
        look: impl Fn(&OutlineSource<'_, 'p, 'a>, &mut Vec<Decline>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let (context, observers) = (self.context, &self.observers);
        let examine = |&method: &&'p Method<'a>| {
            contain(|| {
                let lifted = lift(context, method)?;
                let (func, cfg) = (&lifted.func, &Cfg::of(&lifted.func));
                let has_room = |inst: Inst| func.frames.has_room_beside(func[inst].position.line);
                if !func.insts().all(has_room) {
                    return Err(Failure::Untouchable);
                }
                let uses = func.use_counts();
                let origin = OutlineSource {
                    context,
                    func,
                    cfg,
                    class: context.program.names.method(method.id).class,
                    effects: EffectsModel::new(context.program, func, cfg),
                    number_loads: number_loads(func, method, uses.clone()),
                    uses,
                    constructions: constructions(&context.program.names, func, cfg),
                    observers,
                    relies_on_hierarchy: lifted.relies_on_hierarchy(),
                };
                let mut declined = Vec::new();
                Ok((look(&origin, &mut declined), declined))
            })
        };
        let results = largest_first(&self.methods, |method| units(method), examine);
        let mut all = Vec::new();
        for (method, result) in self.methods.iter().zip(results) {
            if let Some((found, declined)) = stats.accept(method.id, result) {
                all.extend(found);
                declined.into_iter().for_each(|why| stats.decline(Item::Method(method.id), why));
            }
        }
        all
    }
}

impl OutlineSource<'_, '_, '_> {
    /// The longest stretches of instructions that run one after the other, without terminators and
    /// catches. Loops are left out, unless the goal is size.
    pub fn stretches(&self, declined: &mut Vec<Decline>) -> Vec<Vec<Place>> {
        let (func, cfg) = (self.func, self.cfg);
        let next = |block: Block| match func[block].succs[..] {
            [next] if cfg.preds(next).len() == 1 && func[func.terminator(block)].op == Op::Goto => {
                Some(next).filter(|&next| func[next].phis.is_empty())
            }
            _ => None,
        };
        let spares_loops = self.context.plan.goal != Goal::Size;
        let is_spared = if spares_loops { cfg.cyclic_blocks(func) } else { SecondaryMap::new() };
        let (mut stretches, mut is_taken) = (Vec::new(), func.block_map(false));
        for &first in cfg.order() {
            if is_taken[first] {
                continue;
            }
            let mut stretch = Vec::new();
            for block in std::iter::successors(Some(first), |&block| next(block)) {
                is_taken[block] = true;
                let is_structure = |op: Op| op.is_terminator() || matches!(op, Op::Catch(_));
                let insts = func[block].insts.iter().filter(|&&inst| !is_structure(func[inst].op));
                stretch.extend(insts.map(|&inst| (block, inst)));
            }
            match is_spared[first] {
                true => declined.extend(stretch.first().map(|_| Decline::InLoop)),
                false => stretches.push(stretch),
            }
        }
        stretches
    }

    /// Where a helper may live that holds the instruction.
    pub fn reach(&self, inst: Inst) -> Result<AccessScope, Decline> {
        let (Context { program, definitions, .. }, func) = (self.context, self.func);
        let op = func[inst].op;
        let may_meet_null = op.can_throw()
            && !matches!(op, Op::Invoke(Dispatch::Static, _))
            && func.args(inst).iter().any(|&arg| func.kind(arg) == Kind::Ref);
        let line = func[inst].position.line;
        match op {
            _ if may_meet_null && program.checks_receiver_at(func.method, &func.frames, line) => {
                Err(Decline::FrameObserved)
            }
            Op::Invoke(_, callee) if self.observers.watches_call(definitions, callee) => {
                Err(Decline::FrameObserved)
            }
            Op::MonitorEnter | Op::MonitorExit | Op::FillArrayData(_) => Err(Decline::Immovable),
            _ => {
                let (action, operand) =
                    self.func.instruction(&program.names, op).ok_or(Decline::Immovable)?;
                self.allowed(program.reach(self.class, action, &operand))
            }
        }
    }

    /// Where a helper may live that takes or returns the type.
    pub fn type_reach(&self, ty: TypeId) -> Result<AccessScope, Decline> {
        self.allowed(self.context.program.type_reach(self.class, ty))
    }

    fn allowed(&self, reach: Option<AccessScope>) -> Result<AccessScope, Decline> {
        let (program, reach) = (self.context.program, reach.ok_or(Decline::Immovable)?);
        // Old verifiers skip the code behind an instruction that cannot link. Without that
        // instruction they would go on, and might reject what they find.
        if !reach.is_certain && self.relies_on_hierarchy {
            return Err(Decline::Unproven);
        }
        let Scope::Class(class) = reach.scope else { return Ok(reach) };
        if !reach.is_certain
            || program.is_interface(class) == Some(true)
            || program.has(Item::Class(class), Traits::METHODS_LISTED)
        {
            return Err(Decline::Immovable);
        }
        let is_silent =
            program.initialization_is_unobservable(class, class, !self.func.has_receiver);
        if is_silent { Ok(reach) } else { Err(Decline::MayInitialize) }
    }

    /// Whether every device's verifier takes a `from` where a `to` is wanted.
    pub fn is_assignable(&self, from: TypeId, to: TypeId) -> bool {
        self.context.program.is_always_subtype(from, to) || self.takes_any_object(to)
    }

    pub fn takes_any_object(&self, ty: TypeId) -> bool {
        let program = self.context.program;
        ty == TypeId::OBJECT || (program.is_interface(ty) == Some(true) && program.always_loads(ty))
    }

    /// Whether an exception from either instruction meets the same handlers, with the same values.
    pub fn share_handlers(&self, a: Place, b: Place) -> bool {
        let func = self.func;
        let handlers = |(block, inst): Place| match func.guarded(block) == Some(inst) {
            true => &func[block].handlers[..],
            false => &[],
        };
        let mut phis = handlers(a).iter().flat_map(|&handler| &func[handler].phis);
        handlers(a) == handlers(b) && phis.all(|phi| phi.input(a.0) == phi.input(b.0))
    }

    /// What it takes to move an argument into a range, which lies above the other registers.
    pub fn move_bits(&self) -> Bits {
        let code =
            self.context.definitions.method(self.func.method).and_then(|it| it.code.as_ref());
        let highest = code.map_or(0, |code| code.registers().saturating_sub(1));
        Bits::from(size::move_units(highest.min(BYTE), 0)) * UNIT
    }

    /// Whether a mapping will tell apart the lines that one call of a helper stands for.
    pub fn may_join_lines(&self) -> bool {
        self.context.plan.writes_mapping
    }

    pub fn method(&self) -> MethodId {
        self.func.method
    }

    pub fn module(&self) -> u16 {
        self.context.definitions.module(self.class)
    }

    pub fn name(&self) -> StringId {
        self.context.program.names.method(self.func.method).name
    }
}
