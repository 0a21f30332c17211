//! R8's `mapping.prt`: a zip archive from which a retracer reads only the classes that it needs.
//!
//! Each class's text is an entry, named as the class is in the dex. It may start with a record of
//! the source files of the classes that were inlined into it. The entry `METADATA` has the rest,
//! with big-endian numbers and a length before each text:
//!
//! ```text
//! AA A8 00 01
//! u16 length, the version of the format, such as 2.2
//! u32 length, the names of the entries in the text's order, with `;` between them
//! u32 length, u16 count, and so many of: u16 kind, u32 length, lines
//!     kind 0 is the text's header, and kind 1 the packages of the entries
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::read::ReadError;
use super::record::Version;
use super::{Class, Mapping, class_descriptor, split_package};

const METADATA: &str = "METADATA";
const MAGIC: &[u8] = b"\xaa\xa8\x00\x01";
const HEADER: [u8; 2] = [0, 0];
const PACKAGES: [u8; 2] = [0, 1];
/// How the record of source files starts.
const SOURCE_FILES: &str = r#"# {"id":"partitionSourceFiles","fileNameMappings":"#;

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum JoinError {
    #[error(
        "is an archive without the entry {0}. Pass the mapping.prt or mapping.txt that R8 wrote"
    )]
    Lacks(String),
    #[error(
        "its METADATA is damaged, or of a format that is unknown. Pass the mapping.txt instead"
    )]
    Metadata,
}

/// The text that the entries of an archive were made from.
pub fn join<'e>(entry: impl Fn(&str) -> Option<&'e [u8]>) -> Result<Vec<u8>, JoinError> {
    let entry =
        |name: &str| entry(name).ok_or_else(|| JoinError::Lacks(name.escape_debug().to_string()));
    let (names, header) = read_metadata(entry(METADATA)?).ok_or(JoinError::Metadata)?;
    let mut seen = BTreeSet::new();
    let mut pieces = vec![header];
    for name in names.split_terminator(';') {
        if !seen.insert(name) {
            return Err(JoinError::Metadata);
        }
        let lines = entry(name)?;
        let first = lines.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let skipped = if first.starts_with(SOURCE_FILES.as_bytes()) { first.len() } else { 0 };
        pieces.push(&lines[skipped..]);
    }
    let mut text = Vec::with_capacity(pieces.iter().map(|piece| piece.len() + 1).sum());
    for piece in pieces {
        text.extend(piece);
        if !piece.ends_with(b"\n") {
            text.push(b'\n');
        }
    }
    Ok(text)
}

/// The names of the entries, and the header.
fn read_metadata(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let rest = &mut bytes.strip_prefix(MAGIC)?;
    take::<2>(rest)?;
    let names = str::from_utf8(take::<4>(rest)?).ok()?;
    let lists = &mut take::<4>(rest)?.get(2..)?;
    loop {
        let kind = lists.split_off(..2)?;
        let lines = take::<4>(lists)?;
        if kind == HEADER {
            return Some((names, lines));
        }
    }
}

/// Takes a length of `N` bytes, and then that many.
fn take<'b, const N: usize>(bytes: &mut &'b [u8]) -> Option<&'b [u8]> {
    let length = bytes.split_off(..N)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    bytes.split_off(..length)
}

/// What `entry` makes of the name and content of each entry of the archive for this text.
pub fn split<T: Send>(
    place: &str,
    text: &[u8],
    entry: impl Fn(&str, &[u8]) -> T + Sync,
) -> Result<Vec<T>, ReadError> {
    let mapping = Mapping::read_unchecked(place, text)?;
    let classes = mapping.classes();
    let source_files: FxHashMap<_, _> =
        classes.iter().filter_map(|class| Some((&*class.source, class.source_file()?))).collect();
    let starts = classes.iter().map(|class| class.offset);
    let bounds: Vec<_> = starts.chain([text.len()]).collect();
    // A name has one entry, and the format has none for a class that is named as its metadata is.
    let has_entry = |(class, _): &(&Class, _)| {
        class.name != METADATA
            && mapping.class(&class_descriptor(&class.name)).is_some_and(|it| ptr::eq(it, *class))
    };
    let sections: Vec<_> = classes.iter().zip(bounds.array_windows()).filter(has_entry).collect();

    let partition = |&(class, &[start, end]): &(&Class, &[usize; 2])| {
        let holders = class.entries().iter().filter_map(|it| it.source.class);
        let files: BTreeMap<_, _> =
            holders.filter_map(|it| source_files.get_key_value(it)).collect();
        let record = (!files.is_empty()).then(|| format!("{SOURCE_FILES}{}}}\n", json!(files)));
        entry(&class.name, &[record.unwrap_or_default().as_bytes(), &text[start..end]].concat())
    };
    let mut entries: Vec<T> = sections.par_iter().map(partition).collect();
    let names: Vec<_> = sections.iter().map(|(class, _)| &*class.name).collect();
    let version = classes.first().map_or(Version::CURRENT, |class| class.version);
    entries.push(entry(METADATA, &write_metadata(version, &names, &text[..bounds[0]])));
    Ok(entries)
}

fn write_metadata(version: Version, names: &[&str], header: &[u8]) -> Vec<u8> {
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let version = if version == Version::default() { "none".into() } else { version.to_string() };
    let package = |name: &&str| format!("{}\n", split_package(name).0);
    let packages = String::from_iter(names.iter().map(package).collect::<BTreeSet<_>>());
    let lists = [&[0, 2][..], &HEADER, &sized(header), &PACKAGES, &sized(packages.as_bytes())];
    let names = names.join(";");
    [MAGIC, &sized(version.as_bytes())[2..], &sized(names.as_bytes()), &sized(&lists.concat())]
        .concat()
}
