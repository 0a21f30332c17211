//! Makes a method's summary from its code.

use std::sync::Arc;

use super::effects::{Effects, Region};
use super::effects_model::EffectsModel;
use super::escape::{Exposure, exposure};
use super::lifting::lift;
use super::summaries::{Source, Summaries, Summary};
use crate::dex::{FieldId, Method, StringId};
use crate::ir::{Cfg, Function, Op, Value};

impl<'a> Summaries<'_, 'a> {
    pub(super) fn summarize(self, method: &Method<'a>) -> Option<Summary> {
        let program = self.definitions.program;
        let func = lift(program, method)?;
        if func.params.len() > u64::BITS as usize {
            return None;
        }
        let cfg = Cfg::of(&func);
        let effects = EffectsModel::with_summaries(self, &func, &cfg);
        let mut summary = Summary::of_code(&func, &cfg, &effects);
        if program.names.method(method.id).name == StringId::INIT {
            summary.stores = trivial_stores(&func, &effects);
        }
        Some(summary)
    }
}

impl Summary {
    fn of_code(func: &Function, cfg: &Cfg, effects: &EffectsModel<'_, '_>) -> Summary {
        let mut summary = Summary::of_nothing();
        let parameter = |value| func.params.iter().position(|&it| it == effects.origin(value));
        for inst in func.insts() {
            let inst_effects = effects.inst_effects(inst);
            let mut own = inst_effects.effects;
            for &value in inst_effects.dereferenced.iter().filter(|&&it| !effects.is_never_null(it))
            {
                match parameter(value) {
                    Some(index) => summary.dereferenced.insert(index),
                    None => own |= Effects::THROWS,
                }
            }
            if effects.filled_object(inst, &inst_effects).is_some() {
                own -= Effects::WRITES;
            } else {
                summary.add_written(inst_effects.written());
            }
            summary.effects |= own;
            for (operand, &value) in func.args(inst).iter().enumerate() {
                if exposure(effects, inst, &inst_effects, operand) == Exposure::Escapes {
                    parameter(value).inspect(|&index| summary.escaping.insert(index));
                }
            }
        }
        for input in func.phis().flat_map(|phi| &phi.inputs) {
            parameter(input.1).inspect(|&index| summary.escaping.insert(index));
        }
        if cfg.has_loop() {
            summary.effects |= Effects::LOOPS;
        }
        summary.is_factory = returns_new_object(func, effects);
        summary
    }
}

fn returns_new_object(func: &Function, effects: &EffectsModel<'_, '_>) -> bool {
    let is_new = |value: Value| {
        effects.defining_inst(effects.origin(value)).is_some_and(|inst| {
            effects.allocates_plain_object(inst)
                || effects.inst_effects(inst).callee.is_some_and(|callee| callee.is_factory)
        })
    };
    let returns = func.insts().filter(|&inst| func[inst].op == Op::Return);
    returns.flat_map(|inst| func.args(inst)).any(|&value| {
        let phi = func.phis().find(|phi| phi.result == value);
        is_new(value) || phi.is_some_and(|phi| phi.inputs.iter().any(|input| is_new(input.1)))
    })
}

/// `None` unless the constructor is trivial.
fn trivial_stores(
    func: &Function,
    effects: &EffectsModel<'_, '_>,
) -> Option<Arc<[(FieldId, Source)]>> {
    let this = func.receiver()?;
    let source = |value: Value| match func.bits(value) {
        Some(bits) => Some(Source::Constant(bits)),
        None => func.params.iter().position(|&it| it == value && it != this).map(Source::Operand),
    };
    let mut stores: Vec<(FieldId, Source)> = Vec::new();
    let mut store = |field, source| {
        stores.retain(|it| it.0 != field);
        stores.push((field, source));
    };
    for &inst in &func[func.entry].insts {
        let inst_effects = effects.inst_effects(inst);
        match (func[inst].op, func.args(inst), inst_effects.region) {
            _ if inst_effects.effects.contains(Effects::THROWS) => return None,
            (Op::Return, ..) => return Some(stores.into()),
            (Op::InstancePut(_), &[value, object], Some(Region::Field(field)))
                if object == this =>
            {
                store(field, source(value)?);
            }
            (Op::Invoke(..), args @ &[object, ..], _) if object == this => {
                for &(field, inner) in inst_effects.callee?.stores?.iter() {
                    match inner {
                        Source::Operand(index) => store(field, source(args[index])?),
                        constant => store(field, constant),
                    }
                }
            }
            _ => return None,
        }
    }
    None
}
