//! The kinds of line in a mapping's text.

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
        let (content, comment) = line.split_once('#').unwrap_or((line, ""));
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
pub(super) fn raw_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    // Each of several joined files may start with a byte order mark.
    text.lines().flat_map(|line| line.split('\r')).map(|line| line.trim_start_matches('\u{feff}'))
}
