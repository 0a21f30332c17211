//! Which values that may name an object are live in each block.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::sites::Site;
use crate::analysis::MAX_SWEEPS;
use crate::analysis::effects_model::EffectsModel;
use crate::ir::{Block, Cfg, Kind, Op, Value};

pub type LiveValues = SecondaryMap<Block, SmallVec<[Value; 2]>>;

/// Bounds the number of values times the number of blocks.
const MAX_WORK: usize = 1 << 18;

/// For each block, the values that may name a virtual object and are live at its start, apart from
/// its own phis. `None` if that is too much work.
pub fn live_values(model: &EffectsModel<'_, '_>, cfg: &Cfg, sites: &[Site]) -> Option<LiveValues> {
    let func = model.func();
    let homes = candidates(model, cfg, sites);
    let mut uses: Vec<(Value, Block)> = Vec::new();
    let mut note = |value: Value, block| {
        if homes[value].is_some_and(|home| home != block) {
            uses.push((value, block));
        }
    };
    for (block, inst) in func.placed_insts() {
        func.args(inst).iter().for_each(|&value| note(value, block));
    }
    func.phis().flat_map(|phi| &phi.inputs).for_each(|&(pred, value)| note(value, pred));
    uses.sort_unstable();

    let (mut live, mut work, mut budget) = (LiveValues::new(), Vec::new(), MAX_WORK);
    for (value, block) in uses {
        work.push(block);
        while let Some(block) = work.pop() {
            if homes[value] != Some(block) && live[block].last() != Some(&value) {
                budget = budget.checked_sub(1)?;
                live[block].push(value);
                work.extend(cfg.preds(block));
            }
        }
    }
    Some(live)
}

/// The block that defines each value which may name a virtual object: the result of a site, and what
/// is merged, renamed or loaded from such a value.
fn candidates(
    model: &EffectsModel<'_, '_>,
    cfg: &Cfg,
    sites: &[Site],
) -> SecondaryMap<Value, Option<Block>> {
    let func = model.func();
    let mut homes = func.value_map(None);
    for site in sites {
        func[site.inst].result.inspect(|&object| homes[object] = Some(site.block));
    }
    for sweep in 0.. {
        let mut has_grown = false;
        for &block in cfg.order() {
            for phi in &func[block].phis {
                // Past the limit all phis count, so that this ends.
                if sweep >= MAX_SWEEPS || phi.inputs.iter().any(|input| homes[input.1].is_some()) {
                    has_grown |= homes[phi.result].replace(block).is_none();
                }
            }
            for &inst in &func[block].insts {
                if let (Some(result), Some(&first)) = (func[inst].result, func.args(inst).first())
                    && homes[first].is_some()
                    && func.kind(result) == Kind::Ref
                    && (matches!(func[inst].op, Op::InstanceGet(_) | Op::ArrayGet(_))
                        || model.renames(inst))
                {
                    has_grown |= homes[result].replace(block).is_none();
                }
            }
        }
        if !cfg.has_loop() || !has_grown {
            break;
        }
    }
    homes
}
