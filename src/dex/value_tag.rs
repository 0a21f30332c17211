//! The tags of encoded values. A tag's top three bits hold the length less one, or the boolean.

pub const BYTE: u8 = 0x00;
pub const SHORT: u8 = 0x02;
pub const CHAR: u8 = 0x03;
pub const INT: u8 = 0x04;
pub const LONG: u8 = 0x06;
pub const FLOAT: u8 = 0x10;
pub const DOUBLE: u8 = 0x11;
pub const METHOD_TYPE: u8 = 0x15;
pub const METHOD_HANDLE: u8 = 0x16;
pub const STRING: u8 = 0x17;
pub const TYPE: u8 = 0x18;
pub const FIELD: u8 = 0x19;
pub const METHOD: u8 = 0x1a;
pub const ENUM: u8 = 0x1b;
pub const ARRAY: u8 = 0x1c;
pub const ANNOTATION: u8 = 0x1d;
pub const NULL: u8 = 0x1e;
pub const BOOLEAN: u8 = 0x1f;
