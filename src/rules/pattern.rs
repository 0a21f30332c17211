//! Names with wildcards, and lists of them.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// Bounds the recursion of matching.
const MAX_WILDCARDS: usize = 32;
/// Up to so many wildcards, trying every split of a name is cheap.
const FEW_WILDCARDS: usize = 3;

const PRIMITIVES: [&str; 9] =
    ["boolean", "byte", "char", "short", "int", "long", "float", "double", "void"];

#[derive(Debug)]
pub struct Pattern(Vec<Part>);

/// A list of patterns, of which the first that matches decides.
#[derive(Debug)]
pub struct Filter(pub Vec<(bool, Pattern)>);

/// What each wildcard of a rule has matched, for `<1>` and the like.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct Captures<'t>(SmallVec<[Option<&'t str>; 4]>);

#[derive(Debug)]
enum Part {
    Text(String),
    /// With its number in the rule, from 0.
    Wildcard(Wildcard, usize),
    Reference(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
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

impl Pattern {
    /// A pattern for a class or a type. `wildcards` counts those of the rule so far.
    pub(super) fn of_type(text: &str, wildcards: &mut usize) -> Result<Pattern, String> {
        let mut pattern = Pattern::of_name(&text.replace('/', "."), wildcards)?;
        if let [Part::Wildcard(kind @ (Wildcard::Simple | Wildcard::Qualified), _)] =
            &mut pattern.0[..]
        {
            *kind = Wildcard::Class;
        }
        Ok(pattern)
    }

    /// A pattern for a member or an attribute.
    pub(super) fn of_name(text: &str, wildcards: &mut usize) -> Result<Pattern, String> {
        use Wildcard::*;
        let spellings = [
            ("***", Anything),
            ("**", Qualified),
            ("*", Simple),
            ("?", Character),
            ("%", Primitive),
        ];
        if matches!(text, "<init>" | "<clinit>") {
            return Ok(Pattern(vec![Part::Text(text.to_owned())]));
        }
        let (mut parts, mut rest, first) = (Vec::new(), text, *wildcards);
        let (mut variable, mut refers_to_itself) = (0, false);
        while !rest.is_empty() {
            let plain = rest.find(['*', '?', '%', '<', '>']).unwrap_or(rest.len());
            if plain > 0 {
                parts.push(Part::Text(rest[..plain].to_owned()));
                rest = &rest[plain..];
                continue;
            }
            variable += 1;
            if let Some(&(spelling, kind)) = spellings.iter().find(|it| rest.starts_with(it.0)) {
                parts.push(Part::Wildcard(kind, *wildcards));
                *wildcards += 1;
                rest = &rest[spelling.len()..];
                continue;
            }
            let reference = rest.strip_prefix('<').and_then(|it| it.split_once('>'));
            let Some((Ok(number), after)) = reference.map(|it| (it.0.parse::<usize>(), it.1))
            else {
                return Err(format!(
                    "`{text}` has brackets that are no back-reference. Leave type arguments out"
                ));
            };
            if !(1..=*wildcards).contains(&number) {
                return Err(format!(
                    "`<{number}>` refers to no wildcard: the rule has {wildcards} before it"
                ));
            }
            refers_to_itself |= number > first;
            parts.push(Part::Reference(number - 1));
            rest = after;
        }
        let limit = if refers_to_itself { FEW_WILDCARDS } else { MAX_WILDCARDS };
        if variable > limit {
            return Err(format!("the name has over {limit} wildcards and references. Use fewer"));
        }
        Ok(Pattern(parts))
    }

    /// A reference to a wildcard that has matched nothing yet matches anything.
    pub fn matches<'t>(&self, text: &'t str, captures: &mut Captures<'t>) -> bool {
        match &self.0[..] {
            [Part::Text(name)] => name == text,
            [.., Part::Text(end)] if !text.ends_with(end.as_str()) => false,
            parts => {
                let variable = parts.iter().filter(|it| !matches!(it, Part::Text(_))).count();
                let mut failed = (variable > FEW_WILDCARDS).then(FxHashSet::default);
                match_parts(parts, text, captures, &mut failed)
            }
        }
    }

    /// What every match starts with, and whether that is the only match.
    pub fn prefix(&self, captures: &Captures<'_>) -> (String, bool) {
        let mut prefix = String::new();
        for part in &self.0 {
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
        if let [Part::Text(text)] = &self.0[..] { Some(text) } else { None }
    }

    fn is_bound(&self, captures: &Captures<'_>) -> bool {
        let own =
            |number| self.0.iter().any(|it| matches!(it, Part::Wildcard(_, n) if *n == number));
        self.0.iter().all(|part| match *part {
            Part::Reference(number) => captures.get(number).is_some() || own(number),
            _ => true,
        })
    }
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
        Part::Reference(_) => (Wildcard::Anything, None),
        Part::Wildcard(kind, number) => (kind, Some(number)),
    };
    if failed.as_mut().is_some_and(|failed| !failed.insert((parts.len(), text.len()))) {
        return false;
    }
    let stops: &[char] = match kind {
        Wildcard::Anything => &[],
        Wildcard::Qualified | Wildcard::Class => &['['],
        Wildcard::Character | Wildcard::Simple | Wildcard::Primitive => &['.', '['],
    };
    let shortest = if rest.is_empty() { text.len() } else { 0 };
    let longest = text.find(stops).unwrap_or(text.len());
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
            for part in &pattern.0 {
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
