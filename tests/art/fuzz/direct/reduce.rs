//! Reduces a failure to the programs, the passes and the lines that it takes.

use super::batch::{Batch, Kind, PROGRAMS};
use crate::fuzz::settings::{self, Settings};
use crate::{Result, tools};
use dexgen::{CLOSE, INSTEAD, OPEN};
use std::fs;
use std::ops::Range;
use std::path::PathBuf;

/// A failure that needs hundreds of live values could take thousands.
const MOST_TRIALS: usize = 250;

/// Fails with the reduced case, if the program or its batch fails.
pub fn explain(seed: u64) -> Result {
    let (passes, number) = (settings::passes()?, seed / PROGRAMS);
    let folder = tools::workspace(&format!("reduced-{seed}"));
    _ = fs::remove_dir_all(&folder);
    let alone = Batch::generate(number, seed..seed + 1, &passes);
    let sampled = Batch { settings: Settings::boldest(&passes), ..alone.clone() };
    let whole = Batch::generate(number, number * PROGRAMS..(number + 1) * PROGRAMS, &passes);
    let failing =
        [alone, sampled, whole].into_iter().find_map(|it| Some((it.check(&folder).err()?, it)));
    let Some((failure, batch)) = failing else { return Ok(()) };

    let mut case = Case { batch, kind: failure.kind, folder, trials: 0 };
    if case.kind != Kind::BadInput {
        case.reduce();
    }
    let Case { mut batch, folder, .. } = case;
    batch.shows_values = true;
    let text = batch.check(&folder).err().unwrap_or(failure).text;
    let classes = batch.programs.iter().flat_map(|it| &it.1).filter(|it| it.starts_with(".class"));
    let lines = classes.flat_map(|it| it.lines().chain([""])).filter(|it| !it.starts_with('#'));
    fs::write(folder.join("classes.smali"), lines.map(|it| format!("{it}\n")).collect::<String>())?;
    let level = batch.dialect.min_api;
    Err(format!("--min-api={level} {}\n{text}\nSee {}", batch.settings, folder.display()).into())
}

struct Case {
    batch: Batch,
    kind: Kind,
    folder: PathBuf,
    trials: usize,
}

/// Lines of one class of one program.
struct Part {
    program: usize,
    class: usize,
    lines: Range<usize>,
}

impl Case {
    fn reduce(&mut self) {
        let seeds = self.batch.programs.iter().map(|it| it.0).collect();
        self.remove_some(seeds, |batch, seeds| batch.programs.retain(|it| !seeds.contains(&it.0)));
        self.batch.settings = self.batch.settings.fewest_passes(|settings| {
            Batch { settings: settings.clone(), ..self.batch.clone() }
                .fails_by(self.kind, &self.folder)
        });
        // The entry point goes first, since little else is then left to try.
        for is_entry in [true, false, true] {
            for depth in 0..8 {
                self.remove_some(self.statements(is_entry, depth), blank);
                self.remove_unnamed();
            }
        }
        let is_optional =
            |_: &str, first: &str| first.starts_with(".method") && !first.ends_with(" run(I)V");
        self.remove_some(declarations(&self.batch, is_optional), blank);
        self.remove_unnamed();
    }

    /// Tries without all of the parts, and then without each half.
    fn remove_some<T>(&mut self, parts: Vec<T>, remove: impl Fn(&mut Batch, &[T])) {
        let mut pending = vec![&parts[..]];
        while let Some(parts) =
            pending.pop().filter(|it| !it.is_empty() && self.trials < MOST_TRIALS)
        {
            self.trials += 1;
            let mut smaller = self.batch.clone();
            remove(&mut smaller, parts);
            if smaller.fails_by(self.kind, &self.folder) {
                self.batch = smaller;
            } else if parts.len() > 1 {
                pending.extend(parts.chunks(parts.len().div_ceil(2)));
            }
        }
    }

    /// Removes the members and classes that nothing else names, as long as that uncovers more.
    fn remove_unnamed(&mut self) {
        let mut smaller = self.batch.clone();
        loop {
            let all: String = smaller.programs.iter().flat_map(|it| it.1.iter().cloned()).collect();
            let is_unnamed = |class: &str, first: &str| {
                let name =
                    first.split(" = ").next().and_then(|it| it.rsplit(' ').next()).unwrap_or("");
                match first.starts_with(".class") {
                    true => {
                        !name.ends_with("/Main;")
                            && all.matches(name).count() == class.matches(name).count()
                    }
                    false => {
                        !ROOTS.iter().any(|it| name.starts_with(it))
                            && !all.contains(&format!("->{name}"))
                    }
                }
            };
            let parts = declarations(&smaller, is_unnamed);
            if parts.is_empty() {
                break;
            }
            blank(&mut smaller, &parts);
        }
        if smaller.programs != self.batch.programs && smaller.fails_by(self.kind, &self.folder) {
            self.batch = smaller;
        }
    }

    fn statements(&self, is_entry: bool, depth: usize) -> Vec<Part> {
        parts(&self.batch, |class| {
            let (mut open, mut found) = (Vec::new(), Vec::new());
            for (place, line) in class.lines().enumerate() {
                if line.starts_with(OPEN) {
                    open.push(place);
                } else if line == CLOSE {
                    let first = open.pop().expect("a statement begins");
                    found.extend((open.len() == depth).then_some(first..place + 1));
                }
            }
            found.retain(|_| class.contains(" run(I)V\n") == is_entry);
            found
        })
    }
}

/// The methods that the runner, the library or ART itself calls.
const ROOTS: [&str; 4] = ["run(", "toString(", "hashCode(", "<clinit>("];

/// The classes, fields and methods that are wanted, by the text of their class and their first line.
fn declarations(batch: &Batch, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<Part> {
    parts(batch, |class| {
        let lines: Vec<&str> = class.lines().collect();
        let declaration = |(first, line): (usize, &&str)| {
            let length = match line.split(' ').next()? {
                ".class" => lines.len(),
                ".field" => 1,
                ".method" => lines[first..].iter().position(|&it| it == ".end method")? + 1,
                _ => return None,
            };
            is_wanted(class, line).then_some(first..first + length)
        };
        lines.iter().enumerate().filter_map(declaration).collect()
    })
}

fn parts(batch: &Batch, find: impl Fn(&str) -> Vec<Range<usize>>) -> Vec<Part> {
    let mut parts = Vec::new();
    for (program, (_, classes)) in batch.programs.iter().enumerate() {
        for (class, text) in classes.iter().enumerate() {
            parts.extend(find(text).into_iter().map(|lines| Part { program, class, lines }));
        }
    }
    parts
}

/// The lines stay as comments, so that other parts keep their places.
fn blank(batch: &mut Batch, parts: &[Part]) {
    for Part { program, class, lines: range } in parts {
        let text = &mut batch.programs[*program].1[*class];
        let mut lines: Vec<&str> = text.lines().collect();
        let instead = lines[range.start].strip_prefix(OPEN).and_then(|it| it.strip_prefix(INSTEAD));
        lines[range.clone()].fill("#");
        lines[range.start] = instead.unwrap_or("#");
        *text = lines.join("\n") + "\n";
    }
}
