//! The allocations that might go, and the layout of their objects.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::Limits;
use super::log::{Shape, SpeculationLog};
use crate::analysis::effects::Effects;
use crate::analysis::effects_model::EffectsModel;
use crate::analysis::escape::{Exposure, exposure};
use crate::analysis::intrinsics::Intrinsic;
use crate::dex::{Access, Dispatch, FieldId, TypeId};
use crate::ir::{Block, Inst, Kind, Op, Value};
use crate::transform::{Context, Decline};

const MAX_SITES: usize = 128;
const MAX_FIELDS: usize = 24;
const MAX_ELEMENTS: usize = 8;

pub struct Site {
    pub block: Block,
    pub inst: Inst,
    pub class: TypeId,
    pub is_box: bool,
    pub slots: Slots,
    /// A field whose read initializes the class, if that can be observed.
    pub initializer: Option<FieldId>,
}

pub type Slots = SmallVec<[Slot; 4]>;

/// A field, an element, or the value in a box.
#[derive(Clone, Copy)]
pub struct Slot {
    pub field: Option<FieldId>,
    pub ty: TypeId,
}

impl Site {
    pub fn shape(&self) -> Shape {
        (self.class, self.slots.len())
    }
}

#[derive(Default)]
pub struct Candidates {
    pub sites: Vec<Site>,
    /// The calls that may return an object of their making.
    pub factories: Vec<Inst>,
    pub declined: Vec<Decline>,
}

/// Leaves out what is plainly hopeless, which nearly every allocation is.
pub fn find(
    context: &Context,
    model: &EffectsModel<'_, '_>,
    log: &SpeculationLog,
    limits: Limits,
) -> Candidates {
    let (func, names) = (model.func(), &context.program.names);
    let mut origins: Vec<(Block, Inst, Value)> = Vec::new();
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for (block, inst) in func.placed_insts() {
        let Some(result) = func[inst].result else { continue };
        let is_origin = match func[inst].op {
            Op::NewInstance(class) => {
                context.definitions.class(class).is_some() || class == TypeId::OBJECT
            }
            Op::NewArray(_) | Op::FilledNewArray(_) => model.array_length(result).is_some(),
            op if matches!(Intrinsic::of(names, op), Some(Intrinsic::Box(_))) => true,
            Op::Invoke(..) if limits.is_hot && func.kind(result) == Kind::Ref => {
                model.inst_effects(inst).callee.is_some_and(|it| it.is_factory)
            }
            _ => false,
        };
        if is_origin {
            origins.push((block, inst, result));
            homes[result] = Some(block);
        }
    }
    let mut candidates = Candidates::default();
    if origins.is_empty() {
        return candidates;
    }
    for (block, inst) in func.placed_insts() {
        for (operand, &value) in func.args(inst).iter().enumerate() {
            let origin = model.origin(value);
            // Only in a hot method does it help that other paths may spare the object.
            if homes[origin].is_some_and(|home| home == block || !limits.is_hot)
                && needs_object(context, model, log, limits, inst, operand)
            {
                homes[origin] = None;
            }
        }
    }
    for (block, inst, _) in origins.into_iter().filter(|it| homes[it.2].is_some()) {
        match site(context, model, block, inst) {
            Ok(Some(site)) if candidates.sites.len() < MAX_SITES => candidates.sites.push(site),
            Ok(Some(_)) => candidates.declined.push(Decline::TooLarge),
            Ok(None) => candidates.factories.push(inst),
            Err(reason) => candidates.declined.push(reason),
        }
    }
    candidates
}

/// Whether the use is sure to need a real object, whatever else is inlined or removed.
fn needs_object(
    context: &Context,
    model: &EffectsModel<'_, '_>,
    log: &SpeculationLog,
    limits: Limits,
    inst: Inst,
    operand: usize,
) -> bool {
    let func = model.func();
    let (op, args) = (func[inst].op, func.args(inst));
    match op {
        Op::InstanceGet(_) | Op::FillArrayData(_) | Op::FilledNewArray(_) => false,
        Op::InstancePut(_) | Op::ArrayPut(_) => func.params.contains(&model.origin(args[1])),
        Op::Invoke(dispatch, method) => {
            let (definitions, names) = (&context.definitions, &context.program.names);
            let is_trivial = op.is_constructor_call(names)
                && model.inst_effects(inst).callee.is_some_and(|it| it.stores.is_some());
            if is_trivial
                || Intrinsic::of(names, op).is_some()
                || context.null_checks().is_silent_call(func, inst)
            {
                return false;
            }
            let home = log.inlinee(inst).unwrap_or(names.method(func.method).class);
            let exact = model.exact_class(args[0]);
            // A receiver that comes from a call, a load or a phi may yet turn out to be virtual.
            let may_be_found = limits.is_hot
                && matches!(dispatch, Dispatch::Virtual | Dispatch::Interface)
                && exact.is_none()
                && !func.params.contains(&model.origin(args[0]));
            let target = definitions.only_target(home, dispatch, method, exact);
            target.map_or(!may_be_found, |target| !limits.admits(context, func.method, target))
        }
        _ => exposure(model, inst, &model.inst_effects(inst), operand) != Exposure::Inspects,
    }
}

/// `None` for a call that is no allocation itself.
fn site(
    context: &Context,
    model: &EffectsModel<'_, '_>,
    block: Block,
    inst: Inst,
) -> Result<Option<Site>, Decline> {
    let (func, names) = (model.func(), &context.program.names);
    let op = func[inst].op;
    let (class, slots, is_box) = match (op, Intrinsic::of(names, op)) {
        (Op::NewInstance(_), _) if !model.allocates_plain_object(inst) => {
            return Err(Decline::SpecialClass);
        }
        (Op::NewInstance(class), _) => (class, fields(context, class)?, false),
        (Op::NewArray(class) | Op::FilledNewArray(class), _) => {
            let length = func[inst].result.and_then(|array| model.array_length(array));
            let length = length.and_then(|it| usize::try_from(it).ok());
            let length = length.filter(|&it| it <= MAX_ELEMENTS).ok_or(Decline::TooLarge)?;
            let ty = names.component(class).ok_or(Decline::OddCode)?;
            (class, smallvec![Slot { field: None, ty }; length], false)
        }
        (Op::Invoke(_, method), Some(Intrinsic::Box(class))) => {
            let ty = names.proto(names.method(method).proto).params[0];
            (class, smallvec![Slot { field: None, ty }], true)
        }
        _ => return Ok(None),
    };
    let effects = model.of(inst);
    if effects.contains(Effects::THROWS) {
        return Err(Decline::MayThrow);
    }
    let host = names.method(func.method).class;
    let field =
        || context.definitions.initializing_field(host, class).ok_or(Decline::MayInitialize);
    let initializer = effects.contains(Effects::INITIALIZES).then(field).transpose()?;
    Ok(Some(Site { block, inst, class, is_box, slots, initializer }))
}

/// A volatile field gets no slot, so any use of one makes the object real.
fn fields(context: &Context, class: TypeId) -> Result<Slots, Decline> {
    let fields = context.definitions.chain(class).flat_map(|class| &class.fields);
    let plain = fields.filter(|it| !it.access.intersects(Access::STATIC | Access::VOLATILE));
    let names = &context.program.names;
    let slots: Slots =
        plain.map(|it| Slot { field: Some(it.id), ty: names.field(it.id).ty }).collect();
    if slots.len() <= MAX_FIELDS { Ok(slots) } else { Err(Decline::TooLarge) }
}
