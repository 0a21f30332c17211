//! What the queries need of one class, and the table of all of them.

use std::iter;

use cranelift_entity::SecondaryMap;

use crate::dex::{
    Access, Class, EncodedValue, FieldId, MethodId, Names, ProtoId, StringId, TypeId,
};

/// The classes that are known. Linking leaves out those in a cycle, so every walk up ends.
#[derive(Default)]
pub struct ClassTable {
    positions: SecondaryMap<TypeId, Option<u32>>,
    pub all: Vec<ClassSummary>,
}

impl ClassTable {
    pub fn position(&self, ty: TypeId) -> Option<usize> {
        self.positions[ty].map(|position| position as usize)
    }

    pub fn get(&self, ty: TypeId) -> Option<&ClassSummary> {
        self.position(ty).map(|position| &self.all[position])
    }

    pub fn get_mut(&mut self, ty: TypeId) -> Option<&mut ClassSummary> {
        self.position(ty).map(|position| &mut self.all[position])
    }

    /// Adds a class unless it is there already: the first on a class path wins.
    pub fn insert(&mut self, class: ClassSummary) {
        if self.positions[class.ty].is_none() {
            self.positions[class.ty] = Some(self.all.len() as u32);
            self.all.push(class);
        }
    }

    /// Makes a class unknown. Its summary stays in `all`, so that positions hold.
    pub fn forget(&mut self, ty: TypeId) {
        self.positions[ty] = None;
    }

    /// Leaves the library as it was before a program was linked against it.
    pub fn drop_program(&mut self) {
        self.all.retain(|class| class.origin != Origin::Program);
        self.positions.clear();
        for (position, class) in self.all.iter().enumerate() {
            self.positions[class.ty] = Some(position as u32);
        }
    }

    /// The class and then its superclasses, up to the first that is unknown.
    pub fn chain(&self, ty: TypeId) -> impl Iterator<Item = &ClassSummary> {
        iter::successors(self.get(ty), |class| self.get(class.superclass?))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    Program,
    /// One of the few library classes that every device has.
    Core,
    Library,
}

/// What initializing a class may do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Initializer {
    None,
    /// It runs code, but no program can tell when.
    Pure,
    /// Anything, and fail.
    SideEffecting,
}

pub struct ClassSummary {
    pub ty: TypeId,
    pub access: Access,
    pub origin: Origin,
    /// That of the file which defines it.
    pub module: u16,
    pub superclass: Option<TypeId>,
    pub interfaces: Box<[TypeId]>,
    /// For a core class, the direct supertypes that it has on every device.
    pub core_supertypes: Box<[TypeId]>,
    /// Whether interfaces and members may be missing here, as for a core class without a library.
    pub is_partial: bool,
    pub always_loads: bool,
    /// Linking adds what it inherits.
    pub initializer: Initializer,
    pub fields: Members<TypeId, FieldId>,
    pub methods: Members<ProtoId, MethodId>,
}

impl ClassSummary {
    pub fn new(names: &Names<'_>, class: &Class<'_>, origin: Origin) -> ClassSummary {
        let fields = Members::new(class.fields.iter().map(|field| {
            let named = names.field(field.id);
            Declaration { key: (named.name, named.ty), id: field.id, access: field.access }
        }));
        let methods = Members::new(class.methods.iter().map(|method| {
            let named = names.method(method.id);
            Declaration { key: (named.name, named.proto), id: method.id, access: method.access }
        }));
        let has_effects = origin == Origin::Library
            || resolves_value(class)
            || class.initializer(names).is_some();
        ClassSummary {
            ty: class.ty,
            access: class.access,
            origin,
            module: 0,
            superclass: class.superclass,
            interfaces: class.interfaces.as_slice().into(),
            core_supertypes: Box::default(),
            is_partial: false,
            always_loads: false,
            initializer: if has_effects { Initializer::SideEffecting } else { Initializer::None },
            fields,
            methods,
        }
    }

    /// Whether each device that has the class has it with these flags.
    pub fn is_as_declared(&self) -> bool {
        self.origin != Origin::Library || self.always_loads
    }

    pub fn is_interface(&self) -> bool {
        self.access.contains(Access::INTERFACE)
    }

    /// The direct supertypes.
    pub fn supertypes(&self) -> impl Iterator<Item = TypeId> {
        self.superclass.into_iter().chain(self.interfaces.iter().copied())
    }
}

/// Whether a static field starts with a value that has to be resolved, which may fail.
pub fn resolves_value(class: &Class<'_>) -> bool {
    use EncodedValue::{MethodHandle, MethodType, Type};
    class
        .fields
        .iter()
        .any(|it| matches!(it.value, Some(Type(_) | MethodType(_) | MethodHandle(_))))
}

/// The fields or the methods of a class, sorted for lookup by name and signature.
pub struct Members<Signature, Id>(Box<[Declaration<Signature, Id>]>);

pub struct Declaration<Signature, Id> {
    pub key: (StringId, Signature),
    pub id: Id,
    pub access: Access,
}

impl<Signature: Ord + Copy, Id> Members<Signature, Id> {
    fn new(members: impl Iterator<Item = Declaration<Signature, Id>>) -> Self {
        let mut members: Box<[_]> = members.collect();
        members.sort_unstable_by_key(|member| member.key);
        Members(members)
    }

    pub fn find(&self, key: (StringId, Signature)) -> Option<&Declaration<Signature, Id>> {
        self.0.binary_search_by_key(&key, |member| member.key).ok().map(|index| &self.0[index])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Declaration<Signature, Id>> {
        self.0.iter()
    }
}
