//! The one rewriter: adds, removes, merges, renames, moves, widens and retypes definitions, and keeps
//! all that refers to them true. That is code, annotations, static values, method handles, call
//! sites, and the records from which mappings and profiles are written.
//!
//! It checks what names alone can show. That a removed item has no use, that a moved member is still
//! accessible, and that a dropped argument needed no null check, is for the pass to prove.

mod additions;
mod calls;
mod changes;
mod checkpoint;
mod checks;
mod flags;
mod merging;
mod naming;
mod packages;
mod relatives;
mod removal;
mod renaming;
#[cfg(test)]
mod tests;

use super::keep::MARKER;
use super::{Definitions, Program};
use crate::dex::Renumbering;
pub use changes::{Changes, Refusal, Signature};
pub use naming::{Namer, short_name};

impl<'a> Program<'a> {
    /// Makes all the changes and links again, or none. Gives the new id for each old one, or else
    /// every objection.
    pub fn rewrite(&mut self, mut changes: Changes<'a>) -> Result<Renumbering, Vec<Refusal>> {
        let unless = |refusals: Vec<_>| if refusals.is_empty() { Ok(()) } else { Err(refusals) };
        let mut refusals = checks::removals(self, &changes);
        let is_of_input = |&item: &_| self.input_item(item).is_some();
        let alters_input = !changes.keeps_references() || changes.removed.iter().any(is_of_input);
        let mut new = Renumbering::default();
        if changes.keeps_references() {
            unless(refusals)?;
            if changes.removed.is_empty() && changes.added.is_empty() {
                return Ok(new);
            }
            removal::apply(self, &changes);
            additions::apply(self, &changes);
        } else {
            let types = renaming::substitute(&mut self.names, |ty| changes.replacement(ty));
            let definitions = Definitions::new(self);
            refusals.extend(checks::renames(&definitions, &changes));
            refusals.extend(relatives::check(&definitions, &changes, &types));
            refusals.extend(merging::check(&definitions, &changes, &types));
            refusals.extend(packages::check(&definitions, &changes, &types));
            unless(refusals)?;
            let targets = renaming::Targets::new(&definitions, &changes);
            let new_code = calls::rewrite(&definitions, &changes, &targets)?;
            merging::splice(self, &mut changes);
            renaming::relocate(self, &changes);
            removal::apply(self, &changes);
            additions::apply(self, &changes);
            new = renaming::apply(self, &changes, &targets, new_code);
        }
        if alters_input {
            self.note_removal();
        }
        self.refresh();
        Ok(new)
    }

    /// Records that the program has lost something that its input had.
    pub fn note_removal(&mut self) {
        self.is_restructured = true;
        if self.world.as_mut().is_some_and(|world| std::mem::take(&mut world.needs_marker)) {
            let marker = self.names.intern_string(MARKER);
            if let Some(first) = self.classes.first() {
                self.files[first.file].markers.push(marker);
            }
        }
    }
}
