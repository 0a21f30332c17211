//! What the rewriter is asked to do, and why it may refuse.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::dex::{Access, Code, FieldId, Method, MethodId, Names, TypeId};
use crate::program::Item;

/// Changes that are made together. All ids are in the names that classes have beforehand.
#[derive(Default)]
pub struct Changes<'a> {
    pub(super) removed: FxHashSet<Item>,
    pub(super) classes: IndexMap<TypeId, TypeId, FxBuildHasher>,
    pub(super) merges: IndexMap<TypeId, TypeId, FxBuildHasher>,
    pub(super) fields: IndexMap<FieldId, FieldId, FxBuildHasher>,
    pub(super) methods: IndexMap<MethodId, MethodId, FxBuildHasher>,
    pub(super) signatures: IndexMap<MethodId, Signature<'a>, FxBuildHasher>,
    pub(super) withheld: FxHashSet<MethodId>,
    pub(super) widened: IndexSet<Item, FxBuildHasher>,
    pub(super) added: Vec<(Item, Access)>,
    /// Each with its file.
    pub(super) added_classes: Vec<(TypeId, usize)>,
    pub(super) absorbed: Vec<(MethodId, MethodId)>,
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
    /// Code that stays expects a type, arguments or a result of the old kinds.
    Mismatch(Item),
    /// In its new package the class would lose access to something, or others would to it.
    Inaccessible(TypeId),
    /// A call in this method cannot be encoded with its new arguments, or the code has to stay.
    Caller(MethodId),
}

impl Refusal {
    pub fn item(self) -> Item {
        use Refusal::*;
        match self {
            Pinned(item) | Undefined(item) | Collision(item) | Mismatch(item) => item,
            Inaccessible(class) => Item::Class(class),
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

    /// Gives a class another name, in any package. No definition may have that name afterwards, and
    /// no code may have it now for a class that is missing.
    #[cfg_attr(not(test), expect(dead_code, reason = "no pass chooses the names of classes"))]
    pub fn rename_class(&mut self, from: TypeId, to: TypeId) {
        self.classes.insert(from, to);
    }

    /// Makes a class or a member public. A private method has to be static or a constructor.
    pub fn widen(&mut self, item: Item) {
        self.widened.insert(item);
    }

    /// Renames the field, moves it or changes its type. For a type that takes another instruction,
    /// all code that names the field must be withheld. If the field is removed as well, only the
    /// references to it change.
    pub fn change_field(&mut self, from: FieldId, to: FieldId) {
        self.fields.insert(from, to);
    }

    /// Renames or moves the method, or changes its types. Without a `signature` it is called with
    /// the same registers as before. For an argument or a result of another kind, its code and that
    /// of its callers must be withheld.
    pub fn change_method(
        &mut self,
        from: MethodId,
        to: MethodId,
        signature: Option<Signature<'a>>,
    ) {
        self.methods.insert(from, to);
        self.signatures.extend(signature.map(|it| (from, it)));
    }

    /// Adds a public class that extends `Object`, for static methods.
    pub fn add_class(&mut self, class: TypeId, file: usize) {
        self.added_classes.push((class, file));
    }

    /// The caller has seen to a free name.
    pub fn add_field(&mut self, field: FieldId, access: Access) {
        self.added.push((Item::Field(field), access));
    }

    /// Adds a direct method, as yet without code. The caller has seen to a free name.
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
    pub(super) fn lives_on(&self, class: TypeId) -> bool {
        !self.removed.contains(&Item::Class(class)) || self.merges.contains_key(&class)
    }

    pub(super) fn renames(&self, item: Item) -> bool {
        match item {
            Item::Class(_) => false,
            Item::Field(id) => self.fields.contains_key(&id),
            Item::Method(id) => self.methods.contains_key(&id),
        }
    }

    pub(super) fn new_field(&self, field: FieldId) -> FieldId {
        self.fields.get(&field).copied().unwrap_or(field)
    }

    pub(super) fn new_method(&self, method: MethodId) -> MethodId {
        self.methods.get(&method).copied().unwrap_or(method)
    }

    pub(super) fn new_access(&self, method: &Method<'_>) -> Access {
        let access = self.signatures.get(&method.id).map_or(method.access, |it| it.access);
        self.widen_flags(Item::Method(method.id), access)
    }

    pub(super) fn widen_flags(&self, item: Item, access: Access) -> Access {
        match self.widened.contains(&item) {
            true => access.difference(Access::PRIVATE | Access::PROTECTED) | Access::PUBLIC,
            false => access,
        }
    }

    /// The class that stands for another afterwards, if one does.
    pub(super) fn replacement(&self, class: TypeId) -> Option<TypeId> {
        let merged = self.merges.get(&class);
        self.classes.get(merged.unwrap_or(&class)).or(merged).copied()
    }

    /// Whether definitions only come and go, so that every reference stays as it is.
    pub(super) fn keeps_references(&self) -> bool {
        [self.classes.len(), self.merges.len(), self.fields.len(), self.methods.len()] == [0; 4]
            && self.withheld.is_empty()
            && self.widened.is_empty()
    }

    /// The class that has the item afterwards, by its present name.
    pub(super) fn new_home(&self, names: &Names<'_>, item: Item) -> TypeId {
        let class = self.destination(names, item);
        let merged = self.merges.get(&class).filter(|_| !matches!(item, Item::Class(_)));
        merged.copied().unwrap_or(class)
    }

    /// As [`Changes::new_home`], before classes are merged.
    pub(super) fn destination(&self, names: &Names<'_>, item: Item) -> TypeId {
        match item {
            Item::Class(id) => id,
            Item::Field(id) => names.field(self.new_field(id)).class,
            Item::Method(id) => names.method(self.new_method(id)).class,
        }
    }
}
