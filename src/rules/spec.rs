//! Class specifications: `@A public class B extends C { int d; }`.

use super::pattern::Numbering;
use super::scanner::Scanner;
use super::{
    ClassSpec, Error, Filter, Flags, MemberKind, MemberSpec, Parameter, Pattern, Supertype,
};
use crate::dex::Access;

const INTERFACE: u32 = 0x200;
const ANNOTATION: u32 = 0x2000;
const CLASS_KINDS: [(&str, u32); 3] = [("class", 0), ("interface", INTERFACE), ("enum", 0x4000)];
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
    ("native", 0x100),
    ("abstract", 0x400),
    ("strictfp", 0x800),
    ("synthetic", 0x1000),
    ("constructor", 0x1_0000),
];
/// Only ProGuard has this flag, so for R8 a longer word that starts with it is a type.
const VARARGS: (&str, u32) = ("varargs", 0x80);

/// Reads the specifications of one rule, whose wildcards are numbered together.
pub struct SpecParser<'s, 't> {
    scanner: &'s mut Scanner<'t>,
    wildcards: Numbering,
}

impl<'s, 't> SpecParser<'s, 't> {
    /// R8 checks back-references only in a rule that has an `-if`.
    pub fn new(scanner: &'s mut Scanner<'t>, checks_references: bool) -> Self {
        SpecParser { scanner, wildcards: Numbering::new(checks_references) }
    }

    pub fn scanner(&mut self) -> &mut Scanner<'t> {
        self.scanner
    }

    pub fn class(&mut self) -> Result<ClassSpec, Error> {
        let (annotations, flags) = self.class_head()?;
        let names = self.filter(Pattern::of_type, "a class name")?;
        let mut supertype = None;
        if self.scanner.eat_prefix("extends") || self.scanner.eat_prefix("implements") {
            let mut annotations = Vec::new();
            while self.scanner.eat('@') {
                annotations.push(self.ty("the name of an annotation")?);
            }
            let mut ahead = *self.scanner;
            name(&mut ahead, "a class name")?;
            supertype = Some(Supertype { annotations, name: self.ty("a class name")? });
        }
        let mut members = Vec::new();
        if self.scanner.eat('{') {
            while !self.scanner.eat('}') {
                if !self.scanner.eat(';') {
                    members.extend(self.member(&names)?);
                }
            }
        }
        Ok(ClassSpec { annotations, flags, names, supertype, members })
    }

    /// All that comes before the class's name.
    fn class_head(&mut self) -> Result<(Vec<Pattern>, Flags), Error> {
        let (annotations, mut flags) = self.modifiers()?;
        let is_negated = self.scanner.eat('!');
        let is_annotation = self.scanner.eat('@');
        let Some(&(_, kind)) = CLASS_KINDS.iter().find(|it| self.scanner.eat_prefix(it.0)) else {
            return Err(self.scanner.expected("`class`, `interface` or `enum`"));
        };
        match if is_annotation { ANNOTATION } else { kind } {
            // `class` matches every type, so `!class` asks for the impossible.
            0 if is_negated => {
                [true, false].into_iter().for_each(|it| add(&mut flags, it, INTERFACE))
            }
            bits => add(&mut flags, is_negated, bits),
        }
        Ok((annotations, flags))
    }

    /// Names with commas between them, each perhaps after a `!`.
    pub fn filter(&mut self, parse: ParsePattern, what: &str) -> Result<Filter, Error> {
        let mut entries = Vec::new();
        loop {
            let is_negated = self.scanner.eat('!');
            let start = *self.scanner;
            let word = name(self.scanner, what)?;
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
            let flag = FLAGS.into_iter().find(|it| ahead.eat_prefix(it.0));
            if let Some((_, flag)) = flag.or_else(|| ahead.eat_word(VARARGS.0).then_some(VARARGS)) {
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

    /// `None` for flags that no member follows, which R8 lets pass at the end of a class.
    fn member(&mut self, classes: &Filter) -> Result<Option<MemberSpec>, Error> {
        let (annotations, flags) = self.modifiers()?;
        // R8 before 9 passes over a `!` that negates no flag.
        self.scanner.eat('!');
        if self.scanner.peek() == Some('}') {
            return Ok(None);
        }
        let mut spec =
            MemberSpec { annotations, flags, kind: None, ty: None, name: None, parameters: None };
        let mut ahead = *self.scanner;
        let first = ahead.word("a member or `}`")?;
        match (first, ahead.peek()) {
            ("<fields>", _) => (*self.scanner, spec.kind) = (ahead, Some(MemberKind::Field)),
            ("<methods>", _) => (*self.scanner, spec.kind) = (ahead, Some(MemberKind::Method)),
            ("*", Some(';')) => *self.scanner = ahead,
            // R8 takes this for a method with any result. ProGuard lets a class's name stand for
            // its constructor.
            (_, Some('(')) => {
                let name = self.member_name()?;
                let mut exact = classes.0.iter().filter_map(|it| it.1.exact());
                let is_own = exact.any(|it| simple_name(it) == simple_name(first));
                spec.name = Some(if is_own { name.or_constructor() } else { name });
            }
            _ => {
                spec.ty = Some(self.pattern(Pattern::of_member_type, "a member or `}`")?);
                spec.name = Some(self.member_name()?);
            }
        }
        if spec.name.is_some() {
            spec.parameters = self.scanner.eat('(').then(|| self.parameters()).transpose()?;
            let is_method = spec.parameters.is_some();
            spec.kind = Some(if is_method { MemberKind::Method } else { MemberKind::Field });
        }
        if self.scanner.eat_prefix("return") || self.scanner.eat('=') {
            self.value()?;
        }
        self.scanner.expect(';')?;
        Ok(Some(spec))
    }

    /// The name may be negated, inside its quotes or without any.
    fn member_name(&mut self) -> Result<Pattern, Error> {
        let is_negated = self.scanner.eat('!');
        let start = *self.scanner;
        let word = self.scanner.word("the member's name")?;
        let text = word.trim_start_matches('!');
        let name =
            Pattern::of_member_name(text, &mut self.wildcards).map_err(|it| start.error(&it))?;
        Ok(if is_negated || text != word { name.negated() } else { name })
    }

    fn parameters(&mut self) -> Result<Vec<Parameter>, Error> {
        let mut parameters = Vec::new();
        while !self.scanner.eat(')') {
            if !parameters.is_empty() && !self.scanner.eat(',') {
                return Err(self.scanner.expected("`,` or `)`"));
            }
            let mut ahead = *self.scanner;
            parameters.push(if ahead.word("a type")? == "..." {
                *self.scanner = ahead;
                Parameter::Any
            } else {
                Parameter::One(self.pattern(Pattern::of_parameter, "a type")?)
            });
            if self.scanner.eat('=') {
                self.value()?;
            }
        }
        Ok(parameters)
    }

    /// Passes over what `-assumevalues` says of a result or an argument: `true`, `1 .. 5`, `"a"`
    /// or `@NonNull a.B.c`.
    fn value(&mut self) -> Result<(), Error> {
        if self.scanner.peek() == Some('"') {
            return self.scanner.string_literal();
        }
        self.scanner.eat('@');
        let mut word = self.scanner.word("a value")?;
        while self.scanner.peek_word().starts_with("..")
            || word.ends_with("..")
            || (matches!(word, "NonNull" | "_NONNULL_") && !self.scanner.peek_word().is_empty())
        {
            word = self.scanner.word("a value")?;
        }
        Ok(())
    }

    fn ty(&mut self, what: &str) -> Result<Pattern, Error> {
        self.pattern(Pattern::of_type, what)
    }

    fn pattern(&mut self, parse: ParsePattern, what: &str) -> Result<Pattern, Error> {
        let start = *self.scanner;
        parse(self.scanner.word(what)?, &mut self.wildcards).map_err(|it| start.error(&it))
    }
}

type ParsePattern = fn(&str, &mut Numbering) -> Result<Pattern, String>;

/// Whether a class specification comes next.
pub fn starts_class(mut scanner: Scanner<'_>) -> bool {
    SpecParser::new(&mut scanner, false).class_head().is_ok()
}

pub fn is_class_kind(word: &str) -> bool {
    CLASS_KINDS.iter().any(|it| it.0 == word)
}

/// A name may start with a dash, so R8 takes an option for the name that a list lacks after its
/// last comma. That is an error only if the option's arguments follow.
pub fn name<'t>(scanner: &mut Scanner<'t>, what: &str) -> Result<&'t str, Error> {
    const AFTER_NAME: [&str; 3] = ["", "extends", "implements"];
    let start = *scanner;
    let name = scanner.word(what)?;
    let is_option = name.strip_prefix('-').is_some_and(super::options::is_option);
    if is_option && !scanner.is_at_option() && !AFTER_NAME.contains(&scanner.peek_word()) {
        return Err(start.expected(what));
    }
    Ok(name)
}

fn simple_name(name: &str) -> &str {
    name.rsplit(['.', '$']).next().unwrap_or(name)
}

fn add(flags: &mut Flags, is_negated: bool, bits: u32) {
    *if is_negated { &mut flags.unset } else { &mut flags.set } |= Access::from_bits_retain(bits);
}
