//! The effects model: the one answer to "can this instruction go, or stand for another?"
//!
//! Running out of memory or stack is no effect. Anything else that a device might do is one, so an
//! instruction that names a class that some device lacks can throw.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::effects::{Effects, Region};
use super::java_lang::requires_non_null;
use super::summaries::{Summaries, Summary};
use crate::dex::{Access, Dispatch, FieldId, Storage, TypeId};
use crate::ir::{Cfg, Function, Inst, Op, RefType, Value, infer_classes};
use crate::program::{Member, Program};

/// All that is known of what one instruction does.
pub struct InstEffects {
    /// Provided that no `dereferenced` operand is null.
    pub effects: Effects,
    pub dereferenced: SmallVec<[Value; 2]>,
    /// What a plain load or store touches.
    pub region: Option<Region>,
    pub callee: Option<Summary>,
}

impl InstEffects {
    /// All that it may write. `None` if that is unknown, or if it may synchronize.
    pub fn written(&self) -> Option<&[Region]> {
        match (&self.region, &self.callee) {
            _ if self.effects.contains(Effects::INITIALIZES) => None,
            _ if !self.effects.contains(Effects::WRITES) => Some(&[]),
            (Some(region), _) => Some(std::slice::from_ref(region)),
            (_, callee) => callee.as_ref()?.written.as_deref(),
        }
    }
}

/// Answers questions about one function, which must not change meanwhile.
pub struct EffectsModel<'m, 'a> {
    program: &'m Program<'a>,
    func: &'m Function,
    cfg: &'m Cfg,
    /// The class that holds the code.
    host: TypeId,
    /// Without them, a call or a `new-instance` may do anything.
    summaries: Option<Summaries<'m, 'a>>,
    origins: OnceCell<SecondaryMap<Value, Option<Value>>>,
    definitions: OnceCell<SecondaryMap<Value, Option<Inst>>>,
    classes: OnceCell<SecondaryMap<Value, RefType>>,
}

impl<'m, 'a> EffectsModel<'m, 'a> {
    pub fn new(program: &'m Program<'a>, func: &'m Function, cfg: &'m Cfg) -> Self {
        let host = program.names.method(func.method).class;
        EffectsModel {
            program,
            func,
            cfg,
            host,
            summaries: None,
            origins: OnceCell::new(),
            definitions: OnceCell::new(),
            classes: OnceCell::new(),
        }
    }

    /// A model that looks into callees.
    pub fn with_summaries(summaries: Summaries<'m, 'a>, func: &'m Function, cfg: &'m Cfg) -> Self {
        let model = EffectsModel::new(summaries.definitions.program, func, cfg);
        EffectsModel { summaries: Some(summaries), ..model }
    }

    pub fn func(&self) -> &'m Function {
        self.func
    }

    /// Where a branch or a return leads is no effect here: that is the graph's business.
    pub fn of(&self, inst: Inst) -> Effects {
        match self.func[inst].op.can_throw() {
            true => self.with_null_checks(&self.inst_effects(inst)),
            false => Effects::empty(),
        }
    }

    pub fn with_null_checks(&self, inst_effects: &InstEffects) -> Effects {
        let is_safe = inst_effects.dereferenced.iter().all(|&value| self.is_never_null(value));
        inst_effects.effects | throws_unless(is_safe)
    }

    pub fn inst_effects(&self, inst: Inst) -> InstEffects {
        let (op, args) = (self.func[inst].op, self.func.args(inst));
        let (mut dereferenced, mut region, mut callee) = (SmallVec::new(), None, None);
        let effects = match op {
            _ if !op.can_throw() => Effects::empty(),
            Op::Throw => Effects::THROWS,
            Op::ConstString(_) => Effects::empty(),
            Op::ConstClass(ty) | Op::InstanceOf(ty) => throws_unless(self.can_name(ty)),
            Op::CheckCast(ty) => throws_unless(self.can_name(ty) && self.passes_cast(args[0], ty)),
            Op::ArrayLength => {
                dereferenced.push(args[0]);
                Effects::empty()
            }
            Op::Binary(..) => throws_unless(self.func.bits(args[1]).is_some_and(|bits| bits != 0)),
            Op::NewInstance(ty) if self.allocates_plain_object(inst) => {
                Effects::ALLOCATES | throws_unless(self.can_name(ty)) | self.initialization(ty)
            }
            Op::NewArray(ty) => {
                let is_valid_length = self.func.bits(args[0]).is_some_and(|length| length >= 0);
                Effects::ALLOCATES | throws_unless(is_valid_length && self.can_name(ty))
            }
            Op::FilledNewArray(ty) => Effects::ALLOCATES | throws_unless(self.can_name(ty)),
            Op::ArrayGet(storage) => {
                region = Some(Region::Elements(storage));
                Effects::READS | throws_unless(self.is_in_bounds(args[0], args[1]))
            }
            Op::ArrayPut(storage) => {
                region = Some(Region::Elements(storage));
                let fits = storage != Storage::Object || self.is_storable(args[0], args[1]);
                Effects::WRITES | throws_unless(fits && self.is_in_bounds(args[1], args[2]))
            }
            _ if let Some((member, effects)) = self.field_access(op) => {
                region = Some(Region::Field(member.id));
                dereferenced.extend(args.last().copied().filter(|_| !is_static(&member)));
                effects
            }
            Op::Invoke(dispatch, _) if let Some((summary, effects)) = self.call(inst) => {
                let is_checked = |index| {
                    summary.dereferenced.contains(index) || (index == 0 && dispatch.has_receiver())
                };
                dereferenced
                    .extend((0..args.len()).filter(|&it| is_checked(it)).map(|it| args[it]));
                callee = Some(summary);
                effects
            }
            _ => Effects::all(),
        };
        InstEffects { effects, dereferenced, region, callee }
    }

    /// Whether the instruction makes an object that does nothing of itself, as one with a finalizer
    /// does, and that the runtime does not treat specially, as it does a `Reference`.
    pub fn allocates_plain_object(&self, inst: Inst) -> bool {
        match self.func[inst].op {
            Op::NewInstance(ty) => {
                self.summaries.is_some_and(|it| it.definitions.has_plain_instances(ty))
            }
            op => matches!(op, Op::NewArray(_) | Op::FilledNewArray(_)),
        }
    }

    /// The object of this function's making that is all that a store or a constructor writes to.
    pub fn filled_object(&self, inst: Inst, inst_effects: &InstEffects) -> Option<Value> {
        let object = match (self.func[inst].op, self.func.args(inst)) {
            (Op::InstancePut(_) | Op::ArrayPut(_), args) if inst_effects.region.is_some() => {
                args[1]
            }
            (_, args) if inst_effects.callee.as_ref()?.stores.is_some() => args[0],
            _ => return None,
        };
        let origin = self.origin(object);
        self.allocates_plain_object(self.defining_inst(origin)?).then_some(origin)
    }

    /// Whether the instruction's result is its first operand under another name.
    pub fn renames(&self, inst: Inst) -> bool {
        let op = self.func[inst].op;
        matches!(op, Op::Copy | Op::CheckCast(_)) || requires_non_null(&self.program.names, op)
    }

    /// The value under its first name.
    pub fn origin(&self, value: Value) -> Value {
        let find = || {
            let mut origins = SecondaryMap::<Value, Option<Value>>::new();
            for &inst in self.cfg.order().iter().flat_map(|&block| &self.func[block].insts) {
                if let Some(result) = self.func[inst].result.filter(|_| self.renames(inst)) {
                    let operand = self.func.args(inst)[0];
                    origins[result] = origins[operand].or(Some(operand));
                }
            }
            origins
        };
        self.origins.get_or_init(find)[value].unwrap_or(value)
    }

    pub fn is_never_null(&self, value: Value) -> bool {
        let is_object = |value| {
            self.func.receiver() == Some(value)
                || self.definition(value).is_some_and(Op::gives_object)
        };
        is_object(value) || is_object(self.origin(value))
    }

    /// The class of an object that this function has made.
    pub fn exact_class(&self, value: Value) -> Option<TypeId> {
        match self.definition(self.origin(value))? {
            Op::NewInstance(ty) | Op::NewArray(ty) | Op::FilledNewArray(ty) => Some(ty),
            _ => None,
        }
    }

    /// The length of an array that this function has made, if that is a constant.
    pub fn array_length(&self, array: Value) -> Option<i64> {
        let inst = self.defining_inst(self.origin(array))?;
        match (self.func[inst].op, self.func.args(inst)) {
            (Op::NewArray(_), &[length]) => self.func.bits(length),
            (Op::FilledNewArray(_), elements) => Some(elements.len() as i64),
            _ => None,
        }
    }

    pub fn class_of(&self, value: Value) -> RefType {
        self.classes.get_or_init(|| infer_classes(&self.program.names, self.func, self.cfg))[value]
    }

    pub fn passes_cast(&self, value: Value, ty: TypeId) -> bool {
        match self.class_of(value) {
            RefType::Null => self.func.bits(value).is_some(),
            // ART lets any object stand where an interface is declared, so only a cast proves one.
            RefType::Class(declared) => {
                let is_proven = self.program.is_interface(self.program.element(declared))
                    != Some(true)
                    || matches!(self.definition(value), Some(Op::CheckCast(_)));
                is_proven && self.program.is_always_subtype(declared, ty)
            }
            RefType::Mixed => false,
        }
    }

    pub fn defining_inst(&self, value: Value) -> Option<Inst> {
        self.definitions.get_or_init(|| self.func.definitions())[value]
    }

    fn definition(&self, value: Value) -> Option<Op> {
        self.defining_inst(value).map(|inst| self.func[inst].op)
    }

    fn is_in_bounds(&self, array: Value, index: Value) -> bool {
        let index = self.func.bits(index);
        index.is_some_and(|it| self.array_length(array).is_some_and(|end| (0..end).contains(&it)))
    }

    /// Whether the array is sure to take the reference as an element.
    fn is_storable(&self, value: Value, array: Value) -> bool {
        let element = self.exact_class(array).and_then(|it| self.program.names.component(it));
        element.is_some_and(|it| it == TypeId::OBJECT || self.passes_cast(value, it))
    }

    fn can_name(&self, ty: TypeId) -> bool {
        self.program.can_name(self.host, ty)
    }

    /// For a legal access to a field of the program that is not volatile: the field, and the effects.
    fn field_access(&self, op: Op) -> Option<(Member<FieldId>, Effects)> {
        let (field, staticness, effects) = match op {
            Op::InstanceGet(field) => (field, Access::empty(), Effects::READS),
            Op::InstancePut(field) => (field, Access::empty(), Effects::WRITES),
            Op::StaticGet(field) => (field, Access::STATIC, Effects::READS),
            Op::StaticPut(field) => (field, Access::STATIC, Effects::WRITES),
            Op::InitClass(field) => (field, Access::STATIC, Effects::empty()),
            _ => return None,
        };
        let (member, named) = (self.program.resolve_field(field)?, self.program.names.field(field));
        let always_links = self.can_name(named.class);
        let is_locked = member.access.contains(Access::FINAL) && member.owner != self.host;
        // So one access to a field that completes shows that any other links.
        let is_plain = (always_links || named.class == member.owner)
            && !member.in_library
            && member.access & (Access::STATIC | Access::VOLATILE) == staticness
            && self.program.can_access_member(self.host, &member)
            && !(is_locked && effects == Effects::WRITES);
        let initialization =
            if is_static(&member) { self.initialization(member.owner) } else { Effects::empty() };
        is_plain.then(|| (member, effects | throws_unless(always_links) | initialization))
    }

    /// The callee's summary, and its effects with those of the call itself.
    fn call(&self, inst: Inst) -> Option<(Summary, Effects)> {
        let (summaries, op) = (self.summaries?, self.func[inst].op);
        let Op::Invoke(dispatch, method) = op else { return None };
        let named = self.program.names.method(method).class;
        let is_dispatched = matches!(dispatch, Dispatch::Virtual | Dispatch::Interface);
        let exact = if is_dispatched { self.exact_class(self.func.args(inst)[0]) } else { None };
        let summary = summaries.of_call(self.host, op, exact)?;
        let own = match dispatch {
            Dispatch::Static if summaries.definitions.class(named).is_some() => {
                self.initialization(self.program.resolve_method(method)?.owner)
            }
            // To the verifier, even an empty constructor changes its object.
            _ if op.is_constructor_call(&self.program.names) => Effects::WRITES,
            // The receiver may not implement the interface.
            Dispatch::Interface => throws_unless(exact.is_some()),
            _ => Effects::empty(),
        };
        let effects = summary.effects | own;
        Some((summary, effects))
    }

    fn initialization(&self, class: TypeId) -> Effects {
        let is_silent =
            self.program.initialization_is_unobservable(class, self.host, !self.func.has_receiver);
        if is_silent { Effects::empty() } else { Effects::INITIALIZES }
    }
}

pub(super) fn throws_unless(is_safe: bool) -> Effects {
    if is_safe { Effects::empty() } else { Effects::THROWS }
}

pub(super) fn is_static(field: &Member<FieldId>) -> bool {
    field.access.contains(Access::STATIC)
}
