//! The order of classes and members, and the class data.

use std::fmt::Display;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::error::WriteError;
use super::indexes::Indexes;
use super::output::Output;
use crate::dex::bytes::Put;
use crate::dex::header::Section;
use crate::dex::id_table::Id;
use crate::dex::{Access, Class, Field, IdKind, Layout, Method, Named, Names};

/// A class with its members in the format's four lists, each by rising index.
pub struct SortedClass<'c, 'a> {
    pub class: &'c Class<'a>,
    pub static_fields: Vec<Member<'c, Field>>,
    instance_fields: Vec<Member<'c, Field>>,
    direct_methods: Vec<Member<'c, Method<'a>>>,
    virtual_methods: Vec<Member<'c, Method<'a>>>,
}

pub struct Member<'c, T> {
    pub index: u32,
    pub definition: &'c T,
}

impl<'c, 'a> SortedClass<'c, 'a> {
    pub fn fields(&self) -> impl Iterator<Item = &Member<'c, Field>> {
        self.static_fields.iter().chain(&self.instance_fields)
    }

    pub fn methods(&self) -> impl Iterator<Item = &Member<'c, Method<'a>>> {
        self.direct_methods.iter().chain(&self.virtual_methods)
    }
}

/// Keeps the order of the classes, except that a supertype moves before its first subtype.
pub fn sort<'c, 'a>(
    names: &Names<'_>,
    indexes: &Indexes,
    classes: &'c [Class<'a>],
) -> Result<Vec<SortedClass<'c, 'a>>, WriteError> {
    let sorted = supertypes_first(names, indexes, classes)?.into_par_iter().map(|class| {
        let fields = by_index(names, indexes, &class.fields, |field| field.id)?;
        let (static_fields, instance_fields) =
            fields.partition(|field| field.definition.access.contains(Access::STATIC));
        let methods = by_index(names, indexes, &class.methods, |method| method.id)?;
        let (direct_methods, virtual_methods) =
            methods.partition(|method| method.definition.is_direct(names));
        Ok(SortedClass { class, static_fields, instance_fields, direct_methods, virtual_methods })
    });
    // Collected twice, so that the error is the first and not the fastest.
    sorted.collect::<Vec<_>>().into_iter().collect()
}

fn supertypes_first<'c, 'a>(
    names: &Names<'_>,
    indexes: &Indexes,
    classes: &'c [Class<'a>],
) -> Result<Vec<&'c Class<'a>>, WriteError> {
    let mut waiting = vec![None; indexes.count(IdKind::Type)];
    for class in classes {
        if waiting[indexes.of(class.ty) as usize].replace(class).is_some() {
            return Err(duplicate(names.show(class.ty)));
        }
    }
    // A class is taken once, so even a cycle ends.
    let mut take = |ty| {
        let class: &Class<'a> = waiting[indexes.of(ty) as usize].take()?;
        Some((class, class.superclass.iter().chain(&class.interfaces)))
    };
    let mut sorted = Vec::with_capacity(classes.len());
    let mut path = Vec::new();
    for root in classes {
        path.extend(take(root.ty));
        while let Some((class, supertypes)) = path.last_mut() {
            if let Some(supertype) = supertypes.find_map(|&ty| take(ty)) {
                path.push(supertype);
            } else {
                sorted.push(*class);
                path.pop();
            }
        }
    }
    // No order suits a cycle, and this one would turn it further with each run.
    let mut is_defined_later = vec![false; waiting.len()];
    let has_cycle = sorted.iter().rev().any(|class| {
        is_defined_later[indexes.of(class.ty) as usize] = true;
        let mut supertypes = class.superclass.iter().chain(&class.interfaces);
        supertypes.any(|&ty| is_defined_later[indexes.of(ty) as usize])
    });
    Ok(if has_cycle { classes.iter().collect() } else { sorted })
}

fn by_index<'c, T, I: Id + Named>(
    names: &Names<'_>,
    indexes: &Indexes,
    definitions: &'c [T],
    id: fn(&T) -> I,
) -> Result<std::vec::IntoIter<Member<'c, T>>, WriteError> {
    let member = |definition| Member { index: indexes.of(id(definition)), definition };
    let mut members: Vec<_> = definitions.iter().map(member).collect();
    members.sort_by_key(|member| member.index);
    match members.windows(2).find(|pair| pair[0].index == pair[1].index) {
        Some(pair) => Err(duplicate(names.show(id(pair[0].definition)))),
        None => Ok(members.into_iter()),
    }
}

fn duplicate(name: impl Display) -> WriteError {
    WriteError::Duplicate(name.to_string())
}

/// Gives the offset of each class's data. `code_offsets` goes by method index.
pub fn write_data(
    out: &mut Output,
    classes: &[SortedClass<'_, '_>],
    layout: &Layout,
    code_offsets: &[u32],
) -> Vec<u32> {
    let mut write = |class: &SortedClass<'_, '_>| {
        if class.class.fields.is_empty() && class.class.methods.is_empty() {
            return 0;
        }
        let offset = out.begin(Section::ClassData);
        let out = &mut out.bytes;
        let fields = [&class.static_fields, &class.instance_fields];
        let methods = [&class.direct_methods, &class.virtual_methods];
        let counts = [fields.map(Vec::len), methods.map(Vec::len)];
        counts.as_flattened().iter().for_each(|&count| out.put_uleb(count as u32));
        for list in fields {
            put_members(out, list, |field| [field.definition.access.bits()]);
        }
        for list in methods {
            put_members(out, list, |it| {
                [it.definition.access.bits(), code_offsets[it.index as usize]]
            });
        }
        offset
    };
    let places: FxHashMap<_, _> = layout.class_data.iter().zip(0..).collect();
    let mut order: Vec<_> = (0..classes.len()).collect();
    order.sort_by_cached_key(|&it| places.get(&classes[it].class.ty).copied().unwrap_or(u32::MAX));
    let mut offsets = vec![0; classes.len()];
    order.into_iter().for_each(|it| offsets[it] = write(&classes[it]));
    offsets
}

fn put_members<T, const N: usize>(
    out: &mut Vec<u8>,
    members: &[Member<'_, T>],
    numbers: impl Fn(&Member<'_, T>) -> [u32; N],
) {
    let mut previous = 0;
    for member in members {
        out.put_uleb(member.index - previous);
        numbers(member).into_iter().for_each(|number| out.put_uleb(number));
        previous = member.index;
    }
}
