//! The `pg_map_hash` of the header: the SHA-256 of all the text below it, as R8 wrote that.

use sha2::{Digest, Sha256};

use super::lines::{Line, raw_lines};

pub const HASH_PREFIX: &str = "pg_map_hash: SHA-256 ";

/// Whether the header has a hash. The error is its line, if the text below does not match it.
///
/// The Android Gradle Plugin appends the desugared library's mapping and leaves the hash as it is,
/// so it is enough that the text begins with what was hashed.
pub(super) fn check(text: &str) -> Result<bool, &str> {
    let mut lines = raw_lines(text);
    let mut header = lines.by_ref().filter_map(Line::of).map_while(Line::comment);
    let found = header.find_map(|line| Some((line, line.strip_prefix(HASH_PREFIX)?)));
    let Some((line, hash)) = found else { return Ok(false) };
    let matches = begins_with_hashed(lines.clone(), hash) || begins_with_hashed(tidy(lines), hash);
    if matches { Ok(true) } else { Err(line) }
}

/// R8 gives merged partitions a hash of their hashes. The id then no longer starts the hash.
pub(super) fn check_unless_merged(text: &str) -> Result<bool, &str> {
    let header = raw_lines(text).filter_map(Line::of).map_while(Line::comment);
    let value = |key: &str| header.clone().find_map(|line| line.strip_prefix(key));
    match value("pg_map_id: ").zip(value(HASH_PREFIX)) {
        Some((id, hash)) if hash.starts_with(id) => check(text),
        _ => Ok(true),
    }
}

/// The hash as the header has it.
pub fn hash_text(hasher: Sha256) -> String {
    let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value)]);
    hasher.finalize().iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}

fn begins_with_hashed(lines: impl Iterator<Item = impl AsRef<str>>, hash: &str) -> bool {
    let mut hasher = Sha256::new();
    for line in lines {
        let line = line.as_ref();
        // What is appended does not start with a member.
        if !line.starts_with(' ') && hash_text(hasher.clone()) == hash {
            return true;
        }
        hasher.update(line);
        hasher.update("\n");
    }
    hash_text(hasher) == hash
}

/// The lines with R8's spacing, and without the blank lines and remarks that an editor has added.
fn tidy<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let respaced = |text: &str| text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let mut indent = "";
    lines.filter_map(Line::of).filter_map(move |line| match line {
        Line::Class(text) => {
            indent = "";
            Some(respaced(text))
        }
        Line::Member(text) => {
            indent = "      ";
            Some(format!("    {}", respaced(text)))
        }
        Line::Comment(text) => text.starts_with('{').then(|| format!("{indent}# {text}")),
    })
}
