//! A mapping on disk: as text, or as an archive with a partition for each class.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::archive::{self, Entry, InputFile, MappedFile, Transaction, has_extension};
use crate::error::Error;
use crate::mapping::{Mapping, partitions};
use crate::options::Options;

/// Mappings are large and reach no device, so the best level is not worth its time.
pub const DEFLATE_LEVEL: u32 = 3;

pub struct MappingFile<'a> {
    pub(super) text: InputFile<'a>,
    was_partitioned: bool,
}

impl<'a> MappingFile<'a> {
    pub fn of_text(text: InputFile<'a>) -> MappingFile<'a> {
        MappingFile { text, was_partitioned: false }
    }

    pub fn open(file: &'a MappedFile) -> Result<MappingFile<'a>, Error> {
        let mut text = file.content();
        let Some(archive) = file.archive()? else { return Ok(MappingFile::of_text(text)) };
        let entries = archive.read_all(|_| true)?;
        let entries: FxHashMap<_, _> = entries.iter().map(|it| (&*it.name, &*it.bytes)).collect();
        let joined = partitions::join(|name| entries.get(name).copied());
        text.bytes =
            Cow::Owned(joined.map_err(|it| Error::Failed(format!("{}: {it}", text.place)))?);
        Ok(MappingFile { text, was_partitioned: true })
    }

    pub fn read(&self) -> Result<Mapping<'_>, Error> {
        let read = if self.was_partitioned { Mapping::read_joined } else { Mapping::read };
        read(&self.text.place, &self.text.bytes).map_err(|error| Error::Failed(error.to_string()))
    }
}

/// Stages the new mapping in each form that the options ask for.
pub fn stage(options: &Options, transaction: &Transaction, text: &[u8]) -> Result<(), Error> {
    let (partitioned, plain): (Vec<_>, Vec<_>) =
        options.mapping_out.iter().partition(|path| has_extension(path, "prt"));
    plain.into_iter().try_for_each(|path| transaction.write(path, text))?;
    for path in partitioned.into_iter().chain(&options.partitioned_mapping_out) {
        let entries = partitions::split(&path.display().to_string(), text, |name, bytes| {
            Entry::new(name, bytes, Some(archive::deflate(bytes, DEFLATE_LEVEL)), None)
        });
        let entries = entries.map_err(|error| Error::Failed(error.to_string()))?;
        archive::write_archive(transaction.output(path), None, entries, &[])?;
    }
    Ok(())
}
