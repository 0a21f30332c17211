//! The id by which a crash finds its mapping. It starts the hash of the mapping's text, and stands
//! in the header, in the markers of the dex, and in source file names such as `r8-map-id-1a2b3c4`.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use crate::mapping::{HASH_PREFIX, Mapping, hash_text};
use crate::program::Program;

pub const SOURCE_FILE_PREFIX: &str = "r8-map-id-";
/// A mapping that renames nothing.
pub const NO_CHANGES: &str = "# {\"id\":\"com.android.tools.r8.mapping\",\"version\":\"2.2\"}\n";
/// The digits of the hash that R8 took until it took them all.
const SHORT_ID: usize = 7;

pub fn in_markers(program: &Program<'_>) -> impl Iterator<Item = String> {
    program.files.iter().flat_map(|file| file.map_ids(&program.names))
}

/// Returns the header of the text, and puts the new id in the program.
pub fn seal(mapping: Option<&Mapping>, program: &mut Program<'_>, body: &[String]) -> String {
    let hash = hash_text(body.iter().fold(Sha256::new(), Sha256::chain_update));
    let old = mapping.and_then(|it| it.id.clone());
    let is_long = old.into_iter().chain(in_markers(program)).any(|old| old.len() == hash.len());
    let id = if is_long { &hash } else { &hash[..SHORT_ID] };
    stamp(program, id);

    let mut text = String::new();
    for line in mapping.map_or(&["compiler: Dexhone".into()][..], |mapping| &mapping.header) {
        let _ = writeln!(text, "# {line}");
    }
    let _ = writeln!(text, "{NO_CHANGES}# pg_map_id: {id}\n# {HASH_PREFIX}{hash}");
    text
}

fn stamp(program: &mut Program<'_>, id: &str) {
    let Program { names, files, classes, .. } = program;
    let new = names.intern_string(format!("{SOURCE_FILE_PREFIX}{id}").into_bytes());
    files.iter_mut().for_each(|file| file.set_map_id(names, id));
    for name in classes.iter_mut().flat_map(|class| &mut class.source_file) {
        if names.string(*name).starts_with(SOURCE_FILE_PREFIX.as_bytes()) {
            *name = new;
        }
    }
}
