//! Class definitions and their members.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::class_data::{ClassData, Entry, List, require_class, require_own};
use super::error::{Fault, require};
use super::file::{File, resolve};
use super::seen::SeenCode;
use super::values;
use crate::dex::bytes::{Cursor, u16_at, u32_at};
use crate::dex::header::{NO_INDEX, Section};
use crate::dex::id_table::IdTable;
use crate::dex::{
    Access, Annotation, Class, EncodedValue, Field, Layout, Method, MethodId, Names, TypeId,
};

pub(super) fn read<'a>(
    names: &Names<'_>,
    file: File<'a>,
    ids: Arc<IdTable>,
) -> Result<(Vec<Class<'a>>, Layout), Fault> {
    let definitions = file.section(Section::ClassDefs)?;
    let mut reader = ClassReader {
        names,
        file,
        ids,
        code: SeenCode::default(),
        sets: FxHashMap::default(),
        parameter_lists: Vec::new(),
        class_data: Vec::new(),
        field_indexes: Vec::new(),
        method_indexes: Vec::new(),
    };
    let mut defined = FxHashSet::default();
    let mut classes = Vec::with_capacity(definitions.rows.len());
    for (at, row) in definitions.iter() {
        let class = reader.class(at, row)?;
        require(defined.insert(class.ty), at, "a duplicate class: the file defines it twice")?;
        classes.push(class);
    }
    reader.code.mark_shared(&mut classes);
    let layout = Layout {
        classes: classes.iter().map(|class| (class.ty, class.source_file)).collect(),
        file_size: reader.file.size(),
        class_data: by_offset(reader.class_data),
        annotation_sets: by_offset(reader.sets.into_iter().collect()),
        parameter_annotations: by_offset(reader.parameter_lists),
        code_order: None,
    };
    Ok((classes, layout))
}

fn by_offset<T>(mut items: Vec<(u32, T)>) -> Vec<T> {
    items.sort_by_key(|item| item.0);
    items.into_iter().map(|item| item.1).collect()
}

pub(super) struct ClassReader<'n, 'a> {
    names: &'n Names<'n>,
    pub file: File<'a>,
    pub ids: Arc<IdTable>,
    pub code: SeenCode<'a>,
    /// The offsets of the annotation sets, lists of parameter annotations and class data so far.
    pub sets: FxHashMap<u32, Arc<[Annotation]>>,
    pub parameter_lists: Vec<(u32, MethodId)>,
    class_data: Vec<(u32, TypeId)>,
    /// The file's index and the position in the class of each member of the current class, sorted.
    pub field_indexes: Vec<(u32, usize)>,
    pub method_indexes: Vec<(u32, usize)>,
}

impl<'a> ClassReader<'_, 'a> {
    fn class(&mut self, at: usize, row: &[u8; 32]) -> Result<Class<'a>, Fault> {
        let [ty, access, superclass, interfaces, source_file, annotations, data, values] =
            std::array::from_fn(|index| u32_at(row, 4 * index));
        let present = |index: u32| Some(index).filter(|&index| index != NO_INDEX);
        let interfaces = self.file.type_list(at + 12, interfaces)?.iter();
        let interfaces = interfaces.map(|(at, row)| self.class_type(at, u16_at(row, 0).into()));
        let mut class = Class {
            file: 0,
            ty: self.class_type(at, ty)?,
            access: Access::from_bits_retain(access),
            superclass: present(superclass).map(|it| self.class_type(at + 8, it)).transpose()?,
            interfaces: interfaces.collect::<Result<_, _>>()?,
            source_file: present(source_file)
                .map(|it| resolve(&self.ids, at + 16, it))
                .transpose()?,
            annotations: None,
            fields: Vec::new(),
            methods: Vec::new(),
        };
        self.field_indexes.clear();
        self.method_indexes.clear();
        if data != 0 {
            self.class_data.push((data, class.ty));
            self.members(&mut class, self.file.follow(at + 24, data)?)?;
        }
        if values != 0 {
            self.static_values(&mut class, at + 28, values)?;
        }
        if annotations != 0 {
            self.annotate(&mut class, at + 20, annotations)?;
        }
        Ok(class)
    }

    fn class_type(&self, at: usize, index: u32) -> Result<TypeId, Fault> {
        let ty = resolve(&self.ids, at, index)?;
        require_class(at, self.names.letter(ty))?;
        Ok(ty)
    }

    fn members(&mut self, class: &mut Class<'a>, cursor: Cursor<'a>) -> Result<(), Fault> {
        const MISPLACED: &str = "a member's flags do not match the list that it is in";
        let (start, mut data) = (cursor.at, ClassData::new(cursor)?);
        let [statics, instance, direct, virtuals] = data.counts;
        let capacity = |a: u32, b: u32| a.saturating_add(b).min(1024) as usize;
        class.fields.reserve_exact(capacity(statics, instance));
        class.methods.reserve_exact(capacity(direct, virtuals));

        while let Some(Entry { at, list, index, access, code_offset }) = data.read()? {
            if list.has_fields() {
                let id = resolve(&self.ids, at, index)?;
                require_own(at, class.ty, self.names.field(id).class)?;
                require(
                    access.contains(Access::STATIC) == (list == List::StaticFields),
                    at,
                    MISPLACED,
                )?;
                self.field_indexes.push((index, class.fields.len()));
                class.fields.push(Field::declared(id, access));
                continue;
            }
            let id = resolve(&self.ids, at, index)?;
            require_own(at, class.ty, self.names.method(id).class)?;
            let needs_code = !access.intersects(Access::ABSTRACT | Access::NATIVE);
            require(
                needs_code == (code_offset != 0),
                at,
                "a method's flags and its code disagree",
            )?;
            let code = needs_code.then(|| self.code(at, code_offset)).transpose()?;
            let parameter_annotations = Vec::new();
            let method = Method { id, access, code, annotations: None, parameter_annotations };
            require(method.is_direct(self.names) == (list == List::DirectMethods), at, MISPLACED)?;
            self.method_indexes.push((index, class.methods.len()));
            class.methods.push(method);
        }
        for indexes in [&mut self.field_indexes, &mut self.method_indexes] {
            indexes.sort();
            let are_distinct = indexes.is_sorted_by(|left, right| left.0 < right.0);
            require(are_distinct, start, "a class defines a member twice")?;
        }
        self.file.charge(start as u32, &data.cursor)
    }

    fn static_values(
        &mut self,
        class: &mut Class<'a>,
        at: usize,
        offset: u32,
    ) -> Result<(), Fault> {
        const MISMATCH: &str = "the static values do not match the static fields";
        let values = values::array_item(&mut self.file, &self.ids, at, offset)?;
        require(values.len() <= class.fields.len(), offset as usize, MISMATCH)?;
        for (field, value) in class.fields.iter_mut().zip(values) {
            let letter = self.names.letter(self.names.field(field.id).ty);
            let fits = match EncodedValue::zero(letter) {
                EncodedValue::Null => !value.is_primitive(),
                zero => std::mem::discriminant(&zero) == std::mem::discriminant(&value),
            };
            require(fits && field.access.contains(Access::STATIC), offset as usize, MISMATCH)?;
            field.value = Some(value);
        }
        Ok(())
    }
}
