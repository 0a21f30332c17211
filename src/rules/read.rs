//! From files to [`Rules`]: the options, and the files that they include.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rustc_hash::FxHashSet;

use super::options::{self, Syntax};
use super::scanner::{Scanner, shorten};
use super::spec::{self, SpecParser};
use super::{Error, Filter, Keep, Modifiers, Pattern, Place, Rules, Target, ignored};

const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// The comments around each file's rules in R8's `configuration.txt`.
const SECTION_START: &str = "# The proguard configuration file for the following section is ";
const SECTION_END: &str = "# End of content from ";
/// What `-keepkotlinmetadata` keeps: an attribute, and a class.
const KOTLIN_METADATA: &str = "RuntimeVisibleAnnotations class kotlin.Metadata { *; }";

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
        while scanner.peek().is_some() {
            let start = *scanner;
            let place = Place { file, line: start.line };
            let origin = || {
                let passed = sections.partition_point(|it| it.0 > start.bytes_left());
                sections[..passed].last().and_then(|it| it.1).map(str::to_owned)
            };
            let Some(syntax) = option(scanner)? else {
                self.rules.warnings.push(skip_unknown_option(scanner)?);
                continue;
            };
            match syntax {
                Syntax::Keep(..) | Syntax::If => {
                    let keep = keep(scanner, syntax, place, start)?;
                    self.rules.keeps.push(Keep { origin: origin(), ..keep });
                }
                Syntax::Include => {
                    let included = directory.join(file_name(scanner)?);
                    include(self, &included, &|message| start.error(message))?;
                }
                Syntax::BaseDirectory => directory.push(file_name(scanner)?),
                Syntax::KeepAttributes => self.rules.attributes.push(attributes(scanner)?),
                Syntax::KeepKotlinMetadata => {
                    let meaning = &mut Scanner::new(path, KOTLIN_METADATA);
                    self.rules.attributes.push(attributes(meaning)?);
                    let syntax = Syntax::Keep(Target::ClassAndMembers, Modifiers::empty());
                    let keep = keep(meaning, syntax, place, *meaning)?;
                    let text = scanner.text_since(start);
                    self.rules.keeps.push(Keep { text, origin: origin(), ..keep });
                }
                Syntax::DontShrink => self.rules.dont_shrink = true,
                Syntax::DontOptimize => {
                    self.rules.dont_optimize.get_or_insert(place);
                }
                Syntax::DontObfuscate => self.rules.dont_obfuscate = true,
                Syntax::Ignored(arguments) => ignored::skip(scanner, arguments)?,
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

/// Reads the option's name, unless it is unknown.
fn option(scanner: &mut Scanner<'_>) -> Result<Option<Syntax>, Error> {
    if scanner.eat('@') {
        return Ok(Some(Syntax::Include));
    }
    let Some(word) = scanner.peek_word().strip_prefix('-').filter(|it| !it.is_empty()) else {
        return Err(scanner.expected("an option such as `-keep`"));
    };
    let Some((syntax, name)) = options::longest_prefix(word) else { return Ok(None) };
    let mut ahead = *scanner;
    ahead.eat('-');
    ahead.eat_prefix(name);
    // The rest of the word is an argument, the next option, or the rest of an unknown name.
    let is_known = word == name
        || match syntax {
            Syntax::Include | Syntax::BaseDirectory => true,
            Syntax::If => spec::starts_class(ahead),
            Syntax::KeepAttributes => ends_at_option(ahead, |it| attributes(it).map(drop)),
            Syntax::Ignored(arguments) => ends_at_option(ahead, |it| ignored::skip(it, arguments)),
            Syntax::Keep(..) => false,
            _ => ahead.is_at_option(),
        };
    if is_known {
        *scanner = ahead;
    }
    Ok(is_known.then_some(syntax))
}

fn ends_at_option<'t>(
    mut scanner: Scanner<'t>,
    read: impl FnOnce(&mut Scanner<'t>) -> Result<(), Error>,
) -> bool {
    read(&mut scanner).is_ok() && scanner.is_at_option()
}

/// Returns a warning. A newer R8 may know the option, and a library's rules cannot be edited.
fn skip_unknown_option(scanner: &mut Scanner<'_>) -> Result<String, Error> {
    let start = *scanner;
    let name = shorten(&scanner.word("an option")?[1..]);
    let has_class_spec = ignored::skip_unknown(scanner)?;
    let hint = options::nearest(&name).map(|(_, known)| format!("Did you mean `-{known}`?"));
    if options::may_keep(&name, has_class_spec) {
        let cure = hint.as_deref().unwrap_or(
            "It may keep something. Correct it, or update Dexhone if a newer R8 knows it",
        );
        return Err(start.error(&format!("there is no option `-{name}`. {cure}")));
    }
    let hint = hint.map(|it| format!(". {it}")).unwrap_or_default();
    Ok(start.locate(&format!("the unknown option `-{name}` is ignored{hint}")))
}

/// The rule starts at `first`, and `scanner` is past its option.
fn keep(
    scanner: &mut Scanner<'_>,
    mut syntax: Syntax,
    place: Place,
    first: Scanner<'_>,
) -> Result<Keep, Error> {
    let mut parser = SpecParser::new(scanner, syntax == Syntax::If);
    let condition = (syntax == Syntax::If).then(|| parser.class()).transpose()?;
    let scanner = parser.scanner();
    let start = *scanner;
    if condition.is_some() && scanner.peek() == Some('-') {
        syntax = option(scanner)?.unwrap_or(syntax);
    }
    let Syntax::Keep(target, mut modifiers) = syntax else {
        return Err(start.expected("a `-keep` option after `-if`"));
    };
    while scanner.eat(',') {
        modifier(scanner, &mut modifiers)?;
    }
    let class = parser.class()?;
    let text = parser.scanner().text_since(first);
    Ok(Keep { place, text, origin: None, target, modifiers, condition, class })
}

/// R8 also accepts nothing after a comma, or a bare `allow` or `disallow`.
fn modifier(scanner: &mut Scanner<'_>, modifiers: &mut Modifiers) -> Result<(), Error> {
    let start = *scanner;
    let is_allowed = !(scanner.peek_word().starts_with("disallow") && scanner.eat_prefix("dis"));
    let mut known = Modifiers::all().iter_names();
    if let Some((_, flag)) = known.find(|it| scanner.eat_prefix(&it.0.to_ascii_lowercase())) {
        modifiers.set(flag, is_allowed);
        return Ok(());
    }
    scanner.eat_prefix("allow");
    match scanner.peek() == Some(',') || spec::starts_class(*scanner) {
        true => Ok(()),
        false => Err(start.expected("a modifier such as `allowshrinking`")),
    }
}

fn attributes(scanner: &mut Scanner<'_>) -> Result<Filter, Error> {
    match scanner.is_at_option() {
        true => Ok(Filter(Vec::new())),
        false => SpecParser::new(scanner, false).filter(Pattern::of_name, "an attribute"),
    }
}

/// With the values of those of Java's system properties that do not depend on the JVM.
fn file_name(scanner: &mut Scanner<'_>) -> Result<String, Error> {
    let mut name = scanner.path(&[], "a file name")?.to_owned();
    let properties = [("<user.home>", env::home_dir()), ("<user.dir>", env::current_dir().ok())];
    for (property, value) in properties {
        if let Some(value) = value {
            name = name.replace(property, &value.to_string_lossy());
        }
    }
    Ok(name)
}
