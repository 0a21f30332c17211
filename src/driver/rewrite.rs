//! From the optimized program to the output's dex files, each of them new or the input's own.

use std::borrow::Cow;

use rayon::prelude::*;

use super::destination::Payload;
use super::guard::{self, Accepted, Candidate};
use super::progress::{Hook, Meter};
use super::{Bytes, Error, FileReport, Goal, Options, Report, Size, Stage};
use crate::archive::{self, Archive, Entry, InputFile};
use crate::dex::{self, WriteOptions};
use crate::program::Program;

/// What the writing of every file depends on.
pub struct Rewrite<'r> {
    pub options: &'r Options,
    pub write_options: WriteOptions,
    pub source: Option<&'r Archive>,
    pub to_archive: bool,
}

/// An input file, and what the run has learned of it.
pub struct Original<'r> {
    pub file: &'r InputFile<'r>,
    pub estimate: Size,
    pub changed_methods: usize,
}

/// A file that takes the place of an original.
struct Replacement {
    bytes: Vec<u8>,
    sizes: Bytes,
    entry: Option<Entry>,
}

enum Verdict {
    Replace(Box<Replacement>),
    Keep,
    Unwritable(String),
}

impl<'r> Rewrite<'r> {
    /// Writes the files in parallel, and reports their sizes and the methods that stay changed.
    pub fn run(
        &self,
        program: &Program<'_>,
        originals: &[Original<'r>],
        hook: Hook<'_>,
        report: &mut Report,
    ) -> Result<Payload<'r>, Error> {
        let meter = Meter::start(hook, Stage::Writing, originals.len());
        let decide = |(position, original)| {
            let verdict = self.decide(program, position, original);
            meter.advance(1);
            verdict
        };
        // Files differ too much in size for any two to share a task.
        let verdicts: Vec<_> =
            originals.par_iter().with_max_len(1).enumerate().map(decide).collect();

        let (mut files, mut entries) = (Vec::new(), Vec::new());
        for (position, (original, verdict)) in originals.iter().zip(verdicts).enumerate() {
            let name = self.name(position, original);
            let replacement = match verdict {
                Verdict::Replace(replacement) => Some(*replacement),
                Verdict::Keep => None,
                Verdict::Unwritable(why) if self.options.force_codegen => {
                    return Err(Error::Failed(why));
                }
                Verdict::Unwritable(why) => {
                    report.warn(format!("{why}. The file is left as it was"));
                    None
                }
            };
            let unchanged = replacement.is_none();
            let bytes = if let Some(Replacement { bytes, sizes, entry }) = replacement {
                report.methods.changed += original.changed_methods;
                files.push(Cow::Owned(bytes));
                entries.extend(entry);
                sizes
            } else {
                files.push(Cow::Borrowed(&*original.file.bytes));
                Bytes { before: original.estimate, after: original.estimate }
            };
            report.add_file(FileReport { name, bytes, unchanged });
        }

        Ok(match (self.to_archive, self.source) {
            (false, _) => Payload::Directory(files),
            (true, Some(_)) => Payload::Archive(entries),
            (true, None) => {
                let files = report.files.par_iter().zip(&files).with_max_len(1);
                let entries = files.map(|(file, bytes)| Entry::new(&file.name, bytes, None, None));
                Payload::Archive(entries.collect())
            }
        })
    }

    fn decide(&self, program: &Program<'_>, position: usize, original: &Original<'_>) -> Verdict {
        let InputFile { name, place, bytes: old } = original.file;
        let bytes = match dex::write(&program.names, &program.files[position], self.write_options) {
            Ok(bytes) if bytes == **old => return Verdict::Keep,
            Ok(bytes) => bytes,
            Err(error) => return Verdict::Unwritable(format!("{place}: {error}")),
        };

        let may_grow = self.options.goal == Goal::Speed || self.options.force_codegen;
        let accepted = if may_grow {
            let sizes = Bytes { before: original.estimate, after: guard::estimate(&bytes) };
            Some(Accepted { sizes, deflated: None })
        } else {
            let (old_estimate, has_new_code) = (original.estimate, original.changed_methods > 0);
            Candidate { old, old_estimate, new: &bytes, has_new_code }.judge()
        };
        let Some(Accepted { sizes, deflated }) = accepted else { return Verdict::Keep };

        let mut entry = None;
        if let Some(source) = self.source.filter(|_| self.to_archive) {
            let packed =
                entry.insert(Entry::new(name, &bytes, deflated, Some(source))).packed_size();
            // The input may have been packed by a slower and better encoder.
            if !may_grow && source.packed_size(name).is_some_and(|old| packed > old) {
                return Verdict::Keep;
            }
        }
        Verdict::Replace(Box::new(Replacement { bytes, sizes, entry }))
    }

    /// An entry of an archive keeps its name. All other files are numbered.
    fn name(&self, position: usize, original: &Original<'_>) -> String {
        if self.to_archive && self.source.is_some() {
            original.file.name.clone()
        } else {
            archive::dex_name(position)
        }
    }
}
