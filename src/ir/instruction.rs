//! The dex instruction that corresponds to each operation, both ways.

use super::{Function, Op};
use crate::dex::{Action, Dispatch, FieldId, Names, Operand, Storage, TypeId};
use crate::program::{Immovable, Program};

impl Function {
    /// `None` for moves, constants and terminators, which are more or less than one operation.
    pub fn operation(&mut self, action: Action, operand: &Operand) -> Option<Op> {
        Some(match (action, operand) {
            (Action::ConstString, &Operand::String(string)) => Op::ConstString(string),
            (Action::ConstClass, &Operand::Type(ty)) => Op::ConstClass(ty),
            (Action::ConstMethodHandle, &Operand::MethodHandle(it)) => Op::ConstMethodHandle(it),
            (Action::ConstMethodType, &Operand::Proto(proto)) => Op::ConstMethodType(proto),
            (Action::MonitorEnter, _) => Op::MonitorEnter,
            (Action::MonitorExit, _) => Op::MonitorExit,
            (Action::CheckCast, &Operand::Type(ty)) => Op::CheckCast(ty),
            (Action::InstanceOf, &Operand::Type(ty)) => Op::InstanceOf(ty),
            (Action::ArrayLength, _) => Op::ArrayLength,
            (Action::NewInstance, &Operand::Type(ty)) => Op::NewInstance(ty),
            (Action::NewArray, &Operand::Type(ty)) => Op::NewArray(ty),
            (Action::FilledNewArray, &Operand::Type(ty)) => Op::FilledNewArray(ty),
            (Action::FillArrayData, Operand::ArrayData(data)) => {
                let known = self.data.iter().find(|known| *known.1 == **data).map(|it| it.0);
                Op::FillArrayData(known.unwrap_or_else(|| self.data.push((**data).clone())))
            }
            (Action::Compare(comparison), _) => Op::Compare(comparison),
            (Action::ArrayGet(storage), _) => Op::ArrayGet(storage),
            (Action::ArrayPut(storage), _) => Op::ArrayPut(storage),
            (Action::InstanceGet(_), &Operand::Field(field)) => Op::InstanceGet(field),
            (Action::InstancePut(_), &Operand::Field(field)) => Op::InstancePut(field),
            (Action::StaticGet(_), &Operand::Field(field)) => Op::StaticGet(field),
            (Action::StaticPut(_), &Operand::Field(field)) => Op::StaticPut(field),
            (Action::Invoke(Dispatch::Custom), &Operand::CallSite(site)) => Op::InvokeCustom(site),
            (Action::Invoke(_), &Operand::Polymorphic(method, proto)) => {
                Op::InvokePolymorphic(method, proto)
            }
            (Action::Invoke(dispatch), &Operand::Method(method)) => Op::Invoke(dispatch, method),
            (Action::Unary(op), _) => Op::Unary(op),
            (Action::Binary(op, number), _) => Op::Binary(op, number),
            _ => return None,
        })
    }

    /// [`Program::always_links`] for an operation. One without an instruction names nothing.
    pub fn always_links(&self, program: &Program<'_>, from: TypeId, op: Op) -> bool {
        let instruction = self.instruction(&program.names, op);
        instruction.is_none_or(|(action, operand)| program.always_links(from, action, &operand))
    }

    /// [`Program::check_move`] for an operation.
    pub fn check_move(
        &self,
        program: &Program<'_>,
        classes: (TypeId, TypeId),
        op: Op,
    ) -> Result<(), Immovable> {
        let instruction = self.instruction(&program.names, op);
        instruction
            .map_or(Ok(()), |(action, operand)| program.check_move(classes, action, &operand))
    }

    /// The general form of an operation. `None` for a copy and a return, which go by their operand.
    pub fn instruction(&self, names: &Names, op: Op) -> Option<(Action, Operand)> {
        let storage =
            |field: FieldId| names.storage(names.field(field).ty).unwrap_or(Storage::Single);
        Some(match op {
            Op::Copy | Op::Return => return None,
            Op::Catch(_) => (Action::MoveException, Operand::None),
            Op::ConstString(string) => (Action::ConstString, Operand::String(string)),
            Op::ConstClass(ty) => (Action::ConstClass, Operand::Type(ty)),
            Op::ConstMethodHandle(handle) => {
                (Action::ConstMethodHandle, Operand::MethodHandle(handle))
            }
            Op::ConstMethodType(proto) => (Action::ConstMethodType, Operand::Proto(proto)),
            Op::MonitorEnter => (Action::MonitorEnter, Operand::None),
            Op::MonitorExit => (Action::MonitorExit, Operand::None),
            Op::CheckCast(ty) => (Action::CheckCast, Operand::Type(ty)),
            Op::InstanceOf(ty) => (Action::InstanceOf, Operand::Type(ty)),
            Op::ArrayLength => (Action::ArrayLength, Operand::None),
            Op::NewInstance(ty) => (Action::NewInstance, Operand::Type(ty)),
            Op::NewArray(ty) => (Action::NewArray, Operand::Type(ty)),
            Op::FilledNewArray(ty) => (Action::FilledNewArray, Operand::Type(ty)),
            Op::FillArrayData(data) => {
                (Action::FillArrayData, Operand::ArrayData(Box::new(self.data[data].clone())))
            }
            Op::Compare(comparison) => (Action::Compare(comparison), Operand::None),
            Op::ArrayGet(storage) => (Action::ArrayGet(storage), Operand::None),
            Op::ArrayPut(storage) => (Action::ArrayPut(storage), Operand::None),
            Op::InstanceGet(field) => (Action::InstanceGet(storage(field)), Operand::Field(field)),
            Op::InstancePut(field) => (Action::InstancePut(storage(field)), Operand::Field(field)),
            Op::StaticGet(field) | Op::InitClass(field) => {
                (Action::StaticGet(storage(field)), Operand::Field(field))
            }
            Op::StaticPut(field) => (Action::StaticPut(storage(field)), Operand::Field(field)),
            Op::Invoke(dispatch, method) => (Action::Invoke(dispatch), Operand::Method(method)),
            Op::InvokePolymorphic(method, proto) => {
                (Action::Invoke(Dispatch::Polymorphic), Operand::Polymorphic(method, proto))
            }
            Op::InvokeCustom(site) => (Action::Invoke(Dispatch::Custom), Operand::CallSite(site)),
            Op::Unary(op) => (Action::Unary(op), Operand::None),
            Op::Binary(op, number) => (Action::Binary(op, number), Operand::None),
            Op::Goto => (Action::Goto, Operand::None),
            Op::If(condition) => (Action::If(condition), Operand::None),
            Op::Switch(_) => (Action::Switch, Operand::None),
            Op::Throw => (Action::Throw, Operand::None),
        })
    }
}
