//! Between exclusions, which use the source's names, and the definitions of the dex.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::source::{Source, SourceMember};
use crate::mapping::Mapping;
use crate::program::{Definitions, Item, Program};
use crate::rules::{Captures, Exclusion, Reading};

impl Program<'_> {
    /// The items that each exclusion covers.
    pub fn find_excluded(
        &self,
        exclusions: &[Exclusion],
        mapping: Option<&Mapping>,
    ) -> Vec<Vec<Item>> {
        let definitions = Definitions::new(self);
        let source = Source::new(&definitions, mapping, false, None);
        let items =
            |it: &Exclusion| it.readings.iter().flat_map(|it| covered(&source, it)).collect();
        exclusions.par_iter().map(items).collect()
    }

    /// The exclusion of each class, with those of its parts: first itself, and then its members.
    pub fn possible_exclusions(
        &self,
        mapping: Option<&Mapping>,
    ) -> IndexMap<String, IndexSet<String>> {
        let definitions = Definitions::new(self);
        let mut all = IndexMap::<_, IndexSet<_>>::new();
        for class in Source::new(&definitions, mapping, false, None).classes {
            let text =
                |it: &SourceMember| Exclusion::of_member(&class.name, &it.name, parameters(it));
            let parts = all.entry(Exclusion::of_class(&class.name)).or_default();
            parts.insert(Exclusion::of_class_itself(&class.name));
            parts.extend(class.members.iter().map(text));
        }
        all
    }
}

fn covered(source: &Source<'_, '_, '_>, reading: &Reading) -> Vec<Item> {
    let (prefix, is_exact) = reading.class.prefix(&Captures::default());
    let classes = source.classes[source.named(&prefix, is_exact)].iter();
    let mut items = Vec::new();
    for class in classes.filter(|class| reading.names_class(&class.name)) {
        items.extend(reading.covers_class().then_some(Item::Class(class.ty)));
        let is_covered = |it: &&SourceMember| reading.covers_member(&it.name, parameters(it));
        items.extend(class.members.iter().filter(is_covered).map(|member| member.item));
    }
    items
}

fn parameters(member: &SourceMember) -> Option<&[String]> {
    matches!(member.item, Item::Method(_)).then_some(&member.parameters)
}
