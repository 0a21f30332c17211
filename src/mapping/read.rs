//! From text to a [`Mapping`]. The text is cut between classes, and the pieces are read in parallel.

use std::collections::hash_map;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lines::{Line, raw_lines};
use super::names::class_descriptor;
use super::record::Version;
use super::table::TableBuilder;
use super::{Class, Mapping, Record, hash, members};

/// A piece ends with the first class past this size. Its classes share their strings.
const PIECE_BYTES: usize = 1 << 20;

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{place}:{line}: {problem}. Pass the mapping as R8 or ProGuard wrote it")]
pub struct ReadError {
    place: String,
    line: usize,
    problem: Problem,
}

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
enum Problem {
    #[error("the text is not UTF-8")]
    Encoding,
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("a second class is mapped to {0}")]
    Duplicate(String),
    #[error("the text does not match its pg_map_hash, so it has been cut short or edited")]
    Hash,
}

/// A problem, and the part of the text that has it.
type Fault<'a> = (&'a str, Problem);

/// A class whose table is still being built.
struct Section<'a> {
    heading: &'a str,
    names: [&'a str; 2],
    records: Vec<Record>,
    rows: Range<usize>,
    version: Version,
}

impl Mapping {
    pub fn read(place: &str, bytes: &[u8]) -> Result<Mapping, ReadError> {
        Mapping::read_checked(place, bytes, hash::check)
    }

    /// For the text of all the partitions that an archive lists.
    pub fn read_joined(place: &str, bytes: &[u8]) -> Result<Mapping, ReadError> {
        Mapping::read_checked(place, bytes, hash::check_unless_merged)
    }

    pub(super) fn read_unchecked(place: &str, bytes: &[u8]) -> Result<Mapping, ReadError> {
        Mapping::read_checked(place, bytes, |_| Ok(true))
    }

    fn read_checked(
        place: &str,
        bytes: &[u8],
        check: fn(&str) -> Result<bool, &str>,
    ) -> Result<Mapping, ReadError> {
        let error = |offset: usize, problem| {
            let line = 1 + bytes[..offset].iter().filter(|&&byte| byte == b'\n').count();
            ReadError { place: place.to_owned(), line, problem }
        };
        let text =
            str::from_utf8(bytes).map_err(|it| error(it.valid_up_to(), Problem::Encoding))?;
        let (mapping, is_whole) = rayon::join(|| parse(place, text), || check(text));
        let mapping = mapping.map_err(|(part, problem)| error(offset(text, part), problem))?;
        let is_whole = is_whole.map_err(|line| error(offset(text, line), Problem::Hash))?;
        Ok(Mapping { is_whole, ..mapping })
    }
}

fn parse<'a>(place: &str, text: &'a str) -> Result<Mapping, Fault<'a>> {
    let mut mapping = Mapping {
        place: place.to_owned(),
        id: None,
        is_whole: false,
        header: Vec::new(),
        newer_version: None,
        classes: Vec::new(),
        by_name: FxHashMap::default(),
    };
    let pieces = split(text, &mut mapping)?.into_par_iter().with_max_len(1);
    // Collected whole, so that the error is the file's first on any number of threads.
    let pieces: Vec<_> = pieces.map(|(piece, version)| classes(text, piece, version)).collect();
    let pieces = pieces.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut classes: Vec<_> = pieces.into_iter().flatten().collect();

    for (index, class) in classes.iter().enumerate() {
        // Joined files repeat the names that R8 gives to classes that are gone.
        match mapping.by_name.entry(class_descriptor(&class.name)) {
            hash_map::Entry::Vacant(slot) => drop(slot.insert(index)),
            hash_map::Entry::Occupied(_) if class.entries().is_empty() => {}
            hash_map::Entry::Occupied(mut slot) if classes[*slot.get()].entries().is_empty() => {
                slot.insert(index);
            }
            _ => return Err((&text[class.offset..], Problem::Duplicate(class.name.clone()))),
        }
    }
    let renamed = classes.iter().map(|class| (&*class.source, &*class.name)).collect();
    let members: Vec<_> = classes.par_iter().map(|it| members::index(it, &renamed)).collect();
    classes.iter_mut().zip(members).for_each(|(class, members)| class.members = members);
    Ok(Mapping { classes, ..mapping })
}

/// Reads the header, and gives the pieces after it, each with the version at its start.
fn split<'a>(text: &'a str, mapping: &mut Mapping) -> Result<Vec<(&'a str, Version)>, Fault<'a>> {
    let (mut piece, mut rest) = text.split_at(next_class(text));
    for line in raw_lines(piece).filter_map(Line::of) {
        match line {
            Line::Comment(comment) if Version::announced_by(comment).is_some() => {}
            Line::Comment(comment) => read_header(comment, mapping),
            Line::Class(line) | Line::Member(line) => {
                return Err((line, Problem::Expected(A_CLASS)));
            }
        }
    }
    let (mut pieces, mut version) = (Vec::new(), Version::default());
    loop {
        if memmem::find(piece.as_bytes(), Version::KEYWORD.as_bytes()).is_some() {
            let comments = raw_lines(piece).filter_map(Line::of).filter_map(Line::comment);
            for new in comments.filter_map(Version::announced_by) {
                version = new;
                if new > Version::CURRENT {
                    mapping.newer_version = Some(new.to_string());
                }
            }
        }
        if rest.is_empty() {
            return Ok(pieces);
        }
        let late = &rest[rest.ceil_char_boundary(PIECE_BYTES)..];
        let whole_lines = &late[late.find(['\n', '\r']).unwrap_or(late.len())..];
        (piece, rest) = rest.split_at(offset(rest, whole_lines) + next_class(whole_lines));
        pieces.push((piece, version));
    }
}

/// Where the first line that names a class starts, or else the end.
fn next_class(text: &str) -> usize {
    let heading = raw_lines(text).find(|line| matches!(Line::of(line), Some(Line::Class(_))));
    heading.map_or(text.len(), |line| offset(text, line))
}

/// Keeps records and properties, such as `min_api: 26`. Prose means nothing.
fn read_header(comment: &str, mapping: &mut Mapping) {
    let is_key = |key: &str| key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    match comment.split_once(':') {
        Some(("pg_map_id", id)) => mapping.id = Some(id.trim_ascii().into()),
        Some(("pg_map_hash", _)) => {}
        Some((key, _)) if is_key(key) || key.starts_with('{') => {
            mapping.header.push(comment.into())
        }
        None if is_key(comment) && comment.contains('_') => mapping.header.push(comment.into()),
        _ => {}
    }
}

const A_CLASS: &str = "a class, as in `com.example.Name -> a.b:`";

/// `piece` starts with a class.
fn classes<'a>(file: &str, piece: &'a str, mut version: Version) -> Result<Vec<Class>, Fault<'a>> {
    let (mut sections, mut table) = (Vec::<Section<'a>>::new(), TableBuilder::new());
    for line in raw_lines(piece).filter_map(Line::of) {
        let (Line::Comment(text) | Line::Class(text) | Line::Member(text)) = line;
        let expected = |what| (text, Problem::Expected(what));
        match (line, sections.last_mut()) {
            (Line::Comment(_), _) if let Some(new) = Version::announced_by(text) => version = new,
            (Line::Comment(_), Some(class)) => {
                match Record::parse(text, class.version).map_err(expected)? {
                    Some(record) if class.rows.is_empty() => class.records.push(record),
                    Some(record) => table.add_record(record),
                    None => {}
                }
            }
            (Line::Member(_), Some(class)) => {
                table.push(text).map_err(expected)?;
                class.rows.end = table.end();
            }
            _ => {
                let (names, rows) =
                    (names(text).ok_or(expected(A_CLASS))?, table.end()..table.end());
                sections.push(Section { heading: text, names, records: Vec::new(), rows, version });
            }
        }
    }
    let table = Arc::new(table.finish());
    let class = |Section { heading, names: [source, name], records, rows, version }| Class {
        source: source.to_owned(),
        name: name.to_owned(),
        records,
        offset: offset(file, heading),
        table: Arc::clone(&table),
        rows,
        members: members::Index::default(),
        version,
    };
    Ok(sections.into_iter().map(class).collect())
}

/// In the source and in the dex.
fn names(heading: &str) -> Option<[&str; 2]> {
    let (source, name) = heading.strip_suffix(':')?.split_once("->")?;
    let is_name = |name: &&str| !name.is_empty() && !name.contains(['(', ')', ':']);
    Some([source, name].map(str::trim_ascii)).filter(|names| names.iter().all(is_name))
}

/// Where `part`, which is a slice of `text`, starts.
fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
