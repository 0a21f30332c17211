//! What is particular to renaming a class: its name must be free, no pinned member may have it in
//! its signature, and a new package must not cut off access.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::merging::is_retyped;
use super::{Changes, Refusal};
use crate::dex::{Access, Class, Reference, Renumbering, TypeId};
use crate::program::resolve::same_package;
use crate::program::{Definitions, Item, KeepFlags, members};

/// `types` has the types and prototypes as the changes leave them.
pub fn check(
    definitions: &Definitions<'_, '_>,
    changes: &Changes<'_>,
    types: &Renumbering,
) -> Vec<Refusal> {
    let (program, names) = (definitions.program, &definitions.program.names);
    let (mut refusals, mut taken) = (Vec::new(), FxHashSet::default());
    for (&from, &to) in &changes.classes {
        let item = Item::Class(from);
        let is_vacated = definitions.class(to).is_some() && changes.replacement(to).is_some();
        let is_defined = definitions.class(to).is_some() || program.hierarchy.get(to).is_some();
        if !program.is_own_class(from) {
            refusals.push(Refusal::Undefined(item));
        } else if program.keep_flags(item).contains(KeepFlags::NAME) {
            refusals.push(Refusal::Pinned(item));
        } else if (is_defined && !is_vacated) || program.may_be_of_platform(to) || !taken.insert(to)
        {
            refusals.push(Refusal::Collision(item));
        }
    }
    let in_class = |class: &&Class<'_>| {
        let is_held = |&item: &Item| {
            is_retyped(names, item, types) && program.keep_flags(item).contains(KeepFlags::SHAPE)
        };
        let held = members(class).filter(is_held).flat_map(|member| member.signature(names));
        let held = held.map(|ty| program.element(ty)).filter(|it| changes.classes.contains_key(it));
        let parted = needed_neighbours(definitions, changes, class).into_iter();
        let parted = parted.filter(|&it| !same_package(names, types.get(class.ty), types.get(it)));
        let moved =
            parted.flat_map(|it| [class.ty, it]).filter(|it| changes.classes.contains_key(it));
        let refusals = held.map(|ty| Refusal::Pinned(Item::Class(ty)));
        refusals.chain(moved.map(Refusal::Inaccessible)).collect::<Vec<_>>()
    };
    if !changes.classes.is_empty() {
        refusals.par_extend(definitions.classes.par_iter().flat_map_iter(in_class));
    }
    refusals
}

/// The classes of its own package that a class may use only for being there.
fn needed_neighbours(
    definitions: &Definitions<'_, '_>,
    changes: &Changes<'_>,
    class: &Class<'_>,
) -> Vec<TypeId> {
    let (program, names) = (definitions.program, &definitions.program.names);
    let of_class =
        |ty| definitions.class(program.element(ty)).map(|it| (Item::Class(it.ty), it.access));
    let supertypes = class.superclass.iter().chain(&class.interfaces);
    let mut used: Vec<_> = supertypes.filter_map(|&ty| of_class(ty)).collect();
    let staying = class.methods.iter().filter(|method| !changes.withheld.contains(&method.id));
    for &reference in staying.flat_map(|method| method.references()) {
        match reference {
            Reference::Type(_, ty) | Reference::Caught(ty) => used.extend(of_class(ty)),
            Reference::Field(_, id) => {
                used.extend(of_class(names.field(id).class));
                used.extend(
                    definitions
                        .possible_fields(id)
                        .iter()
                        .map(|it| (Item::Field(it.id), it.access)),
                );
            }
            Reference::Method(_, id) => {
                used.extend(of_class(names.method(id).class));
                used.extend(
                    definitions
                        .possible_methods(id)
                        .iter()
                        .map(|it| (Item::Method(it.id), it.access)),
                );
            }
            // What these name could be anything.
            Reference::Proto(_) | Reference::CallSite(_) | Reference::MethodHandle(_) => {
                used.extend(
                    definitions.classes.iter().map(|it| (Item::Class(it.ty), Access::empty())),
                );
            }
        }
    }
    used.retain(|&(item, access)| !changes.widen_flags(item, access).contains(Access::PUBLIC));
    let owners = used.into_iter().map(|(item, _)| item.class(names));
    owners.filter(|&owner| same_package(names, class.ty, owner)).collect()
}
