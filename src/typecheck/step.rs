//! What each instruction needs of its registers, and what it leaves in them.

use super::Reason;
use super::assumptions::Role;
use super::flow::Checker;
use super::reg_type::{Kind, RegType, Uses, letter_of};
use super::sets::Members;
use crate::dex::{
    Action, BinaryOp, Condition, FieldId, Insn, Number, Operand, Reg, Storage, TypeId, UnaryOp,
    Width,
};

impl Checker<'_, '_> {
    pub fn step(&mut self, insn: &Insn) -> Result<(), Reason> {
        use Action::*;
        let result = self.result.take();
        match (insn.action(), &insn.regs[..], &insn.operand) {
            (Nop | Goto, [], _) => {}
            (Move(width), &[to, from], _) => self.copy(width, to, from)?,
            (MoveResult(width), &[to], _) => {
                let fits = |&ty: &TypeId| self.width(ty) == Some(width);
                self.define(to, result.filter(fits).ok_or(Reason::MisplacedResult)?);
            }
            (MoveException, &[to], _) => self.catch(to)?,
            (ReturnVoid, [], _) => _ = self.leave(None)?,
            (Return(width), &[value], _) => self.return_value(width, value)?,

            (Const, &[to], &Operand::Literal(value)) => {
                self.set_scalar(to, Uses::of_constant(value as i32));
            }
            (ConstWide, &[to], _) => self.set_scalar(to, Uses::LONG | Uses::DOUBLE),
            (ConstString, &[to], _) => self.set(to, RegType::object(TypeId::STRING)),
            (ConstClass, &[to], _) => self.set(to, RegType::object(TypeId::CLASS)),
            (ConstMethodHandle, &[to], _) => self.set(to, RegType::object(TypeId::METHOD_HANDLE)),
            (ConstMethodType, &[to], _) => self.set(to, RegType::object(TypeId::METHOD_TYPE)),

            (MonitorEnter, &[object], _) => self.lock(object)?,
            (MonitorExit, &[object], _) => {
                self.initialized(object)?;
                self.locks.exit(object)?;
            }
            (CheckCast, &[object], &Operand::Type(ty)) => {
                self.initialized(object)?;
                // The register keeps its object, and so its locks.
                self.line[usize::from(object)] = RegType::object(ty);
            }
            (InstanceOf, &[to, object], _) => {
                self.initialized(object)?;
                self.set_primitive(to, b'Z');
            }
            (NewInstance, &[to], _) => self.set(to, RegType::new(Kind::Fresh(self.index))),
            (Throw, &[value], _) => self.assign(value, TypeId::THROWABLE, Role::Value)?,

            (ArrayLength, &[to, array], _) => self.array_length(to, array)?,
            (NewArray, &[to, length], &Operand::Type(ty)) => {
                self.need(length, Uses::INT)?;
                self.set(to, RegType::object(ty));
            }
            (FilledNewArray, elements, &Operand::Type(ty)) => self.filled_array(ty, elements)?,
            (FillArrayData, &[array], Operand::ArrayData(data)) => self.fill(array, data.width)?,
            (ArrayGet(storage), &[to, array, index], _) => {
                self.need(index, Uses::INT)?;
                self.array_get(storage, to, array)?;
            }
            (ArrayPut(storage), &[value, array, index], _) => {
                self.need(index, Uses::INT)?;
                self.array_put(storage, value, array)?;
            }

            (InstanceGet(storage), &[to, object], &Operand::Field(field)) => {
                self.field_owner(object, field)?;
                self.define(to, self.field_type(storage, field)?);
            }
            (InstancePut(storage), &[value, object], &Operand::Field(field)) => {
                self.field_owner(object, field)?;
                self.pass(value, self.field_type(storage, field)?)?;
            }
            (StaticGet(storage), &[to], &Operand::Field(field)) => {
                self.define(to, self.field_type(storage, field)?);
            }
            (StaticPut(storage), &[value], &Operand::Field(field)) => {
                self.pass(value, self.field_type(storage, field)?)?;
            }
            (Invoke(dispatch), arguments, callee) => self.invoke(dispatch, arguments, callee)?,

            (Switch, &[key], _) => self.need(key, Uses::INT)?,
            (If(condition), &[left, right], _) => self.test(condition, left, right)?,
            (IfZero(condition), &[value], _) => self.test(condition, value, value)?,
            (Compare(comparison), &[to, left, right], _) => {
                self.need_primitive(left, letter_of(comparison.operands()))?;
                self.need_primitive(right, letter_of(comparison.operands()))?;
                self.set_primitive(to, b'I');
            }
            (Unary(op), &[to, value], _) => self.unary(op, to, value)?,
            (Binary(op, number), &[to, left, right], _) => {
                self.need_primitive(right, if op.shifts() { b'I' } else { letter_of(number) })?;
                self.binary(op, number, to, left, self.get(right).uses())?;
            }
            (BinaryLiteral(op), &[to, left], &Operand::Literal(right)) => {
                self.binary(op, Number::Int, to, left, Uses::of_constant(right as i32))?;
            }
            _ => return Err(Reason::Malformed),
        }
        Ok(())
    }

    pub fn get(&self, reg: Reg) -> RegType {
        self.line[usize::from(reg)]
    }

    pub fn set(&mut self, reg: Reg, ty: RegType) {
        self.line[usize::from(reg)] = ty;
        self.locks.forget(reg);
    }

    pub fn set_scalar(&mut self, reg: Reg, uses: Uses) {
        self.set(reg, RegType::scalar(uses));
        if uses.is_wide() {
            self.set(reg + 1, RegType::scalar(Uses::HIGH_HALF));
        }
    }

    pub fn set_primitive(&mut self, reg: Reg, letter: u8) {
        self.set_scalar(reg, Uses::of_primitive(letter));
    }

    /// Gives a register, or a pair, a value of a declared type.
    pub fn define(&mut self, reg: Reg, ty: TypeId) {
        match self.program.names.letter(ty) {
            b'L' | b'[' => self.set(reg, RegType::object(ty)),
            letter => self.set_primitive(reg, letter),
        }
    }

    /// Requires that a register, or a pair, allow at least one of `uses`.
    pub fn need(&self, reg: Reg, uses: Uses) -> Result<(), Reason> {
        if !self.get(reg).uses().intersects(uses) {
            return Err(self.mismatch(reg));
        }
        if uses.is_wide() && self.get(reg + 1).uses() != Uses::HIGH_HALF {
            return Err(Reason::BrokenPair(reg));
        }
        Ok(())
    }

    /// Any int may be passed or stored as a narrower type.
    pub fn need_primitive(&self, reg: Reg, letter: u8) -> Result<(), Reason> {
        let kinds = Uses::INT | Uses::FLOAT | Uses::LONG | Uses::DOUBLE;
        self.need(reg, Uses::of_primitive(letter) & kinds)
    }

    /// Requires an int that allows `narrow`.
    pub fn need_narrow(&self, reg: Reg, narrow: Uses) -> Result<(), Reason> {
        self.need(reg, Uses::INT)?;
        self.need(reg, narrow).or(Err(Reason::TooWide(reg)))
    }

    /// Requires null or a constructed object.
    pub fn initialized(&self, reg: Reg) -> Result<RegType, Reason> {
        match self.get(reg) {
            ty if ty.is_initialized() => Ok(ty),
            ty if ty.is_fresh() => Err(Reason::Uninitialized(reg)),
            _ => Err(self.mismatch(reg)),
        }
    }

    /// Requires a value that can be an argument, or be stored in a field, of this type.
    pub fn pass(&mut self, reg: Reg, ty: TypeId) -> Result<(), Reason> {
        match self.program.names.letter(ty) {
            b'L' | b'[' => self.assign(reg, ty, Role::Value),
            letter => self.need_primitive(reg, letter),
        }
    }

    pub fn width(&self, ty: TypeId) -> Option<Width> {
        self.program.names.storage(ty).map(Storage::width)
    }

    fn mismatch(&self, reg: Reg) -> Reason {
        let is_undefined = self.get(reg) == RegType::UNDEFINED;
        if is_undefined { Reason::Undefined(reg) } else { Reason::WrongKind(reg) }
    }

    fn copy(&mut self, width: Width, to: Reg, from: Reg) -> Result<(), Reason> {
        let ty = self.get(from);
        match width {
            Width::Single => self.need(from, Uses::INT | Uses::FLOAT)?,
            Width::Wide => self.need(from, Uses::LONG | Uses::DOUBLE)?,
            Width::Object if ty.is_reference() => {
                self.line[usize::from(to)] = ty;
                self.locks.copy(to, from);
                return Ok(());
            }
            Width::Object => return Err(self.mismatch(from)),
        }
        self.set_scalar(to, ty.uses());
        Ok(())
    }

    /// The exception has the type of every catch that leads here, whether or not it can be taken.
    fn catch(&mut self, to: Reg) -> Result<(), Reason> {
        let mut members = Members::new();
        for range in &self.body.tries {
            self.budget.spend(range.catches.len());
            for catch in range.catches.iter().filter(|catch| catch.target == self.index) {
                members.push(RegType::object(catch.class.unwrap_or(TypeId::THROWABLE)));
            }
        }
        if members.is_empty() {
            return Err(Reason::MisplacedException);
        }
        let exception = self.sets.collect(&mut self.budget, members);
        self.set(to, exception);
        self.assign(to, TypeId::THROWABLE, Role::Caught).or(Err(Reason::NotThrowable))
    }

    /// Checks what every return needs, and gives the method's return type.
    fn leave(&self, width: Option<Width>) -> Result<TypeId, Reason> {
        let names = &self.program.names;
        let returns = names.proto(names.method(self.method).proto).returns;
        if self.width(returns) != width {
            return Err(Reason::WrongReturn);
        }
        if !self.may_return() {
            return Err(Reason::MissingSuperCall);
        }
        if self.locks.any_held() { Err(Reason::LockHeld) } else { Ok(returns) }
    }

    fn return_value(&mut self, width: Width, value: Reg) -> Result<(), Reason> {
        let returns = self.leave(Some(width))?;
        match self.program.names.letter(returns) {
            b'Z' => self.need_narrow(value, Uses::BOOLEAN_RESULT),
            b'B' => self.need_narrow(value, Uses::BYTE_RESULT),
            b'C' => self.need_narrow(value, Uses::CHAR_RESULT),
            b'S' => self.need_narrow(value, Uses::SHORT_RESULT),
            b'L' | b'[' => {
                if self.covering_try().is_some() {
                    self.assign(value, returns, Role::ResultInTry)?;
                }
                self.assign(value, returns, Role::Result)
            }
            letter => self.need_primitive(value, letter),
        }
    }

    /// Besides later copies, ART knows of two ways in which a second register gets the object:
    /// a copy made just before, and the same class constant loaded twice in a row.
    fn lock(&mut self, object: Reg) -> Result<(), Reason> {
        self.initialized(object)?;
        self.locks.enter(object)?;
        let Some(last) = self.only_before(self.index) else { return Ok(()) };
        let is_twin = |it: &&Insn| it.action() == Action::ConstClass && it.operand == last.operand;
        let twin = self.only_before(self.index - 1).filter(is_twin);
        let alias = match (last.action(), &last.regs[..], twin.map(|twin| &twin.regs[..])) {
            (Action::Move(Width::Object), &[to, from], _) if from == object => to,
            (Action::ConstClass, &[second], Some(&[first])) if second == object => first,
            (Action::ConstClass, &[second], Some(&[first])) if first == object => second,
            _ => return Ok(()),
        };
        self.locks.copy(alias, object);
        Ok(())
    }

    fn field_type(&self, storage: Storage, field: FieldId) -> Result<TypeId, Reason> {
        let ty = self.program.names.field(field).ty;
        if self.program.names.storage(ty) == Some(storage) {
            Ok(ty)
        } else {
            Err(Reason::WrongType)
        }
    }

    /// A constructor may use the fields of its own class before it calls another constructor.
    fn field_owner(&mut self, object: Reg, field: FieldId) -> Result<(), Reason> {
        let owner = self.program.names.field(field).class;
        if self.get(object).kind() == Kind::FreshThis && self.program.declares(self.class, field) {
            return Ok(());
        }
        self.assign(object, owner, Role::FieldOwner)
    }

    fn test(&self, condition: Condition, left: Reg, right: Reg) -> Result<(), Reason> {
        let are_references = self.get(left).is_reference() && self.get(right).is_reference();
        if condition.is_equality() && are_references {
            return Ok(());
        }
        self.need(left, Uses::INT)?;
        self.need(right, Uses::INT)
    }

    fn unary(&mut self, op: UnaryOp, to: Reg, value: Reg) -> Result<(), Reason> {
        let (operand, result) = op.signature();
        self.need_primitive(value, letter_of(operand))?;
        let letter = match op {
            UnaryOp::IntToByte => b'B',
            UnaryOp::IntToChar => b'C',
            UnaryOp::IntToShort => b'S',
            _ => letter_of(result),
        };
        self.set_primitive(to, letter);
        Ok(())
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        number: Number,
        to: Reg,
        left: Reg,
        right: Uses,
    ) -> Result<(), Reason> {
        self.need_primitive(left, letter_of(number))?;
        let is_logical = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
            && (self.get(left).uses() & right).contains(Uses::BOOLEAN);
        self.set_primitive(to, if is_logical { b'Z' } else { letter_of(number) });
        Ok(())
    }
}
