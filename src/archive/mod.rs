//! The containers that dex comes in and goes out in: APKs, other zip archives, files, directories.
//!
//! This layer moves bytes. It does not look inside a dex file, and it decides nothing.

mod error;
mod input;
mod manifest;
mod naming;
mod reader;
mod signature;
mod staging;
mod writer;

pub use error::Error;
pub use input::{Input, InputFile};
pub use naming::{dex_name, dex_number, is_archive_path, is_bundle_path};
pub use reader::Archive;
pub use staging::Staged;
pub use writer::{Entry, write_archive};

use error::Problem;
