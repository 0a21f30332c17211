//! The method names that R8 made up, which therefore override nothing in any library.

use rustc_hash::FxHashMap;

use crate::dex::StringId;
use crate::mapping::{Mapping, text};
use crate::program::Program;

/// A longer name may be a real one, such as the `run` that R8 has moved a lambda's body into.
const MAX_LENGTH: usize = 2;

/// The short names that every virtual method which has them had another name for in the source.
pub fn method_names(program: &Program<'_>, mapping: &Mapping) -> Vec<StringId> {
    let names = &program.names;
    let mut is_made_up = FxHashMap::<StringId, bool>::default();
    for class in program.classes.iter() {
        let mapped = mapping.class(names.descriptor(class.ty));
        for method in class.methods.iter().filter(|it| !it.is_direct(names)) {
            let id = names.method(method.id).name;
            let name = names.string(id);
            if name.len() <= MAX_LENGTH {
                let mut sources = mapped.into_iter().flat_map(|it| it.overloads(name)).peekable();
                *is_made_up.entry(id).or_insert(true) &=
                    sources.peek().is_some() && sources.all(|it| it.source.name != text(name));
            }
        }
    }
    is_made_up.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}
