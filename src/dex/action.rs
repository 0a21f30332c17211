//! What an instruction does, apart from how it is encoded. The IR shares this vocabulary.

/// The meaning of an opcode. `add-int` and `add-int/2addr` have one action.
///
/// Each variant lists its registers in the order of [`Insn::regs`](super::Insn::regs).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Action {
    Nop,
    /// Destination, source.
    Move(Width),
    MoveResult(Width),
    MoveException,
    ReturnVoid,
    Return(Width),
    Const,
    ConstWide,
    ConstString,
    ConstClass,
    ConstMethodHandle,
    ConstMethodType,
    MonitorEnter,
    MonitorExit,
    CheckCast,
    /// Destination, object.
    InstanceOf,
    /// Destination, array.
    ArrayLength,
    NewInstance,
    /// Destination, length.
    NewArray,
    /// The elements.
    FilledNewArray,
    FillArrayData,
    Throw,
    Goto,
    Switch,
    /// Destination, left, right.
    Compare(Comparison),
    /// Left, right.
    If(Condition),
    IfZero(Condition),
    /// Destination, array, index.
    ArrayGet(Storage),
    /// Value, array, index.
    ArrayPut(Storage),
    /// Destination, object.
    InstanceGet(Storage),
    /// Value, object.
    InstancePut(Storage),
    StaticGet(Storage),
    StaticPut(Storage),
    /// Every word of the arguments, so both halves of a wide one.
    Invoke(Dispatch),
    /// Destination, operand.
    Unary(UnaryOp),
    /// Destination, left, right.
    Binary(BinaryOp, Number),
    /// Destination, operand. The literal is the right operand, except that `Sub` stands for
    /// `rsub`, which subtracts from the literal.
    BinaryLiteral(BinaryOp),
}

impl Action {
    /// Whether ART gives the instruction edges to the handlers that cover it.
    pub fn can_throw(self) -> bool {
        use Action::*;
        match self {
            Binary(op, number) => op.divides() && matches!(number, Number::Int | Number::Long),
            BinaryLiteral(op) => op.divides(),
            Nop | Move(_) | MoveResult(_) | MoveException | ReturnVoid | Return(_) | Const
            | ConstWide | Goto | Switch | Compare(_) | If(_) | IfZero(_) | Unary(_) => false,
            _ => true,
        }
    }

    /// Whether it writes its first register, if it has any. A cast counts.
    pub fn has_result(self) -> bool {
        use Action::*;
        let is_store = matches!(self, ArrayPut(_) | InstancePut(_) | StaticPut(_) | FillArrayData);
        let is_call = matches!(self, Invoke(_) | FilledNewArray | MonitorEnter | MonitorExit);
        let is_exit = matches!(self, If(_) | IfZero(_) | Switch | Return(_) | Throw);
        !(is_store || is_call || is_exit)
    }

    /// Whether control can go on to the next instruction.
    pub fn falls_through(self) -> bool {
        !matches!(self, Action::ReturnVoid | Action::Return(_) | Action::Throw | Action::Goto)
    }
}

/// The three families of moves and returns.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    Single,
    Wide,
    Object,
}

impl Width {
    /// How many registers a value takes.
    pub fn words(self) -> u16 {
        if self == Width::Wide { 2 } else { 1 }
    }
}

/// The seven families of field and array accesses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Storage {
    /// An int or a float.
    Single,
    /// A long or a double.
    Wide,
    Object,
    Boolean,
    Byte,
    Char,
    Short,
}

impl Storage {
    /// The storage of the type whose descriptor starts with `first`. `void` has none.
    pub fn of(first: u8) -> Option<Storage> {
        Some(match first {
            b'I' | b'F' => Storage::Single,
            b'J' | b'D' => Storage::Wide,
            b'L' | b'[' => Storage::Object,
            b'Z' => Storage::Boolean,
            b'B' => Storage::Byte,
            b'C' => Storage::Char,
            b'S' => Storage::Short,
            _ => return None,
        })
    }

    pub fn width(self) -> Width {
        match self {
            Storage::Wide => Width::Wide,
            Storage::Object => Width::Object,
            _ => Width::Single,
        }
    }
}

/// The types that arithmetic works on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Number {
    Int,
    Long,
    Float,
    Double,
}

impl Number {
    pub fn width(self) -> Width {
        if matches!(self, Number::Long | Number::Double) { Width::Wide } else { Width::Single }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
}

impl BinaryOp {
    pub fn divides(self) -> bool {
        matches!(self, BinaryOp::Div | BinaryOp::Rem)
    }

    /// Whether the right operand is a shift distance, and so an int whatever the left is.
    pub fn shifts(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr)
    }

    /// Whether the operands may swap. Floating-point ones may not: their order picks between two
    /// NaNs, whose bits a program can read.
    pub fn commutes(self, number: Number) -> bool {
        use BinaryOp::*;
        matches!(number, Number::Int | Number::Long) && matches!(self, Add | Mul | And | Or | Xor)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum UnaryOp {
    Neg(Number),
    Not(Number),
    /// From, to.
    Convert(Number, Number),
    IntToByte,
    IntToChar,
    IntToShort,
}

impl UnaryOp {
    /// The types of the operand and of the result.
    pub fn signature(self) -> (Number, Number) {
        match self {
            UnaryOp::Neg(number) | UnaryOp::Not(number) => (number, number),
            UnaryOp::Convert(from, to) => (from, to),
            _ => (Number::Int, Number::Int),
        }
    }
}

/// A three-way comparison. `Less` and `Greater` name the result when an operand is NaN.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Comparison {
    FloatLess,
    FloatGreater,
    DoubleLess,
    DoubleGreater,
    Long,
}

impl Comparison {
    pub fn operands(self) -> Number {
        match self {
            Comparison::FloatLess | Comparison::FloatGreater => Number::Float,
            Comparison::DoubleLess | Comparison::DoubleGreater => Number::Double,
            Comparison::Long => Number::Long,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Condition {
        use Condition::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Lt => Ge,
            Ge => Lt,
            Gt => Le,
            Le => Gt,
        }
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        match self {
            Eq | Ne => self,
            Lt => Gt,
            Ge => Le,
            Gt => Lt,
            Le => Ge,
        }
    }

    /// Whether references can be tested too, and not only ints.
    pub fn is_equality(self) -> bool {
        matches!(self, Condition::Eq | Condition::Ne)
    }

    pub fn holds(self, left: i64, right: i64) -> bool {
        match self {
            Condition::Eq => left == right,
            Condition::Ne => left != right,
            Condition::Lt => left < right,
            Condition::Ge => left >= right,
            Condition::Gt => left > right,
            Condition::Le => left <= right,
        }
    }
}

/// How a call finds its target.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Dispatch {
    Virtual,
    Super,
    Direct,
    Static,
    Interface,
    Polymorphic,
    Custom,
}

impl Dispatch {
    pub fn has_receiver(self) -> bool {
        !matches!(self, Dispatch::Static | Dispatch::Custom)
    }
}
