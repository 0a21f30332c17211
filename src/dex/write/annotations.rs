//! The four sections of annotations. Each points into those before it, and shares equal items.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::classes::SortedClass;
use super::indexes::Indexes;
use super::output::Output;
use super::pool::{Item, Offsets, Pool};
use super::values::put_annotation;
use crate::dex::bytes::Put;
use crate::dex::header::Section;
use crate::dex::{Annotation, Annotations};

type Distinct<T> = IndexSet<T, FxBuildHasher>;

#[derive(Default)]
pub struct AnnotationSections {
    items: Pool,
    sets: Distinct<Vec<Item>>,
    set_lists: Distinct<Vec<Item>>,
    directories: Distinct<Directory>,
    /// The directory of each class.
    classes: Vec<Item>,
}

/// Members go by their index.
#[derive(PartialEq, Eq, Hash)]
struct Directory {
    class: Item,
    fields: Vec<(u32, Item)>,
    methods: Vec<(u32, Item)>,
    parameters: Vec<(u32, Item)>,
}

impl AnnotationSections {
    pub fn encode(indexes: &Indexes, classes: &[SortedClass<'_, '_>]) -> Self {
        let mut encoder = Encoder { indexes, sections: Self::default(), seen: Default::default() };
        encoder.sections.classes = classes.iter().map(|class| encoder.directory(class)).collect();
        encoder.sections
    }

    pub fn write_items(&self, out: &mut Output) -> Offsets {
        self.items.write(out, Section::Annotations)
    }

    /// Writes the other three sections, and gives the offset of each class's directory.
    pub fn write_directories(&self, out: &mut Output, items: &Offsets) -> Vec<u32> {
        let sets = write_lists(out, Section::AnnotationSets, &self.sets, items);
        let set_lists = write_lists(out, Section::AnnotationSetLists, &self.set_lists, &sets);
        let directories = Offsets::new(self.directories.iter().map(|directory| {
            let offset = out.begin(Section::AnnotationDirectories);
            let Directory { class, fields, methods, parameters } = directory;
            let tables = [(fields, &sets), (methods, &sets), (parameters, &set_lists)];
            out.bytes.put_u32(sets.of(*class));
            tables.iter().for_each(|(entries, _)| out.bytes.put_u32(entries.len() as u32));
            for (entries, offsets) in tables {
                for &(member, item) in entries {
                    out.bytes.put_u32(member);
                    out.bytes.put_u32(offsets.of(item));
                }
            }
            offset
        }));
        self.classes.iter().map(|&item| directories.of(item)).collect()
    }
}

fn write_lists(
    out: &mut Output,
    section: Section,
    lists: &Distinct<Vec<Item>>,
    targets: &Offsets,
) -> Offsets {
    Offsets::new(lists.iter().map(|list| {
        let offset = out.begin(section);
        out.bytes.put_u32(list.len() as u32);
        list.iter().for_each(|&item| out.bytes.put_u32(targets.of(item)));
        offset
    }))
}

struct Encoder<'i> {
    indexes: &'i Indexes,
    sections: AnnotationSections,
    /// The sets by their address, so that a shared one is encoded once.
    seen: FxHashMap<*const Annotation, Item>,
}

impl Encoder<'_> {
    fn directory(&mut self, class: &SortedClass<'_, '_>) -> Item {
        let (mut fields, mut methods, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        for method in class.methods() {
            methods.extend(self.set(&method.definition.annotations).map(|set| (method.index, set)));
            let sets = &method.definition.parameter_annotations;
            if !sets.is_empty() {
                let sets = sets.iter().map(|set| self.set(set).unwrap_or(Item::NONE)).collect();
                parameters.push((method.index, add(&mut self.sections.set_lists, sets)));
            }
        }
        for field in class.fields() {
            fields.extend(self.set(&field.definition.annotations).map(|set| (field.index, set)));
        }
        let class = self.set(&class.class.annotations);
        let mut tables = [&mut fields, &mut methods, &mut parameters];
        if class.is_none() && tables.iter().all(|table| table.is_empty()) {
            return Item::NONE;
        }
        tables.iter_mut().for_each(|table| table.sort_by_key(|entry| entry.0));
        let class = class.unwrap_or(Item::NONE);
        add(&mut self.sections.directories, Directory { class, fields, methods, parameters })
    }

    fn set(&mut self, set: &Annotations) -> Option<Item> {
        let set = set.as_ref()?;
        Some(*self.seen.entry(set.as_ptr()).or_insert_with(|| {
            let mut sorted: Vec<_> = set.iter().collect();
            sorted.sort_by_key(|annotation| self.indexes.of(annotation.value.ty));
            let items = sorted.into_iter().map(|annotation| {
                self.sections.items.add(|out| {
                    out.push(annotation.visibility);
                    put_annotation(out, self.indexes, &annotation.value);
                })
            });
            let items = items.collect();
            add(&mut self.sections.sets, items)
        }))
    }
}

fn add<T: Hash + Eq>(section: &mut Distinct<T>, item: T) -> Item {
    Item::nth(section.insert_full(item).0)
}
