//! Types, and what instructions call them.

pub type ClassId = usize;

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub base: Base,
    pub dimensions: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Primitive(char),
    Library(&'static str),
    Class(ClassId),
}

pub const VOID: Type = Type::of(Base::Primitive('V'));
pub const BOOLEAN: Type = Type::of(Base::Primitive('Z'));
pub const BYTE: Type = Type::of(Base::Primitive('B'));
pub const CHAR: Type = Type::of(Base::Primitive('C'));
pub const SHORT: Type = Type::of(Base::Primitive('S'));
pub const INT: Type = Type::of(Base::Primitive('I'));
pub const LONG: Type = Type::of(Base::Primitive('J'));
pub const FLOAT: Type = Type::of(Base::Primitive('F'));
pub const DOUBLE: Type = Type::of(Base::Primitive('D'));
pub const OBJECT: Type = Type::library("Ljava/lang/Object;");
pub const STRING: Type = Type::library("Ljava/lang/String;");
pub const BUILDER: Type = Type::library("Ljava/lang/StringBuilder;");
pub const BOXED_INT: Type = Type::library("Ljava/lang/Integer;");
pub const BOXED_LONG: Type = Type::library("Ljava/lang/Long;");
pub const CLASS: Type = Type::library("Ljava/lang/Class;");
pub const ENUM: Type = Type::library("Ljava/lang/Enum;");
pub const THROWABLE: Type = Type::library("Ljava/lang/Throwable;");
pub const EXCEPTION: Type = Type::library("Ljava/lang/RuntimeException;");
pub const RUNNABLE: Type = Type::library("Ljava/lang/Runnable;");
pub const CLONEABLE: Type = Type::library("Ljava/lang/Cloneable;");

pub const NUMBERS: [Type; 4] = [INT, LONG, FLOAT, DOUBLE];

impl Type {
    const fn of(base: Base) -> Type {
        Type { base, dimensions: 0 }
    }

    pub const fn library(descriptor: &'static str) -> Type {
        Type::of(Base::Library(descriptor))
    }

    pub fn class(class: ClassId) -> Type {
        Type::of(Base::Class(class))
    }

    pub const fn array(self) -> Type {
        Type { dimensions: self.dimensions + 1, ..self }
    }

    pub fn element(self) -> Option<Type> {
        Some(Type { dimensions: self.dimensions.checked_sub(1)?, ..self })
    }

    pub fn as_class(self) -> Option<ClassId> {
        match self {
            Type { base: Base::Class(class), dimensions: 0 } => Some(class),
            _ => None,
        }
    }

    /// As in a method's short signature: `L` stands for every reference.
    pub fn letter(self) -> char {
        match self {
            Type { base: Base::Primitive(letter), dimensions: 0 } => letter,
            _ => 'L',
        }
    }

    pub fn is_reference(self) -> bool {
        self.letter() == 'L'
    }

    pub fn is_narrow(self) -> bool {
        matches!(self.letter(), 'B' | 'C' | 'S')
    }

    pub fn words(self) -> u16 {
        if matches!(self.letter(), 'J' | 'D') { 2 } else { 1 }
    }

    /// As in `add-long` and `int-to-byte`.
    pub fn keyword(self) -> &'static str {
        match self.letter() {
            'Z' => "boolean",
            'B' => "byte",
            'C' => "char",
            'S' => "short",
            'J' => "long",
            'F' => "float",
            'D' => "double",
            _ => "int",
        }
    }

    /// As in `move-wide` and `return-object`.
    pub fn move_suffix(self) -> &'static str {
        match self.letter() {
            'J' | 'D' => "-wide",
            'L' => "-object",
            _ => "",
        }
    }

    /// As in `iget-byte`.
    pub fn access_suffix(self) -> String {
        match self.letter() {
            'Z' | 'B' | 'C' | 'S' => format!("-{}", self.keyword()),
            _ => self.move_suffix().into(),
        }
    }
}
