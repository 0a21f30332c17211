//! Gives fields of different types the same name, so that the table of field ids deflates well.
//!
//! ```text
//! class Row { int a; String b; int c; List d }     =>     class Row { int a; String a; int b; List a }
//! ```
//!
//! Dex tells fields apart by name and type together. Each field gets the first short name that no
//! field of its type has in its class or above, so most are called `a`.
//!
//! It takes a shrunk input, a mapping, and the goal `size`, since a heap dump gets harder to read.
//! It declines a class in which any field's name is pinned or long, or whose objects unseen code
//! makes, which may well list their fields. No class comes to have one of their names twice.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{Access, Class, FieldId, FieldRef, Names, StringId, TypeId};
use crate::program::{Changes, Definitions, Item, KeepFlags, Program, short_name};
use crate::transform::retry::retry;
use crate::transform::{Decline, Goal, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "overload-fields",
    summary: "gives fields of different types the same short name, under the goal size",
    run,
};

const MAX_ROUNDS: usize = 4;
/// A longer name is its author's, and means something to a reader.
const MAX_MADE_UP_LENGTH: usize = 2;

/// A class, with what naming its fields depends on.
struct Owner {
    class: TypeId,
    /// Those of the program, at any height.
    supertypes: Vec<TypeId>,
    fields: Vec<FieldId>,
    is_held: bool,
}

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if plan.goal != Goal::Size || !plan.writes_mapping || !program.is_shrunk() {
        return;
    }
    let mut owners = owners(&Definitions::new(program), stats);
    let renamed = retry(MAX_ROUNDS, |attempt| {
        // A refusal names one of two fields, and the other may be in any class above.
        let blamed = owners.iter().filter(|it| attempt.withdrawn.contains(&it.class));
        let held: FxHashSet<_> =
            blamed.flat_map(|it| &it.supertypes).chain(&attempt.withdrawn).copied().collect();
        owners.iter_mut().for_each(|it| it.is_held |= held.contains(&it.class));
        let (changes, count) = rename(program, &owners);
        let refusals = program.rewrite(changes).err().unwrap_or_default();
        match refusals.is_empty() {
            true => Ok(count),
            false => Err(refusals.iter().map(|it| it.item().class(&program.names)).collect()),
        }
    });
    stats.changes += renamed.unwrap_or(0);
    stats.declined.extend(renamed.is_none().then_some(Decline::NameTaken));
}

/// Supertypes come first.
fn owners(definitions: &Definitions<'_, '_>, stats: &mut PassStats) -> Vec<Owner> {
    let (program, names) = (definitions.program, &definitions.program.names);
    let is_made_unseen =
        |it: &&&Class<'_>| program.keep_flags(Item::Class(it.ty)).contains(KeepFlags::INSTANCES);
    let listed = definitions.classes.iter().filter(is_made_unseen);
    let listed: FxHashSet<_> =
        listed.flat_map(|it| definitions.chain(it.ty)).map(|it| it.ty).collect();
    let mut owner = |class: &&Class<'_>| {
        let mut fields: Vec<_> = class.fields.iter().collect();
        fields.sort_by_key(|it| {
            (!it.access.contains(Access::STATIC), names.string(names.field(it.id).name))
        });
        let fields: Vec<_> = fields.into_iter().map(|it| it.id).collect();
        let is_pinned = |&it: &FieldId| {
            program.keep_flags(Item::Field(it)).contains(KeepFlags::NAME)
                || names.string(names.field(it).name).len() > MAX_MADE_UP_LENGTH
        };
        let is_held = listed.contains(&class.ty)
            || !program.is_own_class(class.ty)
            || fields.iter().any(is_pinned);
        if is_held && !fields.is_empty() {
            stats.decline(Item::Class(class.ty), Decline::Pinned);
        }
        let supertypes = definitions.with_supertypes(class.ty).map(|it| it.ty);
        Owner {
            class: class.ty,
            supertypes: supertypes.filter(|&it| it != class.ty).collect(),
            fields,
            is_held,
        }
    };
    let mut owners: Vec<_> = definitions.classes.iter().map(&mut owner).collect();
    owners.sort_by_key(|it| it.supertypes.len());
    owners
}

/// For each class, the names of held fields that it meets in any subtype, itself included. Reflection
/// looks up a field by its name alone, so these are taken for every type.
fn reserved(names: &Names<'_>, owners: &[Owner]) -> FxHashMap<TypeId, FxHashSet<StringId>> {
    let with_fields = owners.iter().filter(|it| !it.fields.is_empty());
    let by_class: FxHashMap<_, _> = with_fields.map(|it| (it.class, it)).collect();
    let mut reserved = FxHashMap::<_, FxHashSet<_>>::default();
    for owner in owners {
        let all = owner.supertypes.iter().chain([&owner.class]).filter_map(|it| by_class.get(it));
        let held = all.clone().filter(|it| it.is_held).flat_map(|it| &it.fields);
        for free in all.filter(|it| !it.is_held) {
            reserved
                .entry(free.class)
                .or_default()
                .extend(held.clone().map(|&it| names.field(it).name));
        }
    }
    reserved
}

/// Also gives the number of fields that change.
fn rename<'a>(program: &mut Program<'a>, owners: &[Owner]) -> (Changes<'a>, usize) {
    let (names, mut changes, mut count) = (&mut program.names, Changes::default(), 0);
    let reserved = reserved(names, owners);
    let mut declared = FxHashMap::<TypeId, Vec<(StringId, TypeId)>>::default();
    for owner in owners.iter().filter(|it| !it.is_held && !it.fields.is_empty()) {
        let above = owner.supertypes.iter().filter_map(|it| declared.get(it));
        let taken: FxHashSet<_> = above.flatten().copied().collect();
        let reserved = reserved.get(&owner.class);
        let (mut own, mut next) = (Vec::new(), FxHashMap::default());
        for &field in &owner.fields {
            let old = names.field(field);
            let is_free = |name: &StringId| {
                !taken.contains(&(*name, old.ty)) && reserved.is_none_or(|it| !it.contains(name))
            };
            let numbers = next.entry(old.ty).or_insert(0..);
            let name = numbers.map(|it| names.intern_string(short_name(it))).find(is_free);
            let name = name.expect("there is no end of names");
            own.push((name, old.ty));
            if name != old.name {
                changes.change_field(field, names.intern_field(FieldRef { name, ..old }));
                count += 1;
            }
        }
        declared.insert(owner.class, own);
    }
    (changes, count)
}
