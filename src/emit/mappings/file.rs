//! A mapping on disk: as text, or as an archive with a partition for each class.

use std::borrow::Cow;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::archive::{self, Archive, Entry, InputFile, MappedFile, Transaction, has_extension};
use crate::error::Error;
use crate::mapping::{Mapping, partitions};
use crate::options::Options;

/// Mappings are large and reach no device, so the best level is not worth its time.
pub const DEFLATE_LEVEL: u32 = 3;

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

    pub(super) fn text(self) -> Result<Vec<u8>, Error> {
        self.with_text(|text, _| text.bytes.into_owned())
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

/// The output's mapping, in pieces. To join them would hold its text twice.
pub struct NewMapping(pub(super) Vec<Vec<u8>>);

impl NewMapping {
    pub fn text(&self) -> Vec<u8> {
        self.0.concat()
    }

    /// Stages it in each form that the options ask for.
    pub fn stage(self, options: &Options, transaction: &Transaction) -> Result<(), Error> {
        let (mut partitioned, plain): (Vec<_>, Vec<_>) =
            options.mapping_out.iter().partition(|path| has_extension(path, "prt"));
        plain.into_iter().try_for_each(|path| transaction.write_pieces(path, &self.0))?;
        partitioned.extend(&options.partitioned_mapping_out);
        if partitioned.is_empty() {
            return Ok(());
        }
        let text = self.text();
        drop(self);
        for path in partitioned {
            let entries = partitions::split(&path.display().to_string(), &text, |name, bytes| {
                Entry::new(name, bytes, Some(archive::deflate(bytes, DEFLATE_LEVEL)), None)
            });
            let entries = entries.map_err(|error| Error::Failed(error.to_string()))?;
            archive::write_archive(transaction.output(path), None, entries, &[])?;
        }
        Ok(())
    }
}
