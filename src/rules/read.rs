//! From files to [`Rules`]: the options, and the files that they include.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::options::{self, Arguments, Syntax};
use super::scanner::{Scanner, shorten};
use super::spec::SpecParser;
use super::{Error, Filter, Keep, Modifiers, Pattern, Place, Rules};

const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// The comments around each file's rules in R8's `configuration.txt`.
const SECTION_START: &str = "# The proguard configuration file for the following section is ";
const SECTION_END: &str = "# End of content from ";

/// Reads each file once, however often it is named.
pub fn read(paths: &[PathBuf]) -> Result<Rules, Error> {
    let mut reader = Reader::default();
    for path in paths {
        reader.file(path, &|message| Error(message.to_owned()))?;
    }
    Ok(reader.rules)
}

#[cfg(any(test, fuzzing))]
impl Rules {
    /// Opens no file, and so passes over includes.
    pub fn parse(text: &str) -> Result<Rules, Error> {
        let mut reader = Reader::default();
        reader.text(Path::new("rules.pro"), text, |_, _, _| Ok(()))?;
        Ok(reader.rules)
    }
}

#[derive(Default)]
struct Reader {
    rules: Rules,
    /// The canonical paths of the files that are being read, and of all so far.
    open: Vec<PathBuf>,
    seen: FxHashSet<PathBuf>,
}

type Include = fn(&mut Reader, &Path, &dyn Fn(&str) -> Error) -> Result<(), Error>;

impl Reader {
    /// `blame` adds the place that named the file.
    fn file(&mut self, path: &Path, blame: &dyn Fn(&str) -> Error) -> Result<(), Error> {
        let fail = |problem: &str| blame(&format!("{}: {problem}", path.display()));
        let unreadable = |error| fail(&format!("cannot be read: {error}. Check the path"));
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return Err(fail("is not a regular file of at most 64 MiB. Name a file of keep rules"));
        }
        let identity = fs::canonicalize(path).map_err(unreadable)?;
        if self.open.contains(&identity) {
            return Err(fail("includes itself. Remove this include"));
        }
        if self.open.len() > MAX_INCLUDE_DEPTH {
            return Err(fail(&format!(
                "is included over {MAX_INCLUDE_DEPTH} levels deep. Pass it to --keep-rules"
            )));
        }
        if !self.seen.insert(identity.clone()) {
            return Ok(());
        }
        let bytes = fs::read(path).map_err(unreadable)?;
        if bytes.contains(&0) {
            return Err(fail("is not UTF-8 text. Name a file of keep rules, saved as UTF-8"));
        }
        self.open.push(identity);
        self.text(path, &String::from_utf8_lossy(&bytes), Reader::file)?;
        self.open.pop();
        Ok(())
    }

    fn text(&mut self, path: &Path, text: &str, include: Include) -> Result<(), Error> {
        let file = self.rules.files.len() as u32;
        self.rules.files.push(path.to_owned());
        let mut directory = path.parent().unwrap_or(Path::new("")).to_owned();
        let (scanner, sections) = (&mut Scanner::new(path, text), sections(text));
        self.rules.sections.extend(sections.iter().filter_map(|it| it.1).map(str::to_owned));
        while scanner.peek().is_some() {
            let start = *scanner;
            match if scanner.eat('@') { Syntax::Include } else { option(scanner)? } {
                syntax @ (Syntax::Keep(..) | Syntax::If) => {
                    let passed = sections.partition_point(|it| it.0 > start.bytes_left());
                    let origin = sections[..passed].last().and_then(|it| it.1).map(str::to_owned);
                    self.rules.keeps.push(Keep { origin, ..keep(scanner, syntax, file, start)? });
                }
                Syntax::Include => {
                    let included = directory.join(argument(scanner, &[])?);
                    include(self, &included, &|message| start.error(message))?;
                }
                Syntax::BaseDirectory => directory.push(argument(scanner, &[])?),
                Syntax::KeepAttributes => {
                    self.rules.attributes.push(match scanner.is_at_option() {
                        true => Filter(Vec::new()),
                        false => {
                            SpecParser::new(scanner).filter(Pattern::of_name, "an attribute")?
                        }
                    })
                }
                Syntax::DontShrink => self.rules.dont_shrink = true,
                Syntax::DontOptimize => {
                    self.rules.dont_optimize.get_or_insert(Place { file, line: start.line });
                }
                Syntax::ShrinkProtoFields => self.rules.shrinks_proto_fields = true,
                Syntax::DontObfuscate => self.rules.dont_obfuscate = true,
                Syntax::Ignored(arguments) => skip(scanner, arguments)?,
            }
        }
        Ok(())
    }
}

/// Where a section starts or ends, as the bytes left from there, and the origin of what follows.
fn sections(text: &str) -> Vec<(usize, Option<&str>)> {
    let marks = text.match_indices('#').map(|(at, _)| &text[at..]).filter_map(|rest| {
        let origin = rest.strip_prefix(SECTION_START).and_then(|it| it.split(['\r', '\n']).next());
        (origin.is_some() || rest.starts_with(SECTION_END)).then_some((rest.len(), origin))
    });
    marks.collect()
}

fn option(scanner: &mut Scanner<'_>) -> Result<Syntax, Error> {
    let word = scanner.peek_word();
    let Some(name) = word.strip_prefix('-') else {
        return Err(scanner.expected("an option such as `-keep`"));
    };
    let Some(syntax) = options::syntax(name) else {
        let name = shorten(name);
        let cure = match options::nearest(&name) {
            Some(known) => format!("Did you mean `-{known}`?"),
            None => "Correct it, or remove it if it keeps nothing".to_owned(),
        };
        return Err(scanner.error(&format!("there is no option `-{name}`. {cure}")));
    };
    scanner.eat_word(word);
    Ok(syntax)
}

/// The rule starts at `first`, and `scanner` is past its option.
fn keep(
    scanner: &mut Scanner<'_>,
    mut syntax: Syntax,
    file: u32,
    first: Scanner<'_>,
) -> Result<Keep, Error> {
    let mut parser = SpecParser::new(scanner);
    let condition = (syntax == Syntax::If).then(|| parser.class()).transpose()?;
    let scanner = parser.scanner();
    let start = *scanner;
    if condition.is_some() && scanner.peek() == Some('-') {
        syntax = option(scanner)?;
    }
    let Syntax::Keep(target, mut modifiers) = syntax else {
        return Err(start.expected("a `-keep` option after `-if`"));
    };
    while scanner.eat(',') {
        let word = scanner.peek_word();
        let modifier = Modifiers::from_name(&word.to_ascii_uppercase());
        modifiers |=
            modifier.ok_or_else(|| scanner.expected("a modifier such as `allowshrinking`"))?;
        scanner.eat_word(word);
    }
    let class = parser.class()?;
    let (place, text) = (Place { file, line: first.line }, parser.scanner().text_since(first));
    Ok(Keep { place, text, origin: None, target, modifiers, condition, class })
}

fn argument<'t>(scanner: &mut Scanner<'t>, ends: &[char]) -> Result<&'t str, Error> {
    const WHAT: &str = "the option's argument";
    if scanner.is_at_option() { Err(scanner.expected(WHAT)) } else { scanner.text(ends, WHAT) }
}

fn skip(scanner: &mut Scanner<'_>, arguments: Arguments) -> Result<(), Error> {
    match arguments {
        Arguments::Nothing => {}
        Arguments::OptionalWord | Arguments::OptionalList if scanner.is_at_option() => {}
        Arguments::Word | Arguments::OptionalWord => drop(argument(scanner, &[])?),
        Arguments::OptionalList => loop {
            scanner.eat('!');
            argument(scanner, &[','])?;
            if !scanner.eat(',') {
                break;
            }
        },
        // Paths, each perhaps with filters in brackets, and separated by `:` or `;`.
        Arguments::ClassPath => loop {
            let path = argument(scanner, &['('])?;
            if scanner.eat('(') {
                while !scanner.eat(')') {
                    scanner.text(&[')'], "`)`")?;
                }
            }
            if !scanner.eat(':') && !scanner.eat(';') && !path.ends_with([':', ';']) {
                break;
            }
        },
        Arguments::Class => drop(SpecParser::new(scanner).class()?),
        Arguments::NumberAndOptionalClass => {
            argument(scanner, &[])?;
            if !matches!(scanner.peek(), None | Some('-')) {
                SpecParser::new(scanner).class()?;
            }
        }
    }
    Ok(())
}
