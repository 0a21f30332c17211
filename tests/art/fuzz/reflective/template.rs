//! Text with random choices in it.
//!
//! In a file, `== NAME` starts a template, and `-- PART` a further part of it. Lines that start with `#`
//! are comments. In the text, `[[a|b|c]]` is one of its alternatives, and `${name}` is a variable.

use fastrand::Rng;

pub struct Template {
    pub name: &'static str,
    /// The first has no name.
    parts: Vec<(&'static str, String)>,
}

pub fn parse(file: &'static str) -> Vec<Template> {
    let mut templates = Vec::new();
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix("== ") {
            templates.push(Template { name, parts: vec![("", String::new())] });
            continue;
        }
        let parts = &mut templates.last_mut().expect("text before the first template").parts;
        match line.strip_prefix("-- ") {
            Some(name) => parts.push((name, String::new())),
            None => parts.last_mut().unwrap().1.extend([line, "\n"]),
        }
    }
    templates
}

impl Template {
    pub fn body(&self) -> &str {
        self.part("")
    }

    /// Empty if the template has no such part.
    pub fn part(&self, name: &str) -> &str {
        self.parts.iter().find(|it| it.0 == name).map_or("", |it| &it.1)
    }
}

/// `variable` is asked anew at each use, and its answer is expanded in turn.
pub fn expand(text: &str, random: &mut Rng, variable: &dyn Fn(&str, &mut Rng) -> String) -> String {
    let (mut rest, mut out) = (text, String::new());
    while let Some(start) = [rest.find("[["), rest.find("${")].into_iter().flatten().min() {
        out += &rest[..start];
        let inside = &rest[start + 2..];
        let (chosen, after) = if rest[start..].starts_with('$') {
            let (name, after) = inside.split_once('}').expect("a variable has no end");
            (variable(name, random), after)
        } else {
            let (alternatives, after) = alternatives(inside);
            (random.choice(alternatives).unwrap().to_owned(), after)
        };
        out += &expand(&chosen, random, variable);
        rest = after;
    }
    out + rest
}

/// Splits what follows a `[[`, and returns what follows its `]]` too.
fn alternatives(text: &str) -> (Vec<&str>, &str) {
    let (mut found, mut start, mut depth, mut at) = (Vec::new(), 0, 0, 0);
    loop {
        match &text.as_bytes()[at..] {
            [] => panic!("a choice has no end: {text}"),
            [b'[', b']', ..] => at += 1,
            [b'[', b'[', ..] => (depth, at) = (depth + 1, at + 1),
            [b']', b']', ..] if depth > 0 => (depth, at) = (depth - 1, at + 1),
            [b']', b']', ..] => {
                found.push(&text[start..at]);
                return (found, &text[at + 2..]);
            }
            [b'|', ..] if depth == 0 => {
                found.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
}
