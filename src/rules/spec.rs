//! Class specifications: `@A public class B extends C { int d; }`.

use super::scanner::Scanner;
use super::{
    ClassSpec, Error, Filter, Flags, MemberKind, MemberSpec, Parameter, Pattern, Supertype,
};
use crate::dex::Access;

const ANNOTATION: u32 = 0x2000;
const CLASS_KINDS: [(&str, u32); 3] = [("class", 0), ("interface", 0x200), ("enum", 0x4000)];
const FLAGS: [(&str, u32); 14] = [
    ("public", 0x1),
    ("private", 0x2),
    ("protected", 0x4),
    ("static", 0x8),
    ("final", 0x10),
    ("synchronized", 0x20),
    ("volatile", 0x40),
    ("bridge", 0x40),
    ("transient", 0x80),
    ("varargs", 0x80),
    ("native", 0x100),
    ("abstract", 0x400),
    ("strictfp", 0x800),
    ("synthetic", 0x1000),
];

/// Reads the specifications of one rule, whose wildcards are numbered together.
pub struct SpecParser<'s, 't> {
    scanner: &'s mut Scanner<'t>,
    wildcards: usize,
}

impl<'s, 't> SpecParser<'s, 't> {
    pub fn new(scanner: &'s mut Scanner<'t>) -> Self {
        SpecParser { scanner, wildcards: 0 }
    }

    pub fn scanner(&mut self) -> &mut Scanner<'t> {
        self.scanner
    }

    pub fn class(&mut self) -> Result<ClassSpec, Error> {
        let (annotations, mut flags) = self.modifiers()?;
        let is_negated = self.scanner.eat('!');
        let is_annotation = self.scanner.eat('@');
        let Some(&(_, kind)) = CLASS_KINDS.iter().find(|it| self.scanner.eat_word(it.0)) else {
            return Err(self.scanner.expected("`class`, `interface` or `enum`"));
        };
        add(&mut flags, is_negated, if is_annotation { ANNOTATION } else { kind });
        let names = self.filter(Pattern::of_type, "a class name")?;
        let mut supertype = None;
        if self.scanner.eat_word("extends") || self.scanner.eat_word("implements") {
            let (annotations, _) = self.modifiers()?;
            supertype = Some(Supertype { annotations, name: self.ty("a class name")? });
        }
        let mut members = Vec::new();
        if self.scanner.eat('{') {
            while !self.scanner.eat('}') {
                if !self.scanner.eat(';') {
                    members.push(self.member()?);
                }
            }
        }
        Ok(ClassSpec { annotations, flags, names, supertype, members })
    }

    /// Names with commas between them, each perhaps after a `!`.
    pub fn filter(&mut self, parse: ParsePattern, what: &str) -> Result<Filter, Error> {
        let mut entries = Vec::new();
        loop {
            let is_negated = self.scanner.eat('!');
            let start = *self.scanner;
            let word = self.name(what)?;
            // Quotes may hold a negation, or a whole list.
            for entry in word.split(',').map(str::trim) {
                let name = entry.trim_start_matches('!');
                let pattern = parse(name, &mut self.wildcards).map_err(|it| start.error(&it))?;
                entries.push((!is_negated && name == entry, pattern));
            }
            if !self.scanner.eat(',') {
                return Ok(Filter(entries));
            }
        }
    }

    /// Annotations and flags, in any order. Stops before `@interface` and `!interface`.
    fn modifiers(&mut self) -> Result<(Vec<Pattern>, Flags), Error> {
        let (mut annotations, mut flags) = (Vec::new(), Flags::default());
        loop {
            let mut ahead = *self.scanner;
            let is_negated = ahead.eat('!');
            if let Some(&(_, flag)) = FLAGS.iter().find(|it| ahead.eat_word(it.0)) {
                *self.scanner = ahead;
                add(&mut flags, is_negated, flag);
            } else if !is_negated && ahead.eat('@') && ahead.peek_word() != "interface" {
                *self.scanner = ahead;
                annotations.push(self.ty("the name of an annotation")?);
            } else {
                return Ok((annotations, flags));
            }
        }
    }

    fn member(&mut self) -> Result<MemberSpec, Error> {
        let (annotations, flags) = self.modifiers()?;
        let mut spec =
            MemberSpec { annotations, flags, kind: None, ty: None, name: None, parameters: None };
        let mut ahead = *self.scanner;
        let first = ahead.word("a member or `}`")?;
        match (first, ahead.peek()) {
            ("<fields>", _) => (*self.scanner, spec.kind) = (ahead, Some(MemberKind::Field)),
            ("<methods>", _) => (*self.scanner, spec.kind) = (ahead, Some(MemberKind::Method)),
            ("*", Some(';')) => *self.scanner = ahead,
            // A constructor may go by its class's name.
            (_, Some('(')) if !first.contains(['*', '?', '<']) => {
                *self.scanner = ahead;
                spec.name = Pattern::of_name("<init>", &mut 0).ok();
            }
            (_, next) => {
                if next != Some('(') {
                    spec.ty = Some(self.ty("a member or `}`")?);
                }
                spec.name = Some(self.pattern(Pattern::of_name, "the member's name")?);
            }
        }
        if spec.name.is_some() {
            spec.parameters = self.scanner.eat('(').then(|| self.parameters()).transpose()?;
            let is_method = spec.parameters.is_some();
            spec.kind = Some(if is_method { MemberKind::Method } else { MemberKind::Field });
        }
        // The values that `-assumevalues` gives, such as `1..5` or `@NonNull`.
        if self.scanner.eat_word("return") || self.scanner.eat('=') {
            self.scanner.eat('@');
            self.scanner.word("a value")?;
            while self.scanner.peek_word().starts_with(|it: char| it == '.' || it.is_ascii_digit())
            {
                self.scanner.word("a value")?;
            }
        }
        self.scanner.expect(';')?;
        Ok(spec)
    }

    fn parameters(&mut self) -> Result<Vec<Parameter>, Error> {
        let mut parameters = Vec::new();
        while !self.scanner.eat(')') {
            if !parameters.is_empty() && !self.scanner.eat(',') {
                return Err(self.scanner.expected("`,` or `)`"));
            }
            parameters.push(match self.scanner.eat_word("...") {
                true => Parameter::Any,
                false => Parameter::One(self.ty("a type")?),
            });
        }
        Ok(parameters)
    }

    fn ty(&mut self, what: &str) -> Result<Pattern, Error> {
        self.pattern(Pattern::of_type, what)
    }

    fn pattern(&mut self, parse: ParsePattern, what: &str) -> Result<Pattern, Error> {
        let start = *self.scanner;
        let word = self.name(what)?;
        // Java's way to write a last parameter that is an array.
        let array = word.strip_suffix("...").map(|element| format!("{element}[]"));
        parse(array.as_deref().unwrap_or(word), &mut self.wildcards).map_err(|it| start.error(&it))
    }

    /// Refuses to take the next option for the name that a rule lacks.
    fn name(&mut self, what: &str) -> Result<&'t str, Error> {
        let word = self.scanner.peek_word();
        if word.strip_prefix('-').is_some_and(super::options::is_option) {
            return Err(self.scanner.expected(what));
        }
        self.scanner.word(what)
    }
}

type ParsePattern = fn(&str, &mut usize) -> Result<Pattern, String>;

fn add(flags: &mut Flags, is_negated: bool, bits: u32) {
    *if is_negated { &mut flags.unset } else { &mut flags.set } |= Access::from_bits_retain(bits);
}
