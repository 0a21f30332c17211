//! Builds a [`Memory`]: chooses the locations to follow, and tells which may be one.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::memory::{Access, Content, Deposit, Event, Memory, Set};
use super::proofs::Proofs;
use crate::analysis::effects::{Effects, Region};
use crate::analysis::effects_model::{EffectsModel, InstEffects};
use crate::analysis::escape::{Escapes, Objects};
use crate::analysis::fit::{Declared, Fit};
use crate::analysis::summaries::Source;
use crate::dex::{BinaryOp, Number, Storage};
use crate::ir::{Cfg, Function, Inst, Kind, Op, RefType, Value};
use crate::transform::Context;

/// A place in memory, by the values that name it.
///
/// Nothing is known of a location where those values are defined, since the first path to get there
/// has not named it yet. So what is known always concerns their latest definitions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Location {
    region: Region,
    kind: Kind,
    /// `None` for a static field.
    object: Option<Value>,
    /// An element's index is the sum of these two.
    variable: Option<Value>,
    offset: i32,
}

/// Whether there can be anything to do.
pub fn is_promising(context: &Context, func: &Function, cfg: &Cfg) -> bool {
    let (names, mut seen) = (&context.program.names, FxHashSet::default());
    let is_repeated = |inst: Inst| {
        !seen.insert(match func[inst].op {
            Op::InstanceGet(id) | Op::InstancePut(id) | Op::StaticGet(id) | Op::StaticPut(id) => {
                (Some(names.field(id).name), names.storage(names.field(id).ty))
            }
            Op::ArrayGet(storage) | Op::ArrayPut(storage) => (None, Some(storage)),
            _ => return false,
        })
    };
    func.insts().any(is_repeated) || accesses_new_object(&context.plain_effects(func, cfg))
}

fn accesses_new_object(model: &EffectsModel<'_, '_>) -> bool {
    let func = model.func();
    let is_of_new_object = |inst: Inst| {
        let op = func[inst].op;
        let object = op.dereferences().filter(|_| is_load(op) || is_store(op));
        let origin = object.and_then(|it| model.defining_inst(model.origin(func.args(inst)[it])));
        origin.is_some_and(|it| model.allocates_plain_object(it))
    };
    func.insts().any(|inst| func[inst].op.allocates()) && func.insts().any(is_of_new_object)
}

impl Memory {
    pub fn new(context: &Context, func: &Function, cfg: &Cfg) -> Memory {
        let (mut model, mut escapes) = (context.plain_effects(func, cfg), Escapes::default());
        // What escapes matters only to the locations in new objects.
        if accesses_new_object(&model) {
            model = context.effects(func, cfg);
            escapes = Escapes::new(func, cfg, &model);
        }
        let mut survey = AccessScan {
            context,
            func,
            model: &model,
            fit: Fit::new(context.program, &model),
            escapes,
            locations: Vec::new(),
        };
        survey.choose_locations(cfg);
        let mut memory = Memory {
            kinds: survey.locations.iter().map(|it| it.location.kind).collect(),
            events: SecondaryMap::new(),
            merged: SecondaryMap::new(),
            moving: survey.select(|it| it.location.variable.is_some()),
        };
        if survey.locations.is_empty() {
            return memory;
        }
        let dominators = cfg.dominators();
        let mut proofs = Proofs::new(dominators);
        for &block in dominators.preorder() {
            memory.merged[block] = survey.within(survey.escapes.merged_at(block));
            for &inst in &func[block].insts {
                if func[inst].op.can_throw() || func[inst].op == Op::Return {
                    let mut inst_effects = model.inst_effects(inst);
                    proofs.refine(&context.program.names, &model, (block, inst), &mut inst_effects);
                    memory.events[block].push(survey.event(inst, &inst_effects));
                }
            }
        }
        memory
    }
}

struct Followed {
    location: Location,
    /// What its loads give. `None` if they differ, or if it has none.
    declared: Option<Declared>,
    /// The allocation that it is part of, if any.
    object: Objects,
}

struct AccessScan<'s, 'p, 'a> {
    context: &'s Context<'p, 'a>,
    func: &'s Function,
    model: &'s EffectsModel<'s, 'a>,
    fit: Fit<'s, 'a>,
    escapes: Escapes,
    locations: Vec<Followed>,
}

impl AccessScan<'_, '_, '_> {
    /// Follows the locations that are named twice or are in a new object, as many as fit a [`Set`].
    fn choose_locations(&mut self, cfg: &Cfg) {
        let mut accesses = IndexMap::<Location, SmallVec<[Inst; 2]>, FxBuildHasher>::default();
        for &inst in cfg.order().iter().flat_map(|&block| &self.func[block].insts) {
            if is_load(self.func[inst].op) || is_store(self.func[inst].op) {
                let location = self.location(inst, &self.model.inst_effects(inst));
                location.inspect(|&it| accesses.entry(it).or_default().push(inst));
            }
        }
        for (location, insts) in accesses {
            let object = location.object.map_or(0, |it| self.escapes.object(it));
            if (insts.len() > 1 || object != 0) && self.locations.len() < Set::BITS as usize {
                let loads = insts.iter().filter(|&&inst| is_load(self.func[inst].op));
                let declared = loads.map(|&load| self.declared(load));
                let declared = declared.reduce(|a, b| a.filter(|_| a == b)).flatten();
                self.locations.push(Followed { location, declared, object });
            }
        }
    }

    fn location(&self, inst: Inst, inst_effects: &InstEffects) -> Option<Location> {
        let (op, args) = (self.func[inst].op, self.func.args(inst));
        let (value, address) = match args {
            [value, address @ ..] if is_store(op) => (*value, address),
            _ if is_load(op) => (self.func[inst].result?, args),
            _ => return None,
        };
        let (variable, offset) = address.get(1).map_or((None, 0), |&index| self.split(index));
        let object = address.first().map(|&object| self.model.origin(object));
        Some(Location {
            region: inst_effects.region?,
            kind: self.func.kind(value),
            object,
            variable,
            offset,
        })
    }

    /// An index as a variable and a constant to add to it.
    fn split(&self, index: Value) -> (Option<Value>, i32) {
        let constant = |value| self.func.bits(value).map(|bits| bits as i32);
        let sum = self.model.defining_inst(index).and_then(|inst| {
            match (self.func[inst].op, self.func.args(inst)) {
                (Op::Binary(BinaryOp::Add, Number::Int), &[a, b]) => {
                    constant(b).map(|it| (a, it)).or(constant(a).map(|it| (b, it)))
                }
                (Op::Binary(BinaryOp::Sub, Number::Int), &[a, b]) => {
                    Some((a, constant(b)?.wrapping_neg()))
                }
                _ => None,
            }
        });
        let (variable, offset) = sum.unwrap_or((index, 0));
        constant(variable).map_or((Some(variable), offset), |it| (None, it.wrapping_add(offset)))
    }

    fn declared(&self, load: Inst) -> Option<Declared> {
        let names = &self.context.program.names;
        match self.func[load].op {
            Op::InstanceGet(id) | Op::StaticGet(id) => {
                Some(Declared::of(names, names.field(id).ty))
            }
            Op::ArrayGet(Storage::Object) => match self.model.class_of(self.func[load].result?) {
                RefType::Class(class) => Some(Declared::Class(class)),
                _ => None,
            },
            Op::ArrayGet(storage) => Some(Declared::Primitive(storage)),
            _ => None,
        }
    }

    fn event(&self, inst: Inst, inst_effects: &InstEffects) -> Event {
        let (op, sight) = (self.func[inst].op, self.escapes.at(inst));
        let named = self.location(inst, inst_effects);
        let followed = named.and_then(|named| self.find(named));
        let aliases = named.map(|it| self.select(|other| self.may_alias(it, other, sight.private)));
        let exposed = self.within(sight.exposed);
        let reachable = !self.within(sight.private) | exposed;
        let mut event = Event {
            inst,
            access: None,
            effects: inst_effects.effects,
            clobbers: match (inst_effects.written(), aliases) {
                (None, _) => reachable,
                (Some([]), _) => 0,
                (Some(_), Some(aliases)) => aliases,
                (Some(all), None) => {
                    reachable & self.select(|it| all.contains(&it.location.region))
                }
            },
            reads: Set::MAX,
            exposes: exposed,
            leaves: SmallVec::new(),
        };
        // What a fence has ordered may be read by a thread that misses the stores after it.
        if sight.private != 0 && self.context.is_fence(self.func, inst) {
            event.exposes |= self.within(sight.private);
        }
        // Any call is taken to read all: one to a constructor may end in a fence.
        let is_quiet =
            (inst_effects.effects - Effects::READS - Effects::WRITES - Effects::ALLOCATES)
                .is_empty()
                && !matches!(op, Op::Return | Op::Invoke(..));
        if is_quiet {
            let is_read = inst_effects.effects.contains(Effects::READS);
            event.reads = if is_read { aliases.unwrap_or(Set::MAX) } else { 0 };
        }
        match (followed, self.func[inst].result) {
            (Some(location), Some(result)) => {
                event.access = Some(Access::Load { location });
                event.leaves.push(self.deposit(location, result));
            }
            (Some(location), None) => {
                let deposit = self.deposit(location, self.func.args(inst)[0]);
                let is_private = self.locations[location].object & sight.private != 0;
                event.access =
                    Some(Access::Store { location, content: deposit.content, is_private });
                event.leaves.push(deposit);
            }
            (None, _) => event.leaves = self.initial_contents(inst, inst_effects),
        }
        if is_load(op) {
            let object = self.func.args(inst).first().map(|&it| self.model.origin(it));
            let own = self.select(|it| it.location.object == object);
            event.exposes |= own & aliases.unwrap_or(Set::MAX);
        }
        event
    }

    /// What an allocation or a trivial constructor puts into its object.
    fn initial_contents(&self, inst: Inst, inst_effects: &InstEffects) -> SmallVec<[Deposit; 1]> {
        let args = self.func.args(inst);
        let stores = inst_effects.callee.as_ref().and_then(|callee| callee.stores.as_deref());
        let object = match (stores, self.func[inst].result) {
            (Some(_), _) => self.model.origin(args[0]),
            (None, Some(result)) if self.escapes.object(result) != 0 => result,
            _ => return SmallVec::new(),
        };
        let source = |location: &Location| match (stores, location.region) {
            (Some(stores), region) => {
                stores.iter().find(|it| Region::Field(it.0) == region).map(|it| it.1)
            }
            (None, Region::Field(_)) => Some(Source::Constant(0)),
            // That a load is known also says that it cannot throw.
            (None, Region::Elements(_)) => {
                let length =
                    self.model.array_length(object).filter(|_| location.variable.is_none());
                let is_listed = matches!(self.func[inst].op, Op::FilledNewArray(_));
                (0..length?).contains(&location.offset.into()).then_some(match is_listed {
                    true => Source::Operand(location.offset as usize),
                    false => Source::Constant(0),
                })
            }
        };
        let parts = self.locations.iter().enumerate();
        let parts = parts.filter(|(_, it)| it.location.object == Some(object));
        let deposit = |(location, part): (usize, &Followed)| match source(&part.location)? {
            Source::Operand(index) => Some(self.deposit(location, args[index])),
            Source::Constant(bits) => {
                let fits = part.declared.is_some_and(|it| self.fit.constant_suits(bits, it));
                Some(Deposit { location, content: Content::Constant(bits), fits })
            }
        };
        parts.filter_map(deposit).collect()
    }

    fn deposit(&self, location: usize, value: Value) -> Deposit {
        let content = self.func.bits(value).map_or(Content::Value(value), Content::Constant);
        let fits = self.locations[location].declared.is_some_and(|it| self.fit.suits(value, it));
        Deposit { location, content, fits }
    }

    fn may_alias(&self, named: Location, other: &Followed, private: Objects) -> bool {
        let Location { region, object, variable, offset, .. } = other.location;
        if region != named.region || (variable == named.variable && offset != named.offset) {
            return false;
        }
        let Some((a, b)) = named.object.zip(object).filter(|(a, b)| a != b) else { return true };
        // A new object is no other new one and no parameter. While private, it is nothing else.
        let is_apart = |new: Value, other: Value| {
            let object = self.escapes.object(new);
            let is_older = self.escapes.object(other) != 0 || self.func.params.contains(&other);
            object != 0 && (object & private != 0 || is_older)
        };
        !is_apart(a, b) && !is_apart(b, a)
    }

    fn find(&self, location: Location) -> Option<usize> {
        self.locations.iter().position(|it| it.location == location)
    }

    fn within(&self, objects: Objects) -> Set {
        if objects == 0 { 0 } else { self.select(|it| it.object & objects != 0) }
    }

    fn select(&self, is_member: impl Fn(&Followed) -> bool) -> Set {
        let members = self.locations.iter().enumerate().filter(|(_, it)| is_member(it));
        members.fold(0, |set, (location, _)| set | 1 << location)
    }
}

fn is_load(op: Op) -> bool {
    matches!(op, Op::InstanceGet(_) | Op::StaticGet(_) | Op::ArrayGet(_))
}

fn is_store(op: Op) -> bool {
    matches!(op, Op::InstancePut(_) | Op::StaticPut(_) | Op::ArrayPut(_))
}
