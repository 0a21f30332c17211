//! From text to a [`Mapping`]. One pass finds the classes, and their members are read in parallel.

use std::collections::hash_map;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lines::{Line, raw_lines};
use super::record::Version;
use super::table::TableBuilder;
use super::{Class, Entry, Mapping, Record, hash, members};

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

/// The text of one class.
struct Section<'a> {
    heading: &'a str,
    /// Comments and members.
    body: Vec<Line<'a>>,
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
        // Hashing fills the gap that the serial part of parsing leaves.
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
    let sections = split(text, &mut mapping)?;
    // Collected whole, so that the error is the file's first on any number of threads.
    let classes: Vec<_> = sections.into_par_iter().map(|it| class(text, it)).collect();
    let mut classes = classes.into_iter().collect::<Result<Vec<_>, _>>()?;

    for (index, class) in classes.iter().enumerate() {
        // Joined files repeat the names that R8 gives to classes that are gone.
        match mapping.by_name.entry(class.name.clone()) {
            hash_map::Entry::Vacant(slot) => drop(slot.insert(index)),
            hash_map::Entry::Occupied(_) if class.entries().is_empty() => {}
            hash_map::Entry::Occupied(mut slot) if classes[*slot.get()].entries().is_empty() => {
                slot.insert(index);
            }
            _ => return Err((&text[class.offset..], Problem::Duplicate(class.name.clone()))),
        }
    }
    let renamed = classes.iter().map(|class| (&*class.source, &*class.name)).collect();
    let members: Vec<_> =
        classes.par_iter().map(|it| members::index(&it.table, &renamed)).collect();
    classes.iter_mut().zip(members).for_each(|(class, members)| class.members = members);
    Ok(Mapping { classes, ..mapping })
}

/// Also reads the header.
fn split<'a>(text: &'a str, mapping: &mut Mapping) -> Result<Vec<Section<'a>>, Fault<'a>> {
    let mut sections: Vec<Section<'a>> = Vec::new();
    let mut version = Version::default();
    for line in raw_lines(text).filter_map(Line::of) {
        match (line, sections.last_mut()) {
            (Line::Comment(comment), _) if let Some(new) = Version::announced_by(comment) => {
                version = new;
                if new > Version::CURRENT {
                    mapping.newer_version = Some(new.to_string());
                }
            }
            (Line::Comment(comment), None) => read_header(comment, mapping),
            (Line::Class(heading), _) => {
                sections.push(Section { heading, body: Vec::new(), version })
            }
            (Line::Member(line), None) => return Err((line, Problem::Expected(A_CLASS))),
            (Line::Comment(_) | Line::Member(_), Some(last)) => last.body.push(line),
        }
    }
    Ok(sections)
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

fn class<'a>(file: &str, section: Section<'a>) -> Result<Class, Fault<'a>> {
    let Section { heading, body, version } = section;
    let is_name = |name: &str| !name.is_empty() && !name.contains(['(', ')', ':']);
    let (source, name) = (heading[..heading.len() - 1].split_once("->"))
        .map(|(source, name)| (source.trim_ascii(), name.trim_ascii()))
        .filter(|&(source, name)| is_name(source) && is_name(name))
        .ok_or((heading, Problem::Expected(A_CLASS)))?;
    let count = body.iter().filter(|line| matches!(line, Line::Member(_))).count();
    let (mut records, mut entries) = (Vec::new(), TableBuilder::with_capacity(count));
    for line in body {
        let (Line::Comment(text) | Line::Class(text) | Line::Member(text)) = line;
        let expected = |what| (text, Problem::Expected(what));
        if let Line::Comment(_) = line {
            if let Some(record) = Record::parse(text, version).map_err(expected)? {
                entries.records_of_last().unwrap_or(&mut records).push(record);
            }
        } else {
            entries.push(Entry::parse(text).map_err(expected)?);
        }
    }
    let (source, name, table) = (source.to_owned(), name.to_owned(), entries.finish());
    Ok(Class {
        source,
        name,
        records,
        offset: offset(file, heading),
        table,
        members: Vec::new(),
        version,
    })
}

/// Where `part`, which is a slice of `text`, starts.
fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
