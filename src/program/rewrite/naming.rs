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
    method_names: FxHashMap<TypeId, FxHashSet<StringId>>,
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
        let name = free_name(names, taken);
        names.intern_field(FieldRef { class, name, ty })
    }

    /// The field under a name that is free in `home`, the class that is to take in its own.
    pub fn field_for(&mut self, names: &mut Names<'_>, field: FieldId, home: TypeId) -> FieldId {
        let old = names.field(field);
        let free = self.field(names, home, old.ty);
        names.intern_field(FieldRef { name: names.field(free).name, ..old })
    }

    /// As [`Namer::field_for`]. The method gets no overload, which would take a table of lines.
    pub fn method_for(
        &mut self,
        names: &mut Names<'_>,
        method: MethodId,
        home: TypeId,
    ) -> MethodId {
        let present = &self.present[&home];
        let taken = self
            .method_names
            .entry(home)
            .or_insert_with(|| present.iter().map(|it| it.0).collect());
        let name = free_name(names, taken);
        names.intern_method(MethodRef { name, ..names.method(method) })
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

fn free_name(names: &mut Names<'_>, taken: &mut FxHashSet<StringId>) -> StringId {
    let mut candidates = (0..).map(|number| names.intern_string(short_name(number)));
    candidates.find(|&name| taken.insert(name)).expect("there is no end of names")
}

/// `a` to `Z`, then `a0`, `b0` and so on. A file of R8's has these strings already.
pub fn short_name(index: usize) -> Vec<u8> {
    const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let first = LETTERS[index % LETTERS.len()];
    let round = (index / LETTERS.len()).checked_sub(1);
    [first].into_iter().chain(round.map(|it| it.to_string()).unwrap_or_default().bytes()).collect()
}
