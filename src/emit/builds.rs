//! What R8 and D8 recorded about the dex that they wrote, and how it is kept true.

use rayon::prelude::*;

use super::output_file::OutputFile;
use crate::archive::{BuildMetadata, DexDigest, InputFile};
use crate::report::Report;

/// Files such as `r8.json`, from a bundle or from `--metadata-in`.
pub struct Builds<'r> {
    documents: Vec<(InputFile<'r>, Result<BuildMetadata, serde_json::Error>)>,
    /// Of the input's dex files, if there are `documents` to look them up in.
    digests: Vec<DexDigest>,
}

impl<'r> Builds<'r> {
    pub fn read(files: Vec<InputFile<'r>>, dex: &[InputFile<'_>]) -> Builds<'r> {
        let dex = if files.is_empty() { &[] } else { dex };
        let digests = dex.par_iter().map(|file| DexDigest::of(&file.bytes)).collect();
        let parse = |file: InputFile<'r>| {
            let metadata = BuildMetadata::parse(&file.bytes);
            (file, metadata)
        };
        Builds { documents: files.into_iter().map(parse).collect(), digests }
    }

    /// Whether R8 made this input file for the classes of startup.
    pub fn is_startup(&self, file: usize) -> bool {
        let mut builds = self.documents.iter().flat_map(|(_, metadata)| metadata);
        builds.any(|metadata| metadata.is_startup(&self.digests[file]))
    }

    /// The place of a document that passes the test.
    pub fn find(&self, test: fn(&BuildMetadata) -> bool) -> Option<&str> {
        let found = self.documents.iter().find(|(_, metadata)| metadata.as_ref().is_ok_and(test));
        found.map(|(file, _)| &*file.place)
    }

    /// The name of each document, and its bytes with the checksums of `files`.
    pub fn describe(self, files: &[OutputFile<'_>], report: &mut Report) -> Vec<(String, Vec<u8>)> {
        let mut changes: Vec<_> = self.digests.into_iter().map(|old| (old, Vec::new())).collect();
        if !changes.is_empty() {
            let digests: Vec<_> = files.par_iter().map(|file| DexDigest::of(&file.bytes)).collect();
            // A file that the run added comes after one of its own module.
            let mut origin = 0;
            for (file, digest) in files.iter().zip(digests) {
                origin = file.slot.origin.unwrap_or(origin);
                changes[origin].1.push(digest);
            }
        }
        let mut described = Vec::new();
        for (InputFile { name, place, bytes }, metadata) in self.documents {
            let bytes = match metadata {
                Ok(mut metadata) => {
                    metadata.replace(&changes);
                    metadata.to_bytes()
                }
                Err(error) => {
                    report.warn(format!(
                        "{place} is not JSON ({error}), so it is copied and still describes the \
                         old dex"
                    ));
                    bytes.into_owned()
                }
            };
            described.push((name, bytes));
        }
        described
    }
}
