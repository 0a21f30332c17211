//! R8's `seeds.txt` (`-printseeds`): what it was not free to remove or optimize, in source names.
//!
//! ```text
//! com.example.Cart
//! com.example.Cart: int count
//! com.example.Cart: Cart(int)
//! com.example.Cart: void add(com.example.Item,int)
//! ```
//!
//! R8 writes the list after its first trace. So it has items that R8 removed later, and those that
//! R8 pinned for reflection that it saw. It lacks those whose rule allows both shrinking and
//! optimization, and class initializers.

use std::fs;
use std::path::{Path, PathBuf};

use super::Error;

const MAX_FILE_BYTES: u64 = 512 << 20;

pub struct Seeds {
    pub file: PathBuf,
    pub seeds: Vec<Seed>,
}

#[derive(PartialEq, Eq, Debug)]
pub struct Seed {
    pub line: u32,
    pub class: String,
    pub member: Option<SeedMember>,
}

#[derive(PartialEq, Eq, Debug)]
pub struct SeedMember {
    pub name: String,
    /// A field's type, or what a method returns.
    pub ty: String,
    /// `None` for a field.
    pub parameters: Option<Vec<String>>,
}

impl Seeds {
    pub fn read(path: &Path) -> Result<Seeds, Error> {
        let fail = |problem: String| Error(format!("{}: {problem}", path.display()));
        if fs::metadata(path).is_ok_and(|it| !it.is_file() || it.len() > MAX_FILE_BYTES) {
            return Err(fail(
                "is not a regular file of at most 512 MiB. Name R8's seeds.txt".into(),
            ));
        }
        let bytes = fs::read(path)
            .map_err(|error| fail(format!("cannot be read: {error}. Check the path")))?;
        Seeds::parse(path, &String::from_utf8_lossy(&bytes))
    }

    pub fn parse(path: &Path, text: &str) -> Result<Seeds, Error> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        let seeds =
            lines.filter(|(_, it)| !it.is_empty() && !it.starts_with('#')).map(|(line, it)| {
                seed(line, it).ok_or_else(|| {
                Error(format!(
                    "{}:{line}: expected a class, or a class, `:` and a member. Name the seeds.txt \
                     that R8 wrote with -printseeds",
                    path.display()
                ))
            })
            });
        Ok(Seeds { file: path.to_owned(), seeds: seeds.collect::<Result<_, _>>()? })
    }
}

fn seed(line: u32, text: &str) -> Option<Seed> {
    let (class, member) = match text.split_once(':') {
        Some((class, rest)) => (class.trim_end(), Some(member(rest.trim_start())?)),
        None => (text, None),
    };
    let is_name = |it: char| !it.is_control() && !"/;[(){}<>".contains(it);
    let is_class = !class.is_empty() && !class.starts_with('-') && class.chars().all(is_name);
    is_class.then(|| Seed { line, class: class.to_owned(), member })
}

fn member(text: &str) -> Option<SeedMember> {
    let (head, parameters) = match text.split_once('(') {
        Some((head, rest)) => (head, Some(rest.strip_suffix(')')?.trim())),
        None => (text, None),
    };
    let (ty, name) = match head.trim_end().split_once([' ', '\t']) {
        Some((ty, name)) => (ty, name.trim_start()),
        None if parameters.is_none() || head.is_empty() => return None,
        None if head == "<clinit>" => ("void", head),
        // A constructor has its class's name.
        None => ("void", "<init>"),
    };
    let types = |list: &str| list.split_terminator(',').map(|it| it.trim().to_owned()).collect();
    Some(SeedMember { name: name.to_owned(), ty: ty.to_owned(), parameters: parameters.map(types) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<Seed>, String> {
        Seeds::parse(Path::new("seeds.txt"), text).map(|it| it.seeds).map_err(|it| it.to_string())
    }

    #[test]
    fn each_kind_of_line_gives_its_item() {
        let text =
            "a.B$C\na.B$C: int[] count\na.B$C: B$C(int,a.D)\na.B$C: a.D get()\na.B: <clinit>()";
        let show = |seed: &Seed| match &seed.member {
            None => seed.class.clone(),
            Some(it) => format!("{} {} {} {:?}", seed.class, it.ty, it.name, it.parameters),
        };
        assert_eq!(
            parse(text).unwrap().iter().map(show).collect::<Vec<_>>(),
            [
                "a.B$C",
                "a.B$C int[] count None",
                r#"a.B$C void <init> Some(["int", "a.D"])"#,
                "a.B$C a.D get Some([])",
                "a.B void <clinit> Some([])"
            ]
        );
    }

    #[test]
    fn a_file_as_an_editor_saves_it_gives_the_same_seeds() {
        let clean = parse("a.B\na.B: void run(int,long)\n");
        assert_eq!(parse("\u{feff}a.B \r\n\ta.B:\tvoid  run(int, long)\r\n\r\n# end\r\n"), clean);
    }

    #[test]
    fn another_kind_of_file_is_refused_with_its_line() {
        for text in ["-keep class a.B", "a.B -> c:", "a.B: void run(in", "a.B: count", "a/B"] {
            let error = parse(&format!("a.B\n{text}")).unwrap_err();
            assert!(error.starts_with("seeds.txt:2: expected"), "{error}");
        }
    }
}
