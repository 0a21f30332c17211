//! The sizes that a user sees: of the whole app, and of its download.

use rayon::prelude::*;

use super::destination::Destination;
use super::output_file::OutputFile;
use crate::archive::{Archive, InputFile, Transaction, deflate_as_zlib};
use crate::error::Error;
use crate::report::{Report, SizeChange};

/// Replaces the report's estimates by the sizes at zlib's level 9.
pub fn deflate_exactly(inputs: &[InputFile<'_>], files: &[OutputFile<'_>], report: &mut Report) {
    let all: Vec<&[u8]> =
        inputs.iter().map(|it| &*it.bytes).chain(files.iter().map(|it| &*it.bytes)).collect();
    let sizes: Vec<_> =
        all.par_iter().with_max_len(1).map(|it| deflate_as_zlib(it).len() as u64).collect();
    let (old, new) = sizes.split_at(inputs.len());
    for ((row, file), &size) in report.files.iter_mut().zip(files).zip(new) {
        row.bytes.before.deflated = file.slot.origin.map_or(0, |origin| old[origin]);
        row.bytes.after.deflated = size;
    }
    let (before, after) = (old.iter().sum(), new.iter().sum());
    (report.bytes.before.deflated, report.bytes.after.deflated) = (before, after);
    report.deflated_is_exact = true;
    report.download = Some(SizeChange { before, after });
}

/// If the output is an app, reports its size. A download size then becomes that of all of it.
pub fn staged_app(
    destination: &Destination<'_>,
    transaction: &Transaction,
    report: &mut Report,
) -> Result<(), Error> {
    if !destination.targets[0].source.is_some_and(Archive::is_app) {
        return Ok(());
    }
    let download = |archive: &Archive| -> Result<u64, Error> {
        Ok(archive.downloads()?.iter().map(|entry| entry.deflated).sum())
    };
    report.download = report.download.map(|_| SizeChange::default());
    for target in &destination.targets {
        let Some(old) = target.source else { continue };
        let new = transaction.output(&target.path).read_back()?;
        let size = report.archive.get_or_insert_default();
        size.before += old.file_size();
        size.after += new.file_size();
        if let Some(size) = &mut report.download {
            size.before += download(old)?;
            size.after += download(&new)?;
        }
    }
    Ok(())
}
