//! Annotation directories and sets.

use std::sync::Arc;

use smallvec::SmallVec;

use super::classes::ClassReader;
use super::error::{Fault, require_distinct};
use super::file::Table;
use super::values;
use crate::dex::bytes::u32_at;
use crate::dex::{Annotation, Annotations, Class};

impl<'a> ClassReader<'_, 'a> {
    /// Hands out the sets of the directory at `offset`. An entry for a member that the class does
    /// not define is dropped, since reflection cannot reach it.
    pub fn annotate(
        &mut self,
        class: &mut Class<'a>,
        from: usize,
        offset: u32,
    ) -> Result<(), Fault> {
        let mut cursor = self.file.follow(from, offset)?;
        class.annotations = self.set(cursor.at, cursor.u32()?)?;
        let counts = [cursor.u32()?, cursor.u32()?, cursor.u32()?];
        let [fields, methods, parameters] = counts.map(|it| Table::<8>::read(&mut cursor, it));
        self.file.charge(offset, &cursor)?;
        for (at, row) in fields?.iter() {
            if let Some(field) = position(&self.field_indexes, row) {
                class.fields[field].annotations = self.set(at + 4, u32_at(row, 4))?;
            }
        }
        for (at, row) in methods?.iter() {
            if let Some(method) = position(&self.method_indexes, row) {
                class.methods[method].annotations = self.set(at + 4, u32_at(row, 4))?;
            }
        }
        for (at, row) in parameters?.iter() {
            if let Some(method) = position(&self.method_indexes, row) {
                self.parameter_lists.push((u32_at(row, 4), class.methods[method].id));
                let sets = self.file.list::<4>(at + 4, u32_at(row, 4))?.iter();
                let sets = sets.map(|(at, row)| self.set(at, u32_at(row, 0)));
                class.methods[method].parameter_annotations = sets.collect::<Result<_, _>>()?;
            }
        }
        Ok(())
    }

    fn set(&mut self, from: usize, offset: u32) -> Result<Annotations, Fault> {
        if offset == 0 {
            return Ok(None);
        }
        if let Some(set) = self.sets.get(&offset) {
            return Ok(Some(set.clone()));
        }
        let entries = self.file.list::<4>(from, offset)?;
        // The writer lays the items out in this order, and sorts the set itself anew.
        let mut entries: SmallVec<[_; 4]> =
            entries.iter().map(|(at, row)| (u32_at(row, 0), at)).collect();
        entries.sort_unstable();
        let mut set = Vec::with_capacity(entries.len());
        for (item, at) in entries {
            set.push(values::annotation_item(&mut self.file, &self.ids, at, item)?);
        }
        let types = set.iter().map(|annotation| annotation.value.ty);
        require_distinct(types, offset as usize, "a set has two annotations of one type")?;
        let set = Arc::<[Annotation]>::from(set);
        self.sets.insert(offset, set.clone());
        Ok(Some(set))
    }
}

fn position(members: &[(u32, usize)], entry: &[u8; 8]) -> Option<usize> {
    let found = members.binary_search_by_key(&u32_at(entry, 0), |member| member.0);
    found.ok().map(|at| members[at].1)
}
