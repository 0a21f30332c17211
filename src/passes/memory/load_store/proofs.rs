//! What an instruction that has completed says of those that it dominates: its object is not null,
//! its index is in bounds, and its class is initialized.

use rustc_hash::FxHashMap;

use crate::analysis::effects::{Effects, Region};
use crate::analysis::effects_model::{EffectsModel, InstEffects};
use crate::dex::{Names, Storage, TypeId};
use crate::ir::{Block, Dominators, Inst, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Proof {
    NotNull(Value),
    InBounds(Value, Value),
    /// Or this very thread is initializing it.
    Initialized(TypeId),
}

/// Is shown the instructions in the order of [`Dominators::preorder`].
pub struct Proofs<'p> {
    dominators: &'p Dominators,
    /// The block from which on each holds. The walk never returns to a subtree that it has left.
    from: FxHashMap<Proof, Block>,
}

impl<'p> Proofs<'p> {
    pub fn new(dominators: &'p Dominators) -> Self {
        Proofs { dominators, from: FxHashMap::default() }
    }

    /// Leaves in `inst_effects` all that the instruction can still do here, null checks included.
    pub fn refine(
        &mut self,
        names: &Names<'_>,
        model: &EffectsModel<'_, '_>,
        (block, inst): (Block, Inst),
        inst_effects: &mut InstEffects,
    ) {
        let func = model.func();
        let (op, args) = (func[inst].op, func.args(inst));
        let not_null = |value| Proof::NotNull(model.origin(value));
        let is_object = |&it: &Value| model.is_never_null(it) || self.holds(not_null(it), block);
        if !inst_effects.dereferenced.iter().all(is_object) {
            inst_effects.effects |= Effects::THROWS;
        }
        let (proof, settles) = match (op, inst_effects.region, args) {
            (_, Some(Region::Elements(_)), &[.., array, index]) => {
                let checks_class = op == Op::ArrayPut(Storage::Object);
                let settles = if checks_class { Effects::empty() } else { Effects::THROWS };
                (Proof::InBounds(model.origin(array), index), settles)
            }
            _ if let Some(operand) = op.dereferences() => {
                (not_null(args[operand]), Effects::empty())
            }
            (_, Some(Region::Field(field)), _) => {
                (Proof::Initialized(names.field(field).class), Effects::INITIALIZES)
            }
            _ => return,
        };
        if self.holds(proof, block) {
            inst_effects.effects -= settles;
        } else {
            let is_guarded = func.guarded(block) == Some(inst);
            self.from.insert(proof, if is_guarded { func[block].succs[0] } else { block });
        }
    }

    fn holds(&self, proof: Proof, block: Block) -> bool {
        self.from.get(&proof).is_some_and(|&from| self.dominators.dominates(from, block))
    }
}
