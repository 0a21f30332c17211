//! The one notion of "escaped here", for summaries, `load-store` and `escape-analysis`.
//!
//! An object that a method has made is *private* until an instruction lets it escape. No other
//! thread, callee or class initializer can reach a private object, and no value but the
//! allocation's result and the casts of that can name it.

use cranelift_entity::SecondaryMap;

use super::effects_model::{EffectsModel, InstEffects};
use crate::ir::{Block, Cfg, Function, Inst, Op, Value};

/// What an instruction does with an object that is one of its operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Exposure {
    /// It reads, writes, locks, tests or renames the object, in plain sight.
    Inspects,
    /// It may read and write any part of the object, but has let go of it when it ends.
    Lends,
    /// The object may be reached some other way from now on. So may one that enters a phi.
    Escapes,
}

/// `inst_effects` is the instruction's own.
pub fn exposure(
    effects: &EffectsModel<'_, '_>,
    inst: Inst,
    inst_effects: &InstEffects,
    operand: usize,
) -> Exposure {
    match (effects.func()[inst].op, operand) {
        (_, 0) if effects.renames(inst) => Exposure::Inspects,
        (Op::ArrayLength | Op::InstanceOf(_) | Op::If(_), _) => Exposure::Inspects,
        (Op::MonitorEnter | Op::MonitorExit, _) => Exposure::Inspects,
        (Op::InstanceGet(_) | Op::ArrayGet(_) | Op::FillArrayData(_), _)
        | (Op::InstancePut(_) | Op::ArrayPut(_), 1..) => {
            if inst_effects.region.is_some() {
                Exposure::Inspects
            } else {
                Exposure::Lends
            }
        }
        _ if inst_effects.callee.as_ref().is_some_and(|it| !it.escaping.contains(operand)) => {
            Exposure::Lends
        }
        _ => Exposure::Escapes,
    }
}

/// A set of a function's allocations. Those past the 64th count as escaped from the start.
pub type Objects = u64;

/// Where each allocation's latest object is private, whatever path has led there. By default none is.
#[derive(Default)]
pub struct Escapes {
    objects: SecondaryMap<Value, Objects>,
    sights: SecondaryMap<Inst, Sight>,
    merged: SecondaryMap<Block, Objects>,
}

/// What one instruction can see.
#[derive(Clone, Copy, Default)]
pub struct Sight {
    /// The objects that are still private once it has its operands.
    pub private: Objects,
    /// Those that it lends or lets escape.
    pub exposed: Objects,
    escaping: Objects,
}

impl Escapes {
    pub fn new(func: &Function, cfg: &Cfg, effects: &EffectsModel<'_, '_>) -> Escapes {
        let mut escapes = Escapes::default();
        let allocations = func.insts().filter(|&inst| effects.allocates_plain_object(inst));
        let mut count = 0;
        for object in allocations.filter_map(|inst| func[inst].result).take(Objects::BITS as usize)
        {
            escapes.objects[object] = 1 << count;
            count += 1;
        }
        if count > 0 {
            escapes.sights.resize(func.size());
            escapes.find_exposures(func, effects);
            escapes.propagate(func, cfg);
        }
        escapes
    }

    /// The set that has just this object, if the value is the result of an allocation.
    pub fn object(&self, origin: Value) -> Objects {
        self.objects[origin]
    }

    pub fn at(&self, inst: Inst) -> Sight {
        self.sights[inst]
    }

    /// The objects that escape into the block's phis.
    pub fn merged_at(&self, block: Block) -> Objects {
        self.merged[block]
    }

    fn find_exposures(&mut self, func: &Function, effects: &EffectsModel<'_, '_>) {
        let object = |value| self.objects[effects.origin(value)];
        for block in func.blocks() {
            for input in func[block].phis.iter().flat_map(|phi| &phi.inputs) {
                self.merged[block] |= object(input.1);
            }
        }
        for inst in func.insts().filter(|&it| func.args(it).iter().any(|&arg| object(arg) != 0)) {
            let (inst_effects, sight) = (effects.inst_effects(inst), &mut self.sights[inst]);
            for (operand, &value) in func.args(inst).iter().enumerate() {
                match exposure(effects, inst, &inst_effects, operand) {
                    Exposure::Inspects => continue,
                    Exposure::Lends => {}
                    Exposure::Escapes => sight.escaping |= object(value),
                }
                sight.exposed |= object(value);
            }
        }
    }

    fn propagate(&mut self, func: &Function, cfg: &Cfg) {
        let mut at_end = func.block_map(Objects::MAX);
        for _ in 0..super::MAX_SWEEPS {
            let mut is_stable = true;
            for &block in cfg.order() {
                let start = if block == func.entry { 0 } else { !self.merged[block] };
                let mut private = cfg.preds(block).iter().fold(start, |all, &it| all & at_end[it]);
                for &inst in &func[block].insts {
                    private &= !self.sights[inst].escaping;
                    self.sights[inst].private = private;
                    private |= func[inst].result.map_or(0, |result| self.objects[result]);
                }
                is_stable &= std::mem::replace(&mut at_end[block], private) == private;
            }
            if is_stable || !cfg.has_loop() {
                return;
            }
        }
        self.sights.values_mut().for_each(|sight| sight.private = 0);
    }
}
