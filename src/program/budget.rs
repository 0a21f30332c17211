//! What each dex file may refer to.
//!
//! A file has room for so many ids of each kind, and R8 fills files to the brim. A pass that adds
//! references asks a [`Room`] first, or leaves it to [`Program::fit_files`] to move classes out.
//!
//! A feature module may not be installed, so no other module may come to name its classes.

#[cfg(test)]
mod tests;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Item, Program, Traits};
use crate::dex::{IdKind, IdSet, Mention, TypeId};

#[derive(Default)]
pub struct Budget {
    limits: IdLimits,
    inputs: Vec<InputFacts>,
    /// Each module, with the classes of other features that it named in the input.
    crossings: FxHashSet<(u16, TypeId)>,
}

/// How many ids the devices allow one file, where that is less than the format does.
#[derive(Clone, Copy, Default)]
pub struct IdLimits {
    pub types: Option<usize>,
    pub fields: Option<usize>,
}

/// What the budget has to know of an input file.
#[derive(Clone, Copy, Default)]
pub struct InputFacts {
    pub type_count: usize,
    pub field_count: usize,
    /// Whether R8 made the file for the classes of startup, which others would only dilute.
    pub is_startup: bool,
}

/// What one file can still take. Only one should be in use for a file at a time.
pub struct Room {
    file: usize,
    references: IdSet,
    forbidden: FxHashSet<TypeId>,
}

impl Room {
    /// Walks the whole file.
    pub fn of(program: &Program<'_>, file: usize) -> Room {
        let references = program.ids_in(file);
        Room { file, references, forbidden: program.forbidden_classes(program.module(file)) }
    }

    /// The ids that `wanted` would add to the file.
    pub fn lacks(&self, program: &Program<'_>, wanted: &[Mention]) -> IdSet {
        self.references.missing(&program.names, wanted)
    }

    /// Takes room for all of `wanted` and the ids that these are made of, or for nothing.
    pub fn take(&mut self, program: &Program<'_>, wanted: &[Mention]) -> bool {
        let new = self.lacks(program, wanted);
        let fits = |kind| {
            let count = new.count(kind);
            count == 0 || self.references.count(kind) + count <= program.id_limit(self.file, kind)
        };
        let is_granted = IdKind::ALL.into_iter().all(fits)
            && new.types().all(|ty| !self.forbidden.contains(&program.element(ty)));
        if is_granted {
            self.references.add(&new);
        }
        is_granted
    }
}

impl Program<'_> {
    /// Call this before anything changes.
    pub fn set_budget(&mut self, limits: IdLimits, inputs: Vec<InputFacts>) {
        self.budget = Budget { limits, inputs, crossings: FxHashSet::default() };
        let crossings = self.forbidden_references().into_iter();
        self.budget.crossings = crossings.map(|(file, ty)| (self.module(file), ty)).collect();
        let optional: Vec<_> = self.budget.crossings.iter().map(|it| Item::Class(it.1)).collect();
        self.add_traits(optional, Traits::OPTIONAL);
    }

    /// The ids that the file would have if it were written now.
    pub fn ids_in(&self, file: usize) -> IdSet {
        IdSet::of(&self.names, &self.files[file], self.classes_in(file))
    }

    /// Each file that has come to name a class of another feature module, with that class. Sorted.
    pub fn forbidden_references(&self) -> Vec<(usize, TypeId)> {
        let of_file = |file: usize| {
            let forbidden = self.forbidden_classes(self.module(file));
            if forbidden.is_empty() {
                return Vec::new();
            }
            let references = self.ids_in(file);
            let named = references.types().map(|ty| self.element(ty));
            named.filter(|ty| forbidden.contains(ty)).map(|ty| (file, ty)).collect()
        };
        let mut found: Vec<_> = (0..self.files.len()).into_par_iter().flat_map(of_file).collect();
        found.sort_unstable();
        found
    }

    /// An input that is past the devices' limit may stay there, but gets no worse.
    pub(super) fn id_limit(&self, file: usize, kind: IdKind) -> usize {
        let (IdLimits { types, fields }, input) = (self.budget.limits, self.budget.input(file));
        let limit = match kind {
            IdKind::Type => types.map(|limit| limit.max(input.type_count)),
            // The id that devices mishandle must not pass to another field.
            IdKind::Field if self.is_restructured() => fields,
            IdKind::Field => fields.map(|limit| limit.max(input.field_count)),
            _ => None,
        };
        limit.unwrap_or(IdSet::limit(kind))
    }

    /// Whether R8 made the file for the classes of startup.
    pub(super) fn is_for_startup(&self, file: usize) -> bool {
        self.budget.input(file).is_startup
    }

    /// The classes that only other features define, but for those that the module always named.
    fn forbidden_classes(&self, module: u16) -> FxHashSet<TypeId> {
        let classes = |is_wanted: &dyn Fn(u16) -> bool| -> FxHashSet<TypeId> {
            let classes = self.classes.iter().filter(|class| is_wanted(self.module(class.file)));
            classes.map(|class| class.ty).collect()
        };
        let mut forbidden = classes(&|other| other != 0 && other != module);
        if !forbidden.is_empty() {
            let own = classes(&|other| other == module);
            let was_named = |ty| self.budget.crossings.contains(&(module, ty));
            forbidden
                .retain(|&ty| !own.contains(&ty) && !self.input_class(ty).is_some_and(was_named));
        }
        forbidden
    }
}

impl Budget {
    fn input(&self, file: usize) -> InputFacts {
        self.inputs.get(file).copied().unwrap_or_default()
    }
}
