//! Adds the classes and members that the input does not have.

use rustc_hash::FxHashMap;

use super::Changes;
use crate::dex::{Access, Class, Field, Method, Names, TypeId};
use crate::program::{Item, Program, declare};

pub fn apply(program: &mut Program<'_>, changes: &Changes<'_>) {
    for &(ty, file) in &changes.added_classes {
        let access = Access::PUBLIC | Access::FINAL | Access::SYNTHETIC;
        let place = program.classes.partition_point(|class| class.file <= file);
        program.classes.insert(place, Class { file, ..declare::class(ty, access) });
        program.registry.add(Item::Class(ty), None);
    }
    let mut added = by_class(&program.names, changes);
    for class in &mut program.classes {
        for (item, access) in added.remove(&class.ty).unwrap_or_default() {
            program.registry.add(item, None);
            match item {
                Item::Field(id) => class.fields.push(Field::declared(id, access)),
                Item::Method(id) => class.methods.push(Method::declared(id, access)),
                Item::Class(_) => {}
            }
        }
    }
}

pub fn by_class(
    names: &Names<'_>,
    changes: &Changes<'_>,
) -> FxHashMap<TypeId, Vec<(Item, Access)>> {
    let mut added = FxHashMap::<_, Vec<_>>::default();
    changes.added.iter().for_each(|&it| added.entry(it.0.class(names)).or_default().push(it));
    added
}
