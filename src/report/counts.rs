//! Counting what a run has removed.

use super::Removed;
use crate::program::Program;

/// How many of the input's definitions a program still has, under whatever names.
pub struct Counts {
    classes: usize,
    methods: usize,
    fields: usize,
}

impl Counts {
    pub fn of(program: &Program<'_>) -> Counts {
        let classes = || program.classes.iter();
        let methods = classes().flat_map(|class| &class.methods);
        let fields = classes().flat_map(|class| &class.fields);
        Counts {
            classes: classes().filter_map(|class| program.input_class(class.ty)).count(),
            methods: methods.filter_map(|method| program.input_method(method.id)).count(),
            fields: fields.filter_map(|field| program.input_field(field.id)).count(),
        }
    }

    /// Counts what `program` has lost since these counts were taken.
    pub fn count_removed(&self, program: &Program<'_>, removed: &mut Removed) {
        let now = Counts::of(program);
        removed.classes = self.classes.saturating_sub(now.classes);
        removed.methods = self.methods.saturating_sub(now.methods);
        removed.fields = self.fields.saturating_sub(now.fields);
    }
}
