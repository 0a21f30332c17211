//! The operations of the IR, and the kinds of value that they take and give.

use smallvec::{SmallVec, smallvec};

use super::{Data, Keys};
use crate::dex::Mention;
use crate::dex::{
    BinaryOp, CallSiteId, Comparison, Condition, Dispatch, FieldId, MethodHandleId, MethodId,
    Names, Number, ProtoId, Storage, StringId, TypeId, UnaryOp, Width,
};

/// What ART's verifier keeps apart in a register. Booleans, bytes, chars and shorts are ints.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Kind {
    pub const ALL: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Ref];

    /// `None` for `void`.
    pub fn of(names: &Names, ty: TypeId) -> Option<Kind> {
        match names.letter(ty) {
            b'V' => None,
            b'J' => Some(Kind::Long),
            b'F' => Some(Kind::Float),
            b'D' => Some(Kind::Double),
            b'L' | b'[' => Some(Kind::Ref),
            _ => Some(Kind::Int),
        }
    }

    pub fn width(self) -> Width {
        match self {
            Kind::Int | Kind::Float => Width::Single,
            Kind::Long | Kind::Double => Width::Wide,
            Kind::Ref => Width::Object,
        }
    }
}

impl From<Number> for Kind {
    fn from(number: Number) -> Kind {
        match number {
            Number::Int => Kind::Int,
            Number::Long => Kind::Long,
            Number::Float => Kind::Float,
            Number::Double => Kind::Double,
        }
    }
}

bitflags::bitflags! {
    /// A choice of kinds, for the places where dex leaves it open.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Kinds: u8 {
        const INT = 1 << Kind::Int as u8;
        const LONG = 1 << Kind::Long as u8;
        const FLOAT = 1 << Kind::Float as u8;
        const DOUBLE = 1 << Kind::Double as u8;
        const REF = 1 << Kind::Ref as u8;
    }
}

impl Kinds {
    /// Empty for `void`.
    pub fn of(names: &Names, ty: TypeId) -> Kinds {
        Kind::of(names, ty).map_or(Kinds::empty(), Kinds::from)
    }

    pub fn first(self) -> Option<Kind> {
        Kind::ALL.get(self.bits().trailing_zeros() as usize).copied()
    }
}

impl From<Kind> for Kinds {
    fn from(kind: Kind) -> Kinds {
        Kinds::from_bits_retain(1 << kind as u8)
    }
}

impl From<Number> for Kinds {
    fn from(number: Number) -> Kinds {
        Kind::from(number).into()
    }
}

impl From<Storage> for Kinds {
    fn from(storage: Storage) -> Kinds {
        match storage {
            Storage::Single => Kinds::INT | Kinds::FLOAT,
            Storage::Wide => Kinds::LONG | Kinds::DOUBLE,
            Storage::Object => Kinds::REF,
            _ => Kinds::INT,
        }
    }
}

/// An operation. Operands come in the order of the dex instruction's registers, so a store names
/// its value first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Copy,
    /// Opens a landing block and gives the exception. `None` catches everything.
    Catch(Option<TypeId>),
    ConstString(StringId),
    ConstClass(TypeId),
    ConstMethodHandle(MethodHandleId),
    ConstMethodType(ProtoId),
    MonitorEnter,
    MonitorExit,
    /// Gives its operand a new name, under which it has the type.
    CheckCast(TypeId),
    InstanceOf(TypeId),
    ArrayLength,
    NewInstance(TypeId),
    NewArray(TypeId),
    FilledNewArray(TypeId),
    FillArrayData(Data),
    Compare(Comparison),
    ArrayGet(Storage),
    ArrayPut(Storage),
    InstanceGet(FieldId),
    InstancePut(FieldId),
    StaticGet(FieldId),
    StaticPut(FieldId),
    /// Initializes the class that declares the field, and is encoded as a read of that field.
    InitClass(FieldId),
    /// The call and its result. The dispatch is neither polymorphic nor custom.
    Invoke(Dispatch, MethodId),
    InvokePolymorphic(MethodId, ProtoId),
    InvokeCustom(CallSiteId),
    Unary(UnaryOp),
    Binary(BinaryOp, Number),
    Goto,
    /// Leads to the first successor if the condition holds, else to the second.
    If(Condition),
    /// The first successor is the default; one for each key follows.
    Switch(Keys),
    Return,
    Throw,
}

/// The kinds that an operation accepts for each operand and can give as its result.
pub struct Signature {
    pub args: SmallVec<[Kinds; 16]>,
    /// Empty if there is no result.
    pub result: Kinds,
}

impl Op {
    /// The type or member that it names.
    pub fn mention(self) -> Option<Mention> {
        Some(match self {
            Op::ConstClass(ty) | Op::CheckCast(ty) | Op::InstanceOf(ty) => Mention::Type(ty),
            Op::NewInstance(ty) | Op::NewArray(ty) | Op::FilledNewArray(ty) => Mention::Type(ty),
            Op::InstanceGet(field) | Op::InstancePut(field) => Mention::Field(field),
            Op::StaticGet(field) | Op::StaticPut(field) | Op::InitClass(field) => {
                Mention::Field(field)
            }
            Op::Invoke(_, method) => Mention::Method(method),
            _ => return None,
        })
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Goto | Op::If(_) | Op::Switch(_) | Op::Return | Op::Throw)
    }

    /// Whether ART gives the instruction edges to handlers, however safe its operands are.
    pub fn can_throw(self) -> bool {
        match self {
            Op::Binary(op, number) => op.divides() && matches!(number, Number::Int | Number::Long),
            Op::Copy | Op::Catch(_) | Op::Compare(_) | Op::Unary(_) => false,
            Op::Goto | Op::If(_) | Op::Switch(_) | Op::Return => false,
            _ => true,
        }
    }

    pub fn allocates(self) -> bool {
        matches!(self, Op::NewInstance(_) | Op::NewArray(_) | Op::FilledNewArray(_))
    }

    /// Whether the result is never null.
    pub fn gives_object(self) -> bool {
        self.allocates() || matches!(self, Op::Catch(_) | Op::ConstString(_) | Op::ConstClass(_))
    }

    /// The index of the operand for which null throws a `NullPointerException`.
    pub fn dereferences(self) -> Option<usize> {
        match self {
            Op::InstanceGet(_) | Op::ArrayGet(_) | Op::ArrayLength | Op::FillArrayData(_) => {
                Some(0)
            }
            Op::MonitorEnter | Op::MonitorExit => Some(0),
            Op::InstancePut(_) | Op::ArrayPut(_) => Some(1),
            Op::Invoke(dispatch, _) => dispatch.has_receiver().then_some(0),
            _ => None,
        }
    }

    /// For a call: the declared signature, and the class of the receiver that comes before it.
    pub fn callee(self, names: &Names) -> Option<(Option<TypeId>, ProtoId)> {
        match self {
            Op::Invoke(dispatch, method) => {
                let method = names.method(method);
                Some((dispatch.has_receiver().then_some(method.class), method.proto))
            }
            Op::InvokePolymorphic(method, proto) => Some((Some(names.method(method).class), proto)),
            Op::InvokeCustom(site) => Some((None, names.call_site(site).proto)),
            _ => None,
        }
    }

    pub fn is_constructor_call(self, names: &Names) -> bool {
        matches!(self, Op::Invoke(_, method) if names.method(method).name == StringId::INIT)
    }

    /// The result of [`Op::signature`], without a look at a call's parameters.
    pub fn result_kinds(self, names: &Names, method: MethodId) -> Kinds {
        match self.callee(names) {
            Some((_, proto)) => Kinds::of(names, names.proto(proto).returns),
            None => self.signature(names, method, 0).result,
        }
    }

    /// The signature in a function for `method`. Only an array literal needs `arity`.
    pub fn signature(self, names: &Names, method: MethodId, arity: usize) -> Signature {
        const INT: Kinds = Kinds::INT;
        const REF: Kinds = Kinds::REF;
        const NONE: Kinds = Kinds::empty();
        let of = |ty| Kinds::of(names, ty);
        let field = |id| of(names.field(id).ty);
        let (args, result) = match self {
            Op::Copy => (smallvec![Kinds::all()], Kinds::all()),
            Op::Catch(_) | Op::ConstString(_) | Op::ConstClass(_) | Op::NewInstance(_) => {
                (smallvec![], REF)
            }
            Op::ConstMethodHandle(_) | Op::ConstMethodType(_) => (smallvec![], REF),
            Op::MonitorEnter | Op::MonitorExit | Op::FillArrayData(_) | Op::Throw => {
                (smallvec![REF], NONE)
            }
            Op::CheckCast(_) => (smallvec![REF], REF),
            Op::InstanceOf(_) | Op::ArrayLength => (smallvec![REF], INT),
            Op::NewArray(_) => (smallvec![INT], REF),
            Op::FilledNewArray(ty) => (smallvec![names.component(ty).map_or(NONE, of); arity], REF),
            Op::Compare(comparison) => (smallvec![comparison.operands().into(); 2], INT),
            Op::ArrayGet(storage) => (smallvec![REF, INT], storage.into()),
            Op::ArrayPut(storage) => (smallvec![storage.into(), REF, INT], NONE),
            Op::InstanceGet(id) => (smallvec![REF], field(id)),
            Op::InstancePut(id) => (smallvec![field(id), REF], NONE),
            Op::StaticGet(id) => (smallvec![], field(id)),
            Op::StaticPut(id) => (smallvec![field(id)], NONE),
            Op::InitClass(_) | Op::Goto => (smallvec![], NONE),
            Op::Invoke(..) | Op::InvokePolymorphic(..) | Op::InvokeCustom(_) => {
                let (receiver, proto) = self.callee(names).expect("these are calls");
                let proto = names.proto(proto);
                let mut args: SmallVec<_> = smallvec![REF; usize::from(receiver.is_some())];
                proto.params.iter().for_each(|&ty| args.push(of(ty)));
                (args, of(proto.returns))
            }
            Op::Unary(op) => (smallvec![op.signature().0.into()], op.signature().1.into()),
            Op::Binary(op, number) => {
                let right = if op.shifts() { INT } else { number.into() };
                (smallvec![number.into(), right], number.into())
            }
            Op::If(condition) if condition.is_equality() => (smallvec![INT | REF; 2], NONE),
            Op::If(_) => (smallvec![INT; 2], NONE),
            Op::Switch(_) => (smallvec![INT], NONE),
            Op::Return => match of(names.proto(names.method(method).proto).returns) {
                NONE => (smallvec![], NONE),
                kinds => (smallvec![kinds], NONE),
            },
        };
        Signature { args, result }
    }
}
