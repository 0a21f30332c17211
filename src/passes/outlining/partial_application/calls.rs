//! The calls of one method: their constant arguments, and what binding each would save.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::effects::Effects;
use crate::analysis::java_lang;
use crate::analysis::size;
use crate::dex::{
    Access, Action, Dispatch, FieldId, Method, MethodId, Names, Reference, StringId, TypeId,
};
use crate::ir::{Block, Inst, Kind, Op, RefType, Value};
use crate::program::{AccessScope, Item};
use crate::transform::helpers::{Bits, MAX_FREE_WORDS, OutlineSource, Place, UNIT};
use crate::transform::{Context, Decline};

/// How many instructions before a call are searched for its loads.
const MAX_PRELUDE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A float counts by its bits.
    Number(Kind, i64),
    /// A string, a class or a field.
    Load(Op, Kind),
    /// `valueOf`, and its argument.
    Boxed(MethodId, Kind, i64),
}

/// What the calls that can share a helper have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Callee {
    pub dispatch: Dispatch,
    pub method: MethodId,
    /// For a constructor, the class of the new object.
    pub makes: Option<TypeId>,
    module: u16,
}

pub struct Call {
    pub caller: MethodId,
    pub inst: Inst,
    pub line: u32,
    pub callee: Callee,
    pub reach: AccessScope,
    /// With the receiver, unless that is the new object.
    pub args: Vec<Argument>,
    /// The call's result if it is used, or the new object.
    pub result: Option<Value>,
    /// The arguments that are loaded right before the call, the last first. Each load may move into
    /// a helper if those that follow it do.
    pub prelude: SmallVec<[usize; 4]>,
    pub allocation: Option<Allocation>,
}

pub struct Allocation {
    pub inst: Inst,
    /// Whether it has an effect, and so moves only with the whole prelude.
    pub has_effect: bool,
    pub line: u32,
}

pub struct Argument {
    pub value: Value,
    pub ty: TypeId,
    pub constant: Option<(Constant, AccessScope)>,
    /// The instruction that loads the constant, if it can go wherever it is.
    pub idle_load: Option<Inst>,
    /// The instruction that loads the constant, if it is in the prelude, and its line.
    pub near_load: Option<(Inst, u32)>,
    /// The site's share of the load, if that can go.
    pub load_bits: Bits,
    /// What it takes to bring the argument into a range of registers.
    pub move_bits: Bits,
}

/// Which static fields are constants.
pub struct Constants {
    /// The fields that some method other than their class's initializer writes.
    written: FxHashSet<FieldId>,
}

impl Constants {
    pub fn new(context: &Context<'_, '_>) -> Constants {
        let (definitions, names) = (&context.definitions, &context.program.names);
        let written = |method: &Method<'_>| {
            let (own, mut fields) = (names.method(method.id), Vec::new());
            for &reference in method.references() {
                if let Reference::Field(Action::StaticPut(_), field) = reference {
                    fields.extend(definitions.possible_fields(field).iter().map(|it| it.id));
                }
            }
            fields.retain(|&it| own.name != StringId::CLINIT || names.field(it).class != own.class);
            fields
        };
        Constants { written: context.methods().into_par_iter().flat_map_iter(written).collect() }
    }

    /// Whether a second read in the origin gives what the first did. If the class is still being
    /// initialized, then by a frame below the origin's, which does not go on meanwhile.
    fn includes(&self, origin: &OutlineSource<'_, '_, '_>, field: FieldId) -> bool {
        let (program, names) = (origin.context.program, &origin.context.program.names);
        if java_lang::is_boolean_constant(names, field) {
            return true;
        }
        program.resolve_field(field).is_some_and(|member| {
            let is_initializing = origin.class == member.owner && origin.name() == StringId::CLINIT;
            // The runtime writes some final fields of its library, such as `System.out`.
            let is_written = match member.in_library {
                true => !member.access.contains(Access::ENUM),
                false => {
                    self.written.contains(&member.id)
                        || program.is_reflected(Item::Field(member.id))
                }
            };
            member.access.contains(Access::FINAL) && !is_written && !is_initializing
        })
    }
}

/// The numbers for which a method is certain to give the same box each time.
fn cached_boxes(names: &Names<'_>, method: MethodId) -> Option<std::ops::RangeInclusive<i64>> {
    let method = names.method(method);
    let &[param] = &names.proto(method.proto).params[..] else { return None };
    let class = names.descriptor(method.class).strip_prefix(b"Ljava/lang/")?;
    let range = match (class, names.letter(param)) {
        (b"Boolean;", b'Z') => 0..=1,
        (b"Character;", b'C') => 0..=127,
        (b"Byte;", b'B') | (b"Short;", b'S') | (b"Integer;", b'I') | (b"Long;", b'J') => -128..=127,
        _ => return None,
    };
    let is_value_of = names.string(method.name) == b"valueOf"
        && names.proto(method.proto).returns == method.class;
    is_value_of.then_some(range)
}

pub fn is_boxing(names: &Names<'_>, method: MethodId) -> bool {
    cached_boxes(names, method).is_some()
}

/// The calls that pass a constant, and that a helper could make.
pub fn find(
    origin: &OutlineSource<'_, '_, '_>,
    constants: &Constants,
    declined: &mut Vec<Decline>,
) -> Vec<Call> {
    let finder = Finder::new(origin, constants);
    let mut calls = Vec::new();
    for stretch in origin.stretches(declined) {
        for (index, &place) in stretch.iter().enumerate() {
            let Op::Invoke(dispatch, method) = origin.func[place.1].op else { continue };
            let mut args = origin.func.args(place.1).iter();
            if finder.boxed(place.1).is_none() && args.any(|&arg| finder.constant(arg).is_some()) {
                let before = &stretch[index.saturating_sub(MAX_PRELUDE)..index];
                match finder.call(place, dispatch, method, before) {
                    Ok(call) => calls.push(call),
                    Err(reason) => declined.push(reason),
                }
            }
        }
    }
    calls
}

struct Finder<'f, 'p, 'a> {
    origin: &'f OutlineSource<'f, 'p, 'a>,
    constants: &'f Constants,
    move_bits: Bits,
    /// The instructions that link and initialize nothing that an earlier one has not.
    repeats: FxHashSet<Inst>,
}

/// What an instruction has made sure of, once it has completed.
#[derive(PartialEq, Eq, Hash)]
enum Touched {
    /// The class that it names, and the one that it initializes.
    Classes(TypeId, TypeId),
    /// Of the library, each member has to link by itself.
    Library(Op),
}

impl<'f, 'p, 'a> Finder<'f, 'p, 'a> {
    fn new(origin: &'f OutlineSource<'f, 'p, 'a>, constants: &'f Constants) -> Self {
        Finder { origin, constants, move_bits: origin.move_bits(), repeats: repeats(origin) }
    }

    fn call(
        &self,
        place: Place,
        dispatch: Dispatch,
        method: MethodId,
        before: &[Place],
    ) -> Result<Call, Decline> {
        let (origin, func, inst) = (self.origin, self.origin.func, place.1);
        let names = &origin.context.program.names;
        let named = names.method(method);
        let proto = names.proto(named.proto);
        let mut call = Call {
            caller: origin.method(),
            inst,
            line: func[inst].position.line,
            callee: Callee { dispatch, method, makes: None, module: origin.module() },
            reach: origin.reach(inst)?,
            args: Vec::new(),
            result: func[inst].result.filter(|&result| self.origin.uses[result] > 0),
            prelude: SmallVec::new(),
            allocation: None,
        };
        for &ty in proto.params.iter().chain([&proto.returns]) {
            call.reach = call.reach.meet(origin.type_reach(ty)?);
        }
        let mut values = func.args(inst);
        let words: u16 = values.iter().map(|&it| func.kind(it).width().words()).sum();
        let mut receiver = None;
        if named.name == StringId::INIT {
            self.allocate(&mut call, values[0])?;
            values = &values[1..];
        } else if dispatch.has_receiver() {
            self.check_receiver(values[0], named.class)?;
            receiver = Some(named.class);
        }
        let types = receiver.into_iter().chain(proto.params.iter().copied());
        let is_range = usize::from(words) > MAX_FREE_WORDS;
        call.args =
            values.iter().zip(types).map(|(&it, ty)| self.argument(it, ty, is_range)).collect();
        self.find_prelude(&mut call, place, before)?;
        Ok(call)
    }

    /// A receiver becomes an argument, of which the verifier asks a little more.
    fn check_receiver(&self, receiver: Value, class: TypeId) -> Result<(), Decline> {
        let is_accepted = match self.origin.effects.class_of(receiver) {
            RefType::Class(declared) => self.origin.is_assignable(declared, class),
            RefType::Mixed => self.origin.takes_any_object(class),
            RefType::Null => false,
        };
        if is_accepted { Ok(()) } else { Err(Decline::Unproven) }
    }

    fn allocate(&self, call: &mut Call, object: Value) -> Result<(), Decline> {
        let (origin, program) = (self.origin, self.origin.context.program);
        let is_plain = self.origin.constructions.get(&object) == Some(&call.inst);
        let inst = self
            .origin
            .effects
            .defining_inst(object)
            .filter(|_| is_plain)
            .ok_or(Decline::Immovable)?;
        let Op::NewInstance(class) = origin.func[inst].op else {
            return Err(Decline::Immovable);
        };
        if !program.is_always_subtype(class, program.names.method(call.callee.method).class) {
            return Err(Decline::Unproven);
        }
        let may_be_finalized =
            !program.always_loads(class) || origin.context.definitions.has_finalizer(class);
        let is_silent = self.repeats.contains(&inst)
            || program.initialization_is_unobservable(
                class,
                origin.class,
                !origin.func.has_receiver,
            );
        call.reach = call.reach.meet(origin.reach(inst)?);
        let line = origin.func[inst].position.line;
        call.allocation =
            Some(Allocation { inst, line, has_effect: may_be_finalized || !is_silent });
        (call.callee.makes, call.result) = (Some(class), Some(object));
        Ok(())
    }

    fn argument(&self, value: Value, ty: TypeId, is_range: bool) -> Argument {
        let (origin, func) = (self.origin, self.origin.func);
        let fits = |constant: &(Constant, AccessScope)| match (
            constant.0,
            self.origin.effects.class_of(value),
        ) {
            (Constant::Number(..), _) => true,
            (_, RefType::Class(class)) if func.kind(value) == Kind::Ref => {
                origin.is_assignable(class, ty)
            }
            _ => func.kind(value) != Kind::Ref,
        };
        let constant = self.constant(value).filter(fits);
        let load = self.origin.effects.defining_inst(value).filter(|_| constant.is_some());
        let idle_load = load.filter(|&load| self.is_idle(load));
        let is_in_place =
            self.origin.uses[value] == 1 && self.origin.effects.defining_inst(value).is_some();
        let mut move_bits = if is_range && !is_in_place { self.move_bits } else { 0 };
        let mut load_bits = idle_load.map_or(0, |load| self.share_of_load(load));
        if func.bits(value).is_some() {
            load_bits = self.origin.number_loads[value];
            // A number is either loaded into the range or moved there.
            move_bits = (move_bits - load_bits).max(0);
        }
        Argument { value, ty, constant, idle_load, near_load: None, load_bits, move_bits }
    }

    /// Walks back from the call for as long as all that has an effect is one of its own loads, in
    /// the order in which a helper makes them.
    fn find_prelude(&self, call: &mut Call, at: Place, before: &[Place]) -> Result<(), Decline> {
        let func = self.origin.func;
        let is_level = |place: Place| {
            (self.origin.may_join_lines() || func[place.1].position == func[at.1].position)
                && self.origin.share_handlers(place, at)
        };
        for &place @ (_, inst) in before.iter().rev() {
            if let Some(allocation) = call.allocation.as_ref().filter(|it| it.inst == inst) {
                return if !allocation.has_effect || is_level(place) {
                    Ok(())
                } else {
                    Err(Decline::MayInitialize)
                };
            }
            if self.boxed(inst).is_some()
                || (self.origin.effects.of(inst) - Effects::ALLOCATES).is_empty()
            {
                continue;
            }
            let earlier = &call.args[..call.prelude.last().copied().unwrap_or(call.args.len())];
            let is_loaded = |arg: &Argument| {
                arg.constant.is_some()
                    && func[inst].result == Some(arg.value)
                    && self.origin.uses[arg.value] == 1
            };
            let Some(index) = earlier.iter().position(is_loaded) else { break };
            if !self.is_idle(inst) && !is_level(place) {
                break;
            }
            call.prelude.push(index);
            call.args[index].near_load = Some((inst, func[inst].position.line));
            call.args[index].load_bits = self.share_of_load(inst);
        }
        match call.allocation {
            Some(Allocation { has_effect: true, .. }) => Err(Decline::MayInitialize),
            _ => Ok(()),
        }
    }

    fn constant(&self, value: Value) -> Option<(Constant, AccessScope)> {
        let (origin, kind) = (self.origin, self.origin.func.kind(value));
        if let Some(bits) = origin.func.bits(value) {
            return Some((Constant::Number(kind, bits), AccessScope::ANYWHERE));
        }
        let inst = self.origin.effects.defining_inst(value)?;
        let constant = match origin.func[inst].op {
            op @ (Op::ConstString(_) | Op::ConstClass(_)) => Constant::Load(op, kind),
            op @ Op::StaticGet(field) if self.constants.includes(origin, field) => {
                Constant::Load(op, kind)
            }
            _ => self.boxed(inst)?,
        };
        Some((constant, origin.reach(inst).ok()?))
    }

    fn boxed(&self, inst: Inst) -> Option<Constant> {
        let func = self.origin.func;
        let (Op::Invoke(Dispatch::Static, method), &[number]) = (func[inst].op, func.args(inst))
        else {
            return None;
        };
        let (bits, cached) =
            (func.bits(number)?, cached_boxes(&self.origin.context.program.names, method)?);
        cached.contains(&bits).then_some(Constant::Boxed(method, func.kind(number), bits))
    }

    fn is_idle(&self, load: Inst) -> bool {
        self.repeats.contains(&load)
            || self.boxed(load).is_some()
            || self.origin.effects.of(load).is_removable()
    }

    fn share_of_load(&self, load: Inst) -> Bits {
        let func = self.origin.func;
        let number =
            |&arg: &Value| Some(size::constant_units(func.bits(arg)?, func.kind(arg).width(), 0));
        let units =
            size::inst_units(func, load) + func.args(load).iter().filter_map(number).sum::<u32>();
        let uses = func[load].result.map_or(1, |result| self.origin.uses[result].max(1));
        Bits::from(units) * UNIT / Bits::from(uses)
    }
}

fn repeats(origin: &OutlineSource<'_, '_, '_>) -> FxHashSet<Inst> {
    let (program, func) = (origin.context.program, origin.func);
    let touched = |op: Op| {
        let (named, owner) = match op {
            Op::NewInstance(class) => (class, Some(class)),
            Op::StaticGet(field) | Op::StaticPut(field) | Op::InitClass(field) => {
                (program.names.field(field).class, program.resolve_field(field).map(|it| it.owner))
            }
            Op::Invoke(Dispatch::Static, method) => (
                program.names.method(method).class,
                program.resolve_method(method).map(|it| it.owner),
            ),
            _ => return None,
        };
        let owner = owner.filter(|&owner| program.is_own_class(owner));
        Some(owner.map_or(Touched::Library(op), |owner| Touched::Classes(named, owner)))
    };
    // A walk that has left the subtree of a block never returns, so its entry can be overwritten.
    let (mut known, mut repeats) = (FxHashMap::<Touched, Block>::default(), FxHashSet::default());
    for &block in origin.cfg.dominators().preorder() {
        for &inst in &func[block].insts {
            let Some(touched) = touched(func[inst].op) else { continue };
            if known.get(&touched).is_some_and(|&it| origin.cfg.dominators().dominates(it, block)) {
                repeats.insert(inst);
            } else {
                known.insert(touched, func.completion((block, inst)));
            }
        }
    }
    repeats
}
