//! Asks and tells the program where a definition or a line came from.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::{Item, Program, Traits};
use crate::dex::{FieldId, Frames, MethodId, TypeId};

/// By a method's name in the input, the lines for which the input's mapping rewrites the frames of
/// an exception.
pub type NullChecks = FxHashMap<MethodId, Vec<RangeInclusive<u32>>>;

impl Program<'_> {
    /// Whether classes or members have been removed, added, renamed or moved. If so, a file of the
    /// input no longer fits the other files of the output.
    pub fn is_restructured(&self) -> bool {
        self.is_restructured || self.registry.has_made_any()
    }

    /// The input's name for what is defined now. `None` if Dexhone made it.
    pub fn input_item(&self, item: Item) -> Option<Item> {
        self.registry.get(item).map_or(Some(item), |definition| definition.origin)
    }

    pub fn input_class(&self, class: TypeId) -> Option<TypeId> {
        if let Item::Class(id) = self.input_item(Item::Class(class))? { Some(id) } else { None }
    }

    pub fn input_field(&self, field: FieldId) -> Option<FieldId> {
        if let Item::Field(id) = self.input_item(Item::Field(field))? { Some(id) } else { None }
    }

    pub fn input_method(&self, method: MethodId) -> Option<MethodId> {
        if let Item::Method(id) = self.input_item(Item::Method(method))? { Some(id) } else { None }
    }

    /// Whether the input's mapping or a pass calls the method an outline.
    pub fn is_outline(&self, method: MethodId) -> bool {
        self.has(Item::Method(method), Traits::OUTLINE)
    }

    /// Whether [`Program::is_outline`] is sure of the input's methods, as it is with their mapping.
    pub fn knows_outlines(&self) -> bool {
        self.null_checks.is_some()
    }

    /// Takes what the input's mapping says of frames.
    pub fn set_special_frames(&mut self, outlines: Vec<MethodId>, null_checks: NullChecks) {
        self.add_traits(outlines.into_iter().map(Item::Method), Traits::OUTLINE);
        self.null_checks = Some(null_checks);
    }

    /// Whether this line of the present code of `method` also stands for the null check of a call
    /// that was inlined. A retracer makes up for that only in the top frame.
    pub fn checks_receiver_at(&self, method: MethodId, frames: &Frames, line: u32) -> bool {
        let is_listed = |method, line| {
            let ranges = self.null_checks.as_ref().and_then(|all| all.get(&method));
            ranges.is_some_and(|ranges| ranges.iter().any(|it| it.contains(&line)))
        };
        match frames.get(line) {
            Some(frame) => frame.checks_receiver || is_listed(frame.method, frame.line),
            None => self.input_method(method).is_some_and(|input| is_listed(input, line)),
        }
    }
}

#[cfg(test)]
impl Program<'_> {
    /// Takes pairs of a definition and its name in the input.
    pub fn set_origins(&mut self, origins: impl IntoIterator<Item = (Item, Option<Item>)>) {
        for (item, origin) in origins {
            self.registry.remove(item);
            self.registry.add(item, origin);
        }
    }
}
