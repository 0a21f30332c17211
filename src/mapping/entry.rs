//! The line of a field or a frame: `a:b:type name(parameters):c:d -> name`.

use std::fmt::Write;

use memchr::memchr;

use super::Record;
use super::names::push_descriptor;

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Entry<'a> {
    /// The lines that the device shows.
    pub lines: Option<Span>,
    pub source: Signature<'a>,
    pub source_lines: SourceLines,
    /// The member's name in the dex.
    pub name: &'a str,
    pub records: &'a [Record],
}

/// An entry's line, with its signature still as text. Most signatures come up many times.
pub(super) struct EntryText<'a> {
    pub lines: Option<Span>,
    pub source: &'a str,
    pub source_lines: SourceLines,
    pub name: &'a str,
}

/// Includes both ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SourceLines {
    /// Those that the device shows.
    Same,
    /// Where the frame above was inlined.
    Call(u32),
    Span(Span),
}

/// A member as the source declares it, with Java's names for types.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Signature<'a> {
    /// Given if it is not the class that the entry stands under.
    pub class: Option<&'a str>,
    pub name: &'a str,
    /// A field's type, or what a method returns.
    pub ty: &'a str,
    /// With commas and no space between them. `None` for a field.
    pub parameters: Option<&'a str>,
}

impl Span {
    pub fn at(line: u32) -> Span {
        Span { first: line, last: line }
    }

    /// One less than the number of lines.
    pub fn width(self) -> u32 {
        self.last - self.first
    }
}

impl Entry<'_> {
    /// The lines of the source that `line` may stand for. Ranges of unequal widths leave it open.
    pub fn source_lines_at(&self, line: u32) -> Span {
        match (self.lines, self.source_lines) {
            (_, SourceLines::Same) => Span::at(line),
            (_, SourceLines::Call(call)) => Span::at(call),
            (Some(lines), SourceLines::Span(source)) if lines.width() == source.width() => {
                Span::at(source.first + (line - lines.first))
            }
            (_, SourceLines::Span(source)) => source,
        }
    }
}

impl<'a> EntryText<'a> {
    /// The error is what was expected.
    pub fn parse(line: &'a str) -> Result<EntryText<'a>, &'static str> {
        // Setting up a search for a string takes longer than all the rest.
        let arrow = line.as_bytes().windows(2).rposition(|it| it == b"->").ok_or("`->`")?;
        let (mut left, name) = (line[..arrow].trim_ascii(), line[arrow + 2..].trim_ascii());
        if name.is_empty() {
            return Err("a name after `->`");
        }
        let mut lines = None;
        if let Some((first, rest)) = left.split_once(':').filter(|it| !it.0.contains('(')) {
            let (last, rest) = rest.split_once(':').ok_or("two lines before the method")?;
            (lines, left) = (Some(span(first, last)?), rest.trim_ascii());
        }
        let close = memchr(b')', left.as_bytes());
        if lines.is_some() && close.is_none() {
            return Err(Signature::parse(left).err().unwrap_or("`(`"));
        }
        let (source, rest) = left.split_at(close.map_or(left.len(), |at| at + 1));
        Ok(EntryText { lines, source, source_lines: source_lines(rest.trim_ascii())?, name })
    }
}

fn source_lines(text: &str) -> Result<SourceLines, &'static str> {
    if text.is_empty() {
        return Ok(SourceLines::Same);
    }
    let numbers = text.strip_prefix(':').ok_or("`:` or `->` after `)`")?;
    Ok(match numbers.split_once(':') {
        Some((first, last)) => SourceLines::Span(span(first, last)?),
        None => SourceLines::Call(number(numbers)?),
    })
}

/// ProGuard can write a range backwards, and R8 reads it forwards.
fn span(first: &str, last: &str) -> Result<Span, &'static str> {
    let (first, last) = (number(first)?, number(last)?);
    Ok(Span { first: first.min(last), last: first.max(last) })
}

fn number(text: &str) -> Result<u32, &'static str> {
    text.trim_ascii().parse().or(Err("a line number"))
}

impl<'a> Signature<'a> {
    /// Leaves the space between parameters as it is. The error is what was expected.
    pub(super) fn parse(text: &'a str) -> Result<Signature<'a>, &'static str> {
        let (ty, member) = text.split_once([' ', '\t']).ok_or("a type and a name")?;
        let (qualified, parameters) = match member.split_once('(') {
            Some((qualified, rest)) => {
                (qualified, Some(rest.strip_suffix(')').ok_or("`)`")?.trim_ascii()))
            }
            None if member.contains(')') => return Err("`(`"),
            None => (member, None),
        };
        let (class, name) = match qualified.trim_ascii().rsplit_once('.') {
            Some((class, name)) => (Some(class), name),
            None => (None, qualified.trim_ascii()),
        };
        let signature = Signature { class, name, ty, parameters };
        if name.is_empty() || ty.contains('(') {
            return Err("a type and a name");
        }
        if signature.parameter_types().any(str::is_empty) {
            return Err("a type on each side of `,`");
        }
        Ok(signature)
    }

    pub fn parameter_types(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let list = self.parameters.filter(|list| !list.is_empty());
        list.into_iter().flat_map(|list| list.split(',')).map(str::trim_ascii)
    }

    /// Such as `a.B.run(int, a.C)`, for a member that stands under `class`.
    pub fn java_name(&self, class: &str) -> String {
        let name = format!("{}.{}", self.class.unwrap_or(class), self.name);
        match self.parameters {
            Some(_) => format!("{name}({})", self.parameter_types().collect::<Vec<_>>().join(", ")),
            None => name,
        }
    }

    /// The member's descriptor, once `rename` has replaced each class.
    pub fn descriptor(&self, rename: impl Fn(&'a str) -> &'a str) -> String {
        let mut out = String::new();
        if self.parameters.is_some() {
            out.push('(');
            self.parameter_types().for_each(|ty| push_descriptor(&mut out, ty, &rename));
            out.push(')');
        }
        push_descriptor(&mut out, self.ty, &rename);
        out
    }
}

impl Entry<'_> {
    /// As R8 writes it, with its records and the end of the last line.
    pub fn write(&self, out: &mut String) {
        let mut digits = itoa::Buffer::new();
        let Signature { class, name, ty, parameters } = self.source;
        out.push_str("    ");
        for line in self.lines.iter().flat_map(|span| [span.first, span.last]) {
            out.extend([digits.format(line), ":"]);
        }
        out.extend([ty, " "]);
        class.inspect(|class| out.extend([class, "."]));
        out.push_str(name);
        parameters.inspect(|list| out.extend(["(", list, ")"]));
        let source_lines: &[u32] = match self.source_lines {
            SourceLines::Same => &[],
            SourceLines::Call(line) => &[line],
            SourceLines::Span(Span { first, last }) => &[first, last],
        };
        source_lines.iter().for_each(|&line| out.extend([":", digits.format(line)]));
        out.extend([" -> ", self.name, "\n"]);
        for record in self.records {
            let _ = writeln!(out, "      # {record}");
        }
    }
}
