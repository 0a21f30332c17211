//! Whether a call may be replaced by its callee's code.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::fences::Fences;
use crate::analysis::size;
use crate::dex::{Dispatch, FieldId, Method, MethodId, Reference, StringId, TypeId};
use crate::ir::{Block, Cfg, Function, Inst, Op, RefType, Value, infer_classes};
use crate::passes::memory::escape_analysis;
use crate::program::Item;
use crate::transform::{Context, Decline};

/// Knows one caller, and keeps up with the calls that it splices into that.
pub struct Inliner<'c, 'p, 'a> {
    pub(super) context: &'c Context<'p, 'a>,
    pub(super) host: TypeId,
    /// Both are `None` until needed, and again after a splice.
    classes: Option<Classes>,
    definitions: Option<SecondaryMap<Value, Option<Inst>>>,
    pub(super) has_monitors: bool,
    has_room_for_frames: bool,
    /// Lets code in that uses members which the caller may not, needs a constructor's fence, or loses
    /// its frame for want of a mapping. That is for a pass that then removes such code with the
    /// object, or else drops the function.
    pub is_trial: bool,
    /// The constructors that have given up their own fences.
    pub(super) fences: Option<&'c Fences>,
}

pub(super) type Classes = SecondaryMap<Value, RefType>;

/// The code of a callee that may stand in place of one call.
pub struct Callee {
    pub func: Function,
    pub(super) prologue: Prologue,
    /// The class that the receiver has, but that the verifier does not know of.
    pub(super) receiver_cast: Option<TypeId>,
}

impl Callee {
    /// About how many code units take the place of the call.
    pub fn units(&self) -> u32 {
        let prologue = match self.prologue {
            Prologue::NullCheck => 3,
            Prologue::Initialize(_) => 2,
            _ => 0,
        };
        prologue + 2 * u32::from(self.receiver_cast.is_some()) + size::inlined_units(&self.func)
    }
}

impl<'c, 'p, 'a> Inliner<'c, 'p, 'a> {
    pub fn new(context: &'c Context<'p, 'a>, func: &Function) -> Self {
        Inliner {
            context,
            host: context.program.names.method(func.method).class,
            classes: None,
            definitions: None,
            has_monitors: func.has_monitors(),
            has_room_for_frames: func
                .insts()
                .all(|inst| func.frames.has_room_beside(func[inst].position.line)),
            is_trial: false,
            fences: None,
        }
    }

    /// The one method that the call runs. `exact` is the receiver's class, if the caller knows it.
    pub fn target(
        &mut self,
        func: &Function,
        call: Inst,
        exact: Option<TypeId>,
    ) -> Option<&'p Method<'a>> {
        self.target_from(self.host, func, call, exact)
    }

    /// As [`Inliner::target`], for a call that a trial has brought in from the class `home`.
    pub fn target_from(
        &mut self,
        home: TypeId,
        func: &Function,
        call: Inst,
        exact: Option<TypeId>,
    ) -> Option<&'p Method<'a>> {
        let Op::Invoke(dispatch, method) = func[call].op else { return None };
        let is_dispatched = matches!(dispatch, Dispatch::Virtual | Dispatch::Interface);
        let allocated = || match self.definition(func, func.args(call)[0])? {
            Op::NewInstance(class) => Some(class),
            _ => None,
        };
        let exact = if is_dispatched { exact.or_else(allocated) } else { None };
        self.context.definitions.only_target(home, dispatch, method, exact)
    }

    /// The code of `target`, which is what `call` in `block` runs.
    pub fn callee(
        &mut self,
        func: &Function,
        block: Block,
        call: Inst,
        target: &'p Method<'a>,
    ) -> Result<Callee, Decline> {
        self.part_of_callee(func, (block, call), target, None)
    }

    /// As [`Inliner::callee`]. A `part` is the target's function without blocks that the call cannot reach.
    pub fn part_of_callee(
        &mut self,
        func: &Function,
        (block, call): (Block, Inst),
        target: &'p Method<'a>,
        part: Option<Function>,
    ) -> Result<Callee, Decline> {
        let (context, program) = (self.context, self.context.program);
        let ops: Option<FxHashSet<Op>> =
            part.as_ref().map(|part| part.insts().map(|inst| part[inst].op).collect());
        let is_left_out = |op| ops.as_ref().is_some_and(|ops| !ops.contains(&op));
        self.check_declaration(func, target, is_left_out)?;
        let owner = program.names.method(target.id).class;
        let is_judged_later = self.is_trial && !context.plan.writes_mapping;
        let would_lose_frame = !is_judged_later && !self.can_keep_frames(owner);
        // Most callees fail here, and need no lifting for it.
        if would_lose_frame && context.summaries().calls_unknown(target) {
            return Err(Decline::LosesFrame);
        }
        if owner != self.host {
            context.check_links(target, self.host, |callee, op| {
                is_left_out(op) || self.is_left_to_trial(callee, op)
            })?;
        }
        let mut callee = match part {
            Some(part) => part,
            None => context.lift(target).or(Err(Decline::OddCode))?.func,
        };
        if program.names.method(target.id).name == StringId::INIT {
            self.prepare_constructor(&mut callee)?;
        }
        self.check_monitors(func, block, &callee)?;
        let receiver_cast = self.receiver_cast(func, call, &callee)?;
        self.check_types(func, call, &callee, receiver_cast.is_some())?;
        let cfg = Cfg::of(&callee);
        let effects = context.plain_effects(&callee, &cfg);
        let shows = |inst| effects.of(inst).can_show_in_trace();
        if would_lose_frame && callee.insts().any(shows) {
            return Err(Decline::LosesFrame);
        }
        let prologue = self.prologue(func, call, &callee)?;
        Ok(Callee { func: callee, prologue, receiver_cast })
    }

    /// For a caller that has been changed by other means than a splice.
    pub fn forget_values(&mut self) {
        (self.classes, self.definitions) = (None, None);
    }

    pub(super) fn classes(&mut self, func: &Function) -> &Classes {
        let names = &self.context.program.names;
        self.classes.get_or_insert_with(|| infer_classes(names, func, &Cfg::of(func)))
    }

    pub(super) fn definition(&mut self, func: &Function, value: Value) -> Option<Op> {
        self.definitions.get_or_insert_with(|| func.definitions())[value].map(|it| func[it].op)
    }

    /// What can be told without lifting the callee.
    fn check_declaration(
        &self,
        func: &Function,
        target: &Method<'_>,
        is_left_out: impl Fn(Op) -> bool,
    ) -> Result<(), Decline> {
        let (definitions, program) = (&self.context.definitions, self.context.program);
        let names = &program.names;
        let code = target.code.as_ref().ok_or(Decline::OddCode)?;
        let pass = if self.is_trial { escape_analysis::PASS.name } else { super::NAME };
        if program.is_excluded(Item::Method(target.id), Some(pass)) {
            return Err(Decline::Excluded);
        }
        if program.stays_a_call(target.id) {
            return Err(Decline::Pinned);
        }
        if program.input_method(target.id).is_none()
            || program.is_outline(target.id)
            || program.is_outline(func.method)
        {
            return Err(Decline::Helper);
        }
        let owner = names.method(target.id).class;
        if definitions.module(owner) != definitions.module(self.host) {
            return Err(Decline::Inaccessible);
        }
        if target.id == func.method {
            return Err(Decline::Recursive);
        }
        code.references().iter().try_for_each(|&reference| match reference {
            Reference::Method(dispatch, id) if is_left_out(Op::Invoke(dispatch, id)) => Ok(()),
            Reference::Method(_, id) if id == target.id || id == func.method => {
                Err(Decline::Recursive)
            }
            // The mapping ties an outline's lines to those of the method that calls it.
            Reference::Method(Dispatch::Static, id) if program.is_outline(id) => {
                Err(Decline::Helper)
            }
            // The caller's class might be allowed what the callee's is not.
            _ if owner != self.host && program.denied(owner, reference).is_some() => {
                Err(Decline::Inaccessible)
            }
            // Each call site links once, so a copy would link again.
            Reference::CallSite(_) => Err(Decline::Inaccessible),
            Reference::Field(_, id)
                if !self.context.plan.devices.can_inline_version_checks()
                    && names.string(names.field(id).name) == b"SDK_INT" =>
            {
                Err(Decline::ApiLevel)
            }
            Reference::Method(_, id)
                if !self.context.plan.devices.can_inline_unsafe_calls()
                    && names.descriptor(names.method(id).class) == b"Lsun/misc/Unsafe;" =>
            {
                Err(Decline::ApiLevel)
            }
            _ => Ok(()),
        })?;
        if program.is_frame_counted(target.id) { Err(Decline::WalksStack) } else { Ok(()) }
    }

    /// Whether a trial will have removed the operation with its object, or else be dropped.
    fn is_left_to_trial(&self, callee: &Function, op: Op) -> bool {
        let (program, definitions) = (self.context.program, &self.context.definitions);
        let owner = program.names.method(callee.method).class;
        self.is_trial
            && match op {
                Op::Invoke(dispatch, method) => {
                    definitions.only_target(owner, dispatch, method, None).is_some()
                }
                Op::InstanceGet(field) | Op::InstancePut(field) => {
                    program.resolve_field(field).is_some()
                        && callee.always_links(program, owner, op)
                }
                _ => false,
            }
    }

    /// While a lock is held, ART wants a catch-all for whatever stands in any try range.
    fn check_monitors(
        &self,
        func: &Function,
        block: Block,
        callee: &Function,
    ) -> Result<(), Decline> {
        let handlers = &func[block].handlers;
        let catches_all = handlers.last().is_some_and(|&it| func.caught(it).is_none());
        let has_handlers = callee.blocks().any(|it| !callee[it].handlers.is_empty());
        let is_safe = match callee.has_monitors() {
            true => !self.has_monitors && handlers.is_empty(),
            false => !self.has_monitors || !has_handlers || catches_all,
        };
        if is_safe { Ok(()) } else { Err(Decline::Monitors) }
    }

    pub(super) fn can_keep_frames(&self, owner: TypeId) -> bool {
        let program = self.context.program;
        self.context.plan.writes_mapping
            && self.has_room_for_frames
            && program.hides_frames(owner) == program.hides_frames(self.host)
    }

    /// The callee's name in the input, if its frames are to be kept.
    pub(super) fn frame_owner(&self, callee: MethodId) -> Option<MethodId> {
        let program = self.context.program;
        program
            .input_method(callee)
            .filter(|_| self.can_keep_frames(program.names.method(callee).class))
    }
}

/// What is left of the call itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prologue {
    Nothing,
    NullCheck,
    Initialize(FieldId),
    /// This instruction of the callee comes first, and fails just where the call would have.
    Absorbed(Inst),
    /// This call of the callee comes first, and has the same receiver.
    Forwarded(Inst),
}
