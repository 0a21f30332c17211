//! The one rewriter: removes, renames, moves and re-signs definitions, and keeps all that refers to
//! them true. That is code, annotations, static values, method handles, call sites, pins, and the
//! lineage from which mappings and profiles are rewritten.
//!
//! It checks what names alone can show. That a removed item has no use, that a moved one is still
//! accessible, and that a dropped argument needed no null check, is for the pass to prove.

mod calls;
mod checks;
mod removal;
mod renaming;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::keep::MARKER;
use super::{Definitions, Item, Program};
use crate::dex::{Access, Code, FieldId, MethodId, TypeId};

/// Changes that are made together. All ids are in the names that classes have beforehand.
#[derive(Default)]
pub struct Changes<'a> {
    removed: FxHashSet<Item>,
    classes: IndexMap<TypeId, TypeId, FxBuildHasher>,
    fields: IndexMap<FieldId, FieldId, FxBuildHasher>,
    methods: IndexMap<MethodId, MethodId, FxBuildHasher>,
    signatures: IndexMap<MethodId, Signature<'a>, FxBuildHasher>,
}

/// A new way to call a method.
pub struct Signature<'a> {
    pub access: Access,
    /// For each argument, its place among the old ones. A receiver counts as the first.
    pub arguments: Vec<usize>,
    /// Code that takes those arguments.
    pub code: Option<Code<'a>>,
}

/// Why nothing was changed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Refusal {
    Pinned(Item),
    /// The item, or the class that it is to move to, is not in the program.
    Undefined(Item),
    /// The item's new name is taken, or would hide or override another member.
    Collision(Item),
    /// The method would no longer override, or be overridden by, what it does now.
    Overrides(MethodId),
    /// The new arguments or result are not of the old ones' kinds.
    Mismatch(MethodId),
    /// A call in this method cannot be encoded with its new arguments.
    Caller(MethodId),
}

impl Changes<'_> {
    /// A class takes its members with it.
    pub fn remove(&mut self, item: Item) {
        self.removed.insert(item);
    }
}

#[cfg_attr(not(test), expect(dead_code, reason = "no pass renames or moves anything yet"))]
impl<'a> Changes<'a> {
    pub fn rename_class(&mut self, from: TypeId, to: TypeId) {
        self.classes.insert(from, to);
    }

    /// Renames the field, moves it to another class, or both.
    pub fn change_field(&mut self, from: FieldId, to: FieldId) {
        self.fields.insert(from, to);
    }

    /// Renames or moves the method, or changes its types. Without a `signature` it is called with
    /// the same registers as before.
    pub fn change_method(
        &mut self,
        from: MethodId,
        to: MethodId,
        signature: Option<Signature<'a>>,
    ) {
        self.methods.insert(from, to);
        self.signatures.extend(signature.map(|it| (from, it)));
    }
}

impl<'a> Program<'a> {
    /// Makes all the changes or none, and links again.
    pub fn rewrite(&mut self, changes: Changes<'a>) -> Result<(), Refusal> {
        let renames = !(changes.classes.is_empty()
            && changes.fields.is_empty()
            && changes.methods.is_empty());
        if !renames && changes.removed.is_empty() {
            return Ok(());
        }
        checks::removals(self, &changes)?;
        let mut prepared = None;
        if renames {
            let definitions = Definitions::new(self);
            checks::renames(&definitions, &changes)?;
            let targets = renaming::Targets::new(&definitions, &changes);
            prepared = Some((calls::rewrite(&definitions, &changes, &targets)?, targets));
        }
        removal::apply(self, &changes.removed);
        if let Some((callers, targets)) = prepared {
            renaming::apply(self, &changes, &targets, callers);
        }
        self.note_removal();
        self.refresh();
        Ok(())
    }

    /// Records that the program has lost something that its input had.
    pub fn note_removal(&mut self) {
        self.mark_restructured();
        if self.world.as_mut().is_some_and(|world| std::mem::take(&mut world.needs_marker)) {
            let marker = self.names.intern_string(MARKER);
            let first = self.files.iter_mut().find(|file| !file.classes.is_empty());
            first.into_iter().for_each(|file| file.markers.push(marker));
        }
    }
}
