//! The kinds of line in a mapping's text.

use memchr::{memchr, memchr2};

/// Without the space around it, and a comment without its `#`.
#[derive(Clone, Copy)]
pub(super) enum Line<'a> {
    Comment(&'a str),
    Class(&'a str),
    Member(&'a str),
}

impl<'a> Line<'a> {
    /// `None` for a blank line.
    pub fn of(line: &'a str) -> Option<Line<'a>> {
        let hash = memchr(b'#', line.as_bytes());
        let (content, comment) = hash.map_or((line, ""), |at| (&line[..at], &line[at + 1..]));
        match content.trim_ascii() {
            "" => Some(comment.trim_ascii()).filter(|it| !it.is_empty()).map(Line::Comment),
            content if content.ends_with(':') => Some(Line::Class(content)),
            content => Some(Line::Member(content)),
        }
    }

    pub fn comment(self) -> Option<&'a str> {
        if let Line::Comment(text) = self { Some(text) } else { None }
    }
}

/// Without their ends, of whatever kind.
pub(super) fn raw_lines(mut text: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::from_fn(move || {
        let end = memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        let (line, rest) = (!text.is_empty()).then(|| text.split_at(end))?;
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or(rest);
        // Each of several joined files may start with a byte order mark.
        Some(line.trim_start_matches('\u{feff}'))
    })
}
