//! Adding classes and methods that the input does not have.
//!
//! A pass declares them first, so that their callers can be generated and checked, and withdraws
//! those that turn out not to pay. Only what stays binds the files together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Program, declare};
use crate::dex::{Access, Method, MethodId, TypeId};

impl Program<'_> {
    /// Adds a static method for each id, as yet without code, and links again. `classes` lists the
    /// holders that are new, each with its file. The caller has seen to free names and to room.
    pub fn declare_helpers(&mut self, classes: &[(TypeId, usize)], methods: &[(MethodId, Access)]) {
        for &(ty, file) in classes {
            let access = Access::PUBLIC | Access::FINAL | Access::SYNTHETIC;
            self.files[file].classes.push(declare::class(ty, access));
            self.lineage.classes.add(ty);
        }
        let mut by_class = FxHashMap::<TypeId, Vec<_>>::default();
        for &(id, access) in methods {
            self.lineage.methods.add(id);
            // The flag takes a byte, and says nothing new of a method in a synthetic class.
            let mut access = access | Access::STATIC;
            access.set(Access::SYNTHETIC, self.input_class(self.names.method(id).class).is_some());
            by_class.entry(self.names.method(id).class).or_default().push(Method {
                id,
                access,
                code: None,
                annotations: None,
                parameter_annotations: Vec::new(),
            });
        }
        for class in self.files.iter_mut().flat_map(|file| &mut file.classes) {
            class.methods.extend(by_class.remove(&class.ty).unwrap_or_default());
        }
        self.refresh();
    }

    /// Removes the declared helpers that have been given no code, and the classes that were made
    /// for them alone.
    pub fn settle_helpers(&mut self, declared: &[MethodId]) {
        let declared: FxHashSet<MethodId> = declared.iter().copied().collect();
        let holders: FxHashSet<TypeId> =
            declared.iter().map(|&id| self.names.method(id).class).collect();
        let mut withdrawn = 0;
        for file in &mut self.files {
            file.classes.retain_mut(|class| {
                if !holders.contains(&class.ty) {
                    return true;
                }
                let is_unused =
                    |it: &mut Method<'_>| declared.contains(&it.id) && it.code.is_none();
                for method in class.methods.extract_if(.., is_unused) {
                    self.lineage.methods.forget(method.id);
                    withdrawn += 1;
                }
                let is_needless =
                    class.methods.is_empty() && self.lineage.classes.origin(class.ty).is_none();
                if is_needless {
                    self.lineage.classes.forget(class.ty);
                }
                !is_needless
            });
        }
        if withdrawn < declared.len() {
            self.mark_restructured();
        }
        if withdrawn > 0 {
            self.refresh();
        }
    }
}
