//! The interpreter's objects, and the world outside that sees and changes those that it can reach.
//!
//! The world numbers objects as it comes to see them, so a run that makes fewer objects, or makes
//! them later, looks the same to it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::dex::{Access, FieldId, TypeId};
use crate::ir::Kind;
use crate::program::Definitions;

/// A smaller reference is null or a token: an object of no known class, with nothing in it.
const FIRST_OBJECT: i64 = 100;
/// The object whose fields are all the static ones.
pub const STATICS: i64 = FIRST_OBJECT;

pub struct Heap<'h> {
    definitions: &'h Definitions<'h, 'h>,
    objects: Vec<Object>,
    /// In the order in which the world has met them.
    shared: Vec<i64>,
}

pub struct Object {
    pub class: TypeId,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy)]
pub struct Cell {
    /// `None` for an element.
    field: Option<FieldId>,
    ty: TypeId,
    pub bits: i64,
}

impl<'h> Heap<'h> {
    pub fn new(definitions: &'h Definitions<'h, 'h>) -> Self {
        let mut heap = Heap { definitions, objects: Vec::new(), shared: vec![STATICS] };
        let cells = heap.fields(definitions.classes.iter().map(|class| class.ty), Access::STATIC);
        heap.objects.push(Object { class: TypeId::OBJECT, cells });
        heap
    }

    /// `length` is for an array.
    pub fn allocate(&mut self, class: TypeId, length: usize) -> i64 {
        let cells = match self.definitions.program.names.component(class) {
            Some(ty) => vec![Cell { field: None, ty, bits: 0 }; length],
            None => self.fields(self.definitions.chain(class).map(|it| it.ty), Access::empty()),
        };
        self.objects.push(Object { class, cells });
        FIRST_OBJECT + self.objects.len() as i64 - 1
    }

    pub fn object(&mut self, reference: i64) -> Option<&mut Object> {
        self.objects.get_mut(usize::try_from(reference - FIRST_OBJECT).ok()?)
    }

    pub fn field(&mut self, reference: i64, field: FieldId) -> Option<&mut Cell> {
        let field = self.definitions.program.resolve_field(field)?.id;
        self.object(reference)?.cells.iter_mut().find(|cell| cell.field == Some(field))
    }

    pub fn element(&mut self, reference: i64, index: i64) -> Option<&mut Cell> {
        self.object(reference)?.cells.get_mut(usize::try_from(index).ok()?)
    }

    /// Hands a value to the world, and returns what the world calls it.
    pub fn show(&mut self, kind: Kind, bits: i64) -> i64 {
        if kind != Kind::Ref || bits < FIRST_OBJECT {
            return bits;
        }
        if !self.shared.contains(&bits) {
            self.shared.push(bits);
        }
        FIRST_OBJECT + self.shared.iter().position(|&it| it == bits).unwrap() as i64
    }

    /// A hash of all that the world can reach.
    pub fn digest(&mut self) -> u64 {
        let (mut digest, mut next) = (0, 0);
        while let Some(&reference) = self.shared.get(next) {
            next += 1;
            let object = self.object(reference).unwrap();
            digest = FxBuildHasher.hash_one((digest, object.class));
            for cell in object.cells.clone() {
                digest = FxBuildHasher.hash_one((digest, self.show(self.kind(cell.ty), cell.bits)));
            }
        }
        digest
    }

    /// The world changes some of what it can reach.
    pub fn disturb(&mut self, mut hash: u64) {
        for _ in 0..4 {
            hash = FxBuildHasher.hash_one(hash);
            let reference = self.shared[(hash >> 8) as usize % self.shared.len()];
            let cells = &self.object(reference).unwrap().cells;
            let index = (hash >> 24) as usize % cells.len().max(1);
            if let Some(&cell) = cells.get(index) {
                let (bits, definitions) = (self.invent(cell.ty, hash >> 16), self.definitions);
                self.object(reference).unwrap().cells[index].set(definitions, bits);
            }
        }
    }

    /// A value from the world. Mostly small numbers, so that branches go both ways, and references
    /// that are null at times.
    pub fn invent(&mut self, ty: TypeId, hash: u64) -> i64 {
        match self.kind(ty) {
            Kind::Ref if ty == TypeId::OBJECT => (hash % 30) as i64,
            Kind::Ref if hash.is_multiple_of(16) => 0,
            Kind::Ref => {
                let class = |&it: &i64| self.objects[(it - FIRST_OBJECT) as usize].class;
                let known: Vec<i64> =
                    self.shared.iter().filter(|it| class(it) == ty).copied().collect();
                let known = known.get((hash >> 8) as usize % 4).copied();
                let reference = known.unwrap_or_else(|| self.allocate(ty, 4));
                self.show(Kind::Ref, reference);
                reference
            }
            _ if !hash.is_multiple_of(4) => (hash >> 8) as i64 % 9 - 1,
            Kind::Long => hash as i64,
            _ => (hash as i32).into(),
        }
    }

    fn kind(&self, ty: TypeId) -> Kind {
        Kind::of(&self.definitions.program.names, ty).unwrap_or(Kind::Int)
    }

    fn fields(&self, classes: impl Iterator<Item = TypeId>, staticness: Access) -> Vec<Cell> {
        let fields = classes.flat_map(|ty| &self.definitions.class(ty).unwrap().fields);
        let fields = fields.filter(|field| field.access & Access::STATIC == staticness);
        let names = &self.definitions.program.names;
        fields.map(|it| Cell { field: Some(it.id), ty: names.field(it.id).ty, bits: 0 }).collect()
    }
}

impl Cell {
    pub fn set(&mut self, definitions: &Definitions<'_, '_>, bits: i64) {
        let is_byte = definitions.program.names.letter(self.ty) == b'B';
        self.bits = if is_byte { (bits as i8).into() } else { bits };
    }
}
