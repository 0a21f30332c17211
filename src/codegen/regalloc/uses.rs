//! Where each value is read.

use super::regions::{Point, before, during};
use crate::analysis::multimap::Multimap;
use crate::codegen::select::{Selected, Shape};
use crate::ir::Value;

#[derive(Clone, Copy)]
pub struct Use {
    /// The last point at which the value must be in its own register for this use.
    pub point: Point,
    /// Which operand of the step it is; `None` for a phi's input.
    pub operand: Option<u8>,
}

pub type Uses = Multimap<Value, Use>;

pub fn find(code: &Selected) -> Uses {
    let mut uses = Vec::with_capacity(2 * code.steps.len());
    for (index, step) in code.steps.iter().enumerate() {
        let is_moved = matches!(step.shape, Shape::Window | Shape::InPlace);
        let point = if is_moved { before(index) } else { during(index) };
        for (operand, &value) in (0..=u8::MAX).zip(&step.uses) {
            uses.push((value, Use { point, operand: Some(operand) }));
        }
    }
    for &block in code.cfg.order() {
        for &(pred, input) in code.func[block].phis.iter().flat_map(|phi| &phi.inputs) {
            uses.push((input, Use { point: before(code.edge_step(pred, block)), operand: None }));
        }
    }
    Uses::from_iter(uses)
}
