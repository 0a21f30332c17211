//! The one rewriter: removes, merges, renames, moves and re-signs definitions, and keeps all that refers to
//! them true. That is code, annotations, static values, method handles, call sites, pins, and the
//! lineage from which mappings and profiles are rewritten.
//!
//! It checks what names alone can show. That a removed item has no use, that a moved one is still
//! accessible, and that a dropped argument needed no null check, is for the pass to prove.

mod calls;
mod checkpoint;
mod checks;
mod merging;
mod naming;
mod relatives;
mod removal;
mod renaming;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::keep::MARKER;
use super::{Definitions, Item, Program};
use crate::dex::{Access, Code, FieldId, Method, MethodId, Names, Renumbering, TypeId};
pub use naming::Namer;

/// Changes that are made together. All ids are in the names that classes have beforehand.
#[derive(Default)]
pub struct Changes<'a> {
    removed: FxHashSet<Item>,
    merges: IndexMap<TypeId, TypeId, FxBuildHasher>,
    fields: IndexMap<FieldId, FieldId, FxBuildHasher>,
    methods: IndexMap<MethodId, MethodId, FxBuildHasher>,
    signatures: IndexMap<MethodId, Signature<'a>, FxBuildHasher>,
    withheld: FxHashSet<MethodId>,
    added: Vec<(Item, Access)>,
    absorbed: Vec<(MethodId, MethodId)>,
}

/// A new way to call a method. It may also lose its result, if no call moves that to a register.
pub struct Signature<'a> {
    pub access: Access,
    /// For each argument, its place among the old ones. A receiver counts as the first. More may
    /// follow these, if the code of every caller is withheld.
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
    /// The new type, arguments or result are not of the old ones' kinds.
    Mismatch(Item),
    /// A call in this method cannot be encoded with its new arguments, or the code has to stay.
    Caller(MethodId),
}

impl Refusal {
    pub fn item(self) -> Item {
        use Refusal::*;
        match self {
            Pinned(item) | Undefined(item) | Collision(item) | Mismatch(item) => item,
            Overrides(method) | Caller(method) => Item::Method(method),
        }
    }
}

impl<'a> Changes<'a> {
    /// A class takes those of its members with it that do not move.
    pub fn remove(&mut self, item: Item) {
        self.removed.insert(item);
    }

    /// Makes `from` a part of `into`, which takes its members and stands for it everywhere. That is
    /// its only subtype, which also takes its supertypes; or, if it has no subtype, a class with the
    /// same supertypes; or `Object`, for an interface without members. `into` itself has to stay.
    pub fn merge_class(&mut self, from: TypeId, into: TypeId) {
        self.merges.insert(from, into);
        self.remove(Item::Class(from));
    }

    /// Renames the field, moves it to another class, or both. If it is removed as well, only the
    /// references to it change.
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

    /// Adds a field to a class that takes in others.
    pub fn add_field(&mut self, field: FieldId, access: Access) {
        self.added.push((Item::Field(field), access));
    }

    /// Adds a direct method to a class that takes in others, as yet without code.
    pub fn add_method(&mut self, method: MethodId, access: Access) {
        self.added.push((Item::Method(method), access));
    }

    /// Says that the code of `from` comes to run in `into`, which so takes its flags in the profile.
    pub fn absorb(&mut self, from: MethodId, into: MethodId) {
        self.absorbed.push((from, into));
    }

    /// Leaves the method without code, for the pass to supply once the changes are made.
    pub fn withhold_code(&mut self, method: MethodId) {
        self.withheld.insert(method);
    }

    /// Whether the item goes, by itself or with its class.
    pub fn removes(&self, names: &Names<'_>, item: Item) -> bool {
        let home = Item::Class(self.new_home(names, item));
        self.removed.contains(&item) || self.removed.contains(&home)
    }

    /// Whether the class is still there afterwards, by itself or as a part of another.
    fn lives_on(&self, class: TypeId) -> bool {
        !self.removed.contains(&Item::Class(class)) || self.merges.contains_key(&class)
    }

    fn renames(&self, item: Item) -> bool {
        match item {
            Item::Class(_) => false,
            Item::Field(id) => self.fields.contains_key(&id),
            Item::Method(id) => self.methods.contains_key(&id),
        }
    }

    fn new_field(&self, field: FieldId) -> FieldId {
        self.fields.get(&field).copied().unwrap_or(field)
    }

    fn new_method(&self, method: MethodId) -> MethodId {
        self.methods.get(&method).copied().unwrap_or(method)
    }

    fn new_access(&self, method: &Method<'_>) -> Access {
        self.signatures.get(&method.id).map_or(method.access, |it| it.access)
    }

    /// The class that has the item afterwards, by its present name.
    fn new_home(&self, names: &Names<'_>, item: Item) -> TypeId {
        let class = self.destination(names, item);
        let merged = self.merges.get(&class).filter(|_| !matches!(item, Item::Class(_)));
        merged.copied().unwrap_or(class)
    }

    /// As [`Changes::new_home`], before classes are merged.
    fn destination(&self, names: &Names<'_>, item: Item) -> TypeId {
        match item {
            Item::Class(id) => id,
            Item::Field(id) => names.field(self.new_field(id)).class,
            Item::Method(id) => names.method(self.new_method(id)).class,
        }
    }
}

impl<'a> Program<'a> {
    /// Makes all the changes or none, and links again.
    pub fn rewrite(&mut self, changes: Changes<'a>) -> Result<(), Refusal> {
        self.try_rewrite(changes).map(drop).map_err(|refusals| refusals[0])
    }

    /// As [`Program::rewrite`], and gives the new id for each old one, or else every objection.
    pub fn try_rewrite(&mut self, changes: Changes<'a>) -> Result<Renumbering, Vec<Refusal>> {
        let only_removes = changes.merges.is_empty()
            && changes.fields.is_empty()
            && changes.methods.is_empty()
            && changes.withheld.is_empty()
            && changes.absorbed.is_empty();
        if only_removes && changes.removed.is_empty() {
            return Ok(Renumbering::default());
        }
        let unless = |refusals: Vec<_>| if refusals.is_empty() { Ok(()) } else { Err(refusals) };
        let mut refusals = checks::removals(self, &changes);
        let mut new = Renumbering::default();
        if only_removes {
            unless(refusals)?;
            removal::apply(self, &changes);
        } else {
            let merged =
                renaming::substitute(&mut self.names, |ty| changes.merges.get(&ty).copied());
            let definitions = Definitions::new(self);
            refusals.extend(checks::renames(&definitions, &changes));
            refusals.extend(relatives::check(&definitions, &changes, &merged));
            refusals.extend(merging::check(&definitions, &changes, &merged));
            unless(refusals)?;
            let targets = renaming::Targets::new(&definitions, &changes);
            let new_code = calls::rewrite(&definitions, &changes, &targets)?;
            changes.absorbed.iter().for_each(|&(from, into)| self.share_flags(from, into));
            merging::splice(self, &changes);
            renaming::relocate(self, &changes);
            removal::apply(self, &changes);
            merging::add_members(self, &changes);
            new = renaming::apply(self, &changes, &targets, new_code);
        }
        self.note_removal();
        self.refresh();
        Ok(new)
    }

    /// Records that the program has lost something that its input had.
    pub fn note_removal(&mut self) {
        self.mark_restructured();
        if self.world.as_mut().is_some_and(|world| std::mem::take(&mut world.needs_marker)) {
            let marker = self.names.intern_string(MARKER);
            if let Some(first) = self.files.iter_mut().find(|file| !file.classes.is_empty()) {
                first.markers.push(marker);
            }
        }
    }
}
