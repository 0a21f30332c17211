//! The text of an exclusion: `[PASS:]CLASS[.MEMBER[(TYPE,...)]]`, with the wildcards of keep rules.

use std::borrow::Cow;
use std::str::FromStr;

use super::pattern::Numbering;
use super::{Captures, Pattern};

/// In the place of a member, this keyword of Java names the class without its members.
const CLASS_ITSELF: &str = "class";
const INITIALIZERS: [&str; 2] = ["<init>", "<clinit>"];
const MALFORMED: &str = "this is not [PASS:]CLASS[.MEMBER]. Write one name as in the source, such as \
                         com.example.Cart, com.example.** or inline:com.example.Cart.add(int,long)";

#[derive(Debug)]
pub struct Exclusion {
    /// `None` stands for all passes and the code generator.
    pub pass: Option<String>,
    /// `a.b.c` is a class, and also the member `c` of a class `a.b`. Few programs have both.
    pub readings: Vec<Reading>,
}

#[derive(Debug)]
pub struct Reading {
    pub class: Pattern,
    part: Part,
}

#[derive(Debug)]
enum Part {
    Whole,
    ClassItself,
    /// Without parameters, all fields and methods of the name.
    Members {
        name: Pattern,
        parameters: Option<Vec<Pattern>>,
    },
}

impl Reading {
    pub fn names_class(&self, class: &str) -> bool {
        matches(&self.class, class)
    }

    /// Whether it covers the very class that it names, and not just members.
    pub fn covers_class(&self) -> bool {
        matches!(self.part, Part::Whole | Part::ClassItself)
    }

    /// Whether it covers this member of a class that it names. A field has no parameters.
    pub fn covers_member(&self, member: &str, types: Option<&[impl AsRef<str>]>) -> bool {
        let Part::Members { name, parameters } = &self.part else {
            return matches!(self.part, Part::Whole);
        };
        let fits = |patterns: &Vec<Pattern>| {
            types.is_some_and(|types| {
                types.len() == patterns.len()
                    && patterns.iter().zip(types).all(|(it, ty)| matches(it, ty.as_ref()))
            })
        };
        matches(name, member) && parameters.as_ref().is_none_or(fits)
    }
}

impl Exclusion {
    /// The text that names a class with all its members.
    pub fn of_class(class: &str) -> String {
        literal(class).into_owned()
    }

    /// The text that names a class without its members.
    pub fn of_class_itself(class: &str) -> String {
        format!("{}.{CLASS_ITSELF}", literal(class))
    }

    /// The text that names a member.
    pub fn of_member(class: &str, member: &str, types: Option<&[impl AsRef<str>]>) -> String {
        let member = match member {
            _ if INITIALIZERS.contains(&member) => member.into(),
            CLASS_ITSELF => "clas?".into(),
            _ => literal(member),
        };
        let list = |types: &[_]| {
            let types: Vec<_> = types.iter().map(AsRef::as_ref).map(literal).collect();
            format!("({})", types.join(","))
        };
        format!("{}.{member}{}", literal(class), types.map(list).unwrap_or_default())
    }
}

fn matches(pattern: &Pattern, text: &str) -> bool {
    pattern.matches(text, &mut Captures::default())
}

/// Puts `?` for each character that means something to a pattern, or within quotes to a shell or a
/// build script. Only `$` is too common for that.
fn literal(name: &str) -> Cow<'_, str> {
    let is_odd = |it: char| !it.is_alphanumeric() && !"$_-.[]".contains(it);
    if name.contains(is_odd) { name.replace(is_odd, "?").into() } else { name.into() }
}

impl FromStr for Exclusion {
    /// What is wrong, and the cure.
    type Err = String;

    fn from_str(text: &str) -> Result<Exclusion, String> {
        let (pass, target) = match text.split_once(':') {
            Some((pass, target)) => (Some(pass.trim().to_owned()), target),
            None => (None, text),
        };
        let call = target.trim().strip_suffix(')').and_then(|it| it.split_once('('));
        let (name, list) = call.map_or((target, None), |(name, list)| (name, Some(list.trim())));
        let name = word(name)?;
        let split = name.rsplit_once('.');
        let mut readings = Vec::new();
        if let Some((class, member)) = split {
            readings.push(Reading { class: type_pattern(class)?, part: part(member, list)? });
        }
        if list.is_none() && split.is_none_or(|(_, member)| !INITIALIZERS.contains(&member)) {
            readings.push(Reading { class: type_pattern(name)?, part: Part::Whole });
        }
        if readings.is_empty() { Err(MALFORMED.into()) } else { Ok(Exclusion { pass, readings }) }
    }
}

fn part(member: &str, list: Option<&str>) -> Result<Part, String> {
    if member == CLASS_ITSELF && list.is_none() {
        return Ok(Part::ClassItself);
    }
    let types = |list: &str| list.split_terminator(',').map(type_pattern).collect();
    let parameters = list.filter(|&list| list != "...").map(types).transpose()?;
    Ok(Part::Members {
        name: Pattern::of_name(word(member)?, &mut Numbering::new(true))?,
        parameters,
    })
}

fn type_pattern(text: &str) -> Result<Pattern, String> {
    Pattern::of_type(word(text)?, &mut Numbering::new(true))
}

fn word(text: &str) -> Result<&str, String> {
    let text = text.trim();
    if text.is_empty() || text.contains(|it: char| it.is_whitespace() || ":#(),;".contains(it)) {
        return Err(MALFORMED.into());
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of `a.B` itself, its field `f`, `f()`, `f(int,a.B[])` and `<init>()` the text covers.
    fn covered(text: &str) -> String {
        let exclusion: Exclusion = text.parse().unwrap();
        let members: [(_, Option<&[&str]>); 4] =
            [("f", None), ("f", Some(&[])), ("f", Some(&["int", "a.B[]"])), ("<init>", Some(&[]))];
        let readings = || exclusion.readings.iter().filter(|it| it.names_class("a.B"));
        let members =
            members.map(|(name, types)| readings().any(|it| it.covers_member(name, types)));
        let all = [readings().any(Reading::covers_class)].into_iter().chain(members);
        all.map(|is_covered| if is_covered { 'x' } else { '.' }).collect()
    }

    #[test]
    fn each_form_covers_its_own_part_of_a_class() {
        for (text, expected) in [
            ("a.B", "xxxxx"),
            ("*", "xxxxx"),
            ("inline:a.*", "xxxxx"),
            ("a.B$*", "....."),
            ("a.B.class", "x...."),
            ("a.B.*", ".xxxx"),
            ("a.B.f", ".xxx."),
            ("a.B.f(...)", ".xxx."),
            ("a.B.f()", "..x.."),
            (" inline : a/B.f ( int, *** ) ", "...x."),
            ("a.B.f(int)", "....."),
            ("**.<init>", "....x"),
        ] {
            assert_eq!(covered(text), expected, "{text}");
        }
    }

    #[test]
    fn other_ways_to_write_a_member_are_refused() {
        for text in
            ["", "inline:", "a.B.", "f()", "a.B#f", "La/B;->f()V", "a.B.f(I)V", "a.B,a.C", "a B"]
        {
            assert!(text.parse::<Exclusion>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_text_for_any_name_reads_back_and_needs_no_escapes() {
        for name in ["f", "<init>", "class", "it's \"a\" b\\c", "<get-x>", "50%*", "a:b#(c)", "é$1"]
        {
            let class = format!("a.{name}");
            let text = Exclusion::of_member(&class, name, Some(&[&class]));
            assert!(!text.contains(['\'', '"', '\\', ' ']), "{text}");
            let exclusion: Exclusion = text.parse().unwrap();
            assert!(exclusion.readings[0].names_class(&class), "{text}");
            assert!(exclusion.readings[0].covers_member(name, Some(&[&class])), "{text}");
        }
    }
}
