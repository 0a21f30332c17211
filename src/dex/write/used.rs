//! Finds the ids that a file uses.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::dex::id_table::{Id, PerKind};
use crate::dex::{
    Class, Code, EncodedAnnotation, EncodedValue, FileInfo, IdKind, MethodHandle, Names,
};

/// A flag for each id of the program.
pub struct Used(PerKind<Vec<AtomicBool>>);

pub fn find(names: &Names<'_>, file: &FileInfo, classes: &[Class<'_>]) -> Used {
    let flags = |kind| (0..names.count(kind)).map(|_| AtomicBool::new(false)).collect();
    let used = Used(PerKind::from_fn(flags));
    file.markers.iter().for_each(|&marker| used.mark(marker));
    let in_code = |class: &Class<'_>| {
        for code in class.methods.iter().flat_map(|method| &method.code) {
            code.for_each_id(|kind, id| used.mark_raw(kind, id));
        }
    };
    rayon::join(|| used.declarations(classes), || classes.par_iter().for_each(in_code));
    used.close(names);
    used
}

impl Used {
    /// In the order of interning. That is sorted by input file, which leaves little to sort.
    pub fn ids<I: Id>(&self) -> impl Iterator<Item = I> {
        let flags = self.0[I::KIND].iter().enumerate();
        flags.filter(|(_, flag)| flag.load(Relaxed)).map(|(id, _)| I::new(id))
    }

    fn mark<I: Id>(&self, id: I) {
        self.mark_raw(I::KIND, id.index());
    }

    fn mark_raw(&self, kind: IdKind, id: usize) {
        // Most flags are set already, and a store would take their cache line from other cores.
        let flag = &self.0[kind][id];
        if !flag.load(Relaxed) {
            flag.store(true, Relaxed);
        }
    }

    /// Marks what is not in code items. Shared items are walked once.
    fn declarations(&self, classes: &[Class<'_>]) {
        let (mut sets, mut debug_items) = (FxHashSet::default(), FxHashSet::default());
        for class in classes {
            self.mark(class.ty);
            class.superclass.iter().chain(&class.interfaces).for_each(|&ty| self.mark(ty));
            class.source_file.into_iter().for_each(|name| self.mark(name));
            for set in class.annotation_sets().filter(|set| sets.insert(set.as_ptr())) {
                set.iter().for_each(|annotation| self.annotation(&annotation.value));
            }
            for field in &class.fields {
                self.mark(field.id);
                field.value.iter().for_each(|value| self.value(value));
            }
            for method in &class.methods {
                self.mark(method.id);
                if let Some(code @ Code { debug: Some(debug), .. }) = &method.code
                    && debug.has_locals
                    && (!debug.shared || debug_items.insert(debug.bytes.as_ptr()))
                {
                    code.for_each_debug_id(|kind, id| self.mark_raw(kind, id));
                }
            }
        }
    }

    fn annotation(&self, annotation: &EncodedAnnotation) {
        self.mark(annotation.ty);
        for (name, value) in &annotation.elements {
            self.mark(*name);
            self.value(value);
        }
    }

    fn value(&self, value: &EncodedValue) {
        use EncodedValue::*;
        match *value {
            MethodType(id) => self.mark(id),
            MethodHandle(id) => self.mark(id),
            String(id) => self.mark(id),
            Type(id) => self.mark(id),
            Field(id) | Enum(id) => self.mark(id),
            Method(id) => self.mark(id),
            Array(ref values) => values.iter().for_each(|value| self.value(value)),
            Annotation(ref annotation) => self.annotation(annotation),
            Byte(_) | Short(_) | Char(_) | Int(_) | Long(_) | Float(_) | Double(_) | Null
            | Boolean(_) => {}
        }
    }

    /// Marks the parts of the marked ids. Each kind is made only of those after it here.
    fn close(&self, names: &Names<'_>) {
        for site in self.ids().map(|id| names.call_site(id)) {
            self.mark(site.bootstrap);
            self.mark(site.name);
            self.mark(site.proto);
            site.arguments.iter().for_each(|value| self.value(value));
        }
        for handle in self.ids() {
            match names.method_handle(handle) {
                MethodHandle::Field { field, .. } => self.mark(field),
                MethodHandle::Method { method, .. } => self.mark(method),
            }
        }
        for method in self.ids().map(|id| names.method(id)) {
            self.mark(method.class);
            self.mark(method.name);
            self.mark(method.proto);
        }
        for field in self.ids().map(|id| names.field(id)) {
            self.mark(field.class);
            self.mark(field.name);
            self.mark(field.ty);
        }
        for id in self.ids() {
            self.mark(names.shorty(id));
            self.mark(names.proto(id).returns);
            names.proto(id).params.iter().for_each(|&ty| self.mark(ty));
        }
        self.ids().for_each(|ty| self.mark(names.descriptor_id(ty)));
    }
}
