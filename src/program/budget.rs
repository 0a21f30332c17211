//! What each dex file may refer to.
//!
//! A file has room for so many ids of each kind, and R8 fills files to the brim. A pass that adds
//! references asks a [`Room`] first, or leaves it to [`Program::fit_files`] to move classes out.
//!
//! A feature module may not be installed, so no other module may come to name its classes.

#[cfg(test)]
mod tests;

use std::mem;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use crate::dex::{Class, DexFile, IdKind, IdSet, Layout, Mention, TypeId};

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
        let references = IdSet::of(&program.names, &program.files[file]);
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

impl<'a> Program<'a> {
    /// Call this once the modules are set, and before anything changes.
    pub fn set_budget(&mut self, limits: IdLimits, inputs: Vec<InputFacts>) {
        self.budget = Budget { limits, inputs, crossings: FxHashSet::default() };
        let crossings = self.forbidden_references().into_iter();
        self.budget.crossings = crossings.map(|(file, ty)| (self.module(file), ty)).collect();
        self.findings.optional = self.budget.crossings.iter().map(|&(_, ty)| ty).collect();
        if self.modules.iter().any(|&module| module != 0) {
            self.refresh();
        }
    }

    /// Each file that has come to name a class of another feature module, with that class. Sorted.
    pub fn forbidden_references(&self) -> Vec<(usize, TypeId)> {
        let of_file = |(file, dex): (usize, &DexFile<'_>)| {
            let forbidden = self.forbidden_classes(self.module(file));
            if forbidden.is_empty() {
                return Vec::new();
            }
            let references = IdSet::of(&self.names, dex);
            let named = references.types().map(|ty| self.element(ty));
            named.filter(|ty| forbidden.contains(ty)).map(|ty| (file, ty)).collect()
        };
        let mut found: Vec<_> = self.files.par_iter().enumerate().flat_map(of_file).collect();
        found.sort_unstable();
        found
    }

    /// Moves classes out of each file that is over a limit: to the last file of the module if that
    /// has room, else to a new one. Startup classes are the last to go. Returns how many moved.
    ///
    /// A class that is over a limit by itself ends up alone, for the writer to refuse.
    pub fn fit_files(&mut self) -> usize {
        let files = (0..self.files.len()).into_par_iter().with_max_len(1);
        let full: Vec<usize> = files.filter(|&file| !self.fits(file)).collect();
        let mut moved = 0;
        for file in full {
            let mut surplus = self.take_surplus(file);
            moved += surplus.len();
            while !surplus.is_empty() {
                surplus = self.rehouse(file, surplus);
            }
        }
        if moved > 0 {
            self.mark_restructured();
            self.refresh();
        }
        moved
    }

    /// An input that is past the devices' limit may stay there, but gets no worse.
    fn id_limit(&self, file: usize, kind: IdKind) -> usize {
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

    fn fits(&self, file: usize) -> bool {
        let within = |count: &dyn Fn(IdKind) -> usize| {
            IdKind::ALL.into_iter().all(|kind| count(kind) <= self.id_limit(file, kind))
        };
        // Most apps have too few names in all to fill one file.
        within(&|kind| self.names.count(kind)) || {
            let references = IdSet::of(&self.names, &self.files[file]);
            within(&|kind| references.count(kind))
        }
    }

    /// Takes classes from the end of a file until it fits, and leaves at least one.
    fn take_surplus(&mut self, file: usize) -> Vec<Class<'a>> {
        let mut classes = mem::take(&mut self.files[file].classes);
        let positions: FxHashMap<_, _> = classes.iter().map(|class| class.ty).zip(0..).collect();
        classes.sort_by_cached_key(|class| !self.is_startup_class(class));
        let (mut enough, mut too_many) = (classes.len().min(1), classes.len() + 1);
        self.files[file].classes = classes;
        while too_many - enough > 1 {
            let middle = enough.midpoint(too_many);
            let rest = self.files[file].classes.split_off(middle);
            *(if self.fits(file) { &mut enough } else { &mut too_many }) = middle;
            self.files[file].classes.extend(rest);
        }
        let surplus = self.files[file].classes.split_off(enough);
        self.files[file].classes.sort_by_key(|class| positions[&class.ty]);
        surplus
    }

    /// Finds a file for classes of `source`, and returns those that even a new one cannot take.
    fn rehouse(&mut self, source: usize, mut classes: Vec<Class<'a>>) -> Vec<Class<'a>> {
        let (module, version) = (self.module(source), self.files[source].version);
        let last = (source + 1..self.files.len()).rfind(|&file| self.module(file) == module);
        if let Some(last) = last.filter(|&last| !self.budget.input(last).is_startup) {
            let count = self.files[last].classes.len();
            self.files[last].classes.append(&mut classes);
            if self.fits(last) {
                self.files[last].version = version.max(self.files[last].version);
                return Vec::new();
            }
            classes = self.files[last].classes.split_off(count);
        }
        let (new, markers) = (self.files.len(), self.files[source].markers.clone());
        self.files.push(DexFile { version, markers, classes, layout: Layout::default() });
        self.set_module(new, module);
        self.take_surplus(new)
    }

    /// The classes that only other features define, but for those that the module always named.
    fn forbidden_classes(&self, module: u16) -> FxHashSet<TypeId> {
        let classes = |is_wanted: &dyn Fn(u16) -> bool| -> FxHashSet<TypeId> {
            let files = (0..self.files.len()).filter(|&file| is_wanted(self.module(file)));
            files.flat_map(|file| &self.files[file].classes).map(|class| class.ty).collect()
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
