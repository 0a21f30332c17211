//! What each pass does to a few classes and members, and declines to do.
//!
//! A method pass says so itself. What a whole-program pass has done is found by comparing.

use std::collections::BTreeSet;
use std::sync::Mutex;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::listing::listing;
use super::text::{counted, first_few, section};
use crate::dex::{Access, Class, Code, Method, MethodId, TypeId};
use crate::emit::mappings::Sources;
use crate::mapping::Mapping;
use crate::pipeline::observer::{GENERATOR, Journal, PassObserver, Turn, describe};
use crate::pipeline::selection;
use crate::program::{Item, Program};
use crate::transform::{Decline, Failure, PassStats};

pub struct History<'h> {
    mapping: Option<&'h Mapping>,
    /// By their names in the input.
    subjects: IndexMap<Item, Subject, FxBuildHasher>,
}

struct Subject {
    /// Its name, and why it stays.
    introduction: String,
    first: State,
    /// `None` once it is gone.
    now: Option<State>,
    /// Each is a pass and what it did.
    events: Mutex<Vec<(&'static str, String)>>,
}

#[derive(Clone)]
struct State {
    item: Item,
    access: Access,
    supertypes: Vec<TypeId>,
    code: Option<Snapshot>,
}

#[derive(Clone)]
struct Snapshot {
    bytes: usize,
    in_dex_names: Vec<String>,
    in_source_names: Vec<String>,
}

impl<'h> History<'h> {
    /// Each subject comes with the text that tells why it stays.
    pub fn new(
        mapping: Option<&'h Mapping>,
        program: &Program<'_>,
        subjects: Vec<(Item, String)>,
    ) -> History<'h> {
        let sources = Sources { mapping, program };
        let texts: IndexMap<_, _, FxBuildHasher> = subjects.into_iter().collect();
        let mut subjects = IndexMap::default();
        for (item, first) in states(sources, |item| texts.contains_key(&item)) {
            let kind = match item {
                Item::Class(_) => "class",
                Item::Field(_) => "field",
                Item::Method(_) => "method",
            };
            let (name, in_dex) = (sources.name(item), item.show(&program.names));
            let introduction = format!("{kind} {name}\n  {in_dex} in the input\n{}", texts[&item]);
            let (now, events) = (Some(first.clone()), Mutex::default());
            subjects.entry(item).or_insert(Subject { introduction, first, now, events });
        }
        History { mapping, subjects }
    }

    pub fn tell(self, program: &Program<'_>) -> String {
        let width = selection::passes().map(|(name, _)| name.len()).max().unwrap_or(0);
        let tell = |Subject { introduction, first, now, events }| {
            let events = events.into_inner().expect("a panic in an observer ends the run");
            let mut lines: Vec<_> =
                events.iter().map(|(pass, what)| format!("{pass:width$}  {what}")).collect();
            if lines.is_empty() {
                lines.push("None has changed it or declined to.".into());
            }
            let code = |title: &str, code: &Snapshot| {
                section(&format!("{title}: {} bytes", code.bytes), &code.in_source_names)
            };
            let codes = match (&first.code, now.as_ref().and_then(|it| it.code.as_ref())) {
                (Some(old), Some(new)) if old.in_dex_names == new.in_dex_names => {
                    code("Code before and after", old)
                }
                (old, new) => {
                    let both = [("Code before", old.as_ref()), ("Code after", new)].into_iter();
                    both.filter_map(|(title, it)| Some(code(title, it?))).collect()
                }
            };
            let end = match now {
                None => "\nIt is not in the output.\n".into(),
                Some(now) if now.item == first.item => String::new(),
                Some(now) => format!("\nIt is {} in the output.\n", now.item.show(&program.names)),
            };
            introduction + &section("Passes", lines) + &codes + &end
        };
        self.subjects.into_values().map(tell).collect::<Vec<_>>().join("\n\n")
    }

    fn subject(&self, program: &Program<'_>, item: Item) -> Option<&Subject> {
        self.subjects.get(&program.input_item(item)?)
    }

    /// Notes under the name of a pass how each subject differs from what it was.
    fn compare(&mut self, program: &Program<'_>, pass: &'static str) {
        let sources = Sources { mapping: self.mapping, program };
        let mut states: IndexMap<_, _, FxBuildHasher> =
            states(sources, |item| self.subjects.contains_key(&item)).collect();
        for (input, subject) in &mut self.subjects {
            let changes = match (
                std::mem::replace(&mut subject.now, states.swap_remove(input)),
                &subject.now,
            ) {
                (None, _) => Vec::new(),
                (Some(_), None) => vec![removal(sources, *input, pass)],
                (Some(old), Some(new)) => differences(sources, &old, new),
            };
            changes.into_iter().for_each(|what| subject.note(pass, what));
        }
    }
}

impl PassObserver for History<'_> {
    fn follows(&self, program: &Program<'_>, method: MethodId) -> bool {
        self.subject(program, Item::Method(method)).is_some()
    }

    fn method(
        &self,
        program: &Program<'_>,
        method: MethodId,
        outcome: Result<bool, &Failure>,
        journal: Journal,
    ) {
        let Some(subject) = self.subject(program, Item::Method(method)) else { return };
        for Turn { step, stats, bytes_saved } in journal.turns {
            if stats.changes > 0 {
                let changes = counted(stats.changes, "change");
                let what = match bytes_saved {
                    0 => format!("makes {changes}"),
                    1.. => format!("makes {changes}, about {bytes_saved} bytes less"),
                    _ => format!("makes {changes}, about {} bytes more", -bytes_saved),
                };
                subject.note(step.name(), what);
            }
            subject.note_declines(step.name(), stats.declined.into_iter());
        }
        let why = match outcome {
            Ok(true) => return,
            Ok(false) => "the new code would be no smaller".into(),
            Err(failure) => describe(program, method, failure),
        };
        subject.note(GENERATOR, format!("keeps the old code: {why}"));
    }

    fn round(&mut self, program: &Program<'_>) {
        self.compare(program, GENERATOR);
    }

    fn pass(&mut self, program: &Program<'_>, name: &'static str, stats: &PassStats) {
        // A pass decides before it renames.
        for subject in self.subjects.values() {
            let item = subject.now.as_ref().map(|state| state.item);
            let own = stats.refusals.iter().filter(|it| Some(it.0) == item);
            subject.note_declines(name, own.map(|it| it.1));
            for (_, why) in stats.reverted.iter().filter(|it| Some(Item::Method(it.0)) == item) {
                subject.note(name, format!("withdraws a change that failed the check: {why}"));
            }
        }
        if stats.changes > 0 {
            self.compare(program, name);
        }
    }
}

impl Subject {
    fn note(&self, pass: &'static str, what: String) {
        self.events.lock().expect("a panic in an observer ends the run").push((pass, what));
    }

    fn note_declines(&self, pass: &'static str, reasons: impl Iterator<Item = Decline>) {
        for reason in reasons.collect::<BTreeSet<_>>() {
            self.note(pass, format!("declines: {reason}"));
        }
    }
}

/// The wanted definitions in the program's order, each after its name in the input.
fn states<'s>(
    sources: Sources<'s>,
    is_wanted: impl Fn(Item) -> bool,
) -> impl Iterator<Item = (Item, State)> {
    let program = sources.program;
    let snapshot = move |code: &Code<'_>| Snapshot {
        bytes: code.item_bytes(),
        in_dex_names: listing(Sources { mapping: None, program }, code),
        in_source_names: listing(sources, code),
    };
    let definitions = program.classes.iter().flat_map(|class| {
        let fields = class.fields.iter().map(|it| (Item::Field(it.id), it.access, None, None));
        let method = |it: &'s Method<'s>| (Item::Method(it.id), it.access, None, it.code.as_ref());
        let own = (Item::Class(class.ty), class.access, Some(class), None);
        [own].into_iter().chain(fields).chain(class.methods.iter().map(method))
    });
    definitions.filter_map(move |(item, access, class, code)| {
        let input = program.input_item(item).filter(|&it| is_wanted(it))?;
        let supertypes =
            class.iter().flat_map(|it: &&Class<'_>| it.superclass.iter().chain(&it.interfaces));
        let (supertypes, code) = (supertypes.copied().collect(), code.map(snapshot));
        Some((input, State { item, access, supertypes, code }))
    })
}

fn differences(sources: Sources<'_>, old: &State, new: &State) -> Vec<String> {
    let mut changes = Vec::new();
    let (from, to) = (old.item.class(sources.names()), new.item.class(sources.names()));
    if from != to {
        changes.push(format!("moves it to {}", sources.class_name(to)));
    } else if old.item != new.item {
        changes.push(format!("makes it {}", new.item.show(sources.names())));
    }
    if new.access.difference(old.access).contains(Access::STATIC) {
        changes.push("makes it static".into());
    } else if old.access != new.access && old.code.is_some() == new.code.is_some() {
        changes.push("changes its access flags".into());
    }
    if old.supertypes != new.supertypes {
        let names = new.supertypes.iter().map(|&ty| sources.class_name(ty));
        changes.push(format!("gives it the supertypes {}", first_few(names.collect())));
    }
    match (&old.code, &new.code) {
        (Some(old), Some(new)) if old.in_dex_names != new.in_dex_names => {
            changes.push(format!("changes its code: {} -> {} bytes", old.bytes, new.bytes));
        }
        (Some(_), None) => changes.push("makes it abstract, since it never runs".into()),
        _ => {}
    }
    changes
}

/// Says where its members or its code live on, if they do.
fn removal(sources: Sources<'_>, input: Item, pass: &str) -> String {
    let (program, names) = (sources.program, sources.names());
    let is_its_own = |method: MethodId| {
        [Item::Method(method), Item::Class(names.method(method).class)].contains(&input)
    };
    let methods = program.methods();
    let hosts = methods.filter(|method| {
        let mut frames = method.code.iter().flat_map(|code| code.frames().iter());
        program.input_method(method.id).is_some_and(is_its_own)
            || frames.any(|it| is_its_own(it.method))
    });
    let name = |host: &Method<'_>| match input {
        Item::Class(_) => sources.class_name(names.method(host.id).class),
        _ => sources.name(Item::Method(host.id)),
    };
    match first_few(hosts.map(name).collect()) {
        hosts if !hosts.is_empty() => format!("removes it. Its code lives on in {hosts}"),
        _ if pass == "inline" => "inlines each call of it, and removes it".into(),
        _ => "removes it".into(),
    }
}
