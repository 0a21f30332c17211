//! Why a class or member of the input stays: its pins, and a chain of references from one.

use super::text::section;
use crate::analysis::reachability::{Derivation, Link, Liveness};
use crate::emit::mappings::Sources;
use crate::program::{Definitions, Item, KeepFlags, World, members};
use crate::rules::{Place, Rules};

const FLAG_NAMES: [(KeepFlags, &str); 7] = [
    (KeepFlags::EXISTENCE, "existence"),
    (KeepFlags::NAME, "name"),
    (KeepFlags::SHAPE, "shape"),
    (KeepFlags::ACCESS, "access flags"),
    (KeepFlags::INSTANCES, "instances"),
    (KeepFlags::IDENTITY, "identity"),
    (KeepFlags::CODE, "instructions"),
];

pub struct Keepers<'k> {
    sources: Sources<'k>,
    definitions: Definitions<'k, 'k>,
    has_rules: bool,
    /// `None` in an open world.
    closed: Option<(&'k World, &'k Rules, Derivation)>,
}

impl<'k> Keepers<'k> {
    pub fn new(sources: Sources<'k>, rules: Option<&'k Rules>) -> Keepers<'k> {
        let definitions = Definitions::new(sources.program);
        let closed = sources.program.world().zip(rules);
        let closed = closed.map(|(world, it)| (world, it, Derivation::new(&definitions, world)));
        Keepers { sources, definitions, has_rules: rules.is_some(), closed }
    }

    pub fn members(&self, class: Item) -> impl Iterator<Item = Item> {
        self.definitions.class(class.class(self.sources.names())).into_iter().flat_map(members)
    }

    pub fn describe(&self, item: Item) -> String {
        let Some((world, _, derivation)) = &self.closed else {
            let why = match self.has_rules {
                true => "The keep rules are not used, so every class and member stays as it is.",
                false => {
                    "Without keep rules, every class and member stays, with its name and shape."
                }
            };
            return section("Kept by", [why]);
        };
        let runs = if let Item::Method(id) = item { Some(Liveness::Runs(id)) } else { None };
        let mut facts = runs.into_iter().chain([Liveness::Present(item)]);
        let kept = match facts.find_map(|fact| Some((fact, derivation.needs(fact)?))) {
            _ if world.everywhere.contains(KeepFlags::EXISTENCE) => {
                section("Kept by", ["-dontshrink"])
            }
            None => section("Kept by", ["Nothing: no chain of references leads to it from a pin."]),
            Some((fact, needs)) => {
                // Making an instance says more than naming the class.
                let made = if let Item::Class(ty) = item {
                    Some(Liveness::Instantiated(ty))
                } else {
                    None
                };
                let fact = made.filter(|&it| derivation.needs(it).is_some()).unwrap_or(fact);
                section("Kept by", self.chain(world, derivation.chain(fact)))
                    + &section(
                        "Unreachable if any one of these rules were deleted",
                        needs.iter().flat_map(|&place| self.quote(place)),
                    )
            }
        };
        kept + &self.pins(item)
    }

    pub fn pins(&self, item: Item) -> String {
        let Some((world, _, derivation)) = &self.closed else { return String::new() };
        let mut pins: Vec<(String, KeepFlags)> = Vec::new();
        let holds = |fact: Liveness| derivation.needs(fact).is_some();
        for pin in self
            .sources
            .program
            .pins_of(item)
            .iter()
            .filter(|pin| Liveness::of(pin.when).is_none_or(holds))
        {
            let why = world.explain(pin.why);
            match pins.iter_mut().find(|known| known.0 == why) {
                Some(known) => known.1 |= pin.flags,
                None => pins.push((why, pin.flags)),
            }
        }
        pins.push(("-dontshrink or -dontobfuscate".into(), world.everywhere));
        let lines = pins.into_iter().filter(|(_, flags)| !flags.is_empty()).map(|(why, flags)| {
            let held = FLAG_NAMES.iter().filter(|it| flags.contains(it.0)).map(|it| it.1);
            format!("{why}: its {}", held.collect::<Vec<_>>().join(", "))
        });
        section("Pinned by", lines)
    }

    fn quote(&self, place: Place) -> impl Iterator<Item = String> {
        let rules = self.closed.iter().map(|closed| closed.1);
        rules.flat_map(move |rules| {
            let file = rules.files[place.file as usize].display().to_string();
            let keeps = rules.keeps.iter().filter(move |keep| keep.place == place);
            keeps.map(move |keep| {
                let origin =
                    keep.origin.as_ref().map_or(String::new(), |it| format!(", from {it}"));
                format!("{file}:{}{origin}  {}", place.line, keep.text)
            })
        })
    }

    /// A line for each definition on the way. The references between them have none.
    fn chain(&self, world: &World, links: Vec<Link>) -> Vec<String> {
        let (mut lines, mut shown, mut last, mut pin) = (Vec::new(), None, None, None);
        let mut root = None;
        for Link { fact, pin: own_pin, condition } in links {
            pin = own_pin.or(pin);
            let before = last.replace(fact);
            let (verb, item) = match (fact, before) {
                (Liveness::Runs(id), Some(Liveness::Instantiated(_))) => {
                    ("lets the library call", Item::Method(id))
                }
                (Liveness::Runs(id), Some(Liveness::Initialized(_))) => ("runs", Item::Method(id)),
                (Liveness::Runs(id), _) => ("calls", Item::Method(id)),
                (Liveness::Present(item @ Item::Field(_)), _) => ("uses", item),
                (Liveness::Present(item), _) => ("names", item),
                (Liveness::Initialized(class), _) => ("initializes", Item::Class(class)),
                (Liveness::Instantiated(class), _) => ("creates", Item::Class(class)),
                _ => continue,
            };
            let why = pin.take();
            if shown.replace(item) == Some(item) {
                continue;
            }
            let name = self.sources.name(item);
            // A member's pin waits for its class, which the same rule often keeps.
            if lines.len() <= 1 && std::mem::replace(&mut root, why) == why {
                lines.clear();
            }
            lines.push(match (why, condition) {
                (Some(why), _) if lines.is_empty() => {
                    format!("{}, which keeps {name}", world.explain(why))
                }
                (Some(why), _) => format!("which keeps {name}, by {}", world.explain(why)),
                (None, Some(Liveness::Instantiated(class))) => {
                    format!(
                        "which {verb} {name}, on an instance of {}",
                        self.sources.class_name(class)
                    )
                }
                (None, _) => format!("which {verb} {name}"),
            });
        }
        lines
    }
}
