//! Text profiles: a rule a line.
//!
//! ```text
//! Lcom/example/Main;                       # a class that is loaded at startup
//! HSPLcom/example/Main;->run(I)V           # a method, with its flags
//! HPLcom/example/ui/**->**(**)**
//! ```

use super::Flags;
use super::pattern::has_wildcard;
use crate::dex::is_descriptor;

const LETTERS: [(char, Flags); 3] =
    [('H', Flags::HOT), ('S', Flags::STARTUP), ('P', Flags::POST_STARTUP)];

/// Names are MUTF-8, as in dex, and may have wildcards. Rules sort as they are best printed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Rule {
    pub class: Vec<u8>,
    /// Such as `run(I)V`. A rule without one says that the class is loaded at startup.
    pub method: Option<(Vec<u8>, Flags)>,
}

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{line}: {problem}")]
pub struct TextError {
    /// From 1.
    line: usize,
    problem: Problem,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
enum Problem {
    #[error("the text is not UTF-8. Save it as UTF-8")]
    Encoding,
    #[error("this is a binary profile. Pass the text that it was compiled from")]
    Binary,
    #[error("a rule starts with the flags H, S and P, or with a class such as Lcom/example/Main;")]
    Class,
    #[error("a class takes no flags. Remove them, or add a method such as ->run(I)V")]
    FlagsOnClass,
    #[error("a method needs flags. Start the line with one or more of H, S and P")]
    NoFlags,
    #[error("the method is malformed. Write it as in ->run(ILjava/lang/String;)V")]
    Method,
    #[error("there is white space inside the rule. Write one rule a line, and # before a comment")]
    Space,
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Rule>, TextError> {
    if bytes.starts_with(b"pro\0") {
        return Err(TextError { line: 1, problem: Problem::Binary });
    }
    let text = str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        TextError { line, problem: Problem::Encoding }
    })?;
    let mut rules = Vec::new();
    for (text, line) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
        // Builds join profiles end to end, so a byte order mark may start any line.
        let text = text.trim_start_matches('\u{feff}');
        let text = text.split_once('#').map_or(text, |(rule, _)| rule).trim();
        if !text.is_empty() {
            rules.push(parse_rule(text).map_err(|problem| TextError { line, problem })?);
        }
    }
    Ok(rules)
}

/// Leaves out names that are not Unicode, which text cannot hold.
pub fn print(rules: &[Rule]) -> String {
    let line = |rule: &Rule| {
        let class = cesu8::from_java_cesu8(&rule.class).ok()?;
        let Some((method, flags)) = &rule.method else { return Some(format!("{class}\n")) };
        let letters = LETTERS.iter().filter(|(_, flag)| flags.contains(*flag));
        let letters: String = letters.map(|(letter, _)| letter).collect();
        Some(format!("{letters}{class}->{}\n", cesu8::from_java_cesu8(method).ok()?))
    };
    rules.iter().filter_map(line).collect()
}

fn parse_rule(mut text: &str) -> Result<Rule, Problem> {
    let mut flags = Flags::empty();
    while let Some((_, flag)) = LETTERS.iter().find(|(letter, _)| text.starts_with(*letter)) {
        flags |= *flag;
        text = &text[1..];
    }
    let (class, method) = text.split_once("->").map_or((text, None), |(a, b)| (a, Some(b)));
    let class = cesu8::to_java_cesu8(class).into_owned();
    if !matches!(class.first(), Some(b'L' | b'[' | b'*' | b'?')) {
        return Err(Problem::Class);
    }
    if text.contains(char::is_whitespace) {
        return Err(Problem::Space);
    }
    if !is_type(&class) {
        return Err(Problem::Class);
    }
    let method = match method {
        None if flags.is_empty() => None,
        None => return Err(Problem::FlagsOnClass),
        Some(_) if flags.is_empty() => return Err(Problem::NoFlags),
        Some(method) => Some((parse_method(method).ok_or(Problem::Method)?, flags)),
    };
    Ok(Rule { class, method })
}

fn parse_method(text: &str) -> Option<Vec<u8>> {
    let (name, rest) = text.split_once('(')?;
    let (parameters, rest) = rest.split_once(')')?;
    // ART's own dumps go on with inline caches, which hold only for the code that was profiled.
    let returns = rest.split_once('+').map_or(rest, |(returns, _)| returns);
    let is_valid = !name.is_empty()
        && !name.contains([')', ';', '/', '.'])
        && are_types(parameters.as_bytes())
        && is_type(returns.as_bytes());
    let method = &text[..name.len() + parameters.len() + returns.len() + 2];
    is_valid.then(|| cesu8::to_java_cesu8(method).into_owned())
}

fn is_type(text: &[u8]) -> bool {
    !text.iter().any(|byte| b"().".contains(byte)) && (has_wildcard(text) || is_descriptor(text))
}

fn are_types(mut text: &[u8]) -> bool {
    if has_wildcard(text) {
        return is_type(text);
    }
    while let Some(element) = text.iter().position(|&byte| byte != b'[') {
        let is_end = |&byte: &u8| text[element] != b'L' || byte == b';';
        let Some(length) = text[element..].iter().position(is_end) else { return false };
        let (first, rest) = text.split_at(element + length + 1);
        if !is_type(first) {
            return false;
        }
        text = rest;
    }
    text.is_empty()
}
