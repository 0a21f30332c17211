//! Names for members that move or change their types, which clash with nothing.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{MethodId, MethodRef, Names, TypeId};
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
            below.iter().flat_map(|&it| definitions.ancestors(it)).collect();
        let relatives = relatives.into_iter().filter_map(|it| definitions.program.classes.get(it));
        self.present
            .insert(ty, relatives.flat_map(|it| it.methods.iter()).map(|it| it.key).collect());
        self.descendants.insert(ty, below);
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
