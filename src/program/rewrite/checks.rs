//! What makes the rewriter refuse.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Changes, Refusal};
use crate::dex::{Access, Method, MethodId, Names, TypeId};
use crate::program::{Definitions, Hold, Item, Program};

pub fn removals(program: &Program<'_>, changes: &Changes<'_>) -> Result<(), Refusal> {
    let classes = program.files.iter().flat_map(|file| &file.classes);
    let items = classes.flat_map(|class| {
        let stays = !changes.removed.contains(&Item::Class(class.ty));
        crate::program::members(class).filter(move |_| stays).chain([Item::Class(class.ty)])
    });
    let mut removed = items.filter(|item| changes.removed.contains(item));
    removed.try_for_each(|item| unheld(program, item, Hold::EXISTENCE))
}

pub fn renames(definitions: &Definitions<'_, '_>, changes: &Changes<'_>) -> Result<(), Refusal> {
    let (program, names) = (definitions.program, &definitions.program.names);
    let mut taken = FxHashSet::default();
    let mut claim = |from: Item, to: Item, is_in_use: bool| match !is_in_use && taken.insert(to) {
        true => Ok(()),
        false => Err(Refusal::Collision(from)),
    };
    let stays = |item| !changes.removed.contains(&item);
    let home = |from, to: TypeId| match definitions.class(to).filter(|_| stays(Item::Class(to))) {
        Some(_) => Ok(()),
        None => Err(Refusal::Undefined(from)),
    };
    let differences = |name: bool, shape: bool| {
        let flag = |is_set, flag| if is_set { flag } else { Hold::empty() };
        flag(name, Hold::NAME) | flag(shape, Hold::SHAPE)
    };
    for (&from, &to) in &changes.classes {
        let item = Item::Class(from);
        home(item, from)?;
        unheld(program, item, Hold::NAME)?;
        let is_known = definitions.class(to).is_some() || program.classes.get(to).is_some();
        let is_vacated = changes.classes.contains_key(&to) || !stays(Item::Class(to));
        claim(item, Item::Class(to), is_known && !is_vacated)?;
    }
    for (&from, &to) in &changes.fields {
        let (item, old, new) = (Item::Field(from), names.field(from), names.field(to));
        definitions.field(from).ok_or(Refusal::Undefined(item))?;
        home(item, new.class)?;
        let is_reshaped = (old.class, old.ty) != (new.class, new.ty);
        unheld(program, item, differences(old.name != new.name, is_reshaped))?;
        let mut present = definitions.resolve_field(to).into_iter().map(|it| it.id);
        let is_in_use =
            present.any(|it| stays(Item::Field(it)) && !changes.fields.contains_key(&it));
        claim(item, Item::Field(to), is_in_use)?;
    }
    for (&from, &to) in &changes.methods {
        let (item, old, new) = (Item::Method(from), names.method(from), names.method(to));
        let method = definitions.method(from).ok_or(Refusal::Undefined(item))?;
        home(item, new.class)?;
        let is_reshaped = (old.class, old.proto) != (new.class, new.proto)
            || changes.signatures.contains_key(&from);
        let mut changed = differences(old.name != new.name, is_reshaped);
        changed.set(Hold::ACCESS, new_access(changes, method) != method.access);
        unheld(program, item, changed)?;
        arguments(names, changes, method, to)?;
        let mut library = definitions.ancestors(new.class).into_iter();
        let in_library = library.any(|ty| {
            let class = program.classes.get(ty).filter(|_| !definitions.is_ours(ty));
            !method.is_direct(names)
                && class.is_some_and(|it| it.methods.find((new.name, new.proto)).is_some())
        });
        let is_defined = definitions.method(to).is_some();
        let is_in_use = is_defined && stays(Item::Method(to)) && !changes.methods.contains_key(&to);
        claim(item, Item::Method(to), is_in_use || in_library)?;
    }
    hierarchy(definitions, changes)
}

fn unheld(program: &Program<'_>, item: Item, hold: Hold) -> Result<(), Refusal> {
    if program.held(item).intersects(hold) { Err(Refusal::Pinned(item)) } else { Ok(()) }
}

fn new_access(changes: &Changes<'_>, method: &Method<'_>) -> Access {
    changes.signatures.get(&method.id).map_or(method.access, |it| it.access)
}

/// The types of a method's arguments, with its receiver.
pub fn argument_types(names: &Names<'_>, method: MethodId, access: Access) -> Vec<TypeId> {
    let method = names.method(method);
    let receiver = (!access.contains(Access::STATIC)).then_some(method.class);
    receiver.into_iter().chain(names.proto(method.proto).params.iter().copied()).collect()
}

fn arguments(
    names: &Names<'_>,
    changes: &Changes<'_>,
    method: &Method<'_>,
    to: MethodId,
) -> Result<(), Refusal> {
    let kinds = |id, access| {
        let types = argument_types(names, id, access).into_iter();
        let result = names.proto(names.method(id).proto).returns;
        let kind = |ty| if names.letter(ty) == b'[' { b'L' } else { names.letter(ty) };
        (types.map(|ty| Some(kind(ty))).collect::<Vec<_>>(), kind(result))
    };
    let (mut old, new) = (kinds(method.id, method.access), kinds(to, new_access(changes, method)));
    if let Some(signature) = changes.signatures.get(&method.id) {
        old.0 = signature.arguments.iter().map(|&it| old.0.get(it).copied().flatten()).collect();
    }
    if old == new { Ok(()) } else { Err(Refusal::Mismatch(method.id)) }
}

/// Members that one class has, declared or inherited, share a name afterwards if they did before.
fn hierarchy(definitions: &Definitions<'_, '_>, changes: &Changes<'_>) -> Result<(), Refusal> {
    let names = &definitions.program.names;
    for class in &definitions.classes {
        let family: Vec<_> = definitions.family(class.ty).collect();
        let (mut by_new, mut by_old) = (FxHashMap::default(), FxHashMap::default());
        let methods = family.iter().flat_map(|it| &it.methods);
        for method in methods.filter(|it| !changes.removed.contains(&Item::Method(it.id))) {
            let to = changes.methods.get(&method.id).copied().unwrap_or(method.id);
            let (old, new) = (definitions.selector(method.id), definitions.selector(to));
            let is_moved = names.method(to).class != names.method(method.id).class;
            let blame = |other: MethodId| if to == method.id { other } else { method.id };
            let is_constructor = names.string(new.0).starts_with(b"<");
            let (before, other) = *by_new.entry(new).or_insert((old, method.id));
            if before != old && !is_constructor && !is_moved {
                return Err(Refusal::Collision(Item::Method(blame(other))));
            }
            if definitions.is_virtual(method) {
                let is_direct =
                    new_access(changes, method).intersects(Access::STATIC | Access::PRIVATE);
                let arguments = changes.signatures.get(&method.id).map(|it| &it.arguments);
                let after = (!is_direct && !is_moved).then_some((new, arguments));
                let (expected, other) = *by_old.entry(old).or_insert((after, method.id));
                if other != method.id && (after != expected || after.is_none()) {
                    return Err(Refusal::Overrides(blame(other)));
                }
            }
        }
        let mut by_new = FxHashMap::default();
        for field in family.iter().flat_map(|it| &it.fields).map(|it| it.id) {
            let to = changes.fields.get(&field).copied().unwrap_or(field);
            let [old, new] = [field, to].map(|id| (names.field(id).name, names.field(id).ty));
            let (before, other) = *by_new.entry(new).or_insert((old, field));
            if before != old && !changes.removed.contains(&Item::Field(field)) {
                return Err(Refusal::Collision(Item::Field(if to == field {
                    other
                } else {
                    field
                })));
            }
        }
    }
    Ok(())
}
