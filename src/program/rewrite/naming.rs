//! Names for members that move or change their types, which clash with nothing.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{FieldId, FieldRef, MethodId, MethodRef, Names, StringId, TypeId};
use crate::program::{Definitions, Selector};

/// Knows which names are in use above and below some classes. It outlives the borrow of the program,
/// so that it can intern what it chooses.
#[derive(Default)]
pub struct Namer {
    /// For each class, itself and those below it.
    descendants: FxHashMap<TypeId, Vec<TypeId>>,
    /// For each class, what it and its descendants declare or inherit.
    present: FxHashMap<TypeId, FxHashSet<Selector>>,
    /// What has been given out, under each class that will declare or inherit it.
    given: FxHashSet<(TypeId, Selector)>,
    /// For each class, the names of the fields that it and its relatives have, whatever their types.
    field_names: FxHashMap<TypeId, FxHashSet<StringId>>,
}

impl Namer {
    /// Makes ready to give out names in the class.
    pub fn survey(&mut self, definitions: &Definitions<'_, '_>, ty: TypeId) {
        let Some(class) = definitions.class(ty).filter(|_| !self.present.contains_key(&ty)) else {
            return;
        };
        let below = definitions.descendants(class, usize::MAX).unwrap_or_default();
        let below: Vec<_> = below.iter().map(|it| it.ty).collect();
        let relatives: FxHashSet<_> =
            below.iter().flat_map(|&it| definitions.ancestors(it).to_vec()).collect();
        let relatives = relatives.iter().filter_map(|&it| definitions.program.hierarchy.get(it));
        let fields = relatives.clone().flat_map(|it| it.fields.iter());
        self.field_names.insert(ty, fields.map(|it| it.key.0).collect());
        self.present
            .insert(ty, relatives.flat_map(|it| it.methods.iter()).map(|it| it.key).collect());
        self.descendants.insert(ty, below);
    }

    /// A field with the shortest free name, in a class that has no subclass.
    pub fn field(&mut self, names: &mut Names<'_>, class: TypeId, ty: TypeId) -> FieldId {
        let taken = self.field_names.get_mut(&class).expect("the class was surveyed");
        let mut candidates = (0..).map(|number| names.intern_string(short_name(number)));
        let name = candidates.find(|&name| taken.insert(name)).expect("there is no end of names");
        names.intern_field(FieldRef { class, name, ty })
    }

    /// The method as it is wanted if that is free, and else under the shortest name that is.
    pub fn method(&mut self, names: &mut Names<'_>, mut wanted: MethodRef) -> MethodId {
        let (present, below) = (&self.present[&wanted.class], &self.descendants[&wanted.class]);
        for number in 0.. {
            let selector = (wanted.name, wanted.proto);
            let is_given = below.iter().any(|&ty| self.given.contains(&(ty, selector)));
            if !present.contains(&selector) && !is_given {
                self.given.extend(below.iter().map(|&ty| (ty, selector)));
                break;
            }
            wanted.name = names.intern_string(short_name(number));
        }
        names.intern_method(wanted)
    }
}

/// `a` to `z`, then `aa`, `ba` and so on. A minified file has these strings already.
fn short_name(mut number: usize) -> Vec<u8> {
    let mut name = Vec::new();
    loop {
        name.push(b'a' + (number % 26) as u8);
        let Some(rest) = (number / 26).checked_sub(1) else { return name };
        number = rest;
    }
}
