//! Decides whether a cast may retype a register that older values still need.
//!
//! `check-cast` replaces what ART knows of a register, even by something less precise. After a
//! cast of a `Foo` to `Runnable`, that register is no `Foo` any more.

use cranelift_entity::SecondaryMap;

use super::regions::step_of;
use super::uses::{Use, Uses};
use crate::codegen::prepare::element_class;
use crate::codegen::select::Selected;
use crate::dex::TypeId;
use crate::ir::{Op, RefType, Value};

/// The most uses to look at for one cast, which keeps the whole linear.
const MAX_USES: usize = 256;

pub struct Casts<'c, 'p, 'a> {
    code: &'c Selected<'p, 'a>,
    uses: &'c Uses,
    /// For a cast that shares its operand's register, that operand.
    shares_with: SecondaryMap<Value, Option<Value>>,
    /// The step at which the first loop begins. Nothing before it runs after a later step.
    first_loop: usize,
    /// Whether a phi may feed an array literal that takes no subclass.
    needs_exact_phis: bool,
}

impl<'c, 'p, 'a> Casts<'c, 'p, 'a> {
    pub fn new(code: &'c Selected<'p, 'a>, uses: &'c Uses) -> Self {
        let header = code.cfg.order().iter().find(|&&block| code.cfg.is_loop_header(block));
        let first_loop = header.map_or(usize::MAX, |&header| code.span(header).start);
        let needs_exact_phis = !code.devices.can_fill_array_with_subtypes()
            && (0..code.steps.len())
                .any(|step| element_class(&code.program.names, code.op(step)).is_some());
        Casts { code, uses, shares_with: SecondaryMap::new(), first_loop, needs_exact_phis }
    }

    pub fn note_shared(&mut self, cast: Value, operand: Value) {
        self.shares_with[cast] = Some(operand);
    }

    /// Whether the cast at step `cast` may run in the register of `held`, which outlives it.
    pub fn may_retype(&self, held: Value, cast: usize) -> bool {
        let Op::CheckCast(ty) = self.code.op(cast) else { return false };
        let lineage = |value| std::iter::successors(Some(value), |&it| self.shares_with[it]);
        let may_come_later = |found: &Use| step_of(found.point) >= self.first_loop.min(cast + 1);
        let mut uses = lineage(held)
            .flat_map(|value| self.uses.get(value).iter().map(move |found| (value, found)))
            .enumerate();
        lineage(self.code.steps[cast].uses[0]).take(MAX_USES).any(|ancestor| ancestor == held)
            && uses.all(|(count, (value, found))| {
                count < MAX_USES && (!may_come_later(found) || self.accepts(value, found, ty))
            })
    }

    /// Whether a use of `value` verifies, on every device, if its register has the type `ty`.
    fn accepts(&self, value: Value, found: &Use, ty: TypeId) -> bool {
        let (program, names) = (self.code.program, &self.code.program.names);
        let is_a = |wanted| program.is_always_subtype(ty, wanted);
        let declared = self.code.classes[value];
        let is_no_weaker = matches!(declared, RefType::Class(declared) if is_a(declared));
        let Some(operand) = found.operand.map(usize::from) else {
            return is_no_weaker && !self.needs_exact_phis;
        };
        let op = self.code.op(step_of(found.point));
        match (op, operand) {
            _ if declared == RefType::Class(ty) => true,
            (Op::CheckCast(_) | Op::If(_) | Op::MonitorEnter | Op::MonitorExit, _) => true,
            (Op::ArrayPut(_), 0) => true,
            // Old verifiers take a passed test as a cast, even to an unrelated class.
            (Op::InstanceOf(tested), _) => {
                is_a(tested)
                    || program.is_always_subtype(tested, ty)
                    || program.is_interface(tested) == Some(true)
            }
            (Op::InstancePut(field) | Op::StaticPut(field), 0) => is_a(names.field(field).ty),
            (Op::InstanceGet(field) | Op::InstancePut(field), _) => {
                is_no_weaker && is_a(names.field(field).class)
            }
            (Op::Return, _) => is_a(names.proto(names.method(self.code.func.method).proto).returns),
            _ => match op.callee(names) {
                // Protected and super calls look at more than the receiver's declared class.
                Some((Some(receiver), _)) if operand == 0 => is_no_weaker && is_a(receiver),
                Some((receiver, proto)) => {
                    is_a(names.proto(proto).params[operand - usize::from(receiver.is_some())])
                }
                None => false,
            },
        }
    }
}
