//! Why a class or member of the input stays: its pins, and a chain of references from one.

use super::reasons::Reasons;
use super::text::{counted, section};
use crate::analysis::reachability::{Derivation, Link, Liveness, Strength, is_guess};
use crate::emit::mappings::Sources;
use crate::program::{Definitions, Item, KeepFlags, Why, members};
use crate::rules::Rules;

const FLAG_NAMES: [(KeepFlags, &str); 7] = [
    (KeepFlags::EXISTENCE, "existence"),
    (KeepFlags::NAME, "name"),
    (KeepFlags::SHAPE, "signature"),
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
    closed: Option<(Reasons<'k>, Derivation)>,
}

impl<'k> Keepers<'k> {
    pub fn new(sources: Sources<'k>, rules: Option<&'k Rules>) -> Keepers<'k> {
        let definitions = Definitions::new(sources.program);
        let closed = sources.program.world().zip(rules);
        let closed = closed
            .map(|(world, rules)| (Reasons { world, rules }, Derivation::new(&definitions, world)));
        Keepers { sources, definitions, has_rules: rules.is_some(), closed }
    }

    pub fn members(&self, class: Item) -> impl Iterator<Item = Item> {
        self.definitions.class(class.class(self.sources.names())).into_iter().flat_map(members)
    }

    pub fn describe(&self, item: Item) -> String {
        let Some((reasons, derivation)) = &self.closed else {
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
            _ if reasons.world.everywhere.contains(KeepFlags::EXISTENCE) => {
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
                section("Kept by", self.chain(*reasons, derivation.chain(fact)))
                    + &section(
                        "Unreachable if any one of these rules were deleted",
                        needs.iter().map(|&place| reasons.quote(place)),
                    )
            }
        };
        kept + &self.pins(item)
    }

    /// The strongest reason comes first. Guesses are only counted.
    pub fn pins(&self, item: Item) -> String {
        let Some((reasons, derivation)) = &self.closed else { return String::new() };
        let program = self.sources.program;
        let (mut pins, mut guesses) = (Vec::<(Why, KeepFlags)>::new(), Vec::new());
        let holds = |fact: Liveness| derivation.needs(fact).is_some();
        for pin in program.pins_of(item).iter().filter(|it| Liveness::of(it.when).is_none_or(holds))
        {
            let list = if is_guess(program, item, pin) { &mut guesses } else { &mut pins };
            match list.iter_mut().find(|known| known.0 == pin.why) {
                Some(known) => known.1 |= pin.flags,
                None => list.push((pin.why, pin.flags)),
            }
        }
        pins.sort_by_key(|&(why, _)| Strength::of(why, false));
        let pins = pins.into_iter().map(|(why, flags)| (reasons.tell(why), flags));
        let guessed = format!(
            "{} that R8 may have matched by what it has since removed",
            counted(guesses.len(), "rule")
        );
        let others = [
            (guessed, guesses.into_iter().map(|it| it.1).collect()),
            ("-dontshrink or -dontobfuscate".into(), reasons.world.everywhere),
        ];
        let lines =
            pins.chain(others).filter(|(_, flags)| !flags.is_empty()).map(|(why, flags)| {
                let held = FLAG_NAMES.iter().filter(|it| flags.contains(it.0)).map(|it| it.1);
                format!("{why}\n      pins its {}", held.collect::<Vec<_>>().join(", "))
            });
        section("Pinned by", lines)
    }

    /// A line for each definition on the way. The references between them have none.
    fn chain(&self, reasons: Reasons<'_>, links: Vec<Link>) -> Vec<String> {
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
                    format!("{}\n  which keeps {name}", reasons.tell(why))
                }
                (Some(why), _) => format!("which keeps {name}, by {}", reasons.tell(why)),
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
