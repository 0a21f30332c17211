//! The one opcode table. The decoder, the assembler, the printer and the code generator read it.

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::IdKind;
use super::action::{
    Action, Action::*, BinaryOp::*, Comparison, Comparison::DoubleGreater, Comparison::DoubleLess,
    Comparison::FloatGreater, Comparison::FloatLess, Condition::*, Dispatch::*, Number::*,
    Storage as S, UnaryOp::*, Width as W,
};
use Format::*;

/// An opcode that the format defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode(u8);

impl Opcode {
    pub const CONST_STRING_JUMBO: Opcode = Opcode(0x1b);
    pub const PACKED_SWITCH: Opcode = Opcode(0x2b);
    pub const SPARSE_SWITCH: Opcode = Opcode(0x2c);

    pub fn from_byte(byte: u8) -> Option<Opcode> {
        Some(Opcode(byte)).filter(|it| it.units() > 0)
    }

    #[cfg(any(test, fuzzing))]
    pub fn from_name(name: &str) -> Option<Opcode> {
        TABLE.iter().find(|row| row.1 == name).map(|row| Opcode(row.0))
    }

    /// Every encoding of an action, the shortest first.
    pub fn encodings(action: Action) -> &'static [Opcode] {
        static BY_ACTION: LazyLock<FxHashMap<Action, SmallVec<[Opcode; 4]>>> =
            LazyLock::new(|| {
                let mut map = FxHashMap::<_, SmallVec<[Opcode; 4]>>::default();
                for &(byte, _, _, action) in TABLE {
                    map.entry(action).or_default().push(Opcode(byte));
                }
                // D8 prefers `lit8` to `lit16`, and code that does the same deflates better.
                let key = |it: &Opcode| (it.format().units(), it.format() == F22s);
                map.values_mut().for_each(|all| all.sort_by_key(key));
                map
            });
        BY_ACTION.get(&action).map_or(&[], |all| all)
    }

    pub fn byte(self) -> u8 {
        self.0
    }

    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0)]
    }

    pub fn format(self) -> Format {
        self.row().format
    }

    pub fn action(self) -> Action {
        self.row().action
    }

    /// The length in 16-bit code units.
    pub fn units(self) -> u32 {
        self.row().units.into()
    }

    /// The table that the instruction's index points into. `invoke-polymorphic` has a proto too.
    pub fn id_kind(self) -> Option<IdKind> {
        self.row().id_kind
    }

    /// The length of [`Insn::regs`](super::Insn::regs), unless the instruction takes a list.
    pub fn register_count(self) -> Option<usize> {
        Some(match self.format() {
            F10x | F10t | F20t | F30t => 0,
            F11n | F11x | F21t | F21s | F21h | F21c | F31i | F31t | F31c | F51l => 1,
            F12x if matches!(self.action(), Binary(..)) => 3,
            F12x | F22x | F22b | F22t | F22s | F22c | F32x => 2,
            F23x => 3,
            F35c | F3rc | F45cc | F4rcc => return None,
        })
    }

    /// How far a `high16` form shifts its literal.
    pub(super) fn high16_shift(self) -> u32 {
        if self.action() == ConstWide { 48 } else { 16 }
    }

    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An instruction format, by its name in the dex specification: the number of code units, the
/// number of registers, and a letter for the other operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[rustfmt::skip]
pub enum Format {
    F10x, F12x, F11n, F11x, F10t,
    F20t, F22x, F21t, F21s, F21h, F21c, F23x, F22b, F22t, F22s, F22c,
    F30t, F32x, F31i, F31t, F31c, F35c, F3rc,
    F45cc, F4rcc,
    F51l,
}

impl Format {
    /// The length in 16-bit code units.
    pub const fn units(self) -> u32 {
        match self {
            F10x | F12x | F11n | F11x | F10t => 1,
            F20t | F22x | F21t | F21s | F21h | F21c | F23x | F22b | F22t | F22s | F22c => 2,
            F30t | F32x | F31i | F31t | F31c | F35c | F3rc => 3,
            F45cc | F4rcc => 4,
            F51l => 5,
        }
    }

    pub fn has_literal(self) -> bool {
        matches!(self, F11n | F21s | F21h | F22b | F22s | F31i | F51l)
    }

    /// Whether it points to a branch target or to a payload.
    pub fn has_offset(self) -> bool {
        matches!(self, F10t | F20t | F21t | F22t | F30t | F31t)
    }
}

/// What every sweep over code asks of an opcode, in one word.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Row {
    format: Format,
    action: Action,
    /// Zero if the opcode is not defined.
    units: u8,
    id_kind: Option<IdKind>,
}

/// [`TABLE`] by opcode.
const BY_BYTE: ([Row; 256], [&str; 256]) = {
    let mut rows = [Row { format: F10x, action: Nop, units: 0, id_kind: None }; 256];
    let (mut names, mut index) = ([""; 256], 0);
    while index < TABLE.len() {
        let (byte, name, format, action) = TABLE[index];
        let (units, id_kind) = (format.units() as u8, id_kind(action));
        (rows[byte as usize], names[byte as usize]) =
            (Row { format, action, units, id_kind }, name);
        index += 1;
    }
    (rows, names)
};
static ROWS: [Row; 256] = BY_BYTE.0;
static NAMES: [&str; 256] = BY_BYTE.1;

const fn id_kind(action: Action) -> Option<IdKind> {
    Some(match action {
        ConstString => IdKind::String,
        ConstClass | CheckCast | InstanceOf | NewInstance | NewArray | FilledNewArray => {
            IdKind::Type
        }
        ConstMethodType => IdKind::Proto,
        InstanceGet(_) | InstancePut(_) | StaticGet(_) | StaticPut(_) => IdKind::Field,
        Invoke(Custom) => IdKind::CallSite,
        Invoke(_) => IdKind::Method,
        ConstMethodHandle => IdKind::MethodHandle,
        _ => return None,
    })
}

#[rustfmt::skip]
const TABLE: &[(u8, &str, Format, Action)] = &[
    (0x00, "nop",                       F10x,  Nop),
    (0x01, "move",                      F12x,  Move(W::Single)),
    (0x02, "move/from16",               F22x,  Move(W::Single)),
    (0x03, "move/16",                   F32x,  Move(W::Single)),
    (0x04, "move-wide",                 F12x,  Move(W::Wide)),
    (0x05, "move-wide/from16",          F22x,  Move(W::Wide)),
    (0x06, "move-wide/16",              F32x,  Move(W::Wide)),
    (0x07, "move-object",               F12x,  Move(W::Object)),
    (0x08, "move-object/from16",        F22x,  Move(W::Object)),
    (0x09, "move-object/16",            F32x,  Move(W::Object)),
    (0x0a, "move-result",               F11x,  MoveResult(W::Single)),
    (0x0b, "move-result-wide",          F11x,  MoveResult(W::Wide)),
    (0x0c, "move-result-object",        F11x,  MoveResult(W::Object)),
    (0x0d, "move-exception",            F11x,  MoveException),
    (0x0e, "return-void",               F10x,  ReturnVoid),
    (0x0f, "return",                    F11x,  Return(W::Single)),
    (0x10, "return-wide",               F11x,  Return(W::Wide)),
    (0x11, "return-object",             F11x,  Return(W::Object)),
    (0x12, "const/4",                   F11n,  Const),
    (0x13, "const/16",                  F21s,  Const),
    (0x14, "const",                     F31i,  Const),
    (0x15, "const/high16",              F21h,  Const),
    (0x16, "const-wide/16",             F21s,  ConstWide),
    (0x17, "const-wide/32",             F31i,  ConstWide),
    (0x18, "const-wide",                F51l,  ConstWide),
    (0x19, "const-wide/high16",         F21h,  ConstWide),
    (0x1a, "const-string",              F21c,  ConstString),
    (0x1b, "const-string/jumbo",        F31c,  ConstString),
    (0x1c, "const-class",               F21c,  ConstClass),
    (0x1d, "monitor-enter",             F11x,  MonitorEnter),
    (0x1e, "monitor-exit",              F11x,  MonitorExit),
    (0x1f, "check-cast",                F21c,  CheckCast),
    (0x20, "instance-of",               F22c,  InstanceOf),
    (0x21, "array-length",              F12x,  ArrayLength),
    (0x22, "new-instance",              F21c,  NewInstance),
    (0x23, "new-array",                 F22c,  NewArray),
    (0x24, "filled-new-array",          F35c,  FilledNewArray),
    (0x25, "filled-new-array/range",    F3rc,  FilledNewArray),
    (0x26, "fill-array-data",           F31t,  FillArrayData),
    (0x27, "throw",                     F11x,  Throw),
    (0x28, "goto",                      F10t,  Goto),
    (0x29, "goto/16",                   F20t,  Goto),
    (0x2a, "goto/32",                   F30t,  Goto),
    (0x2b, "packed-switch",             F31t,  Switch),
    (0x2c, "sparse-switch",             F31t,  Switch),
    (0x2d, "cmpl-float",                F23x,  Compare(FloatLess)),
    (0x2e, "cmpg-float",                F23x,  Compare(FloatGreater)),
    (0x2f, "cmpl-double",               F23x,  Compare(DoubleLess)),
    (0x30, "cmpg-double",               F23x,  Compare(DoubleGreater)),
    (0x31, "cmp-long",                  F23x,  Compare(Comparison::Long)),
    (0x32, "if-eq",                     F22t,  If(Eq)),
    (0x33, "if-ne",                     F22t,  If(Ne)),
    (0x34, "if-lt",                     F22t,  If(Lt)),
    (0x35, "if-ge",                     F22t,  If(Ge)),
    (0x36, "if-gt",                     F22t,  If(Gt)),
    (0x37, "if-le",                     F22t,  If(Le)),
    (0x38, "if-eqz",                    F21t,  IfZero(Eq)),
    (0x39, "if-nez",                    F21t,  IfZero(Ne)),
    (0x3a, "if-ltz",                    F21t,  IfZero(Lt)),
    (0x3b, "if-gez",                    F21t,  IfZero(Ge)),
    (0x3c, "if-gtz",                    F21t,  IfZero(Gt)),
    (0x3d, "if-lez",                    F21t,  IfZero(Le)),
    (0x44, "aget",                      F23x,  ArrayGet(S::Single)),
    (0x45, "aget-wide",                 F23x,  ArrayGet(S::Wide)),
    (0x46, "aget-object",               F23x,  ArrayGet(S::Object)),
    (0x47, "aget-boolean",              F23x,  ArrayGet(S::Boolean)),
    (0x48, "aget-byte",                 F23x,  ArrayGet(S::Byte)),
    (0x49, "aget-char",                 F23x,  ArrayGet(S::Char)),
    (0x4a, "aget-short",                F23x,  ArrayGet(S::Short)),
    (0x4b, "aput",                      F23x,  ArrayPut(S::Single)),
    (0x4c, "aput-wide",                 F23x,  ArrayPut(S::Wide)),
    (0x4d, "aput-object",               F23x,  ArrayPut(S::Object)),
    (0x4e, "aput-boolean",              F23x,  ArrayPut(S::Boolean)),
    (0x4f, "aput-byte",                 F23x,  ArrayPut(S::Byte)),
    (0x50, "aput-char",                 F23x,  ArrayPut(S::Char)),
    (0x51, "aput-short",                F23x,  ArrayPut(S::Short)),
    (0x52, "iget",                      F22c,  InstanceGet(S::Single)),
    (0x53, "iget-wide",                 F22c,  InstanceGet(S::Wide)),
    (0x54, "iget-object",               F22c,  InstanceGet(S::Object)),
    (0x55, "iget-boolean",              F22c,  InstanceGet(S::Boolean)),
    (0x56, "iget-byte",                 F22c,  InstanceGet(S::Byte)),
    (0x57, "iget-char",                 F22c,  InstanceGet(S::Char)),
    (0x58, "iget-short",                F22c,  InstanceGet(S::Short)),
    (0x59, "iput",                      F22c,  InstancePut(S::Single)),
    (0x5a, "iput-wide",                 F22c,  InstancePut(S::Wide)),
    (0x5b, "iput-object",               F22c,  InstancePut(S::Object)),
    (0x5c, "iput-boolean",              F22c,  InstancePut(S::Boolean)),
    (0x5d, "iput-byte",                 F22c,  InstancePut(S::Byte)),
    (0x5e, "iput-char",                 F22c,  InstancePut(S::Char)),
    (0x5f, "iput-short",                F22c,  InstancePut(S::Short)),
    (0x60, "sget",                      F21c,  StaticGet(S::Single)),
    (0x61, "sget-wide",                 F21c,  StaticGet(S::Wide)),
    (0x62, "sget-object",               F21c,  StaticGet(S::Object)),
    (0x63, "sget-boolean",              F21c,  StaticGet(S::Boolean)),
    (0x64, "sget-byte",                 F21c,  StaticGet(S::Byte)),
    (0x65, "sget-char",                 F21c,  StaticGet(S::Char)),
    (0x66, "sget-short",                F21c,  StaticGet(S::Short)),
    (0x67, "sput",                      F21c,  StaticPut(S::Single)),
    (0x68, "sput-wide",                 F21c,  StaticPut(S::Wide)),
    (0x69, "sput-object",               F21c,  StaticPut(S::Object)),
    (0x6a, "sput-boolean",              F21c,  StaticPut(S::Boolean)),
    (0x6b, "sput-byte",                 F21c,  StaticPut(S::Byte)),
    (0x6c, "sput-char",                 F21c,  StaticPut(S::Char)),
    (0x6d, "sput-short",                F21c,  StaticPut(S::Short)),
    (0x6e, "invoke-virtual",            F35c,  Invoke(Virtual)),
    (0x6f, "invoke-super",              F35c,  Invoke(Super)),
    (0x70, "invoke-direct",             F35c,  Invoke(Direct)),
    (0x71, "invoke-static",             F35c,  Invoke(Static)),
    (0x72, "invoke-interface",          F35c,  Invoke(Interface)),
    (0x74, "invoke-virtual/range",      F3rc,  Invoke(Virtual)),
    (0x75, "invoke-super/range",        F3rc,  Invoke(Super)),
    (0x76, "invoke-direct/range",       F3rc,  Invoke(Direct)),
    (0x77, "invoke-static/range",       F3rc,  Invoke(Static)),
    (0x78, "invoke-interface/range",    F3rc,  Invoke(Interface)),
    (0x7b, "neg-int",                   F12x,  Unary(Neg(Int))),
    (0x7c, "not-int",                   F12x,  Unary(Not(Int))),
    (0x7d, "neg-long",                  F12x,  Unary(Neg(Long))),
    (0x7e, "not-long",                  F12x,  Unary(Not(Long))),
    (0x7f, "neg-float",                 F12x,  Unary(Neg(Float))),
    (0x80, "neg-double",                F12x,  Unary(Neg(Double))),
    (0x81, "int-to-long",               F12x,  Unary(Convert(Int, Long))),
    (0x82, "int-to-float",              F12x,  Unary(Convert(Int, Float))),
    (0x83, "int-to-double",             F12x,  Unary(Convert(Int, Double))),
    (0x84, "long-to-int",               F12x,  Unary(Convert(Long, Int))),
    (0x85, "long-to-float",             F12x,  Unary(Convert(Long, Float))),
    (0x86, "long-to-double",            F12x,  Unary(Convert(Long, Double))),
    (0x87, "float-to-int",              F12x,  Unary(Convert(Float, Int))),
    (0x88, "float-to-long",             F12x,  Unary(Convert(Float, Long))),
    (0x89, "float-to-double",           F12x,  Unary(Convert(Float, Double))),
    (0x8a, "double-to-int",             F12x,  Unary(Convert(Double, Int))),
    (0x8b, "double-to-long",            F12x,  Unary(Convert(Double, Long))),
    (0x8c, "double-to-float",           F12x,  Unary(Convert(Double, Float))),
    (0x8d, "int-to-byte",               F12x,  Unary(IntToByte)),
    (0x8e, "int-to-char",               F12x,  Unary(IntToChar)),
    (0x8f, "int-to-short",              F12x,  Unary(IntToShort)),
    (0x90, "add-int",                   F23x,  Binary(Add, Int)),
    (0x91, "sub-int",                   F23x,  Binary(Sub, Int)),
    (0x92, "mul-int",                   F23x,  Binary(Mul, Int)),
    (0x93, "div-int",                   F23x,  Binary(Div, Int)),
    (0x94, "rem-int",                   F23x,  Binary(Rem, Int)),
    (0x95, "and-int",                   F23x,  Binary(And, Int)),
    (0x96, "or-int",                    F23x,  Binary(Or, Int)),
    (0x97, "xor-int",                   F23x,  Binary(Xor, Int)),
    (0x98, "shl-int",                   F23x,  Binary(Shl, Int)),
    (0x99, "shr-int",                   F23x,  Binary(Shr, Int)),
    (0x9a, "ushr-int",                  F23x,  Binary(Ushr, Int)),
    (0x9b, "add-long",                  F23x,  Binary(Add, Long)),
    (0x9c, "sub-long",                  F23x,  Binary(Sub, Long)),
    (0x9d, "mul-long",                  F23x,  Binary(Mul, Long)),
    (0x9e, "div-long",                  F23x,  Binary(Div, Long)),
    (0x9f, "rem-long",                  F23x,  Binary(Rem, Long)),
    (0xa0, "and-long",                  F23x,  Binary(And, Long)),
    (0xa1, "or-long",                   F23x,  Binary(Or, Long)),
    (0xa2, "xor-long",                  F23x,  Binary(Xor, Long)),
    (0xa3, "shl-long",                  F23x,  Binary(Shl, Long)),
    (0xa4, "shr-long",                  F23x,  Binary(Shr, Long)),
    (0xa5, "ushr-long",                 F23x,  Binary(Ushr, Long)),
    (0xa6, "add-float",                 F23x,  Binary(Add, Float)),
    (0xa7, "sub-float",                 F23x,  Binary(Sub, Float)),
    (0xa8, "mul-float",                 F23x,  Binary(Mul, Float)),
    (0xa9, "div-float",                 F23x,  Binary(Div, Float)),
    (0xaa, "rem-float",                 F23x,  Binary(Rem, Float)),
    (0xab, "add-double",                F23x,  Binary(Add, Double)),
    (0xac, "sub-double",                F23x,  Binary(Sub, Double)),
    (0xad, "mul-double",                F23x,  Binary(Mul, Double)),
    (0xae, "div-double",                F23x,  Binary(Div, Double)),
    (0xaf, "rem-double",                F23x,  Binary(Rem, Double)),
    (0xb0, "add-int/2addr",             F12x,  Binary(Add, Int)),
    (0xb1, "sub-int/2addr",             F12x,  Binary(Sub, Int)),
    (0xb2, "mul-int/2addr",             F12x,  Binary(Mul, Int)),
    (0xb3, "div-int/2addr",             F12x,  Binary(Div, Int)),
    (0xb4, "rem-int/2addr",             F12x,  Binary(Rem, Int)),
    (0xb5, "and-int/2addr",             F12x,  Binary(And, Int)),
    (0xb6, "or-int/2addr",              F12x,  Binary(Or, Int)),
    (0xb7, "xor-int/2addr",             F12x,  Binary(Xor, Int)),
    (0xb8, "shl-int/2addr",             F12x,  Binary(Shl, Int)),
    (0xb9, "shr-int/2addr",             F12x,  Binary(Shr, Int)),
    (0xba, "ushr-int/2addr",            F12x,  Binary(Ushr, Int)),
    (0xbb, "add-long/2addr",            F12x,  Binary(Add, Long)),
    (0xbc, "sub-long/2addr",            F12x,  Binary(Sub, Long)),
    (0xbd, "mul-long/2addr",            F12x,  Binary(Mul, Long)),
    (0xbe, "div-long/2addr",            F12x,  Binary(Div, Long)),
    (0xbf, "rem-long/2addr",            F12x,  Binary(Rem, Long)),
    (0xc0, "and-long/2addr",            F12x,  Binary(And, Long)),
    (0xc1, "or-long/2addr",             F12x,  Binary(Or, Long)),
    (0xc2, "xor-long/2addr",            F12x,  Binary(Xor, Long)),
    (0xc3, "shl-long/2addr",            F12x,  Binary(Shl, Long)),
    (0xc4, "shr-long/2addr",            F12x,  Binary(Shr, Long)),
    (0xc5, "ushr-long/2addr",           F12x,  Binary(Ushr, Long)),
    (0xc6, "add-float/2addr",           F12x,  Binary(Add, Float)),
    (0xc7, "sub-float/2addr",           F12x,  Binary(Sub, Float)),
    (0xc8, "mul-float/2addr",           F12x,  Binary(Mul, Float)),
    (0xc9, "div-float/2addr",           F12x,  Binary(Div, Float)),
    (0xca, "rem-float/2addr",           F12x,  Binary(Rem, Float)),
    (0xcb, "add-double/2addr",          F12x,  Binary(Add, Double)),
    (0xcc, "sub-double/2addr",          F12x,  Binary(Sub, Double)),
    (0xcd, "mul-double/2addr",          F12x,  Binary(Mul, Double)),
    (0xce, "div-double/2addr",          F12x,  Binary(Div, Double)),
    (0xcf, "rem-double/2addr",          F12x,  Binary(Rem, Double)),
    (0xd0, "add-int/lit16",             F22s,  BinaryLiteral(Add)),
    (0xd1, "rsub-int",                  F22s,  BinaryLiteral(Sub)),
    (0xd2, "mul-int/lit16",             F22s,  BinaryLiteral(Mul)),
    (0xd3, "div-int/lit16",             F22s,  BinaryLiteral(Div)),
    (0xd4, "rem-int/lit16",             F22s,  BinaryLiteral(Rem)),
    (0xd5, "and-int/lit16",             F22s,  BinaryLiteral(And)),
    (0xd6, "or-int/lit16",              F22s,  BinaryLiteral(Or)),
    (0xd7, "xor-int/lit16",             F22s,  BinaryLiteral(Xor)),
    (0xd8, "add-int/lit8",              F22b,  BinaryLiteral(Add)),
    (0xd9, "rsub-int/lit8",             F22b,  BinaryLiteral(Sub)),
    (0xda, "mul-int/lit8",              F22b,  BinaryLiteral(Mul)),
    (0xdb, "div-int/lit8",              F22b,  BinaryLiteral(Div)),
    (0xdc, "rem-int/lit8",              F22b,  BinaryLiteral(Rem)),
    (0xdd, "and-int/lit8",              F22b,  BinaryLiteral(And)),
    (0xde, "or-int/lit8",               F22b,  BinaryLiteral(Or)),
    (0xdf, "xor-int/lit8",              F22b,  BinaryLiteral(Xor)),
    (0xe0, "shl-int/lit8",              F22b,  BinaryLiteral(Shl)),
    (0xe1, "shr-int/lit8",              F22b,  BinaryLiteral(Shr)),
    (0xe2, "ushr-int/lit8",             F22b,  BinaryLiteral(Ushr)),
    (0xfa, "invoke-polymorphic",        F45cc, Invoke(Polymorphic)),
    (0xfb, "invoke-polymorphic/range",  F4rcc, Invoke(Polymorphic)),
    (0xfc, "invoke-custom",             F35c,  Invoke(Custom)),
    (0xfd, "invoke-custom/range",       F3rc,  Invoke(Custom)),
    (0xfe, "const-method-handle",       F21c,  ConstMethodHandle),
    (0xff, "const-method-type",         F21c,  ConstMethodType),
];
