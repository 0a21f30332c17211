//! Passing over the arguments of options that have no effect here. Each ends where R8 ends it, so
//! that no rule after it is lost.

use super::Error;
use super::options::Arguments;
use super::scanner::Scanner;
use super::spec::{self, SpecParser};

const ARGUMENT: &str = "the option's argument";

pub fn skip(scanner: &mut Scanner<'_>, arguments: Arguments) -> Result<(), Error> {
    use Arguments::*;
    match arguments {
        Nothing => {}
        OptionalWord | OptionalPackage | OptionalClassNames | OptionalPaths
            if scanner.is_at_option() => {}
        OptionalClass if matches!(scanner.peek(), None | Some('-')) => {}
        Number => {
            scanner.eat('-');
            if scanner.eat_while(|it| it.is_ascii_digit()).is_empty() {
                return Err(scanner.expected("a number"));
            }
        }
        Word if scanner.peek().is_none() => {}
        Word | OptionalWord => drop(scanner.path(&[], ARGUMENT)?),
        OptionalPackage => drop(scanner.word("a package")?),
        OptionalClassNames => list(scanner, |it| spec::name(it, "a class name"))?,
        // For R8 a quote is a character like any other here, so it need not end.
        OptionalPaths => list(scanner, |it| match it.path(&[','], "a path") {
            Err(_) if it.eat('"') || it.eat('\'') => it.path(&[','], "a path"),
            path => path,
        })?,
        Optimizations => list(scanner, optimization)?,
        ClassPath => class_path(scanner)?,
        Class | OptionalClass => drop(SpecParser::new(scanner, false).class()?),
        LevelAndOptionalClass => {
            if scanner.eat_while(|it| it.is_ascii_digit() || it.is_ascii_uppercase()).is_empty() {
                return Err(scanner.expected("a log level"));
            }
            skip(scanner, OptionalClass)?;
        }
    }
    Ok(())
}

/// Passes over all up to the next option, and says whether that had the form of a class
/// specification.
pub fn skip_unknown(scanner: &mut Scanner<'_>) -> Result<bool, Error> {
    let (mut is_in_braces, mut has_class_spec) = (false, false);
    loop {
        // `@` starts an include or an annotation.
        let is_over = scanner.is_at_option() && !is_in_braces && !spec::starts_class(*scanner);
        match scanner.peek() {
            None if is_in_braces => return Err(scanner.expected("`}`")),
            _ if is_over => return Ok(has_class_spec),
            Some('"') => scanner.string_literal()?,
            Some(mark) if mark != '\'' && scanner.peek_word().is_empty() => {
                is_in_braces = mark == '{' || (is_in_braces && mark != '}');
                has_class_spec |= is_in_braces;
                scanner.eat(mark);
            }
            _ => {
                has_class_spec |= spec::is_class_kind(scanner.word(ARGUMENT)?);
            }
        }
    }
}

/// Entries with commas between them, each perhaps after a `!`.
fn list<'t>(
    scanner: &mut Scanner<'t>,
    entry: fn(&mut Scanner<'t>) -> Result<&'t str, Error>,
) -> Result<(), Error> {
    loop {
        scanner.eat('!');
        entry(scanner)?;
        if !scanner.eat(',') {
            return Ok(());
        }
    }
}

/// It may be empty.
fn optimization<'t>(scanner: &mut Scanner<'t>) -> Result<&'t str, Error> {
    let quote = ['"', '\''].into_iter().find(|&it| scanner.eat(it));
    scanner.eat('!');
    let name = scanner.eat_while(|it| {
        it.is_alphanumeric() || "/*?_".contains(it) || (quote.is_some() && ",! ".contains(it))
    });
    quote.into_iter().try_for_each(|it| scanner.expect(it))?;
    Ok(name)
}

/// Paths, each perhaps with filters in brackets, and separated by `:` or `;`.
fn class_path(scanner: &mut Scanner<'_>) -> Result<(), Error> {
    loop {
        scanner.path(&['(', ':', ';'], "a path")?;
        if scanner.eat('(') {
            while !scanner.eat(')') {
                scanner.path(&[')'], "`)`")?;
            }
        }
        if scanner.eat_while(|it| matches!(it, ':' | ';')).is_empty() || scanner.is_at_option() {
            return Ok(());
        }
    }
}
