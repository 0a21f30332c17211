//! The dex format: its instructions, its classes, and the reader and writer.
//!
//! Indexes that are local to a file end here. Everything above sees the ids of [`Names`].

mod action;
mod assemble;
mod bytes;
mod class;
mod code;
mod code_item;
mod debug;
mod decode;
mod encode;
mod extents;
mod frames;
mod header;
mod id_table;
mod id_view;
mod insn;
mod lines;
mod marker;
mod mutf8;
mod names;
mod opcode;
#[cfg(any(test, fuzzing))]
mod parse;
#[cfg(test)]
mod parse_body;
mod print;
mod read;
mod references;
#[cfg(test)]
pub mod tests;
mod value_tag;
mod weight;
mod write;

pub use action::*;
pub use class::*;
pub use code::{Code, Reference};
pub use decode::MalformedCode;
pub use encode::AssembleError;
pub use extents::{declaration_bytes, section_extents};
pub use frames::{Frame, Frames};
#[cfg(any(test, fuzzing))]
pub use header::sealed;
pub use id_table::{Id, IdKind};
pub use id_view::IdView;
pub use insn::*;
pub use lines::{LineTable, ThrowSite};
pub use marker::R8Mode;
pub use names::*;
pub use opcode::*;
#[cfg(any(test, fuzzing))]
pub use parse::{ParseError, tokens};
#[cfg(test)]
pub use parse_body::parse_body;
pub use read::{LibraryFile, Problem, ReadError, read};
pub use references::Renumbering;
pub use weight::{Material, Owner, Part, weigh};
pub use write::{IdSet, Mention, WriteError, WriteOptions, write};
