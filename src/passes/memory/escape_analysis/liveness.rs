//! Which values that may name an object are live in each block.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::sites::Site;
use crate::analysis::effects_model::EffectsModel;
use crate::ir::{Block, Cfg, Kind, Op, Value};

pub type LiveValues = SecondaryMap<Block, SmallVec<[Value; 2]>>;

/// Bounds the number of values times the number of blocks.
const MAX_WORK: usize = 1 << 18;

/// For each block, the values that may name a virtual object and are live at its start, apart from
/// its own phis. `None` if that is too much work.
pub fn live_values(model: &EffectsModel<'_, '_>, cfg: &Cfg, sites: &[Site]) -> Option<LiveValues> {
    let func = model.func();
    // Only these can name one. Liveness is cheap for the many that turn out not to.
    let mut homes: SecondaryMap<Value, Option<Block>> = func.value_map(None);
    for site in sites {
        func[site.inst].result.inspect(|&object| homes[object] = Some(site.block));
    }
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for (block, inst) in func.placed_insts() {
        let is_load = matches!(func[inst].op, Op::InstanceGet(_) | Op::ArrayGet(_));
        if let Some(result) = func[inst].result.filter(|_| is_load || model.renames(inst)) {
            homes[result] = Some(block);
        }
        uses.extend(func.args(inst).iter().map(|&value| (value, block)));
    }
    for block in func.blocks() {
        for phi in &func[block].phis {
            homes[phi.result] = Some(block);
            uses.extend(phi.inputs.iter().map(|&(pred, value)| (value, pred)));
        }
    }
    uses.retain(|&(value, block)| {
        func.kind(value) == Kind::Ref && homes[value].is_some_and(|home| home != block)
    });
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
