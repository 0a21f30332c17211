//! What is particular to merging classes: who may be merged, and who inherits from whom afterwards.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Changes, Refusal, additions};
use crate::dex::{Access, Class, Names, Renumbering, TypeId};
use crate::program::{Definitions, Item, KeepFlags, Program, Traits, Why, members};

pub fn check(
    definitions: &Definitions<'_, '_>,
    changes: &Changes<'_>,
    merged: &Renumbering,
) -> Vec<Refusal> {
    let (program, names) = (definitions.program, &definitions.program.names);
    let mut refusals = Vec::new();
    for (&from, &into) in &changes.merges {
        let item = Item::Class(from);
        let stays = !changes.removed.contains(&Item::Class(into));
        let target = definitions.class(into);
        let Some(class) = definitions
            .class(from)
            .filter(|_| stays && (target.is_some() || into == TypeId::OBJECT))
        else {
            refusals.push(Refusal::Undefined(item));
            continue;
        };
        let is_opened = target.is_some_and(|it| has_to_open(program, class, it));
        if program.keep_flags(item).intersects(!KeepFlags::NAME)
            || members(class).any(|it| !program.moves_with_class(it))
            || (is_opened && program.keep_flags(Item::Class(into)).contains(KeepFlags::ACCESS))
        {
            refusals.push(Refusal::Pinned(item));
        }
    }

    let involved: FxHashSet<_> =
        changes.merges.iter().flat_map(|(&from, &into)| [from, into]).collect();
    let (added, mut taken) = (additions::by_class(names, changes), FxHashMap::default());
    for class in definitions.classes.iter().filter(|_| !involved.is_empty()) {
        let is_retyped = |&item: &Item| is_retyped(names, item, merged);
        if !involved.contains(&class.ty) && !members(class).any(|it| is_retyped(&it)) {
            continue;
        }
        let added = added.get(&class.ty).into_iter().flatten().map(|it| it.0);
        // Even if the old member makes way, one id could not stand for both until it has.
        let is_old = |&item: &Item| members(class).any(|it| it == item);
        refusals.extend(added.clone().filter(is_old).map(Refusal::Collision));
        for item in members(class).filter(|&item| !changes.removes(names, item)).chain(added) {
            if is_retyped(&item) && program.keep_flags(item).contains(KeepFlags::SHAPE) {
                refusals.push(Refusal::Pinned(item));
            }
            let (name, ty, proto) = match item {
                Item::Field(id) => {
                    let new = names.field(changes.new_field(id));
                    (new.name, Some(merged.get(new.ty)), None)
                }
                Item::Method(id) => {
                    let new = names.method(changes.new_method(id));
                    (new.name, None, Some(merged.get(new.proto)))
                }
                Item::Class(_) => continue,
            };
            if let Some(other) =
                taken.insert((changes.new_home(names, item), name, ty, proto), item)
            {
                refusals.extend([item, other].map(Refusal::Collision));
            }
        }
    }
    refusals
}

impl Program<'_> {
    /// Whether a member may go along when its class is merged. An override needs only its name.
    pub fn moves_with_class(&self, member: Item) -> bool {
        let mut pins = self.pins_of(member).iter().filter(|it| it.flags.contains(KeepFlags::SHAPE));
        self.world.is_some() && pins.all(|pin| matches!(pin.why, Why::Override | Why::KeptOverride))
    }
}

/// Whether the member's type or prototype names a class that is merged or renamed.
pub fn is_retyped(names: &Names<'_>, item: Item, merged: &Renumbering) -> bool {
    match item {
        Item::Class(_) => false,
        Item::Field(id) => merged.get(names.field(id).ty) != names.field(id).ty,
        Item::Method(id) => merged.get(names.method(id).proto) != names.method(id).proto,
    }
}

/// Whether `into` has to become public for all that name `from`.
fn has_to_open(program: &Program<'_>, from: &Class<'_>, into: &Class<'_>) -> bool {
    !into.access.contains(Access::PUBLIC)
        && (from.access.contains(Access::PUBLIC) || !program.share_package(from.ty, into.ty))
}

/// Lets the subtypes of each merged class inherit from its supertypes, in the same order. What
/// takes in another class or method is loaded and run wherever that was.
pub fn splice(program: &mut Program<'_>, changes: &mut Changes<'_>) {
    changes.absorbed.iter().for_each(|&(from, into)| program.share_flags(from, into));
    for (&from, &into) in &changes.merges {
        program.add_flags(Item::Class(into), program.flags(Item::Class(from)));
        let is_rejected = program.is_rejected(from);
        program.add_traits(is_rejected.then_some(Item::Class(into)), Traits::REJECTED);
    }
    let definitions = Definitions::new(program);
    let (mut above, mut opened) = (FxHashMap::default(), Vec::new());
    for (class, &into) in
        changes.merges.iter().filter_map(|it| Some((definitions.class(*it.0)?, it.1)))
    {
        above.insert(class.ty, (class.superclass, class.interfaces.clone()));
        if definitions.class(into).is_some_and(|it| has_to_open(program, class, it)) {
            opened.push(Item::Class(into));
        }
    }
    drop(definitions);
    opened.into_iter().for_each(|class| changes.widen(class));
    for class in program.classes.iter_mut() {
        if !class.superclass.iter().chain(&class.interfaces).any(|it| above.contains_key(it)) {
            continue;
        }
        let mut pending: Vec<_> = class.interfaces.drain(..).rev().collect();
        if let Some((superclass, interfaces)) = class.superclass.and_then(|it| above.get(&it)) {
            class.superclass = *superclass;
            pending.extend(interfaces.iter().rev());
        }
        let mut seen = FxHashSet::default();
        while let Some(interface) = pending.pop() {
            match above.get(&interface) {
                _ if !seen.insert(interface) => {}
                Some((_, interfaces)) => pending.extend(interfaces.iter().rev()),
                None => class.interfaces.push(interface),
            }
        }
    }
}
