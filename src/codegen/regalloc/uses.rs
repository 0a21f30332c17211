//! Where each value is read.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::regions::{Point, before, during};
use crate::codegen::select::{Selected, Shape};
use crate::ir::Value;

#[derive(Clone, Copy, Default)]
pub struct Use {
    /// The last point at which the value must be in its own register for this use.
    pub point: Point,
    /// Which operand of the step it is; `None` for a phi's input.
    pub operand: Option<u8>,
}

/// The uses of each value.
pub struct Uses {
    ends: SecondaryMap<Value, u32>,
    all: Vec<Use>,
}

impl Uses {
    pub fn new(code: &Selected) -> Uses {
        let for_each_use = |visit: &mut dyn FnMut(Value, Use)| {
            for (index, step) in code.steps.iter().enumerate() {
                let is_moved = matches!(step.shape, Shape::Window | Shape::InPlace);
                let point = if is_moved { before(index) } else { during(index) };
                for (operand, &value) in (0..=u8::MAX).zip(&step.uses) {
                    visit(value, Use { point, operand: Some(operand) });
                }
            }
            for &block in code.cfg.order() {
                for &(pred, input) in code.func[block].phis.iter().flat_map(|phi| &phi.inputs) {
                    visit(input, Use { point: before(code.edge_step(pred, block)), operand: None });
                }
            }
        };
        // A counting sort: each value's entry starts as the place of its first use.
        let mut ends = code.func.value_map(0);
        for_each_use(&mut |value, _| ends[value] += 1);
        let mut total = 0;
        for end in ends.values_mut() {
            total += std::mem::replace(end, total);
        }
        let mut all = vec![Use::default(); total as usize];
        for_each_use(&mut |value, found| {
            all[ends[value] as usize] = found;
            ends[value] += 1;
        });
        Uses { ends, all }
    }

    pub fn of(&self, value: Value) -> &[Use] {
        let start = value.index().checked_sub(1).map_or(0, |it| self.ends[Value::new(it)]);
        &self.all[start as usize..self.ends[value] as usize]
    }
}
