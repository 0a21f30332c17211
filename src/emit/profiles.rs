//! The baseline profiles of a run: into the program as flags, and out again by name and by index.

use super::destination::Edits;
use super::output_file::OutputFile;
use crate::archive::{self, Archive, Entry, InputFile, MappedFile};
use crate::error::Error;
use crate::options::Options;
use crate::profile::{self, Binary, BinaryError, Decompiled, Matcher, MetadataVersion, Rule};
use crate::program::Program;
use crate::report::Report;

/// Where ProfileInstaller, ART itself and bundletool look. Metadata has an `m` after the name.
const LOCATIONS: [&str; 5] = [
    "assets/dexopt/baseline.prof",
    "assets/art-profile/baseline.prof",
    "base/assets/dexopt/baseline.prof",
    "base/assets/art-profile/baseline.prof",
    "BUNDLE-METADATA/com.android.tools.build.profiles/baseline.prof",
];

pub struct Profiles<'r> {
    embedded: Vec<Embedded<'r>>,
    has_text: bool,
    /// The rules about classes outside the input, such as the desugared library's.
    foreign: Vec<Rule>,
}

/// A binary profile in the input archive.
struct Embedded<'r> {
    file: InputFile<'r>,
    content: Result<(Decompiled, Option<MetadataVersion>), String>,
}

impl<'r> Profiles<'r> {
    /// Gives the program the flags of the text profile and of the archive's binary ones together.
    pub fn read(
        options: &Options,
        source: Option<&'r Archive>,
        dex: &[InputFile<'_>],
        program: &mut Program<'_>,
        report: &mut Report,
    ) -> Result<Profiles<'r>, Error> {
        let mut foreign = Vec::new();
        if let Some(path) = &options.profile_in {
            let place = path.display();
            let rules = profile::parse(&MappedFile::open(path)?.content().bytes)
                .map_err(|error| Error::Failed(format!("{place}:{error}")))?;
            foreign.extend(program.add_profile(&rules).into_iter().cloned());
            if !rules.is_empty() && foreign.len() == rules.len() {
                report.warn(format!(
                    "{place}: no rule names a class of the input. After R8, pass the profile \
                     that R8 wrote, which has the new names"
                ));
            }
        }
        let mut embedded = Vec::new();
        if let Some(source) = source {
            let dex: Vec<&[u8]> = dex.iter().map(|file| &*file.bytes).collect();
            for file in source.read_all(|name| LOCATIONS.contains(&name))? {
                let metadata_name = format!("{}m", file.name);
                let metadata = source.read_all(|name| name == metadata_name)?.pop();
                let content = decompile(&file, metadata.as_ref(), &dex);
                if let Ok((decompiled, _)) = &content {
                    program.add_profile(&decompiled.rules);
                }
                embedded.push(Embedded { file, content });
            }
        }
        Ok(Profiles { embedded, has_text: options.profile_in.is_some(), foreign })
    }

    /// The text profile of an output whose own classes have these rules.
    pub fn text(&self, rules: &[Rule]) -> String {
        let mut rules = [rules, &self.foreign].concat();
        rules.sort();
        rules.dedup();
        profile::print(&rules)
    }

    /// Whether the archive's profiles lack something, even if its dex stays the same.
    pub fn has_additions(&self) -> bool {
        self.has_text
    }

    /// Tells of the binary profiles that could not be read, in whole or in part.
    pub fn warn_of_unread(&self, report: &mut Report) {
        for Embedded { file: InputFile { place, .. }, content } in &self.embedded {
            match content {
                Err(why) => report.warn(format!(
                    "{place} is not rewritten: {why}. The app may start more slowly. Compile the \
                     profile again, against the new dex"
                )),
                Ok((Decompiled { stale, .. }, _)) if !stale.is_empty() => report.warn(format!(
                    "{place}: what it says of {} was stale already, and is left out",
                    String::from_utf8_lossy(&stale.join(&b", "[..]))
                )),
                Ok(_) => {}
            }
        }
    }

    /// Compiles each binary profile again, in its own version, against the bytes of `files`.
    pub fn rewrite(
        &self,
        rules: &[Rule],
        source: &Archive,
        files: &[OutputFile<'_>],
        edits: &mut Edits,
    ) -> Result<(), Error> {
        for Embedded { file: InputFile { name, place, .. }, content } in &self.embedded {
            let Ok((old, metadata)) = content else { continue };
            let binary = profile::compile(old.version, &Matcher::new(rules), keyed(old, files));
            let bytes = binary.write().map_err(|error| {
                Error::Failed(format!("{place}: {error}. Merge the dex files with D8 first"))
            })?;
            edits.entries.push(Entry::new(name, &bytes, None, Some(source)));
            if let Some(version) = *metadata {
                let bytes = binary.write_metadata(version);
                edits.entries.push(Entry::new(&format!("{name}m"), &bytes, None, Some(source)));
            }
        }
        Ok(())
    }
}

fn decompile(
    file: &InputFile<'_>,
    metadata: Option<&InputFile<'_>>,
    dex: &[&[u8]],
) -> Result<(Decompiled, Option<MetadataVersion>), String> {
    let binary = Binary::read(&file.bytes).map_err(|error| error.to_string())?;
    let metadata = metadata.map(|file| MetadataVersion::of(&file.bytes)).transpose();
    let metadata =
        metadata.map_err(|error: BinaryError| format!("as for its metadata, {error}"))?;
    let decompiled = profile::decompile(binary, dex);
    if !decompiled.stale.is_empty() && decompiled.keys.iter().all(Option::is_none) {
        return Err("it was stale already, with the checksums of other dex files".into());
    }
    Ok((decompiled, metadata))
}

/// The files with their keys. Those of the base go by their names. For a feature's there is no one
/// convention, so each keeps the key that it had, and is not listed if it had none.
fn keyed<'f>(old: &Decompiled, files: &'f [OutputFile<'_>]) -> Vec<(Vec<u8>, &'f [u8])> {
    let old_key = |file: &OutputFile<'_>| old.keys[file.slot.origin?].clone();
    let apk = old.keys.iter().flatten().next().map_or(&[][..], |key| apk_name(key));
    let (mut keyed, mut new_keys) = (Vec::new(), Vec::new());
    for file in files {
        let key = match old_key(file) {
            key if file.slot.module != 0 => key.filter(|key| !new_keys.contains(key)),
            Some(key) if !file.slot.is_renamed => Some(key),
            _ => {
                let name = archive::split_entry_name(&file.slot.name).1;
                new_keys.push(match (apk, name) {
                    ([], _) => name.into(),
                    (_, "classes.dex") => apk.to_vec(),
                    _ => [apk, b"!", name.as_bytes()].concat(),
                });
                new_keys.last().cloned()
            }
        };
        keyed.extend(key.map(|key| (key, &*file.bytes)));
    }
    keyed
}

/// `base.apk` for the keys `base.apk` and `base.apk!classes2.dex`, and nothing for `classes.dex`.
fn apk_name(key: &[u8]) -> &[u8] {
    let first = key.split(|&byte| byte == b'!').next().unwrap_or(key);
    if first.ends_with(b".dex") { &[] } else { first }
}
