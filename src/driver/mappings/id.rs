//! The id by which a crash finds its mapping. It starts the hash of the mapping's text, and stands
//! in the header, in the markers of the dex, and in source file names such as `r8-map-id-1a2b3c4`.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use crate::driver::Error;
use crate::mapping::Mapping;
use crate::program::Program;

pub const SOURCE_FILE_PREFIX: &str = "r8-map-id-";
/// A mapping that renames nothing.
pub const NO_CHANGES: &str = "# {\"id\":\"com.android.tools.r8.mapping\",\"version\":\"2.2\"}\n";
/// The digits of the hash that R8 took until it took them all.
const SHORT_ID: usize = 7;

/// Refuses the mapping of another build, whose names and lines would all be wrong.
pub fn check_id(mapping: Option<&Mapping<'_>>, program: &Program<'_>) -> Result<(), Error> {
    let Some((mapping, built_with)) = mapping.zip(in_markers(program).next()) else {
        return Ok(());
    };
    let problem = match mapping.id {
        Some(id) if in_markers(program).all(|it| it != id) => format!("its pg_map_id is {id}"),
        None if mapping.classes().is_empty() => "it is empty".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::Failed(format!(
        "{}: {problem}, and the dex was built with the mapping {built_with}. Pass the mapping of \
         the same build",
        mapping.place
    )))
}

pub fn in_markers(program: &Program<'_>) -> impl Iterator<Item = String> {
    program.files.iter().flat_map(|file| file.map_ids(&program.names))
}

/// Puts a header on the text, and the new id in the program.
pub fn seal(
    mapping: Option<&Mapping<'_>>,
    program: &mut Program<'_>,
    body: Vec<String>,
) -> Vec<u8> {
    let digest = body.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    let hash: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    let old = mapping.and_then(|it| it.id.map(str::to_owned));
    let is_long = old.into_iter().chain(in_markers(program)).any(|old| old.len() == hash.len());
    let id = if is_long { &hash } else { &hash[..SHORT_ID] };
    stamp(program, id);

    let mut text = String::new();
    for line in mapping.map_or(&["compiler: Dexhone"][..], |mapping| &mapping.header) {
        let _ = writeln!(text, "# {line}");
    }
    let _ = writeln!(text, "{NO_CHANGES}# pg_map_id: {id}\n# pg_map_hash: SHA-256 {hash}");
    text.reserve_exact(body.iter().map(String::len).sum());
    text.extend(body);
    text.into_bytes()
}

fn stamp(program: &mut Program<'_>, id: &str) {
    let Program { names, files, .. } = program;
    let new = names.intern_string(format!("{SOURCE_FILE_PREFIX}{id}").into_bytes());
    for file in files {
        file.set_map_id(names, id);
        for name in file.classes.iter_mut().flat_map(|class| &mut class.source_file) {
            if names.string(*name).starts_with(SOURCE_FILE_PREFIX.as_bytes()) {
                *name = new;
            }
        }
    }
}
