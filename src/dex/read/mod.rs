//! From bytes to [`DexFile`]s.
//!
//! Files are checked in parallel, their ids are interned one file after another, and then their
//! classes are read in parallel. Instructions are not looked at.
//!
//! Nothing is allocated on the word of a count, and every item is charged to a [`Budget`] each
//! time that it is used. So time and memory follow the file's size, here and in all that walks the
//! result.

mod annotations;
mod budget;
mod class_data;
mod classes;
mod code;
mod error;
mod file;
mod ids;
mod library;
mod seen;
mod values;

use std::sync::Arc;

use rayon::prelude::*;

use super::{DexFile, FileInfo, Names};
use error::Fault;
pub use error::{Problem, ReadError};
use file::File;
use ids::IdSections;
pub use library::LibraryFile;

/// Reads the files of a program. The same files in the same order give the same ids, or the same
/// error.
pub fn read<'a>(names: &mut Names<'a>, files: &[&'a [u8]]) -> Result<Vec<DexFile<'a>>, ReadError> {
    let checked = files.par_iter().with_max_len(1).map(|bytes| {
        let file = File::open(bytes)?;
        file.refuse_hidden_api()?;
        IdSections::check(file)
    });
    let checked = first_error(checked.collect())?;
    names.reserve(|kind| checked.iter().map(|sections| sections.count(kind)).sum());
    let interned = first_error(checked.into_iter().map(|it| it.intern(names)).collect())?;
    let names = &*names;
    let read = interned.into_par_iter().with_max_len(1).map(|(file, ids, markers)| {
        let version = file.version;
        let (classes, layout) = classes::read(names, file, Arc::new(ids))?;
        Ok(DexFile { info: FileInfo { version, markers, layout }, classes })
    });
    first_error(read.collect())
}

fn first_error<T>(results: Vec<Result<T, Fault>>) -> Result<Vec<T>, ReadError> {
    let results = results.into_iter().enumerate();
    results.map(|(file, result)| result.map_err(|fault| fault.in_file(file))).collect()
}
