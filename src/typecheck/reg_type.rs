//! What a register holds, in one word.

use cranelift_entity::EntityRef;

use crate::dex::{Number, TypeId};

bitflags::bitflags! {
    /// What a value other than an object may be used as. A merge keeps what both sides allow.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Uses: u32 {
        const INT = 1 << 0;
        const FLOAT = 1 << 1;
        const NULL = 1 << 2;
        const LONG = 1 << 3;
        const DOUBLE = 1 << 4;
        /// The second register of a long or a double. Only a write to the same pair can set it, so
        /// it needs no type of its own.
        const HIGH_HALF = 1 << 5;

        const BOOLEAN = 1 << 6;
        const BYTE = 1 << 7;
        /// Either of two bits will do; see [`Uses::CHAR_WITHOUT_BOOLEAN`].
        const CHAR = 1 << 8 | 1 << 14;
        const SHORT = 1 << 9;

        // `return` has its own rule: any computed int will do, but not a short for a byte.
        const BOOLEAN_RESULT = 1 << 10;
        const BYTE_RESULT = 1 << 11;
        const CHAR_RESULT = 1 << 12 | 1 << 15;
        const SHORT_RESULT = 1 << 13;
    }
}

impl Uses {
    const AS_BOOLEAN: Uses = Uses::BOOLEAN.union(Uses::BOOLEAN_RESULT);
    const AS_BYTE: Uses = Uses::BYTE.union(Uses::BYTE_RESULT);
    const AS_CHAR: Uses = Uses::CHAR.union(Uses::CHAR_RESULT);
    const AS_SHORT: Uses = Uses::SHORT.union(Uses::SHORT_RESULT);
    /// A computed boolean serves as a char, and so does a constant from 2 to 32,767. But ART merges
    /// the two to a byte or a short, which does not. So each lacks one half of [`Uses::AS_CHAR`].
    const CHAR_WITHOUT_BOOLEAN: Uses = Uses::from_bits_retain(1 << 14 | 1 << 15);
    const CHAR_WITHOUT_SMALL: Uses = Uses::AS_CHAR.difference(Uses::CHAR_WITHOUT_BOOLEAN);

    pub fn of_constant(value: i32) -> Uses {
        let mut uses = Uses::INT | Uses::FLOAT;
        uses.set(Uses::NULL, value == 0);
        uses.set(Uses::AS_BOOLEAN, value == 0 || value == 1);
        uses.set(Uses::AS_BYTE, i8::try_from(value).is_ok());
        uses.set(Uses::CHAR_WITHOUT_BOOLEAN, matches!(value, 0..=0xffff));
        uses.set(Uses::CHAR_WITHOUT_SMALL, matches!(value, 0 | 1 | 0x8000..=0xffff));
        uses.set(Uses::AS_SHORT, i16::try_from(value).is_ok());
        uses
    }

    /// What a computed value of the primitive type with this descriptor allows.
    pub fn of_primitive(letter: u8) -> Uses {
        let results =
            Uses::BOOLEAN_RESULT | Uses::BYTE_RESULT | Uses::CHAR_RESULT | Uses::SHORT_RESULT;
        match letter {
            b'Z' => {
                Uses::INT
                    | Uses::AS_BOOLEAN
                    | Uses::AS_BYTE
                    | Uses::CHAR_WITHOUT_SMALL
                    | Uses::AS_SHORT
            }
            b'B' => Uses::INT | Uses::BOOLEAN_RESULT | Uses::AS_BYTE | Uses::AS_SHORT,
            b'C' => Uses::INT | Uses::AS_CHAR,
            b'S' => Uses::INT | Uses::AS_SHORT,
            b'I' => Uses::INT | results,
            b'F' => Uses::FLOAT,
            b'J' => Uses::LONG,
            b'D' => Uses::DOUBLE,
            _ => Uses::empty(),
        }
    }

    pub fn is_wide(self) -> bool {
        self.intersects(Uses::LONG | Uses::DOUBLE)
    }
}

pub fn letter_of(number: Number) -> u8 {
    match number {
        Number::Int => b'I',
        Number::Long => b'J',
        Number::Float => b'F',
        Number::Double => b'D',
    }
}

/// A [`Kind`], packed so that lines of registers are quick to copy and compare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct RegType(u32);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Scalar(Uses),
    /// The result of the `new-instance` at this index, before its constructor.
    Fresh(u32),
    /// The receiver of a constructor, before it calls another.
    FreshThis,
    Object(TypeId),
    /// An object that passed an `instance-of`, which ART may or may not have taken note of.
    Tested(u32),
    /// One of several objects, or null.
    Set(u32),
}

const PAYLOAD_BITS: u32 = 29;

impl RegType {
    /// Unset or in conflict. Android 5 does not even let a conflict be copied.
    pub const UNDEFINED: RegType = RegType(0);
    pub const NULL: RegType = RegType(Uses::NULL.bits());

    pub fn new(kind: Kind) -> RegType {
        let (tag, payload) = match kind {
            Kind::Scalar(uses) => (0, uses.bits()),
            Kind::Fresh(index) => (1, index),
            Kind::FreshThis => (2, 0),
            Kind::Object(ty) => (3, ty.as_u32()),
            Kind::Tested(index) => (4, index),
            Kind::Set(index) => (5, index),
        };
        RegType(tag << PAYLOAD_BITS | payload)
    }

    pub fn scalar(uses: Uses) -> RegType {
        RegType::new(Kind::Scalar(uses))
    }

    pub fn object(ty: TypeId) -> RegType {
        RegType::new(Kind::Object(ty))
    }

    pub fn kind(self) -> Kind {
        let payload = self.0 & ((1 << PAYLOAD_BITS) - 1);
        match self.0 >> PAYLOAD_BITS {
            0 => Kind::Scalar(Uses::from_bits_retain(payload)),
            1 => Kind::Fresh(payload),
            2 => Kind::FreshThis,
            3 => Kind::Object(TypeId::new(payload as usize)),
            4 => Kind::Tested(payload),
            _ => Kind::Set(payload),
        }
    }

    /// Empty for an object.
    pub fn uses(self) -> Uses {
        if let Kind::Scalar(uses) = self.kind() { uses } else { Uses::empty() }
    }

    pub fn is_null(self) -> bool {
        self.uses().contains(Uses::NULL)
    }

    pub fn is_fresh(self) -> bool {
        matches!(self.kind(), Kind::Fresh(_) | Kind::FreshThis)
    }

    /// Whether it is null or an object whose constructor has been called.
    pub fn is_initialized(self) -> bool {
        matches!(self.kind(), Kind::Object(_) | Kind::Tested(_) | Kind::Set(_)) || self.is_null()
    }

    pub fn is_reference(self) -> bool {
        self.is_initialized() || self.is_fresh()
    }
}
