//! Names with wildcards, and lists of them.

use memchr::memchr;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// Bounds the recursion of matching.
const MAX_WILDCARDS: usize = 32;
/// Up to so many wildcards, trying every split of a name is cheap.
const FEW_WILDCARDS: usize = 3;

const PRIMITIVES: [&str; 9] =
    ["boolean", "byte", "char", "short", "int", "long", "float", "double", "void"];

#[derive(PartialEq, Eq, Hash, Debug)]
pub struct Pattern {
    parts: Vec<Part>,
    sense: Sense,
}

/// Only a member's name is other than plain.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Sense {
    Plain,
    Negated,
    OrConstructor,
}

/// Counts the wildcards of one rule.
pub(super) struct Numbering {
    count: usize,
    /// Whether a reference to no wildcard is an error. Otherwise it matches nothing.
    is_checked: bool,
}

impl Numbering {
    pub fn new(is_checked: bool) -> Numbering {
        Numbering { count: 0, is_checked }
    }
}

/// A list of patterns, of which the first that matches decides.
#[derive(PartialEq, Eq, Hash, Debug)]
pub struct Filter(pub Vec<(bool, Pattern)>);

/// What each wildcard of a rule has matched, for `<1>` and the like.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct Captures<'t>(SmallVec<[Option<&'t str>; 4]>);

#[derive(PartialEq, Eq, Hash, Debug)]
enum Part {
    Text(String),
    /// With its number in the rule, from 0.
    Wildcard(Wildcard, usize),
    Reference(usize),
    /// `...` where one type belongs. It has no number.
    AnyType,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Wildcard {
    /// `?`
    Character,
    /// `*`
    Simple,
    /// `**`
    Qualified,
    /// `*` or `**` alone.
    Class,
    /// `***`
    Anything,
    /// `%`
    Primitive,
}

/// The longer spellings come first.
const WILDCARDS: [(&str, Wildcard); 5] = [
    ("***", Wildcard::Anything),
    ("**", Wildcard::Qualified),
    ("*", Wildcard::Simple),
    ("?", Wildcard::Character),
    ("%", Wildcard::Primitive),
];

/// What a `<` is when it starts no back-reference.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Brackets {
    Error,
    /// R8 lets it pass in a member's type and name, where it matches nothing.
    Text,
}

impl Pattern {
    /// A pattern for a class.
    pub(super) fn of_type(text: &str, wildcards: &mut Numbering) -> Result<Pattern, String> {
        Pattern::parse_type(text, Brackets::Error, wildcards)
    }

    pub(super) fn of_parameter(text: &str, wildcards: &mut Numbering) -> Result<Pattern, String> {
        // Java's way to write a last parameter that is an array.
        let array = text.strip_suffix("...").map(|element| format!("{element}[]"));
        Pattern::of_type(array.as_deref().unwrap_or(text), wildcards)
    }

    /// A pattern for the type of a field or a result.
    pub(super) fn of_member_type(text: &str, wildcards: &mut Numbering) -> Result<Pattern, String> {
        let first = wildcards.count;
        let pattern = Pattern::parse_type(text, Brackets::Text, wildcards)?;
        // Here R8 uses up a number for each asterisk, unless one wildcard is the whole type.
        if pattern.parts.len() > 1 {
            wildcards.count = first + text.matches(['*', '?', '%']).count();
        }
        Ok(pattern)
    }

    /// For R8, `**` in the name of a field or a method is two wildcards.
    pub(super) fn of_member_name(text: &str, wildcards: &mut Numbering) -> Result<Pattern, String> {
        Pattern::parse(text, &WILDCARDS[2..], Brackets::Text, wildcards)
    }

    /// A pattern for an attribute, or for a member outside of keep rules.
    pub(super) fn of_name(text: &str, wildcards: &mut Numbering) -> Result<Pattern, String> {
        let is_initializer = matches!(text, "<init>" | "<clinit>");
        let brackets = if is_initializer { Brackets::Text } else { Brackets::Error };
        Pattern::parse(text, &WILDCARDS, brackets, wildcards)
    }

    pub(super) fn negated(self) -> Pattern {
        Pattern { sense: Sense::Negated, ..self }
    }

    pub(super) fn or_constructor(self) -> Pattern {
        Pattern { sense: Sense::OrConstructor, ..self }
    }

    fn parse_type(
        text: &str,
        brackets: Brackets,
        wildcards: &mut Numbering,
    ) -> Result<Pattern, String> {
        if text == "..." {
            return Ok(Pattern { parts: vec![Part::AnyType], sense: Sense::Plain });
        }
        let mut pattern = Pattern::parse(&text.replace('/', "."), &WILDCARDS, brackets, wildcards)?;
        if let [Part::Wildcard(kind @ (Wildcard::Simple | Wildcard::Qualified), _)] =
            &mut pattern.parts[..]
        {
            *kind = Wildcard::Class;
        }
        Ok(pattern)
    }

    fn parse(
        text: &str,
        spellings: &[(&str, Wildcard)],
        brackets: Brackets,
        wildcards: &mut Numbering,
    ) -> Result<Pattern, String> {
        let (mut parts, mut rest, first) = (Vec::new(), text, wildcards.count);
        let mut refers_to_itself = false;
        while let Some(next) = rest.chars().next() {
            if let Some(&(spelling, kind)) = spellings.iter().find(|it| rest.starts_with(it.0)) {
                parts.push(Part::Wildcard(kind, wildcards.count));
                wildcards.count += 1;
                rest = &rest[spelling.len()..];
                continue;
            }
            let count = wildcards.count;
            let length = match reference(rest) {
                Some((number, length)) if (1..=count).contains(&number) => {
                    refers_to_itself |= number > first;
                    parts.push(Part::Reference(number - 1));
                    rest = &rest[length..];
                    continue;
                }
                Some((number, _)) if wildcards.is_checked => {
                    return Err(format!(
                        "`<{number}>` refers to no wildcard: the rule has {count} before it"
                    ));
                }
                Some((_, length)) => length,
                None if next == '<' && brackets == Brackets::Error => {
                    return Err(format!(
                        "`{text}` has brackets that are no back-reference. Leave type arguments out"
                    ));
                }
                None => next.len_utf8(),
            };
            match parts.last_mut() {
                Some(Part::Text(text)) => text.push_str(&rest[..length]),
                _ => parts.push(Part::Text(rest[..length].to_owned())),
            }
            rest = &rest[length..];
        }
        let limit = if refers_to_itself { FEW_WILDCARDS } else { MAX_WILDCARDS };
        if count_variable(&parts) > limit {
            return Err(format!("the name has over {limit} wildcards and references. Use fewer"));
        }
        Ok(Pattern { parts, sense: Sense::Plain })
    }

    /// A reference to a wildcard that has matched nothing yet matches anything.
    pub fn matches<'t>(&self, text: &'t str, captures: &mut Captures<'t>) -> bool {
        match self.sense {
            Sense::Plain => self.parts_match(text, captures),
            Sense::Negated => {
                !self.is_bound(captures) || !self.parts_match(text, &mut captures.clone())
            }
            Sense::OrConstructor => text == "<init>" || self.parts_match(text, captures),
        }
    }

    fn parts_match<'t>(&self, text: &'t str, captures: &mut Captures<'t>) -> bool {
        match &self.parts[..] {
            [Part::Text(name)] => name == text,
            [.., Part::Text(end)] if !text.ends_with(end.as_str()) => false,
            parts
                if parts.iter().any(
                    |it| matches!(it, Part::Text(piece) if !text.contains(piece.as_str())),
                ) =>
            {
                false
            }
            parts => {
                let mut failed = (count_variable(parts) > FEW_WILDCARDS).then(FxHashSet::default);
                match_parts(parts, text, captures, &mut failed)
            }
        }
    }

    /// What every match starts with, and whether that is the only match.
    pub fn prefix(&self, captures: &Captures<'_>) -> (String, bool) {
        let mut prefix = String::new();
        if self.sense != Sense::Plain {
            return (prefix, false);
        }
        for part in &self.parts {
            match part {
                Part::Text(text) => prefix.push_str(text),
                Part::Reference(number) if let Some(text) = captures.get(*number) => {
                    prefix.push_str(text);
                }
                _ => return (prefix, false),
            }
        }
        (prefix, true)
    }

    /// The name, if it has no wildcard.
    pub fn exact(&self) -> Option<&str> {
        match (&self.parts[..], self.sense) {
            ([Part::Text(text)], Sense::Plain) => Some(text),
            _ => None,
        }
    }

    fn is_bound(&self, captures: &Captures<'_>) -> bool {
        let own =
            |number| self.parts.iter().any(|it| matches!(it, Part::Wildcard(_, n) if *n == number));
        self.parts.iter().all(|part| match *part {
            Part::Reference(number) => captures.get(number).is_some() || own(number),
            _ => true,
        })
    }
}

/// The number and the length of the back-reference that `text` starts with.
fn reference(text: &str) -> Option<(usize, usize)> {
    let inside = text.strip_prefix('<')?;
    let (digits, after) = inside.split_at(inside.find(|it: char| !it.is_ascii_digit())?);
    Some((digits.parse().ok().filter(|_| after.starts_with('>'))?, digits.len() + 2))
}

fn count_variable(parts: &[Part]) -> usize {
    parts.iter().filter(|it| !matches!(it, Part::Text(_))).count()
}

/// `failed` holds the lengths of the parts and texts that were found not to match.
fn match_parts<'t>(
    parts: &[Part],
    text: &'t str,
    captures: &mut Captures<'t>,
    failed: &mut Option<FxHashSet<(usize, usize)>>,
) -> bool {
    let Some((part, rest)) = parts.split_first() else { return text.is_empty() };
    let (kind, number) = match *part {
        Part::Text(ref start) => {
            let after = text.strip_prefix(start.as_str());
            return after.is_some_and(|after| match_parts(rest, after, captures, failed));
        }
        Part::Reference(number) if let Some(start) = captures.get(number) => {
            let after = text.strip_prefix(start);
            return after.is_some_and(|after| match_parts(rest, after, captures, failed));
        }
        Part::Reference(_) | Part::AnyType => (Wildcard::Anything, None),
        Part::Wildcard(kind, number) => (kind, Some(number)),
    };
    if failed.as_mut().is_some_and(|failed| !failed.insert((parts.len(), text.len()))) {
        return false;
    }
    let stops: &[u8] = match kind {
        Wildcard::Anything => b"",
        Wildcard::Qualified | Wildcard::Class => b"[",
        Wildcard::Character | Wildcard::Simple | Wildcard::Primitive => b".[",
    };
    let shortest = if rest.is_empty() { text.len() } else { 0 };
    let longest =
        stops.iter().filter_map(|&stop| memchr(stop, text.as_bytes())).min().unwrap_or(text.len());
    (shortest..=longest).filter_map(|length| text.split_at_checked(length)).any(|(taken, after)| {
        let fits = match kind {
            Wildcard::Character => taken.chars().count() == 1,
            Wildcard::Primitive => PRIMITIVES.contains(&taken),
            Wildcard::Class => !PRIMITIVES.contains(&taken),
            _ => true,
        };
        fits && {
            number.into_iter().for_each(|number| captures.set(number, Some(taken)));
            match_parts(rest, after, captures, failed)
        }
    })
}

impl Filter {
    /// A list that ends with a negation accepts what none of its patterns matches.
    pub fn matches<'t>(&self, text: &'t str, captures: &mut Captures<'t>) -> bool {
        for (accepts, pattern) in &self.0 {
            if (*accepts || pattern.is_bound(captures)) && pattern.matches(text, captures) {
                return *accepts;
            }
            for part in &pattern.parts {
                if let Part::Wildcard(_, number) = *part {
                    captures.set(number, None);
                }
            }
        }
        self.accepts_the_rest()
    }

    pub fn accepts_the_rest(&self) -> bool {
        self.0.last().is_none_or(|(accepts, _)| !accepts)
    }
}

impl<'t> Captures<'t> {
    fn get(&self, number: usize) -> Option<&'t str> {
        *self.0.get(number)?
    }

    fn set(&mut self, number: usize, text: Option<&'t str>) {
        self.0.resize(self.0.len().max(number + 1), None);
        self.0[number] = text;
    }
}
