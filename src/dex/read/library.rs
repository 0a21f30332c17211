//! A file of a library, of which only some classes matter, and of those only the declarations.

use super::class_data::{ClassData, Entry, require_class, require_own};
use super::error::{Fault, ReadError};
use super::file::{File, Table};
use super::ids::IdSections;
use crate::dex::bytes::{u16_at, u32_at};
use crate::dex::header::{NO_INDEX, Section};
use crate::dex::{Access, Class, Field, Method, Names};

/// It may come from a device's boot class path, whose hidden API flags [`read`](super::read)
/// refuses because the writer would lose them.
pub struct LibraryFile<'a> {
    /// What its errors call it.
    position: usize,
    ids: IdSections<'a>,
    definitions: Table<'a, 32>,
}

impl<'a> LibraryFile<'a> {
    /// Checks the ids, and interns none.
    pub fn open(position: usize, bytes: &'a [u8]) -> Result<Self, ReadError> {
        let open = || {
            let ids = IdSections::check(File::open(bytes)?)?;
            Ok(LibraryFile { position, definitions: ids.file.section(Section::ClassDefs)?, ids })
        };
        open().map_err(|fault: Fault| fault.in_file(position))
    }

    /// That of each class, in the file's order.
    pub fn descriptors(&self) -> Result<Vec<&'a [u8]>, ReadError> {
        let all = self.definitions.iter().map(|(at, row)| self.class_name(at, u32_at(row, 0)));
        all.collect::<Result<_, _>>().map_err(|fault| fault.in_file(self.position))
    }

    /// The class at this place in that order, without code, values and annotations.
    pub fn class(&mut self, names: &mut Names<'a>, place: usize) -> Result<Class<'a>, ReadError> {
        let (at, row) = self.definitions.row(place);
        self.declare(names, at, row).map_err(|fault| fault.in_file(self.position))
    }

    fn declare(
        &mut self,
        names: &mut Names<'a>,
        at: usize,
        row: &[u8; 32],
    ) -> Result<Class<'a>, Fault> {
        let [ty, access, superclass, interfaces, _, _, data, _] =
            std::array::from_fn(|index| u32_at(row, 4 * index));
        let interfaces = self.ids.file.type_list(at + 12, interfaces)?.iter();
        let mut class_type =
            |at, index| self.class_name(at, index).map(|name| names.intern_descriptor(name));
        let mut class = Class {
            file: 0,
            ty: class_type(at, ty)?,
            access: Access::from_bits_retain(access),
            superclass: (superclass != NO_INDEX)
                .then(|| class_type(at + 8, superclass))
                .transpose()?,
            interfaces: interfaces
                .map(|(at, row)| class_type(at, u16_at(row, 0).into()))
                .collect::<Result<_, _>>()?,
            source_file: None,
            annotations: None,
            fields: Vec::new(),
            methods: Vec::new(),
        };
        if data != 0 {
            self.members(names, &mut class, at + 24, data)?;
        }
        Ok(class)
    }

    fn members(
        &mut self,
        names: &mut Names<'a>,
        class: &mut Class<'a>,
        from: usize,
        offset: u32,
    ) -> Result<(), Fault> {
        let mut data = ClassData::new(self.ids.file.follow(from, offset)?)?;
        while let Some(Entry { at, list, index, access, .. }) = data.read()? {
            if list.has_fields() {
                let id = self.ids.intern_field(names, at, index)?;
                require_own(at, class.ty, names.field(id).class)?;
                class.fields.push(Field::declared(id, access));
            } else {
                let id = self.ids.intern_method(names, at, index)?;
                require_own(at, class.ty, names.method(id).class)?;
                let (code, annotations, parameter_annotations) = Default::default();
                class.methods.push(Method { id, access, code, annotations, parameter_annotations });
            }
        }
        self.ids.file.charge(offset, &data.cursor)
    }

    fn class_name(&self, at: usize, index: u32) -> Result<&'a [u8], Fault> {
        let descriptor = self.ids.descriptor(at, index)?;
        require_class(at, descriptor[0])?;
        Ok(descriptor)
    }
}
