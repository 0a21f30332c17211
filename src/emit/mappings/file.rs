//! A mapping on disk: as text, or as an archive with a partition for each class.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::id::NO_CHANGES;
use crate::archive::{
    self, Archive, Draft, Entry, InputFile, MappedFile, Transaction, has_extension,
};
use crate::error::Error;
use crate::mapping::{Mapping, partitions};
use crate::options::Options;

/// Mappings are large and reach no device, so the best level is not worth its time.
const DEFLATE_LEVEL: u32 = 3;

/// Where the input's mapping is. Its text is in memory only while it is read.
#[derive(Clone, Copy)]
pub enum MappingFile<'a> {
    Path(&'a Path),
    Entry(&'a Archive, &'a str),
}

impl MappingFile<'_> {
    pub fn read(self) -> Result<Mapping, Error> {
        let mapping = self.with_text(|text, was_partitioned| {
            let read = if was_partitioned { Mapping::read_joined } else { Mapping::read };
            read(&text.place, &text.bytes)
        });
        mapping?.map_err(|error| Error::Failed(error.to_string()))
    }

    /// `take` also learns whether the text was joined from partitions.
    fn with_text<T>(self, take: impl FnOnce(InputFile<'_>, bool) -> T) -> Result<T, Error> {
        let file = match self {
            MappingFile::Path(path) => MappedFile::open(path)?,
            MappingFile::Entry(archive, name) => {
                return Ok(take(archive.read_large(name)?.expect("the archive has it"), false));
            }
        };
        let mut text = file.content();
        let Some(archive) = file.archive()? else { return Ok(take(text, false)) };
        text.bytes = Cow::Owned(join(&archive, &text.place)?);
        Ok(take(text, true))
    }
}

fn join(archive: &Archive, place: &str) -> Result<Vec<u8>, Error> {
    let entries = archive.read_all(|_| true)?;
    let entries: FxHashMap<_, _> = entries.iter().map(|it| (&*it.name, &*it.bytes)).collect();
    let joined = partitions::join(|name| entries.get(name).copied());
    joined.map_err(|error| Error::Failed(format!("{place}: {error}")))
}

/// The output's mapping. Its text goes straight to a file, since it is ten times the size of the dex.
pub struct NewMapping<'t>(Draft<'t>);

impl<'t> NewMapping<'t> {
    pub fn write(
        options: &Options,
        transaction: &'t Transaction,
        write: impl FnOnce(File) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let staged = options.mapping_out.as_ref().map(|path| transaction.output(path));
        Ok(NewMapping(staged.unwrap_or(transaction.app()).draft(write)?))
    }

    /// Becomes the mapping of an output that has the input's very dex.
    pub fn revert(&self, input: Option<MappingFile<'_>>) -> Result<(), Error> {
        let write = |text: &[u8]| self.0.rewrite(|mut file| file.write_all(text));
        Ok(match input {
            Some(input) => input.with_text(|text, _| write(&text.bytes))?,
            None => write(NO_CHANGES.as_bytes()),
        }?)
    }

    /// To take the place of the archive's own entry of that name.
    pub fn entry(&self, name: &str, archive: &Archive) -> Result<Entry, Error> {
        Ok(self.0.read(|file| Entry::read(name, file, DEFLATE_LEVEL, archive))?)
    }

    /// Stages it in each form that the options ask for.
    pub fn stage(self, options: &Options, transaction: &Transaction) -> Result<(), Error> {
        let (partitioned, plain): (Vec<_>, Vec<_>) =
            options.mapping_out.iter().partition(|path| has_extension(path, "prt"));
        for path in partitioned.into_iter().chain(&options.partitioned_mapping_out) {
            let (file, place) = (self.0.map()?, path.display().to_string());
            let entries = partitions::split(&place, &file.content().bytes, |name, bytes| {
                Entry::new(name, bytes, Some(archive::deflate(bytes, DEFLATE_LEVEL)), None)
            });
            let entries = entries.map_err(|error| Error::Failed(error.to_string()))?;
            archive::write_archive(transaction.output(path), None, entries, &[])?;
        }
        if !plain.is_empty() {
            self.0.stage()?;
        }
        Ok(())
    }
}
