//! The id sections of all files, interned into one table each.
//!
//! Equal ids mean equal names, across files. Ids follow the order of interning, which is serial and
//! so the same on every run. That order never reaches the output: the writer sorts by content.

use std::borrow::Cow;
use std::fmt;
use std::hash::Hash;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{EncodedValue, IdKind, Storage};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

ids! {
    StringId "string"
    TypeId "type"
    ProtoId "proto"
    /// A reference to a field, which may resolve to a field of another class.
    FieldId "field"
    /// A reference to a method, which may resolve to a method of another class.
    MethodId "method"
    MethodHandleId "handle"
    /// Never interned: equal call sites still link apart.
    CallSiteId "call_site"
}

macro_rules! well_known_types {
    ($($name:ident $descriptor:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum WellKnown { $($name),* }
        impl TypeId { $(pub const $name: TypeId = TypeId(WellKnown::$name as u32);)* }
        const WELL_KNOWN: &[&str] = &[$($descriptor),*];
    };
}

well_known_types! {
    OBJECT "Ljava/lang/Object;"
    STRING "Ljava/lang/String;"
    CLASS "Ljava/lang/Class;"
    THROWABLE "Ljava/lang/Throwable;"
    CLONEABLE "Ljava/lang/Cloneable;"
    SERIALIZABLE "Ljava/io/Serializable;"
    METHOD_HANDLE "Ljava/lang/invoke/MethodHandle;"
    METHOD_TYPE "Ljava/lang/invoke/MethodType;"
    STRING_BUILDER "Ljava/lang/StringBuilder;"
    STRINGS "[Ljava/lang/String;"
}

impl StringId {
    pub const INIT: StringId = StringId(0);
    pub const CLINIT: StringId = StringId(1);
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Proto {
    pub returns: TypeId,
    pub params: Box<[TypeId]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct FieldRef {
    pub class: TypeId,
    pub name: StringId,
    pub ty: TypeId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MethodRef {
    pub class: TypeId,
    pub name: StringId,
    pub proto: ProtoId,
}

/// `kind` is the format's code: 0 to 3 access a field, 4 to 8 call a method.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum MethodHandle {
    Field { kind: u16, field: FieldId },
    Method { kind: u16, method: MethodId },
}

impl MethodHandle {
    /// The name of each kind, as smali writes it.
    pub(super) const KINDS: [&str; 9] = [
        "static-put",
        "static-get",
        "instance-put",
        "instance-get",
        "invoke-static",
        "invoke-instance",
        "invoke-constructor",
        "invoke-direct",
        "invoke-interface",
    ];
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct CallSite {
    pub bootstrap: MethodHandleId,
    pub name: StringId,
    pub proto: ProtoId,
    pub arguments: Vec<EncodedValue>,
}

/// What is asked of a type too often to read its descriptor each time.
#[derive(Clone, Copy)]
struct TypeShape {
    first: u8,
    is_java: bool,
    component: Option<TypeId>,
}

type Table<T> = IndexSet<T, FxBuildHasher>;

/// Every name of a program. Strings are MUTF-8 bytes, borrowed from the input where they can be.
pub struct Names<'a> {
    strings: Table<Cow<'a, [u8]>>,
    types: Table<StringId>,
    shapes: PrimaryMap<TypeId, TypeShape>,
    protos: Table<Proto>,
    shorties: PrimaryMap<ProtoId, StringId>,
    fields: Table<FieldRef>,
    methods: Table<MethodRef>,
    method_handles: Table<MethodHandle>,
    call_sites: PrimaryMap<CallSiteId, CallSite>,
}

impl Default for Names<'_> {
    fn default() -> Self {
        let mut names = Names {
            strings: Table::default(),
            types: Table::default(),
            shapes: PrimaryMap::new(),
            protos: Table::default(),
            shorties: PrimaryMap::new(),
            fields: Table::default(),
            methods: Table::default(),
            method_handles: Table::default(),
            call_sites: PrimaryMap::new(),
        };
        names.intern_string(&b"<init>"[..]);
        names.intern_string(&b"<clinit>"[..]);
        for descriptor in WELL_KNOWN {
            names.intern_descriptor(descriptor.as_bytes());
        }
        names
    }
}

fn intern<Id: EntityRef, T: Hash + Eq>(table: &mut Table<T>, item: T) -> Id {
    Id::new(table.insert_full(item).0)
}

/// Whether the bytes name `void`, a primitive, a class, or an array of up to 255 dimensions.
pub fn is_descriptor(bytes: &[u8]) -> bool {
    let dimensions = bytes.iter().take_while(|&&byte| byte == b'[').count();
    let is_element = match &bytes[dimensions..] {
        b"V" => dimensions == 0,
        [letter] => b"ZBSCIJFD".contains(letter),
        [b'L', name @ .., b';'] => name.split(|&byte| byte == b'/').all(|part| {
            !part.is_empty() && !part.iter().any(|byte| matches!(byte, b'.' | b';' | b'['))
        }),
        _ => false,
    };
    is_element && dimensions <= 255
}

impl<'a> Names<'a> {
    /// Makes room for so many more ids of each kind.
    pub(super) fn reserve(&mut self, count: impl Fn(IdKind) -> usize) {
        self.strings.reserve(count(IdKind::String));
        self.types.reserve(count(IdKind::Type));
        self.protos.reserve(count(IdKind::Proto));
        self.fields.reserve(count(IdKind::Field));
        self.methods.reserve(count(IdKind::Method));
    }

    /// How many ids of a kind there are, which sizes a table that they index.
    pub fn count(&self, kind: IdKind) -> usize {
        match kind {
            IdKind::String => self.strings.len(),
            IdKind::Type => self.types.len(),
            IdKind::Proto => self.protos.len(),
            IdKind::Field => self.fields.len(),
            IdKind::Method => self.methods.len(),
            IdKind::CallSite => self.call_sites.len(),
            IdKind::MethodHandle => self.method_handles.len(),
        }
    }

    pub fn intern_string(&mut self, bytes: impl Into<Cow<'a, [u8]>>) -> StringId {
        intern(&mut self.strings, bytes.into())
    }

    /// Interns a type and, for an array, its components, so that code can ask for those without
    /// changing the table. The descriptor must be valid, which bounds the recursion at 255.
    pub fn intern_type(&mut self, descriptor: StringId) -> TypeId {
        if let Some(index) = self.types.get_index_of(&descriptor) {
            return TypeId::new(index);
        }
        let bytes = &self.strings[descriptor.index()];
        let first = bytes.first().copied().unwrap_or(0);
        let is_java = bytes.starts_with(b"Ljava/");
        let component = (first == b'[').then(|| match bytes {
            Cow::Borrowed(bytes) => Cow::Borrowed(&bytes[1..]),
            Cow::Owned(bytes) => Cow::Owned(bytes[1..].to_vec()),
        });
        let component = component.map(|bytes| self.intern_descriptor(bytes));
        self.types.insert(descriptor);
        self.shapes.push(TypeShape { first, is_java, component })
    }

    pub fn intern_descriptor(&mut self, descriptor: impl Into<Cow<'a, [u8]>>) -> TypeId {
        let descriptor = self.intern_string(descriptor);
        self.intern_type(descriptor)
    }

    pub fn intern_proto(&mut self, proto: Proto) -> ProtoId {
        let id = intern(&mut self.protos, proto);
        if !self.shorties.is_valid(id) {
            let Proto { returns, params } = self.proto(id);
            let letters = [returns].into_iter().chain(params).map(|&ty| self.letter(ty));
            let shorty: Vec<u8> = letters.map(|it| if it == b'[' { b'L' } else { it }).collect();
            let shorty = self.intern_string(shorty);
            self.shorties.push(shorty);
        }
        id
    }

    pub fn intern_field(&mut self, field: FieldRef) -> FieldId {
        intern(&mut self.fields, field)
    }

    pub fn intern_method(&mut self, method: MethodRef) -> MethodId {
        intern(&mut self.methods, method)
    }

    /// A method by its descriptors and its name, all in ASCII.
    pub fn intern_call(
        &mut self,
        class: &str,
        name: &str,
        params: &[&str],
        returns: &str,
    ) -> MethodId {
        let mut ty = |descriptor: &str| self.intern_descriptor(descriptor.as_bytes().to_vec());
        let (class, returns) = (ty(class), ty(returns));
        let params = params.iter().copied().map(ty).collect();
        let proto = self.intern_proto(Proto { returns, params });
        let name = self.intern_string(name.as_bytes().to_vec());
        self.intern_method(MethodRef { class, name, proto })
    }

    pub fn intern_method_handle(&mut self, handle: MethodHandle) -> MethodHandleId {
        intern(&mut self.method_handles, handle)
    }

    pub fn add_call_site(&mut self, call_site: CallSite) -> CallSiteId {
        self.call_sites.push(call_site)
    }

    pub fn find_string(&self, bytes: &[u8]) -> Option<StringId> {
        self.strings.get_index_of(bytes).map(StringId::new)
    }

    pub fn find_type(&self, descriptor: &[u8]) -> Option<TypeId> {
        self.types.get_index_of(&self.find_string(descriptor)?).map(TypeId::new)
    }

    pub fn string(&self, id: StringId) -> &[u8] {
        &self.strings[id.index()]
    }

    pub fn descriptor_id(&self, ty: TypeId) -> StringId {
        self.types[ty.index()]
    }

    pub fn descriptor(&self, ty: TypeId) -> &[u8] {
        self.string(self.descriptor_id(ty))
    }

    /// The first byte of the descriptor: a primitive's letter, `L` or `[`.
    pub fn letter(&self, ty: TypeId) -> u8 {
        self.shapes[ty].first
    }

    /// Whether the type is a class of `java` or a package below it.
    pub fn is_java(&self, ty: TypeId) -> bool {
        self.shapes[ty].is_java
    }

    /// How a value of the type is loaded and stored. `None` for `void`.
    pub fn storage(&self, ty: TypeId) -> Option<Storage> {
        Storage::of(self.letter(ty))
    }

    /// The type of an array's elements. `None` for any other type.
    pub fn component(&self, ty: TypeId) -> Option<TypeId> {
        self.shapes[ty].component
    }

    pub fn proto(&self, id: ProtoId) -> &Proto {
        &self.protos[id.index()]
    }

    /// A letter for the return type and for each parameter, with `L` for every reference.
    pub fn shorty(&self, id: ProtoId) -> StringId {
        self.shorties[id]
    }

    pub fn field(&self, id: FieldId) -> FieldRef {
        self.fields[id.index()]
    }

    pub fn method(&self, id: MethodId) -> MethodRef {
        self.methods[id.index()]
    }

    /// Without the receiver, and with a wide parameter counted once.
    pub fn parameter_count(&self, method: MethodId) -> usize {
        self.proto(self.method(method).proto).params.len()
    }

    pub fn method_handle(&self, id: MethodHandleId) -> MethodHandle {
        self.method_handles[id.index()]
    }

    pub fn call_site(&self, id: CallSiteId) -> &CallSite {
        &self.call_sites[id]
    }

    /// The name as smali writes it, such as `La/B;->run(I)V`.
    pub fn show<Id: Named>(&self, id: Id) -> impl fmt::Display {
        fmt::from_fn(move |f| id.write(self, f))
    }
}

/// An id that has a name for people to read.
pub trait Named: Copy {
    fn write(self, names: &Names<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

impl Named for StringId {
    fn write(self, names: &Names<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(names.string(self)))
    }
}

impl Named for TypeId {
    fn write(self, names: &Names<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        names.descriptor_id(self).write(names, f)
    }
}

impl Named for ProtoId {
    fn write(self, names: &Names<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let proto = names.proto(self);
        f.write_str("(")?;
        proto.params.iter().try_for_each(|param| param.write(names, f))?;
        write!(f, "){}", names.show(proto.returns))
    }
}

impl Named for FieldId {
    fn write(self, names: &Names<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let FieldRef { class, name, ty } = names.field(self);
        write!(f, "{}->{}:{}", names.show(class), names.show(name), names.show(ty))
    }
}

impl Named for MethodId {
    fn write(self, names: &Names<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let MethodRef { class, name, proto } = names.method(self);
        write!(f, "{}->{}{}", names.show(class), names.show(name), names.show(proto))
    }
}

impl Named for MethodHandleId {
    fn write(self, names: &Names<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |kind| MethodHandle::KINDS[usize::from(kind)];
        match names.method_handle(self) {
            MethodHandle::Field { kind, field } => {
                write!(f, "{}@{}", name(kind), names.show(field))
            }
            MethodHandle::Method { kind, method } => {
                write!(f, "{}@{}", name(kind), names.show(method))
            }
        }
    }
}
