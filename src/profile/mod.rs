//! Baseline profiles: the text that people and R8 write, and the binary files that apps ship.
//!
//! Text names classes and methods. A binary profile has only indexes, which hold for dex files of
//! certain checksums. [`decompile`] and [`compile`] go from one to the other.

mod binary;
mod compile;
mod matcher;
mod pattern;
#[cfg(test)]
mod tests;
mod text;
mod wire;

#[cfg(any(test, fuzzing))]
pub use binary::Version;
pub use binary::{Binary, MetadataVersion};
pub use compile::{Decompiled, compile, decompile};
pub use matcher::Matcher;
pub use text::{Rule, parse, print};
pub use wire::BinaryError;

bitflags::bitflags! {
    /// When a method runs. The bits are ART's.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
    pub struct Flags: u8 {
        const HOT = 1;
        const STARTUP = 2;
        const POST_STARTUP = 4;
    }
}
