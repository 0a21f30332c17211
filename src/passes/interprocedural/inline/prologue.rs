//! What has to stand in for a call: its null check, or the initialization of its callee's class.

use super::callee::{Inliner, Prologue};
use crate::dex::StringId;
use crate::ir::{Function, Inst, Op};
use crate::transform::Decline;

impl Inliner<'_, '_, '_> {
    pub(super) fn prologue(
        &mut self,
        func: &Function,
        call: Inst,
        callee: &Function,
    ) -> Result<Prologue, Decline> {
        let (context, program) = (self.context, self.context.program);
        let owner = program.names.method(callee.method).class;
        let entry = &callee[callee.entry];
        // What has no effect in the callee's class may initialize it from the caller's.
        let first = entry.insts.iter().copied().find(|&inst| {
            callee[inst].op.can_throw() && !matches!(callee[inst].op, Op::ConstString(_))
        });
        let first = first.filter(|&inst| callee.guarded(callee.entry) != Some(inst));
        let first = first.map(|inst| (inst, callee[inst].op, callee.args(inst)));
        let links = |op| callee.always_links(program, owner, op);
        let Some(this) = callee.receiver() else {
            if program.initialization_is_unobservable(owner, self.host, !func.has_receiver) {
                return Ok(Prologue::Nothing);
            }
            if let Some((inst, op @ (Op::StaticGet(field) | Op::StaticPut(field)), _)) = first
                && program.declares(owner, field)
                && links(op)
            {
                return Ok(Prologue::Absorbed(inst));
            }
            let field = context.definitions.initializing_field(self.host, owner);
            return field.map(Prologue::Initialize).ok_or(Decline::MayInitialize);
        };
        let receiver = func.args(call)[0];
        if func.receiver() == Some(receiver)
            || self.definition(func, receiver).is_some_and(Op::gives_object)
        {
            return Ok(Prologue::Nothing);
        }
        Ok(match first {
            Some((inst, op @ (Op::InstanceGet(_) | Op::InstancePut(_)), [.., object]))
                if *object == this && links(op) =>
            {
                Prologue::Absorbed(inst)
            }
            Some((inst, op @ Op::Invoke(dispatch, _), [object, ..]))
                if *object == this
                    && dispatch.has_receiver()
                    && links(op)
                    && self.can_keep_frames(owner) =>
            {
                Prologue::Forwarded(inst)
            }
            _ if program.names.method(callee.method).name == StringId::INIT => Prologue::Nothing,
            _ => Prologue::NullCheck,
        })
    }
}
