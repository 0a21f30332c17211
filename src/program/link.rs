//! Joins core, library and program classes into one table, and works out what each inherits.

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;

use super::resolve::same_package;
use super::summary::{ClassSummary, ClassTable, Initializer, Origin, resolves_value};
use super::{Item, Library, Program, Traits, declare};
use crate::dex::{Access, Class, Names, TypeId};
use crate::platform;

/// A class with a longer path of supertypes is unknown, which bounds the cost of every query.
const MAX_DEPTH: u32 = 2048;

/// Those that linking goes by.
pub const TRAITS: Traits = Traits::REJECTED.union(Traits::OPTIONAL).union(Traits::QUIET);

/// Replaces the program's classes in the table by those that it has now.
pub fn relink(program: &Program<'_>, classes: &mut ClassTable) {
    let names = &program.names;
    classes.drop_program();
    add_program(program, classes);
    let order = order_from_the_top(classes);
    let links: Vec<bool> = order.par_iter().map(|&ty| links(names, classes, ty)).collect();
    for (ty, links) in order.into_iter().zip(links) {
        inherit(classes, ty, links && !program.has(Item::Class(ty), Traits::OPTIONAL));
    }
}

/// Marks the classes of every device, and supplies the core classes that the library lacks.
pub fn with_core(names: &mut Names<'_>, library: Library) -> ClassTable {
    let mut classes = library.classes;
    for ty in platform::lasting_classes().filter_map(|it| names.find_type(it.as_bytes())) {
        classes.get_mut(ty).into_iter().for_each(|class| class.always_loads = true);
    }
    for class in declare::parse(names, platform::CORE_CLASSES).program {
        let core = ClassSummary::new(names, &class, Origin::Core);
        let core_supertypes = core.supertypes().collect();
        classes.insert(ClassSummary { is_partial: class.ty != TypeId::OBJECT, ..core });
        let summary = classes.get_mut(class.ty).expect("it was just inserted");
        summary.origin = Origin::Core;
        summary.core_supertypes = core_supertypes;
        summary.always_loads = true;
        summary.initializer = Initializer::None;
    }
    classes
}

fn add_program(program: &Program<'_>, classes: &mut ClassTable) {
    let names = &program.names;
    let summarize = |class: &Class<'_>| {
        let summary = ClassSummary::new(names, class, Origin::Program);
        let traits = program.registry.traits(Item::Class(class.ty));
        let initializer = if traits.intersects(Traits::REJECTED | Traits::OPTIONAL) {
            Initializer::SideEffecting
        } else if traits.contains(Traits::QUIET) && !resolves_value(class) {
            summary.initializer.min(Initializer::Pure)
        } else {
            summary.initializer
        };
        ClassSummary { module: program.module(class.file), initializer, ..summary }
    };
    let summaries: Vec<_> = program.classes.par_iter().map(summarize).collect();
    let mut is_defined = SecondaryMap::<TypeId, bool>::new();
    for class in summaries {
        let is_repeated = std::mem::replace(&mut is_defined[class.ty], true);
        match classes.get(class.ty).map(|other| other.origin) {
            Some(Origin::Core) => {}
            // The library's class wins on the devices that have it, and ours on the others.
            Some(_) => classes.forget(class.ty),
            // Several features define it, and which of them is loaded depends on the device.
            None if is_repeated => {}
            None if platform::may_define(names.descriptor(class.ty)) => {}
            None => classes.insert(class),
        }
    }
}

/// Lists the classes, each after its supertypes. Forgets those in or below a cycle, or too deep.
fn order_from_the_top(classes: &mut ClassTable) -> Vec<TypeId> {
    let count = classes.all.len();
    let mut subtypes = vec![Vec::new(); count];
    let mut waiting = vec![0_u32; count];
    for (position, class) in classes.all.iter().enumerate() {
        for above in class.supertypes().filter_map(|ty| classes.position(ty)) {
            subtypes[above].push(position);
            waiting[position] += 1;
        }
    }
    let mut level: Vec<usize> = (0..count).filter(|&position| waiting[position] == 0).collect();
    let mut order = Vec::with_capacity(count);
    let mut is_placed = vec![false; count];
    for _ in 0..MAX_DEPTH {
        for position in std::mem::take(&mut level) {
            is_placed[position] = true;
            order.push(classes.all[position].ty);
            for &below in &subtypes[position] {
                waiting[below] -= 1;
                if waiting[below] == 0 {
                    level.push(below);
                }
            }
        }
    }
    for position in (0..count).filter(|&position| !is_placed[position]) {
        classes.forget(classes.all[position].ty);
    }
    order
}

/// Whether a program class links, provided that its supertypes load.
fn links(names: &Names<'_>, classes: &ClassTable, ty: TypeId) -> bool {
    let Some(class) = classes.get(ty).filter(|it| it.origin == Origin::Program) else {
        return false;
    };
    let visible = |above: TypeId| {
        let is_visible = |it: &&ClassSummary| {
            it.access.contains(Access::PUBLIC)
                || (it.origin == Origin::Program
                    && it.module == class.module
                    && same_package(names, ty, above))
        };
        classes.get(above).filter(is_visible)
    };
    let Some(parent) = class.superclass.and_then(visible) else { return false };
    let direct = Access::STATIC | Access::PRIVATE | Access::CONSTRUCTOR;
    let overrides_final_of = |above: &ClassSummary| {
        let overriders = class.methods.iter().filter(|it| !it.access.intersects(direct));
        let mut overridden = overriders.filter_map(|it| above.methods.find(it.key));
        overridden.any(|it| it.access & (direct | Access::FINAL) == Access::FINAL)
    };
    !parent.access.intersects(Access::FINAL | Access::INTERFACE)
        && (!class.is_interface() || parent.ty == TypeId::OBJECT)
        && class.interfaces.iter().all(|&it| visible(it).is_some_and(ClassSummary::is_interface))
        && !classes.chain(parent.ty).any(overrides_final_of)
}

fn inherit(classes: &mut ClassTable, ty: TypeId, links: bool) {
    let Some(class) = classes.get(ty).filter(|it| it.origin == Origin::Program) else { return };
    let above = || class.supertypes().map(|it| classes.get(it));
    let always_loads = links && above().all(|it| it.is_some_and(|it| it.always_loads));
    let inherited = above().map(|it| it.map_or(Initializer::SideEffecting, |it| it.initializer));
    let initializer = inherited.fold(class.initializer, Ord::max);
    let class = classes.get_mut(ty).expect("it was just read");
    class.always_loads = always_loads;
    class.initializer = initializer;
}
