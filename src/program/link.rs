//! Joins core, library and program classes into one table, and works out what each inherits.

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::resolve::same_package;
use super::summary::{ClassSummary, ClassTable, Initializer, Origin, resolves_value};
use super::{Library, ProgramError, declare};
use crate::dex::{Access, DexFile, Names, TypeId};
use crate::platform;

/// A class with a longer path of supertypes is unknown, which bounds the cost of every query.
const MAX_DEPTH: u32 = 2048;

/// What the layers above have found out from the code of the classes.
#[derive(Clone, Default)]
pub struct Findings {
    /// Those that ART's verifier may reject.
    pub rejected: FxHashSet<TypeId>,
    /// Those of a feature that another module names. That code may run without the feature.
    pub optional: FxHashSet<TypeId>,
    /// Those whose own `<clinit>` is quiet.
    pub quiet: FxHashSet<TypeId>,
}

pub fn link(
    names: &mut Names<'_>,
    files: &[DexFile<'_>],
    library: Library,
) -> Result<ClassTable, ProgramError> {
    reject_duplicates(names, files)?;
    let mut classes = library.classes;
    add_core(names, &mut classes);
    relink(names, files, &[], &Findings::default(), &mut classes);
    Ok(classes)
}

/// Replaces the program's classes in the table by those of `files`.
pub fn relink(
    names: &Names<'_>,
    files: &[DexFile<'_>],
    modules: &[u16],
    findings: &Findings,
    classes: &mut ClassTable,
) {
    classes.drop_program();
    add_program(names, files, classes);
    for (file, &module) in files.iter().zip(modules).filter(|(_, module)| **module != 0) {
        for class in &file.classes {
            if let Some(class) = classes.get_mut(class.ty).filter(|it| it.origin == Origin::Program)
            {
                class.module = module;
            }
        }
    }
    let defined = files.iter().flat_map(|file| &file.classes);
    for class in defined.filter(|it| findings.quiet.contains(&it.ty) && !resolves_value(it)) {
        if let Some(class) = classes.get_mut(class.ty) {
            class.initializer = class.initializer.min(Initializer::Pure);
        }
    }
    for &ty in findings.rejected.iter().chain(&findings.optional) {
        if let Some(class) = classes.get_mut(ty) {
            class.initializer = Initializer::SideEffecting;
        }
    }
    let order = order_from_the_top(classes);
    let links: Vec<bool> = order.par_iter().map(|&ty| links(names, classes, ty)).collect();
    for (ty, links) in order.into_iter().zip(links) {
        inherit(classes, ty, links && !findings.optional.contains(&ty));
    }
}

fn reject_duplicates(names: &Names<'_>, files: &[DexFile<'_>]) -> Result<(), ProgramError> {
    let mut homes = SecondaryMap::<TypeId, Option<usize>>::new();
    for (second, file) in files.iter().enumerate() {
        for class in &file.classes {
            if let Some(first) = homes[class.ty].replace(second) {
                let class = names.show(class.ty).to_string();
                return Err(ProgramError::DuplicateClass { class, first, second });
            }
        }
    }
    Ok(())
}

/// Marks the core classes, and supplies those that the library lacks.
fn add_core(names: &mut Names<'_>, classes: &mut ClassTable) {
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
}

fn add_program(names: &Names<'_>, files: &[DexFile<'_>], classes: &mut ClassTable) {
    let defined = files.par_iter().flat_map(|file| &file.classes);
    let summaries: Vec<_> =
        defined.map(|it| ClassSummary::new(names, it, Origin::Program)).collect();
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
