//! What makes the rewriter refuse a change by itself. `relatives` has what depends on other members.

use rustc_hash::FxHashSet;

use super::{Changes, Refusal};
use crate::dex::{Access, EncodedValue, FieldId, Method, MethodId, Names, TypeId};
use crate::program::{Definitions, Item, KeepFlags, Program, members};

pub fn removals(program: &Program<'_>, changes: &Changes<'_>) -> Vec<Refusal> {
    let classes = program.classes.iter();
    let items = classes.flat_map(|class| {
        let stays = changes.lives_on(class.ty);
        members(class).filter(move |_| stays).chain([Item::Class(class.ty)])
    });
    let removed = items.filter(|item| changes.removed.contains(item));
    removed.filter_map(|item| unheld(program, item, KeepFlags::EXISTENCE).err()).collect()
}

pub fn renames(definitions: &Definitions<'_, '_>, changes: &Changes<'_>) -> Vec<Refusal> {
    let mut checker = Checker { definitions, changes, taken: FxHashSet::default() };
    let mut refusals = Vec::new();
    refusals.extend(changes.fields.iter().filter_map(|(&from, &to)| checker.field(from, to).err()));
    refusals
        .extend(changes.methods.iter().filter_map(|(&from, &to)| checker.method(from, to).err()));
    refusals.extend(changes.widened.iter().filter_map(|&item| checker.widened(item).err()));
    refusals
}

/// Whether code has to use the member with other instructions or registers than it does.
pub fn changes_kinds(definitions: &Definitions<'_, '_>, changes: &Changes<'_>, item: Item) -> bool {
    let names = &definitions.program.names;
    let storage = |field| names.storage(names.field(field).ty);
    match item {
        Item::Class(_) => false,
        Item::Field(id) => storage(id) != storage(changes.new_field(id)),
        Item::Method(id) => {
            definitions.method(id).is_some_and(|it| !keeps_kinds(names, changes, it))
        }
    }
}

struct Checker<'c, 'p, 'a> {
    definitions: &'c Definitions<'p, 'a>,
    changes: &'c Changes<'c>,
    /// The new names so far.
    taken: FxHashSet<Item>,
}

impl Checker<'_, '_, '_> {
    fn field(&mut self, from: FieldId, to: FieldId) -> Result<(), Refusal> {
        let (program, item) = (self.definitions.program, Item::Field(from));
        let (old, new) = (program.names.field(from), program.names.field(to));
        let field = self.definitions.field(from).ok_or(Refusal::Undefined(item))?;
        self.has_home(item, new.class)?;
        let mut changed = KeepFlags::empty();
        changed.set(KeepFlags::NAME, old.name != new.name);
        changed.set(KeepFlags::SHAPE, (old.class, old.ty) != (new.class, new.ty));
        unheld(program, item, changed)?;
        if old.ty != new.ty && field.value.as_ref().is_some_and(|it| *it != EncodedValue::Null) {
            return Err(Refusal::Mismatch(item));
        }
        self.claim(item, Item::Field(to), self.definitions.field(to).is_some())
    }

    fn method(&mut self, from: MethodId, to: MethodId) -> Result<(), Refusal> {
        let (program, item) = (self.definitions.program, Item::Method(from));
        let (old, new) = (program.names.method(from), program.names.method(to));
        let method = self.definitions.method(from).ok_or(Refusal::Undefined(item))?;
        self.has_home(item, new.class)?;
        let is_reshaped = (old.class, old.proto) != (new.class, new.proto)
            || self.changes.signatures.contains_key(&from);
        let mut changed = KeepFlags::empty();
        changed.set(KeepFlags::NAME, old.name != new.name);
        changed.set(KeepFlags::SHAPE, is_reshaped);
        changed.set(KeepFlags::ACCESS, self.changes.new_access(method) != method.access);
        unheld(program, item, changed)?;
        self.claim(item, Item::Method(to), self.definitions.method(to).is_some())
    }

    fn widened(&self, item: Item) -> Result<(), Refusal> {
        let (definitions, program) = (self.definitions, self.definitions.program);
        if !definitions.defines(item) {
            return Err(Refusal::Undefined(item));
        }
        // Its calls would have to dispatch.
        if let Item::Method(id) = item
            && let Some(method) = definitions.method(id)
            && method.access.contains(Access::PRIVATE)
            && !method.access.intersects(Access::STATIC | Access::CONSTRUCTOR)
        {
            return Err(Refusal::Overrides(id));
        }
        unheld(program, item, KeepFlags::ACCESS)
    }

    fn has_home(&self, item: Item, class: TypeId) -> Result<(), Refusal> {
        let is_there = self.changes.lives_on(class) && self.definitions.class(class).is_some();
        if is_there { Ok(()) } else { Err(Refusal::Undefined(item)) }
    }

    fn claim(&mut self, from: Item, to: Item, is_defined: bool) -> Result<(), Refusal> {
        let is_vacated = self.changes.removed.contains(&to) || self.changes.renames(to);
        let is_free = (!is_defined || is_vacated) && self.taken.insert(to);
        if is_free { Ok(()) } else { Err(Refusal::Collision(from)) }
    }
}

/// Whether each argument and the result travel in registers as they did.
fn keeps_kinds(names: &Names<'_>, changes: &Changes<'_>, method: &Method<'_>) -> bool {
    let to = changes.new_method(method.id);
    let kind = |ty| if names.letter(ty) == b'[' { b'L' } else { names.letter(ty) };
    let result = |id| kind(names.proto(names.method(id).proto).returns);
    let old = argument_types(names, method.id, method.access);
    let new = argument_types(names, to, changes.new_access(method));
    let signature = changes.signatures.get(&method.id);
    let places = signature.map_or_else(|| (0..old.len()).collect(), |it| it.arguments.clone());
    let passed = places.iter().map(|&place| old.get(place).copied().map(kind));
    let count = if signature.is_some() { places.len() } else { new.len() };
    passed.eq(new.into_iter().take(count).map(|ty| Some(kind(ty))))
        && (result(to) == result(method.id) || (result(to) == b'V' && signature.is_some()))
}

fn unheld(program: &Program<'_>, item: Item, flags: KeepFlags) -> Result<(), Refusal> {
    if program.keep_flags(item).intersects(flags) { Err(Refusal::Pinned(item)) } else { Ok(()) }
}

/// The types of a method's arguments, with its receiver.
pub fn argument_types(names: &Names<'_>, method: MethodId, access: Access) -> Vec<TypeId> {
    let method = names.method(method);
    let receiver = (!access.contains(Access::STATIC)).then_some(method.class);
    receiver.into_iter().chain(names.proto(method.proto).params.iter().copied()).collect()
}
