//! The containers that dex comes in and goes out in: APKs, bundles, zips, files and directories.
//!
//! This layer moves bytes. It does not look inside a dex file, and it decides nothing.

mod build_metadata;
mod chunk;
mod deflate;
mod deflate_cost;
mod download;
mod error;
mod files;
mod input;
mod limits;
mod manifest;
mod naming;
mod proto_manifest;
mod protobuf;
mod reader;
mod repack;
mod resource_text;
mod signature;
mod stage;
mod staging;
mod string_pool;
mod tree;
mod writer;
mod zlib;

pub use build_metadata::{BuildMetadata, DexDigest};
pub use deflate::deflate;
pub use deflate_cost::DeflateCost;
pub use error::Error;
pub use files::{InputFile, MappedFile};
pub use input::{Input, apks_in};
pub use manifest::Split;
pub use naming::{
    dex_name, dex_number, has_extension, is_archive_path, is_bundle_path, split_entry_name,
};
pub use reader::Archive;
pub use repack::{Entry, write_archive};
pub use resource_text::{binary_strings, protobuf_strings};
pub use stage::abandon_outputs;
pub use staging::{Draft, Staged, Transaction};
pub use tree::Tree;
pub use writer::crc32;
pub use zlib::deflate_as_zlib;

use error::Problem;
