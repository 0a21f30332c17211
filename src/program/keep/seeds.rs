//! What R8's seeds pin. The rules then only say who is behind each pin.

use rustc_hash::FxHashSet;

use super::source::{Source, SourceMember, undesugared};
use crate::mapping::text;
use crate::program::pins::Found;
use crate::program::{Item, KeepFlags, Pin, When, Why, members};
use crate::rules::{Seed, SeedMember, Seeds};

/// The seeds that the input has, in the file's order.
pub(super) fn resolve(source: &Source<'_, '_, '_>, seeds: &Seeds) -> Vec<Vec<Item>> {
    seeds.seeds.iter().map(|seed| items(source, seed)).collect()
}

fn items(source: &Source<'_, '_, '_>, seed: &Seed) -> Vec<Item> {
    let classes = &source.classes[source.named(&seed.class, true)];
    let Some(wanted) = &seed.member else {
        return classes.iter().map(|class| Item::Class(class.ty)).collect();
    };
    let all = classes.iter().flat_map(|class| &class.members);
    let found: Vec<_> = all.filter(|it| is_named(it, wanted)).map(|it| it.item).collect();
    if !found.is_empty() {
        return found;
    }
    // The mapping of a bridge may show only the method that R8 inlined into it.
    let names = &source.definitions.program.names;
    let has_name = |&item: &Item| {
        let (name, count) = match item {
            Item::Method(id) => (names.method(id).name, Some(names.parameter_count(id))),
            Item::Field(id) => (names.field(id).name, None),
            Item::Class(_) => return false,
        };
        count == wanted.parameters.as_ref().map(Vec::len) && text(names.string(name)) == wanted.name
    };
    let own = classes.iter().filter_map(|class| source.definitions.class(class.ty));
    own.flat_map(members).filter(has_name).collect()
}

fn is_named(member: &SourceMember, seed: &SeedMember) -> bool {
    let parameters = seed.parameters.iter().flatten().map(|it| undesugared(it));
    member.name == seed.name
        && matches!(member.item, Item::Field(_)) == seed.parameters.is_none()
        && member.ty == undesugared(&seed.ty)
        && parameters.eq(member.parameters.iter().map(|it| &**it))
}

/// Takes the matches of the rules. Those that are certain stay, since a rule may be for Dexhone
/// alone. One that is in doubt serves only to name the rule behind a seed that has no other.
pub(super) fn pin(source: &Source<'_, '_, '_>, seeded: &[Item], mut matches: Found) -> Found {
    let makes_seed = |pin: &Pin| pin.flags.intersects(KeepFlags::EXISTENCE | KeepFlags::SHAPE);
    let mut unexplained: FxHashSet<Item> = seeded.iter().copied().collect();
    for (item, pin) in &matches.0 {
        if !pin.why.is_doubtful() && makes_seed(pin) {
            unexplained.remove(item);
        }
    }
    matches.0.retain(|(item, pin)| {
        !pin.why.is_doubtful() || (makes_seed(pin) && unexplained.contains(item))
    });
    for &item in seeded {
        let class = Item::Class(item.class(&source.definitions.program.names));
        if item == class {
            matches.add(class, KeepFlags::USED_CLASS, When::Always, Why::Seed);
        } else {
            matches.add(item, KeepFlags::USED, When::Always, Why::Seed);
            matches.add(class, KeepFlags::EXISTENCE, When::Always, Why::HolderOfSeed);
        }
    }
    matches
}
