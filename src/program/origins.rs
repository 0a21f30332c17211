//! Asks and tells the program where a definition or a line came from.

use std::ops::RangeInclusive;

use super::{Item, Program};
use crate::dex::{FieldId, Frames, MethodId, TypeId};

impl Program<'_> {
    /// Whether classes or members have been removed, added, renamed or moved. If so, a file of the
    /// input no longer fits the other files of the output.
    pub fn is_restructured(&self) -> bool {
        self.lineage.is_restructured
    }

    /// The input's name for a class that is defined now. `None` if Dexhone made the class.
    pub fn input_class(&self, class: TypeId) -> Option<TypeId> {
        self.lineage.classes.origin(class)
    }

    /// The input's name for a field that is defined now. `None` if Dexhone made the field.
    pub fn input_field(&self, field: FieldId) -> Option<FieldId> {
        self.lineage.fields.origin(field)
    }

    /// The input's name for a method that is defined now. `None` if Dexhone made the method.
    pub fn input_method(&self, method: MethodId) -> Option<MethodId> {
        self.lineage.methods.origin(method)
    }

    pub fn input_item(&self, item: Item) -> Option<Item> {
        match item {
            Item::Class(id) => self.input_class(id).map(Item::Class),
            Item::Field(id) => self.input_field(id).map(Item::Field),
            Item::Method(id) => self.input_method(id).map(Item::Method),
        }
    }

    /// Whether the input's mapping or a pass calls the method an outline, whose lines mean what each
    /// caller says they do.
    pub fn is_outline(&self, method: MethodId) -> bool {
        match self.input_method(method) {
            Some(input) => self.lineage.outlines.as_ref().is_some_and(|it| it.contains(&input)),
            None => self.lineage.new_outlines.contains(&method),
        }
    }

    /// Records that a helper is an outline.
    pub fn add_outline(&mut self, helper: MethodId) {
        self.lineage.new_outlines.insert(helper);
    }

    /// Whether this line of the present code of `method` also stands for the null check of a call
    /// that was inlined. A retracer makes up for that only in the top frame.
    pub fn checks_receiver_at(&self, method: MethodId, frames: &Frames, line: u32) -> bool {
        let is_listed = |method, line| {
            let ranges = self.lineage.null_checks.get(&method);
            ranges.is_some_and(|ranges| ranges.iter().any(|it| it.contains(&line)))
        };
        match frames.get(line) {
            Some(frame) => frame.checks_receiver || is_listed(frame.method, frame.line),
            None => self.input_method(method).is_some_and(|input| is_listed(input, line)),
        }
    }

    pub fn set_null_checks(&mut self, lines: Vec<(MethodId, Vec<RangeInclusive<u32>>)>) {
        self.lineage.null_checks = lines.into_iter().collect();
    }

    pub fn set_outlines(&mut self, methods: Vec<MethodId>) {
        self.lineage.outlines = Some(methods.into_iter().collect());
    }

    /// Whether [`Program::is_outline`] is sure of the input's methods, as it is with their mapping.
    pub fn knows_outlines(&self) -> bool {
        self.lineage.outlines.is_some()
    }
}

#[cfg(test)]
impl Program<'_> {
    pub fn set_lineage(
        &mut self,
        classes: Pairs<TypeId>,
        fields: Pairs<FieldId>,
        methods: Pairs<MethodId>,
    ) {
        self.lineage.classes.0.extend(classes);
        self.lineage.fields.0.extend(fields);
        self.lineage.methods.0.extend(methods);
    }
}

/// Pairs of a definition and its name in the input.
#[cfg(test)]
type Pairs<Id> = Vec<(Id, Option<Id>)>;
