//! What instructions do to virtual objects. One that is not understood here needs real ones.

use smallvec::{SmallVec, smallvec};

use super::flow::Flow;
use super::rewrite::{NewInst, Operand};
use super::sites::Site;
use super::state::{Content, Name, Object, State};
use crate::analysis::effects::{Effects, Region};
use crate::analysis::fit::Declared;
use crate::analysis::intrinsics::Intrinsic;
use crate::analysis::summaries::Source;
use crate::dex::{ArrayData, FieldId, TypeId};
use crate::ir::{Inst, Kind, Op, RefType, Value};
use crate::transform::Decline;

/// A slot, what is put there, and where that comes from.
type Store = (usize, Content, Operand);

impl Flow<'_, '_, '_, '_> {
    /// Starts a virtual object. Fails if its first contents cannot stand for their loads.
    pub fn allocate(&mut self, state: &mut State, number: usize) -> bool {
        let (func, site) = (self.analysis.func, &self.analysis.sites[number]);
        let op = func[site.inst].op;
        let given = if matches!(op, Op::NewArray(_)) { &[] } else { func.args(site.inst) };
        let first = |slot: usize| match given.get(slot) {
            Some(&value) => self.prepare_store(state, site, slot, value),
            None => Some((slot, Content::Constant(0), Operand::Constant(self.kind(site, slot), 0))),
        };
        let Some(stores) = (0..site.slots.len()).map(first).collect::<Option<Vec<Store>>>() else {
            let fate = self.outcome.fates.of(number);
            (fate.materializations, fate.anchor) = (1, Some(Decline::Unproven));
            return false;
        };
        let name = Name { block: site.block, number };
        assert!(!state.has(name), "an object that outlives a turn of a loop is merged at its head");
        let maker = Some(op).filter(|op| !matches!(op, Op::NewInstance(_)));
        let contents = smallvec![Content::Varying; stores.len()];
        state.objects.push(Object { name, site: number, maker, contents });
        self.alias(state, site.inst, name);
        self.store(state, site.inst, name, &stores);
        match site.initializer {
            Some(field) => self.outcome.rewrite.initializers.push((site.inst, field)),
            None => _ = self.outcome.rewrite.removed.insert(site.inst),
        }
        if self.catches_errors_of(site.block, site.inst) {
            self.outcome.fates.of(number).anchor = Some(Decline::DifferentHandlers);
        }
        true
    }

    /// Whether the instruction works on a virtual object, and goes.
    pub fn fold(&mut self, state: &mut State, inst: Inst) -> bool {
        let is_folded = match self.analysis.func[inst].op {
            Op::InstanceOf(ty) => self.test_type(state, inst, ty).is_some(),
            _ => !state.aliases.is_empty() && self.try_fold(state, inst).is_some(),
        };
        if is_folded {
            self.outcome.rewrite.removed.insert(inst);
        }
        is_folded
    }

    /// The index of the successor that a branch takes, if that is known.
    pub fn decide(&self, state: &State, terminator: Inst) -> Option<usize> {
        let func = self.analysis.func;
        let (Op::If(condition), &[left, right]) = (func[terminator].op, func.args(terminator))
        else {
            return func.taken_successor(terminator, |value| self.bits(value));
        };
        let [a, b] = [left, right].map(|value| state.name_of(value));
        if a.is_none() && b.is_none() {
            return func.taken_successor(terminator, |value| self.bits(value));
        }
        // Boxes of equal values may be one object, which the library keeps.
        let may_be_box = |value| match state.name_of(value) {
            Some(name) => self.analysis.sites[state.object(name).site].is_box,
            None => self.bits(value).is_none(),
        };
        let is_known = a == b || !(may_be_box(left) && may_be_box(right));
        is_known.then(|| usize::from(!condition.holds(0, i64::from(a != b))))
    }

    /// Changes nothing unless it succeeds.
    fn try_fold(&mut self, state: &mut State, inst: Inst) -> Option<()> {
        let analysis = self.analysis;
        let (func, program) = (analysis.func, analysis.context.program);
        let (op, args) = (func[inst].op, func.args(inst));
        let null_checks = analysis.context.null_checks();
        let name = state.name_of(*args.get(null_checks.proves_object(op).unwrap_or(0))?)?;
        let number = state.object(name).site;
        let site = &analysis.sites[number];
        if analysis.log.guess(inst).is_some_and(|shape| shape != site.shape()) {
            return None;
        }
        match (op, Intrinsic::of(&program.names, op)) {
            (Op::Copy, _) => self.alias(state, inst, name),
            (Op::CheckCast(ty), _)
                if program.can_name(self.host(), ty)
                    && analysis.fit.class_suits(site.class, ty) =>
            {
                self.alias(state, inst, name);
            }
            (_, Some(Intrinsic::RequireNonNull))
                if analysis.fit.class_suits(site.class, TypeId::OBJECT) =>
            {
                self.alias(state, inst, name);
            }
            (Op::ArrayLength, _) => self.give_constant(inst, site.slots.len() as i64),
            (Op::InstanceGet(_) | Op::ArrayGet(_), _) => {
                self.load(state, inst, name, self.slot(site, inst)?)?;
            }
            (Op::InstancePut(_) | Op::ArrayPut(_), _) => {
                let store = self.prepare_store(state, site, self.slot(site, inst)?, args[0])?;
                self.store(state, inst, name, &[store]);
            }
            (Op::FillArrayData(data), _) => {
                let ArrayData { width, bytes } = &func.data[data];
                let elements = bytes.chunks((*width).into()).enumerate().map(|(slot, bytes)| {
                    let is_signed =
                        !matches!(program.names.letter(site.slots.get(slot)?.ty), b'Z' | b'C');
                    self.prepare_constant(site, slot, element(bytes, is_signed))
                });
                let stores = elements.collect::<Option<Vec<Store>>>()?;
                self.store(state, inst, name, &stores);
            }
            // No other thread can ask for this lock, unless the object escapes somewhere.
            (Op::MonitorEnter | Op::MonitorExit, _) if !site.is_box => {
                self.outcome.fates.of(number).anchor = Some(Decline::Monitors);
            }
            (_, Some(Intrinsic::GetClass)) => {
                let (op, position) = (Op::ConstClass(site.class), func[inst].position);
                let step = |it| NewInst {
                    op,
                    args: smallvec![],
                    result: Some(Operand::Value(it)),
                    position,
                };
                self.emit(inst, func[inst].result.map(step));
            }
            (Op::Invoke(_, method), Some(Intrinsic::Unbox)) if site.is_box => {
                let returns = program.names.proto(program.names.method(method).proto).returns;
                (returns == site.slots[0].ty).then(|| self.load(state, inst, name, 0))??;
            }
            _ if op.is_constructor_call(&program.names) => self.construct(state, inst, name)?,
            _ if null_checks.is_silent_call(func, inst) => {}
            _ => return None,
        }
        Some(())
    }

    /// A real object's test folds too: its path must not lead back to those of virtual ones.
    fn test_type(&mut self, state: &State, test: Inst, ty: TypeId) -> Option<()> {
        let (func, program) = (self.analysis.func, self.analysis.context.program);
        let object = func.args(test)[0];
        let class = match state.name_of(object) {
            Some(name) => self.analysis.sites[state.object(name).site].class,
            None => *self.classes.get(&object)?,
        };
        let is_instance = program.is_always_subtype(class, ty);
        let is_known =
            is_instance || program.is_never_instance(class, ty) || program.are_disjoint(class, ty);
        (is_known && program.can_name(self.host(), ty))
            .then(|| self.give_constant(test, is_instance.into()))
    }

    fn construct(&mut self, state: &mut State, call: Inst, name: Name) -> Option<()> {
        let analysis = self.analysis;
        let (func, site) = (analysis.func, &analysis.sites[state.object(name).site]);
        let prepare = |&(field, source): &(FieldId, Source)| {
            let slot = site.slots.iter().position(|slot| slot.field == Some(field))?;
            match source {
                Source::Operand(index) => {
                    self.prepare_store(state, site, slot, func.args(call)[index])
                }
                Source::Constant(bits) => self.prepare_constant(site, slot, bits),
            }
        };
        let stores = analysis.model.inst_effects(call).callee?.stores?;
        let stores = stores.iter().map(prepare).collect::<Option<Vec<Store>>>()?;
        self.store(state, call, name, &stores);
        state.object_mut(name).maker = Some(func[call].op);
        Some(())
    }

    /// The slot that a load or a store names, if it is sure to get there without an exception.
    fn slot(&self, site: &Site, inst: Inst) -> Option<usize> {
        let analysis = self.analysis;
        let field = match analysis.func[inst].op {
            Op::InstanceGet(id) | Op::InstancePut(id) if analysis.log.inlinee(inst).is_some() => {
                analysis.context.program.resolve_field(id)?.id
            }
            Op::InstanceGet(_) | Op::InstancePut(_) => {
                let inst_effects = analysis.model.inst_effects(inst);
                let Some(Region::Field(field)) = inst_effects.region else { return None };
                (!inst_effects.effects.contains(Effects::THROWS)).then_some(field)?
            }
            _ => {
                let index = usize::try_from(self.bits(*analysis.func.args(inst).last()?)?).ok();
                return index.filter(|&index| index < site.slots.len());
            }
        };
        site.slots.iter().position(|slot| slot.field == Some(field))
    }

    fn load(&mut self, state: &mut State, inst: Inst, name: Name, slot: usize) -> Option<()> {
        let analysis = self.analysis;
        let Some(result) = analysis.func[inst].result else { return Some(()) };
        let (object, names) = (state.object(name), &analysis.context.program.names);
        let site = &analysis.sites[object.site];
        let declared = Declared::of(names, site.slots[slot].ty);
        // An array may be read as one of a supertype.
        if let Declared::Class(own) = declared
            && !matches!(analysis.model.class_of(result),
                RefType::Class(seen) if analysis.fit.class_suits(own, seen))
        {
            return None;
        }
        match object.contents[slot] {
            Content::Virtual(held) => self.alias(state, inst, held),
            Content::Constant(bits) if !analysis.fit.constant_suits(bits, declared) => return None,
            Content::Constant(bits) => self.give_constant(inst, bits),
            Content::Varying => {
                let variable = Operand::Slot(name, slot, self.kind(site, slot));
                self.emit(inst, [NewInst::copy(Operand::Value(result), variable)]);
            }
        }
        Some(())
    }

    /// `None` if the value cannot stand for the slot's loads, or if an array might refuse it.
    fn prepare_store(
        &self,
        state: &State,
        site: &Site,
        slot: usize,
        value: Value,
    ) -> Option<Store> {
        let (analysis, ty) = (self.analysis, site.slots[slot].ty);
        if let Some(bits) = self.bits(value) {
            return self.prepare_constant(site, slot, bits);
        }
        if let Some(held) = state.name_of(value) {
            let class = analysis.sites[state.object(held).site].class;
            let store = (slot, Content::Virtual(held), Operand::Value(value));
            return analysis.fit.class_suits(class, ty).then_some(store);
        }
        let declared = Declared::of(&analysis.context.program.names, ty);
        let is_checked = site.slots[slot].field.is_none()
            && matches!(declared, Declared::Class(class) if class != TypeId::OBJECT);
        let fits = analysis.fit.suits(value, declared)
            && (!is_checked || analysis.model.passes_cast(value, ty));
        fits.then_some((slot, Content::Varying, Operand::Value(value)))
    }

    fn prepare_constant(&self, site: &Site, slot: usize, bits: i64) -> Option<Store> {
        let (kind, names) = (self.kind(site, slot), &self.analysis.context.program.names);
        let declared = Declared::of(names, site.slots[slot].ty);
        let fits = kind == Kind::Ref || self.analysis.fit.constant_suits(bits, declared);
        fits.then_some((slot, Content::Constant(bits), Operand::Constant(kind, bits)))
    }

    fn store(&mut self, state: &mut State, inst: Inst, name: Name, stores: &[Store]) {
        let object = state.object_mut(name);
        let site = &self.analysis.sites[object.site];
        let mut steps = SmallVec::<[NewInst; 2]>::new();
        for &(slot, content, source) in stores {
            object.contents[slot] = content;
            if content.name().is_none() {
                steps.push(NewInst::copy(Operand::Slot(name, slot, self.kind(site, slot)), source));
            }
        }
        self.emit(inst, steps);
    }

    fn alias(&self, state: &mut State, inst: Inst, name: Name) {
        state.aliases.extend(self.analysis.func[inst].result.map(|result| (result, name)));
    }

    fn give_constant(&mut self, inst: Inst, bits: i64) {
        let func = self.analysis.func;
        if let Some(result) = func[inst].result {
            self.constants.insert(result, bits);
            let constant = Operand::Constant(func.kind(result), bits);
            self.emit(inst, [NewInst::copy(Operand::Value(result), constant)]);
        }
    }

    fn emit(&mut self, inst: Inst, steps: impl IntoIterator<Item = NewInst>) {
        self.outcome.rewrite.ahead.entry(inst).or_default().extend(steps);
    }

    pub fn kind(&self, site: &Site, slot: usize) -> Kind {
        Kind::of(&self.analysis.context.program.names, site.slots[slot].ty).unwrap_or(Kind::Int)
    }
}

/// The bits of an element of an array literal, as a constant has them.
fn element(bytes: &[u8], is_signed: bool) -> i64 {
    let is_negative = is_signed && bytes.last().is_some_and(|&top| top >= 0x80);
    bytes.iter().rev().fold(-i64::from(is_negative), |bits, &byte| bits << 8 | i64::from(byte))
}
