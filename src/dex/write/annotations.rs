//! The four sections of annotations. Each points into those before it, and shares equal items.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::classes::SortedClass;
use super::indexes::Indexes;
use super::output::Output;
use super::pool::{Item, Offsets, Pool};
use super::values::put_annotation;
use crate::dex::bytes::Put;
use crate::dex::header::Section;
use crate::dex::{Annotation, Annotations, Layout};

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
    pub fn encode(indexes: &Indexes, classes: &[SortedClass<'_, '_>], layout: &Layout) -> Self {
        let mut encoder = Encoder { indexes, sections: Self::default(), seen: Default::default() };
        encoder.follow(layout, classes);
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
    /// Gives the first places to what the input had and the classes still have.
    fn follow(&mut self, layout: &Layout, classes: &[SortedClass<'_, '_>]) {
        let sets = classes.iter().flat_map(|sorted| sorted.class.annotation_sets());
        let in_use: FxHashSet<_> = sets.map(|set| set.as_ptr()).collect();
        for set in layout.annotation_sets.iter().filter(|set| in_use.contains(&set.as_ptr())) {
            self.set(set);
        }
        let methods = classes.iter().flat_map(|sorted| &sorted.class.methods);
        let lists: FxHashMap<_, _> = methods
            .filter(|method| !method.parameter_annotations.is_empty())
            .map(|method| (method.id, &method.parameter_annotations))
            .collect();
        for list in layout.parameter_annotations.iter().filter_map(|method| lists.get(method)) {
            self.set_list(list);
        }
    }

    fn directory(&mut self, class: &SortedClass<'_, '_>) -> Item {
        let (mut fields, mut methods, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        for method in class.methods() {
            methods.extend(
                method.definition.annotations.iter().map(|it| (method.index, self.set(it))),
            );
            let sets = &method.definition.parameter_annotations;
            if !sets.is_empty() {
                parameters.push((method.index, self.set_list(sets)));
            }
        }
        for field in class.fields() {
            fields
                .extend(field.definition.annotations.iter().map(|it| (field.index, self.set(it))));
        }
        let class = class.class.annotations.as_ref().map_or(Item::NONE, |set| self.set(set));
        let mut tables = [&mut fields, &mut methods, &mut parameters];
        if class == Item::NONE && tables.iter().all(|table| table.is_empty()) {
            return Item::NONE;
        }
        tables.iter_mut().for_each(|table| table.sort_by_key(|entry| entry.0));
        add(&mut self.sections.directories, Directory { class, fields, methods, parameters })
    }

    fn set_list(&mut self, sets: &[Annotations]) -> Item {
        let sets =
            sets.iter().map(|set| set.as_ref().map_or(Item::NONE, |set| self.set(set))).collect();
        add(&mut self.sections.set_lists, sets)
    }

    fn set(&mut self, set: &Arc<[Annotation]>) -> Item {
        *self.seen.entry(set.as_ptr()).or_insert_with(|| {
            let items = set.iter().map(|annotation| {
                let item = self.sections.items.add(|out| {
                    out.push(annotation.visibility);
                    put_annotation(out, self.indexes, &annotation.value);
                });
                (self.indexes.of(annotation.value.ty), item)
            });
            let mut items: SmallVec<[_; 4]> = items.collect();
            items.sort_by_key(|entry| entry.0);
            add(&mut self.sections.sets, items.iter().map(|entry| entry.1).collect())
        })
    }
}

fn add<T: Hash + Eq>(section: &mut Distinct<T>, item: T) -> Item {
    Item::nth(section.insert_full(item).0)
}
