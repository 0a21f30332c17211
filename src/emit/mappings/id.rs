//! The id by which a crash finds its mapping. It starts the hash of the mapping's text, and stands
//! in the header, in the markers of the dex, and in source file names such as `r8-map-id-1a2b3c4`.

use std::io::{self, BufWriter, Seek, Write};

use sha2::{Digest, Sha256};

use crate::mapping::{HASH_PREFIX, Mapping, hash_text};
use crate::program::Program;

pub const SOURCE_FILE_PREFIX: &str = "r8-map-id-";
/// A mapping that renames nothing.
pub const NO_CHANGES: &str = "# {\"id\":\"com.android.tools.r8.mapping\",\"version\":\"2.2\"}\n";
/// The digits of the hash that R8 took until it took them all.
const SHORT_ID: usize = 7;
const HASH_DIGITS: usize = 64;
const BUFFER_BYTES: usize = 1 << 16;

pub fn in_markers(program: &Program<'_>) -> impl Iterator<Item = String> {
    program.files.iter().flat_map(|file| file.map_ids(&program.names))
}

/// Writes a mapping's text, and in the end goes back to put its hash into the header.
pub struct HashingWriter<W: Write> {
    out: BufWriter<W>,
    hasher: Sha256,
    /// The header up to its id.
    preamble: String,
    id_digits: usize,
}

impl<W: Write + Seek> HashingWriter<W> {
    pub fn new(out: W, mapping: Option<&Mapping>, program: &Program<'_>) -> io::Result<Self> {
        let old = mapping.and_then(|it| it.id.clone());
        let is_long = old.into_iter().chain(in_markers(program)).any(|it| it.len() == HASH_DIGITS);
        let own = ["compiler: Dexhone".into()];
        let lines = mapping.map_or(&own[..], |mapping| &mapping.header);
        let mut writer = HashingWriter {
            out: BufWriter::with_capacity(BUFFER_BYTES, out),
            hasher: Sha256::new(),
            preamble: lines.iter().flat_map(|line| ["# ", line, "\n"]).collect(),
            id_digits: if is_long { HASH_DIGITS } else { SHORT_ID },
        };
        writer.write_header()?;
        Ok(writer)
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.hasher.update(text);
        self.out.write_all(text.as_bytes())
    }

    /// Returns the id.
    pub fn finish(mut self) -> io::Result<String> {
        self.out.rewind()?;
        let id = self.write_header()?;
        self.out.flush().map(|()| id)
    }

    /// For the text so far. Its length is always the same.
    fn write_header(&mut self) -> io::Result<String> {
        let hash = hash_text(self.hasher.clone());
        let (preamble, id) = (&self.preamble, &hash[..self.id_digits]);
        writeln!(self.out, "{preamble}{NO_CHANGES}# pg_map_id: {id}\n# {HASH_PREFIX}{hash}")?;
        Ok(id.to_owned())
    }
}

pub fn stamp(program: &mut Program<'_>, id: &str) {
    let Program { names, files, classes, .. } = program;
    let new = names.intern_string(format!("{SOURCE_FILE_PREFIX}{id}").into_bytes());
    files.iter_mut().for_each(|file| file.set_map_id(names, id));
    for name in classes.iter_mut().flat_map(|class| &mut class.source_file) {
        if names.string(*name).starts_with(SOURCE_FILE_PREFIX.as_bytes()) {
            *name = new;
        }
    }
}
