//! Which constructors end in a fence, and the call that replaces it where they are inlined.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{Access, Class, Field, FieldId, MethodId, MethodRef, Names, StringId, TypeId};

pub struct Fences {
    helper: MethodId,
    /// Each constructor that may go, and the final fields that it writes.
    pub constructors: FxHashMap<MethodId, Vec<FieldId>>,
    classes: FxHashSet<TypeId>,
}

impl Fences {
    pub fn new(
        names: &Names<'_>,
        helper: MethodId,
        constructors: FxHashMap<MethodId, Vec<FieldId>>,
    ) -> Fences {
        let classes = constructors.keys().map(|&it| names.method(it).class).collect();
        Fences { helper, constructors, classes }
    }

    /// Whether the method is a constructor that may go. One of a class whose fields have lost their
    /// flag looks as if it needed no fence, and may not unless it has been given one.
    pub fn admits(&self, names: &Names<'_>, method: MethodId) -> bool {
        let MethodRef { class, name, .. } = names.method(method);
        self.constructors.contains_key(&method)
            || (name == StringId::INIT && !self.classes.contains(&class))
    }

    /// What has to be called after the code of this constructor.
    pub fn of(&self, constructor: MethodId) -> Option<MethodId> {
        self.constructors.contains_key(&constructor).then_some(self.helper)
    }
}

/// The instance fields for whose sake ART ends the class's constructors in a fence.
pub fn finals(class: &Class<'_>) -> impl Iterator<Item = FieldId> {
    let is_final =
        |field: &&Field| field.access & (Access::FINAL | Access::STATIC) == Access::FINAL;
    class.fields.iter().filter(is_final).map(|field| field.id)
}
