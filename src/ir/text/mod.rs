//! The IR as text, which parses back.
//!
//! ```text
//! static La/B;->parse(Ljava/lang/String;)I v0
//! b0:
//!     v1:int = invoke-static v0, La/B;->decode(Ljava/lang/String;)I @7
//!     goto -> b1 catch b3
//! b1:
//!     if-lt v1, 0 -> b4, b2
//! b2:
//!     switch v1, 1, 5 -> b4, b5, b5
//! b3:
//!     catch Ljava/lang/Exception;
//!     goto -> b4
//! b4:
//!     v2:int = phi b1: 0, b2: v1, b3: -1
//!     return v2
//! ```
//!
//! Operations have the names of dex instructions. Constants stand in line: `1`, `1L`, `1.0f`,
//! `1.0d`, `null`, and a NaN as its bits, `0x7fc00000:float`. `@7` is a line, and a comment after
//! it lists the inlined frames above that, innermost first. A switch lists its
//! keys, then its default and a block for each key. The printer numbers blocks and values afresh,
//! so that equal functions print alike.

#[cfg(any(test, fuzzing))]
mod parse;
mod print;

#[cfg(any(test, fuzzing))]
pub use parse::parse;

use super::Kind;

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Int => "int",
        Kind::Long => "long",
        Kind::Float => "float",
        Kind::Double => "double",
        Kind::Ref => "ref",
    }
}
