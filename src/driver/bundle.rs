//! What an app bundle's metadata says about its dex, and how it is kept true.

use rayon::prelude::*;

use super::Error;
use super::Report;
use super::destination::Edits;
use super::rewrite::OutputFile;
use crate::archive::{Archive, BuildMetadata, DexDigest, Entry, InputFile, deflate};

const MAPPING: &str = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map";
const BUILD_METADATA: [&str; 2] =
    ["BUNDLE-METADATA/com.android.tools/r8.json", "BUNDLE-METADATA/com.android.tools/d8.json"];
const CODE_TRANSPARENCY: &str =
    "BUNDLE-METADATA/com.android.tools.build.bundletool/code_transparency_signed.jwt";

/// Mappings are large and reach no device, so the best level is not worth its time.
const MAPPING_LEVEL: u32 = 6;

pub struct Bundle<'r> {
    archive: &'r Archive,
    builds: Vec<(InputFile<'r>, Result<BuildMetadata, serde_json::Error>)>,
    /// Of the input's dex files, if there are `builds` to look them up in.
    digests: Vec<DexDigest>,
}

impl<'r> Bundle<'r> {
    pub fn read(archive: &'r Archive, dex: &[InputFile<'_>]) -> Result<Bundle<'r>, Error> {
        let files = archive.read_all(|name| BUILD_METADATA.contains(&name))?;
        let dex = if files.is_empty() { &[] } else { dex };
        let digests = dex.par_iter().map(|file| DexDigest::of(&file.bytes)).collect();
        let parse = |file: InputFile<'r>| {
            let metadata = BuildMetadata::parse(&file.bytes);
            (file, metadata)
        };
        Ok(Bundle { archive, builds: files.into_iter().map(parse).collect(), digests })
    }

    pub fn has_mapping(&self) -> bool {
        self.archive.names().any(|name| name == MAPPING)
    }

    pub fn mapping(&self) -> Result<Option<InputFile<'r>>, Error> {
        Ok(self.archive.read_large(MAPPING)?)
    }

    /// Whether R8 made this input file for the classes of startup.
    pub fn is_startup(&self, file: usize) -> bool {
        let mut builds = self.builds.iter().flat_map(|(_, metadata)| metadata);
        builds.any(|metadata| metadata.is_startup(&self.digests[file]))
    }

    /// Puts `mapping` in the place of the bundle's own, if it has one.
    pub fn replace_mapping(&self, mapping: &[u8], edits: &mut Edits) {
        if self.has_mapping() {
            let deflated = Some(deflate(mapping, MAPPING_LEVEL));
            edits.entries.push(Entry::new(MAPPING, mapping, deflated, Some(self.archive)));
        }
    }

    /// Brings all that has the checksums of dex files up to date with `files`, which are new.
    pub fn describe(self, files: &[OutputFile<'_>], edits: &mut Edits, report: &mut Report) {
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
        for (InputFile { name, place, .. }, metadata) in self.builds {
            match metadata {
                Ok(mut metadata) => {
                    metadata.replace(&changes);
                    let bytes = metadata.to_bytes();
                    edits.entries.push(Entry::new(&name, &bytes, None, Some(self.archive)));
                }
                Err(error) => report.warn(format!(
                    "{place} is not JSON ({error}), so it is copied and still describes the old dex"
                )),
            }
        }
        if self.archive.names().any(|name| name == CODE_TRANSPARENCY) {
            edits.removed.push(CODE_TRANSPARENCY.into());
            report.warn(format!(
                "{}: its code transparency file is about the old dex, and was left out. Add one \
                 to the output with `bundletool add-transparency`",
                self.archive.path().display()
            ));
        }
    }
}
