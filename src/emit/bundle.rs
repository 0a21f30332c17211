//! What an app bundle's metadata says about its dex, and how it is kept true.

use std::path::Path;

use super::builds::Builds;
use super::destination::Edits;
use super::mappings::{MappingFile, NewMapping};
use super::output_file::OutputFile;
use crate::archive::{Archive, Entry, InputFile};
use crate::error::Error;
use crate::report::Report;

const MAPPING: &str = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map";
const BUILD_METADATA: [&str; 2] =
    ["BUNDLE-METADATA/com.android.tools/r8.json", "BUNDLE-METADATA/com.android.tools/d8.json"];
const CODE_TRANSPARENCY: &str =
    "BUNDLE-METADATA/com.android.tools.build.bundletool/code_transparency_signed.jwt";

pub struct Bundle<'r> {
    archive: &'r Archive,
    pub builds: Builds<'r>,
}

impl<'r> Bundle<'r> {
    pub fn read(archive: &'r Archive, dex: &[InputFile<'_>]) -> Result<Bundle<'r>, Error> {
        let files = archive.read_all(|name| BUILD_METADATA.contains(&name))?;
        Ok(Bundle { archive, builds: Builds::read(files, dex) })
    }

    pub fn has_mapping(&self) -> bool {
        self.archive.names().any(|name| name == MAPPING)
    }

    /// The mapping of an input: the file that is named, or else the bundle's own.
    pub fn choose_mapping(
        named: Option<&'r Path>,
        bundle: Option<&Bundle<'r>>,
    ) -> Option<MappingFile<'r>> {
        let own = bundle.filter(|it| it.has_mapping());
        named.map(MappingFile::Path).or(own.map(|it| MappingFile::Entry(it.archive, MAPPING)))
    }

    /// Puts `mapping` in the place of the bundle's own, if it has one.
    pub fn replace_mapping(
        &self,
        mapping: &NewMapping<'_>,
        edits: &mut Edits,
    ) -> Result<(), Error> {
        if self.has_mapping() {
            edits.entries.push(mapping.entry(MAPPING, self.archive)?);
        }
        Ok(())
    }

    /// Brings all that has the checksums of dex files up to date with `files`, which are new.
    pub fn describe(self, files: &[OutputFile<'_>], edits: &mut Edits, report: &mut Report) {
        for (name, bytes) in self.builds.describe(files, report) {
            edits.entries.push(Entry::new(&name, &bytes, None, Some(self.archive)));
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
