//! The program as its source names it, which is how rules see it, with indexes to search it by.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{Access, Annotations, Class, IdKind, TypeId};
use crate::mapping::{self, Mapping};
use crate::program::unseen::Unseen;
use crate::program::{Definitions, Item};

/// Dex marks a synchronized method with another flag than class files do.
const SYNCHRONIZED: Access = Access::from_bits_retain(0x20);
const DECLARED_SYNCHRONIZED: Access = Access::from_bits_retain(0x2_0000);

/// What has applied the rules to the input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Minifier {
    /// R8 in full mode.
    Full,
    /// ProGuard, or R8 in its compatibility mode.
    Compatible,
}

pub struct Source<'d, 'p, 'a> {
    pub definitions: &'d Definitions<'p, 'a>,
    pub is_shrunk: bool,
    pub minifier: Option<Minifier>,
    /// Sorted by name. The indexes below hold places in this list.
    pub classes: Vec<SourceClass>,
    type_names: Vec<String>,
    places: SecondaryMap<TypeId, Option<usize>>,
    /// By the name of each supertype.
    pub below: FxHashMap<String, Vec<usize>>,
    /// By the name of each member, and of each annotation on the class or a member.
    pub mentions: FxHashMap<String, Vec<usize>>,
    /// The classes that may have more supertypes than are known.
    pub open: Vec<usize>,
    /// The annotations that some class or member has.
    pub annotations: FxHashSet<String>,
}

pub struct SourceClass {
    pub name: String,
    /// The class of the dex. R8 may have put the members of several into one.
    pub ty: TypeId,
    pub is_renamed: bool,
    pub access: Access,
    pub annotations: Vec<TypeId>,
    /// Without the class itself.
    pub ancestors: Vec<TypeId>,
    pub(in crate::program) unseen: Unseen,
    pub members: Vec<SourceMember>,
}

pub struct SourceMember {
    pub item: Item,
    pub name: String,
    pub is_renamed: bool,
    pub access: Access,
    pub annotations: Vec<TypeId>,
    pub ty: String,
    pub parameters: Vec<String>,
}

impl<'d, 'p, 'a> Source<'d, 'p, 'a> {
    pub fn new(
        definitions: &'d Definitions<'p, 'a>,
        mapping: Option<&Mapping>,
        is_shrunk: bool,
        minifier: Option<Minifier>,
    ) -> Self {
        let names = &definitions.program.names;
        let descriptors = (0..names.count(IdKind::Type)).into_par_iter();
        let type_names = descriptors.map(|index| names.descriptor(TypeId::new(index))).map(|it| {
            mapping.map_or_else(|| mapping::java_name(it).into(), |mapping| mapping.source_type(it))
        });
        let mut source = Source {
            definitions,
            is_shrunk,
            minifier,
            classes: Vec::new(),
            type_names: type_names.map(|name| undesugared(&name).into_owned()).collect(),
            places: SecondaryMap::new(),
            below: FxHashMap::default(),
            mentions: FxHashMap::default(),
            open: Vec::new(),
            annotations: FxHashSet::default(),
        };
        let classes = definitions.classes.par_iter().flat_map_iter(|it| source.split(it, mapping));
        let mut classes: Vec<_> = classes.collect();
        classes.par_sort_by(|left, right| left.name.cmp(&right.name));
        classes.iter().enumerate().for_each(|(place, class)| source.index(place, class));
        source.classes = classes;
        source
    }

    pub fn name(&self, ty: TypeId) -> &str {
        &self.type_names[ty.index()]
    }

    pub fn class(&self, ty: TypeId) -> Option<&SourceClass> {
        self.places[ty].map(|place| &self.classes[place])
    }

    /// The classes whose name starts with `prefix`, or is exactly that.
    pub fn named(&self, prefix: &str, is_exact: bool) -> Range<usize> {
        let start = self.classes.partition_point(|it| it.name.as_str() < prefix);
        let fits = |name: &str| if is_exact { name == prefix } else { name.starts_with(prefix) };
        start..start + self.classes[start..].partition_point(|it| fits(&it.name))
    }

    /// The class, and one more for each other class that its members came from.
    fn split(&self, class: &Class<'_>, mapping: Option<&Mapping>) -> Vec<SourceClass> {
        let names = &self.definitions.program.names;
        let descriptor = names.descriptor(class.ty);
        let mapped = mapping.and_then(|mapping| mapping.class(descriptor));
        let own_name = self.name(class.ty);
        let mut groups = BTreeMap::from([(own_name, Vec::new())]);
        let fields = class
            .fields
            .iter()
            .map(|it| (Item::Field(it.id), it.access, types_of(&it.annotations)));
        let methods = class.methods.iter();
        // R8 takes the annotations of a method's parameters for the method's.
        let methods = methods.map(|it| {
            let sets = it.parameter_annotations.iter().chain([&it.annotations]);
            (Item::Method(it.id), it.access, sets.flat_map(types_of).collect())
        });
        for (item, mut access, annotations) in fields.chain(methods) {
            let (name, ty, proto) = match item {
                Item::Method(id) => {
                    let (name, proto) = self.definitions.selector(id);
                    (name, names.proto(proto).returns, Some(proto))
                }
                Item::Field(id) => (names.field(id).name, names.field(id).ty, None),
                Item::Class(_) => continue,
            };
            if access.contains(DECLARED_SYNCHRONIZED) {
                access |= SYNCHRONIZED;
            }
            let parameters = proto.iter().flat_map(|&it| &names.proto(it).params);
            let mut member = SourceMember {
                item,
                name: mapping::text(names.string(name)).into_owned(),
                is_renamed: false,
                access,
                annotations,
                ty: self.name(ty).to_owned(),
                parameters: parameters.map(|&it| self.name(it).to_owned()).collect(),
            };
            let entry = mapped.and_then(|mapped| {
                let shown = proto
                    .map_or_else(|| names.show(ty).to_string(), |it| names.show(it).to_string());
                mapped.member(names.string(name), shown.as_bytes())
            });
            let mut holder = own_name;
            if let Some(source) = entry.map(|it| it.source) {
                holder = source.class.unwrap_or(own_name);
                member.is_renamed = source.name != member.name;
                (member.name, member.ty) = (source.name.to_owned(), undesugared(source.ty).into());
                let parameters = source.parameters.unwrap_or("").split_terminator(',');
                member.parameters = parameters.map(|it| undesugared(it.trim()).into()).collect();
            }
            groups.entry(holder).or_default().push(member);
        }
        let ancestors = self.definitions.ancestors(class.ty);
        let dex_name = mapping::java_name(descriptor);
        let classes = groups.into_iter().map(|(name, members)| SourceClass {
            name: name.to_owned(),
            ty: class.ty,
            is_renamed: name != undesugared(&dex_name),
            access: class.access,
            annotations: types_of(&class.annotations),
            ancestors: ancestors[1..].to_vec(),
            unseen: self.definitions.unseen(&ancestors[1..]),
            members,
        });
        classes.collect()
    }

    fn index(&mut self, place: usize, class: &SourceClass) {
        let add = |index: &mut FxHashMap<String, Vec<usize>>, name: &str| match index.get_mut(name)
        {
            Some(places) if places.last() == Some(&place) => {}
            Some(places) => places.push(place),
            None => drop(index.insert(name.to_owned(), vec![place])),
        };
        let name = |ty: &TypeId| self.type_names[ty.index()].as_str();
        if class.name == name(&class.ty) {
            self.places[class.ty] = Some(place);
        }
        if class.unseen != Unseen::Nothing {
            self.open.push(place);
        }
        class.ancestors.iter().for_each(|ty| add(&mut self.below, name(ty)));
        class.members.iter().for_each(|member| add(&mut self.mentions, &member.name));
        let on_members = class.members.iter().flat_map(|member| &member.annotations);
        for annotation in class.annotations.iter().chain(on_members).map(name) {
            add(&mut self.mentions, annotation);
            if !self.annotations.contains(annotation) {
                self.annotations.insert(annotation.to_owned());
            }
        }
    }
}

/// Rules and seeds say `java.time.Instant` where desugared code has `j$.time.Instant`.
pub fn undesugared(name: &str) -> Cow<'_, str> {
    name.strip_prefix("j$.").map_or(name.into(), |rest| format!("java.{rest}").into())
}

fn types_of(annotations: &Annotations) -> Vec<TypeId> {
    annotations.iter().flat_map(|set| set.iter()).map(|it| it.value.ty).collect()
}
