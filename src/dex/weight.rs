//! The bytes that a file would take if it were written now, and what they are there for.
//!
//! Ids, strings, annotations and some code and debug items are written once for all their users.
//! The caller names an owner for each user, and says what two owners come to when they share.
//!
//! Ids, strings and code come out to the byte, but for equal items that the writer makes one.
//! Declarations hold indexes and offsets of varying width, which are taken at their usual widths.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::id_table::{Id, PerKind};
use super::{
    Annotation, Annotations, Class, Code, EncodedAnnotation, EncodedValue, FieldId, FileInfo,
    IdKind, MethodHandle, MethodId, Names, TypeId, mutf8,
};

/// An index in an annotation or a list of members.
const INDEX_BYTES: usize = 2;

/// What uses bytes.
#[derive(Clone, Copy)]
pub enum Part {
    Class(TypeId),
    Field(FieldId),
    Method(MethodId),
    Code(MethodId),
    Debug(MethodId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Material {
    Code,
    Debug,
    /// With strings and lists of types.
    Ids,
    /// Definitions of classes, lists of members, static values and annotations.
    Declarations,
}

pub trait Owner: Clone + Send {
    /// Becomes the owner of something that `other` uses too, in whatever order.
    fn share(&mut self, other: &Self);
}

/// The classes are weighed in so many runs of neighbours, side by side.
const RUNS: usize = 2;

/// Calls `charge` for all that the classes need, on one of the accounts that it returns. `owner` gets
/// a class's position in the file.
pub fn weigh<O: Owner, Account: Default + Send>(
    names: &Names<'_>,
    file: &FileInfo,
    classes: &[Class<'_>],
    owner: impl Fn(usize, Part) -> O + Sync,
    charge: impl Fn(&mut Account, &O, Material, usize) + Sync,
) -> Vec<Account> {
    let length = classes.len().div_ceil(RUNS).max(1);
    let runs = classes.par_chunks(length).enumerate().map(|(run, classes)| {
        let mut scale = Scale {
            names,
            account: Account::default(),
            charge: &charge,
            offset_bytes: uleb_bytes(file.layout.file_size / 2),
            ids: PerKind::from_fn(|kind| vec![None; names.count(kind)]),
            type_lists: Shared::default(),
            code_items: Shared::default(),
            debug_items: Shared::default(),
            annotation_sets: Shared::default(),
        };
        for (class, position) in classes.iter().zip(run * length..) {
            scale.class(class, |part| owner(position, part));
        }
        scale
    });
    let mut runs = runs.collect::<Vec<_>>().into_iter();
    let Some(mut scale) = runs.next() else { return Vec::new() };
    let mut accounts: Vec<_> = runs.map(|other| scale.absorb(other)).collect();
    scale.annotations();
    scale.shared_code();
    scale.ids();
    accounts.push(scale.account);
    accounts
}

/// The items of one kind, each with the owner that its users have come to.
struct Shared<Key, Item, O>(FxHashMap<Key, (Item, O)>);

impl<Key, Item, O> Default for Shared<Key, Item, O> {
    fn default() -> Self {
        Shared(FxHashMap::default())
    }
}

impl<Key: Eq + Hash, Item, O: Owner> Shared<Key, Item, O> {
    fn add(&mut self, key: Key, item: Item, owner: &O) {
        match self.0.entry(key) {
            Entry::Occupied(mut entry) => entry.get_mut().1.share(owner),
            Entry::Vacant(entry) => _ = entry.insert((item, owner.clone())),
        }
    }

    fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, (item, owner))| self.add(key, item, &owner));
    }

    fn take(&mut self) -> impl Iterator<Item = (Item, O)> + use<Key, Item, O> {
        std::mem::take(&mut self.0).into_values()
    }
}

struct Scale<'s, O, Account, Charge> {
    names: &'s Names<'s>,
    account: Account,
    charge: Charge,
    /// Of the offset of a code item.
    offset_bytes: usize,
    ids: PerKind<Vec<Option<O>>>,
    type_lists: Shared<&'s [TypeId], usize, O>,
    /// By their offset in the input and their size: new code stays shared if it is equal.
    code_items: Shared<(u32, usize), usize, O>,
    /// Both by their address.
    debug_items: Shared<usize, &'s Code<'s>, O>,
    annotation_sets: Shared<usize, &'s [Annotation], O>,
}

impl<'s, O: Owner, Account, Charge: Fn(&mut Account, &O, Material, usize)>
    Scale<'s, O, Account, Charge>
{
    fn charge(&mut self, owner: &O, material: Material, bytes: usize) {
        (self.charge)(&mut self.account, owner, material, bytes);
    }

    /// Takes over what the other has yet to charge for, and gives its account.
    fn absorb(&mut self, other: Self) -> Account {
        for kind in IdKind::ALL {
            for (id, owner) in other.ids[kind].iter().enumerate() {
                owner.iter().for_each(|owner| self.mark_raw(kind, id, owner));
            }
        }
        self.type_lists.absorb(other.type_lists);
        self.code_items.absorb(other.code_items);
        self.debug_items.absorb(other.debug_items);
        self.annotation_sets.absorb(other.annotation_sets);
        other.account
    }

    fn class(&mut self, class: &'s Class<'s>, owner: impl Fn(Part) -> O) {
        let own = &owner(Part::Class(class.ty));
        [class.ty].iter().chain(&class.superclass).for_each(|&ty| self.mark(ty, own));
        class.source_file.into_iter().for_each(|name| self.mark(name, own));
        self.type_list(&class.interfaces, own);
        self.annotate(&class.annotations, own);
        let mut bytes = 32;
        if !class.fields.is_empty() || !class.methods.is_empty() {
            // Four counts, and the whole index of the first field and the first method.
            bytes += 4 + usize::from(!class.fields.is_empty()) + class.methods.len().min(2);
        }
        if class.annotation_sets().next().is_some() {
            bytes += 16;
        }
        self.charge(own, Material::Declarations, bytes);

        for field in &class.fields {
            let own = &owner(Part::Field(field.id));
            self.mark(field.id, own);
            let value = field.value.as_ref().map_or(0, |value| self.value(value, own));
            let entry = 1 + uleb_bytes(field.access.bits() as usize);
            let annotations = self.annotate(&field.annotations, own);
            self.charge(own, Material::Declarations, entry + value + annotations);
        }
        for method in &class.methods {
            let own = &owner(Part::Method(method.id));
            self.mark(method.id, own);
            let offset = if method.code.is_some() { self.offset_bytes } else { 1 };
            let mut bytes = 1 + uleb_bytes(method.access.bits() as usize) + offset;
            bytes += self.annotate(&method.annotations, own);
            if !method.parameter_annotations.is_empty() {
                method.parameter_annotations.iter().for_each(|set| _ = self.annotate(set, own));
                bytes += 12 + 4 * method.parameter_annotations.len();
            }
            self.charge(own, Material::Declarations, bytes);
            if let Some(code) = &method.code {
                self.code(code, &owner(Part::Code(method.id)));
                if let Some(debug) = &code.debug {
                    self.debug_items.add(
                        debug.bytes.as_ptr().addr(),
                        code,
                        &owner(Part::Debug(method.id)),
                    );
                }
            }
        }
    }

    fn code(&mut self, code: &Code<'_>, owner: &O) {
        code.for_each_id(|kind, id| self.mark_raw(kind, id, owner));
        let bytes = code.item_bytes();
        match code.origin.shared {
            true => self.code_items.add((code.origin.offset, bytes), bytes, owner),
            false => self.charge(owner, Material::Code, bytes),
        }
    }

    fn shared_code(&mut self) {
        for (bytes, owner) in self.code_items.take() {
            self.charge(&owner, Material::Code, bytes);
        }
        let mut distinct = Shared::default();
        for (code, owner) in self.debug_items.take() {
            let Some(debug) = &code.debug else { continue };
            distinct.add(&*debug.bytes, debug.bytes.len(), &owner);
            if debug.has_locals {
                code.for_each_debug_id(|kind, id| self.mark_raw(kind, id, &owner));
            }
        }
        distinct.take().for_each(|(bytes, owner)| self.charge(&owner, Material::Debug, bytes));
    }

    /// Returns the bytes of a member's entry in its class's directory.
    fn annotate(&mut self, set: &'s Annotations, owner: &O) -> usize {
        let Some(set) = set else { return 0 };
        self.annotation_sets.add(set.as_ptr().addr(), set, owner);
        8
    }

    fn annotations(&mut self) {
        let mut distinct = Shared::default();
        for (set, owner) in self.annotation_sets.take() {
            self.charge(&owner, Material::Declarations, 4 + 4 * set.len());
            set.iter().for_each(|annotation| distinct.add(annotation, annotation, &owner));
        }
        for (annotation, owner) in distinct.take() {
            let bytes = 1 + self.annotation(&annotation.value, &owner);
            self.charge(&owner, Material::Declarations, bytes);
        }
    }

    fn annotation(&mut self, annotation: &EncodedAnnotation, owner: &O) -> usize {
        self.mark(annotation.ty, owner);
        let elements = annotation.elements.iter().map(|(name, value)| {
            self.mark(*name, owner);
            INDEX_BYTES + self.value(value, owner)
        });
        INDEX_BYTES + 1 + elements.sum::<usize>()
    }

    /// Marks what the value names, and returns its own bytes.
    fn value(&mut self, value: &EncodedValue, owner: &O) -> usize {
        use EncodedValue::*;
        let with_tag = |number: i64| 2 + (64 - number.unsigned_abs().leading_zeros() as usize) / 8;
        match *value {
            MethodType(id) => self.mark(id, owner),
            MethodHandle(id) => self.mark(id, owner),
            String(id) => self.mark(id, owner),
            Type(id) => self.mark(id, owner),
            Field(id) | Enum(id) => self.mark(id, owner),
            Method(id) => self.mark(id, owner),
            Array(ref values) => {
                return 2 + values.iter().map(|it| self.value(it, owner)).sum::<usize>();
            }
            Annotation(ref annotation) => return 1 + self.annotation(annotation, owner),
            Int(number) => return with_tag(number.into()),
            Long(number) => return with_tag(number),
            Short(_) | Char(_) | Float(_) | Double(_) => {}
            Byte(_) => return 2,
            Null | Boolean(_) => return 1,
        }
        1 + INDEX_BYTES
    }

    /// Each kind of id is made only of those after it here.
    fn ids(&mut self) {
        let names = self.names;
        for (id, owner) in self.take_ids(4) {
            let site = names.call_site(id);
            self.mark(site.bootstrap, &owner);
            self.mark(site.name, &owner);
            self.mark(site.proto, &owner);
            let bytes: usize = site.arguments.iter().map(|it| self.value(it, &owner)).sum();
            self.charge(&owner, Material::Declarations, 1 + 3 * (1 + INDEX_BYTES) + bytes);
        }
        for (id, owner) in self.take_ids(8) {
            match names.method_handle(id) {
                MethodHandle::Field { field, .. } => self.mark(field, &owner),
                MethodHandle::Method { method, .. } => self.mark(method, &owner),
            }
        }
        for (method, owner) in self.take_ids(8).map(|(id, it)| (names.method(id), it)) {
            self.mark(method.class, &owner);
            self.mark(method.name, &owner);
            self.mark(method.proto, &owner);
        }
        for (field, owner) in self.take_ids(8).map(|(id, it)| (names.field(id), it)) {
            [field.class, field.ty].into_iter().for_each(|ty| self.mark(ty, &owner));
            self.mark(field.name, &owner);
        }
        for (id, owner) in self.take_ids(12) {
            self.mark(names.shorty(id), &owner);
            self.mark(names.proto(id).returns, &owner);
            self.type_list(&names.proto(id).params, &owner);
        }
        for (length, owner) in self.type_lists.take() {
            self.charge(&owner, Material::Ids, (4 + 2 * length).next_multiple_of(4));
        }
        for (ty, owner) in self.take_ids(4) {
            self.mark(names.descriptor_id(ty), &owner);
        }
        for (string, owner) in self.take_ids(4).map(|(id, it)| (names.string(id), it)) {
            let bytes = uleb_bytes(mutf8::utf16_len(string)) + string.len() + 1;
            self.charge(&owner, Material::Ids, bytes);
        }
    }

    /// Charges a row of the table for each id of the kind that is in use.
    fn take_ids<I: Id>(
        &mut self,
        row: usize,
    ) -> impl Iterator<Item = (I, O)> + use<I, O, Account, Charge> {
        let owners = std::mem::take(&mut self.ids[I::KIND]);
        owners.iter().flatten().for_each(|owner| self.charge(owner, Material::Ids, row));
        owners.into_iter().enumerate().filter_map(|(id, owner)| Some((I::new(id), owner?)))
    }

    fn type_list(&mut self, types: &'s [TypeId], owner: &O) {
        if !types.is_empty() {
            types.iter().for_each(|&ty| self.mark(ty, owner));
            self.type_lists.add(types, types.len(), owner);
        }
    }

    fn mark<I: Id>(&mut self, id: I, owner: &O) {
        self.mark_raw(I::KIND, id.index(), owner);
    }

    fn mark_raw(&mut self, kind: IdKind, id: usize, owner: &O) {
        match &mut self.ids[kind][id] {
            Some(known) => known.share(owner),
            unknown => *unknown = Some(owner.clone()),
        }
    }
}

fn uleb_bytes(number: usize) -> usize {
    number.max(1).ilog2() as usize / 7 + 1
}
