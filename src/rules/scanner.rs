//! The words and punctuation of one file. Spaces and comments may stand between any two.

use std::path::Path;

use super::Error;

/// What ends a word, besides a space.
const PUNCTUATION: &[char] = &['{', '}', '(', ')', ';', ',', '@', '!', '=', '"', '\'', '#'];
/// How much of a word an error repeats.
const SHOWN_CHARACTERS: usize = 60;
const OPEN_QUOTE: &str = "the quote does not end. Close it on this line";

#[derive(Clone, Copy)]
pub struct Scanner<'t> {
    path: &'t Path,
    /// Starts at a word or a punctuation mark, unless it is empty.
    rest: &'t str,
    /// From the start of the current line.
    from_line: &'t str,
    pub line: u32,
}

impl<'t> Scanner<'t> {
    pub fn new(path: &'t Path, text: &'t str) -> Scanner<'t> {
        let text = text.trim_start_matches('\u{feff}');
        let mut scanner = Scanner { path, rest: text, from_line: text, line: 1 };
        scanner.advance(0);
        scanner
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    /// Whether the option before has no more arguments.
    pub fn is_at_option(&self) -> bool {
        matches!(self.peek(), None | Some('-' | '@'))
    }

    pub fn eat(&mut self, mark: char) -> bool {
        self.eat_prefix(mark.encode_utf8(&mut [0; 4]))
    }

    /// R8 reads keywords so: `publicstatic` is two of them.
    pub fn eat_prefix(&mut self, prefix: &str) -> bool {
        let is_next = self.rest.starts_with(prefix);
        if is_next {
            self.advance(prefix.len());
        }
        is_next
    }

    pub fn eat_while(&mut self, is_part: impl Fn(char) -> bool) -> &'t str {
        let run = &self.rest[..self.rest.find(|it| !is_part(it)).unwrap_or(self.rest.len())];
        self.advance(run.len());
        run
    }

    pub fn expect(&mut self, mark: char) -> Result<(), Error> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Empty if punctuation comes next.
    pub fn peek_word(&self) -> &'t str {
        self.until(PUNCTUATION)
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_next = self.peek_word() == word;
        if is_next {
            self.advance(word.len());
        }
        is_next
    }

    /// A name or a keyword, perhaps in quotes. `what` describes it, for the error if there is none.
    pub fn word(&mut self, what: &str) -> Result<&'t str, Error> {
        let start = *self;
        let word = self.path(PUNCTUATION, what)?;
        if word.contains(char::REPLACEMENT_CHARACTER) {
            return Err(start.error("this is not UTF-8. Save the file as UTF-8"));
        }
        Ok(word)
    }

    /// As [`Scanner::word`], but only a space or one of `ends` ends it.
    pub fn path(&mut self, ends: &[char], what: &str) -> Result<&'t str, Error> {
        let (text, quotes) = match self.peek() {
            Some(quote @ ('"' | '\'')) => {
                let inside = &self.rest[1..];
                let end =
                    inside.find([quote, '\n', '\r']).filter(|&at| inside[at..].starts_with(quote));
                let end = end.ok_or_else(|| self.error(OPEN_QUOTE))?;
                (&inside[..end], 2)
            }
            _ if self.until(ends).is_empty() => return Err(self.expected(what)),
            _ => (self.until(ends), 0),
        };
        self.advance(text.len() + quotes);
        Ok(text)
    }

    /// Passes over a string as Java writes it. The scanner is at its quote.
    pub fn string_literal(&mut self) -> Result<(), Error> {
        let mut characters = self.rest.char_indices().skip(1).take_while(|it| it.1 != '\n');
        while let Some((at, character)) = characters.next() {
            match character {
                '"' => {
                    self.advance(at + 1);
                    return Ok(());
                }
                '\\' => drop(characters.next()),
                _ => {}
            }
        }
        Err(self.error(OPEN_QUOTE))
    }

    /// What has been read since `start`, evenly spaced and without comments or quotes.
    pub fn text_since(&self, start: Scanner<'_>) -> String {
        let lines = start.rest[..start.rest.len() - self.rest.len()].split(['\n', '\r']);
        let code: Vec<_> = lines.filter_map(|line| line.split('#').next()).collect();
        let code = code.join(" ").replace(['"', '\''], "");
        let code = code.replace('{', " { ").replace('}', " } ").replace(';', " ; ");
        let mut words: Vec<_> = code.split(is_space).filter(|word| !word.is_empty()).collect();
        words.dedup_by(|word, before| *word == ";" && *before == ";");
        words.join(" ").replace(" ;", ";")
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match (self.peek(), self.peek_word()) {
            (None, _) => "the end of the file".to_owned(),
            (Some(mark), "") => format!("`{mark}`"),
            (_, word) => format!("`{}`", shorten(word)),
        };
        self.error(&format!("expected {what}, but found {found}"))
    }

    pub fn error(&self, message: &str) -> Error {
        Error(self.locate(message))
    }

    /// The message, after the file, line and column.
    pub fn locate(&self, message: &str) -> String {
        let column = self.from_line[..self.from_line.len() - self.rest.len()].chars().count() + 1;
        format!("{}:{}:{column}: {message}", self.path.display(), self.line)
    }

    fn until(&self, ends: &[char]) -> &'t str {
        let is_end = |it: char| is_space(it) || ends.contains(&it);
        &self.rest[..self.rest.find(is_end).unwrap_or(self.rest.len())]
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
        while let Some(next) = self.peek().filter(|&it| is_space(it) || it == '#') {
            let length = match next {
                '#' => self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()),
                _ if self.rest.starts_with("\r\n") => 2,
                _ => next.len_utf8(),
            };
            self.rest = &self.rest[length..];
            if matches!(next, '\n' | '\r') {
                (self.line, self.from_line) = (self.line + 1, self.rest);
            }
        }
    }
}

/// Files that were joined have byte order marks in the middle. Java counts ASCII's separators too.
fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{1c}'..='\u{1f}')
}

/// The start of a word, safe to print.
pub fn shorten(word: &str) -> String {
    word.chars().take(SHOWN_CHARACTERS).flat_map(char::escape_debug).collect()
}
