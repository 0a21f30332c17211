//! Classes and their members, as a dex file declares them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Code, FieldId, MethodHandleId, MethodId, Names, ProtoId, StringId, TypeId};

/// The content of one dex file.
#[derive(Clone, Debug)]
pub struct DexFile<'a> {
    pub info: FileInfo,
    pub classes: Vec<Class<'a>>,
}

/// All that a dex file has but for its classes.
#[derive(Clone, Debug)]
pub struct FileInfo {
    /// 35 to 39.
    pub version: u8,
    /// The strings that D8 and R8 leave to describe the build, which nothing refers to.
    pub markers: Vec<StringId>,
    pub layout: Layout,
}

impl FileInfo {
    pub fn new(version: u8, markers: Vec<StringId>) -> FileInfo {
        FileInfo { version, markers, layout: Layout::default() }
    }

    /// The classes that the file had when it was read, with the names of their source files.
    pub fn classes_as_read(&self) -> &[(TypeId, Option<StringId>)] {
        &self.layout.classes
    }
}

/// The order of the input's items, where it does not follow from their content: D8 takes it from
/// the class files. Another order may deflate worse. What is not listed goes last.
#[derive(Clone, Default, Debug)]
pub struct Layout {
    pub(super) file_size: usize,
    pub(super) classes: Vec<(TypeId, Option<StringId>)>,
    pub(super) class_data: Vec<TypeId>,
    pub(super) annotation_sets: Vec<Arc<[Annotation]>>,
    pub(super) parameter_annotations: Vec<MethodId>,
    /// `None` keeps the code in the input's order.
    pub(super) code_order: Option<CodeOrder>,
}

/// How to bring similar code together.
#[derive(Clone, Debug)]
pub struct CodeOrder {
    /// Code goes in parts by rising number, and then all the rest.
    pub parts: FxHashMap<MethodId, u8>,
    /// Whether to compare whole items, which takes far longer than to sort them.
    pub clusters: bool,
}

impl Layout {
    pub fn order_code(&mut self, order: CodeOrder) {
        self.code_order = Some(order);
    }
}

#[derive(Clone, Debug)]
pub struct Class<'a> {
    pub ty: TypeId,
    /// In a program: the input that had it, or that a pass has chosen. It goes there if it fits.
    pub file: usize,
    pub access: Access,
    pub superclass: Option<TypeId>,
    pub interfaces: Vec<TypeId>,
    pub source_file: Option<StringId>,
    pub annotations: Annotations,
    /// Static and instance fields alike. The writer sorts them and tells them apart by their flags.
    pub fields: Vec<Field>,
    /// Direct and virtual methods alike.
    pub methods: Vec<Method<'a>>,
}

impl<'a> Class<'a> {
    /// Its `<clinit>`.
    pub fn initializer(&self, names: &Names<'_>) -> Option<&Method<'a>> {
        self.methods.iter().find(|method| names.method(method.id).name == StringId::CLINIT)
    }

    /// The sets of the class, its members and their parameters. A shared one comes at each use.
    pub fn annotation_sets(&self) -> impl Iterator<Item = &Arc<[Annotation]>> {
        let fields = self.fields.iter().map(|field| &field.annotations);
        let methods = self.methods.iter().map(|method| &method.annotations);
        let parameters = self.methods.iter().flat_map(|method| &method.parameter_annotations);
        [&self.annotations].into_iter().chain(fields).chain(methods).chain(parameters).flatten()
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub id: FieldId,
    pub access: Access,
    /// A static field's value before the class initializer runs.
    pub value: Option<EncodedValue>,
    pub annotations: Annotations,
}

impl Field {
    /// One without a value or annotations.
    pub fn declared(id: FieldId, access: Access) -> Field {
        Field { id, access, value: None, annotations: None }
    }
}

#[derive(Clone, Debug)]
pub struct Method<'a> {
    pub id: MethodId,
    pub access: Access,
    pub code: Option<Code<'a>>,
    pub annotations: Annotations,
    /// Empty if the method has no such list. The list may be shorter than the parameters.
    pub parameter_annotations: Vec<Annotations>,
}

impl Method<'_> {
    /// One without code or annotations.
    pub fn declared(id: MethodId, access: Access) -> Self {
        Method { id, access, code: None, annotations: None, parameter_annotations: Vec::new() }
    }

    /// Whether calls reach it without dispatch. ART knows a constructor by its name alone.
    pub fn is_direct(&self, names: &Names<'_>) -> bool {
        self.access.intersects(Access::STATIC | Access::PRIVATE)
            || matches!(names.method(self.id).name, StringId::INIT | StringId::CLINIT)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Access: u32 {
        const PUBLIC = 0x1;
        const PRIVATE = 0x2;
        const PROTECTED = 0x4;
        const STATIC = 0x8;
        const FINAL = 0x10;
        const VOLATILE = 0x40;
        const NATIVE = 0x100;
        const INTERFACE = 0x200;
        const ABSTRACT = 0x400;
        const SYNTHETIC = 0x1000;
        const ENUM = 0x4000;
        const CONSTRUCTOR = 0x1_0000;
        // Flags that Dexhone does not read are kept all the same.
        const _ = !0;
    }
}

/// An annotation set. Many members share one, in the file and here.
pub type Annotations = Option<Arc<[Annotation]>>;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Annotation {
    /// 0 for the build, 1 for the program, 2 for the runtime itself.
    pub visibility: u8,
    pub value: EncodedAnnotation,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct EncodedAnnotation {
    pub ty: TypeId,
    pub elements: Vec<(StringId, EncodedValue)>,
}

/// A constant of an annotation, a static field or a call site. Floats are kept as their bits.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum EncodedValue {
    Byte(i8),
    Short(i16),
    Char(u16),
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    MethodType(ProtoId),
    MethodHandle(MethodHandleId),
    String(StringId),
    Type(TypeId),
    Field(FieldId),
    Method(MethodId),
    Enum(FieldId),
    Array(Vec<EncodedValue>),
    Annotation(EncodedAnnotation),
    Null,
    Boolean(bool),
}

impl EncodedValue {
    /// The value of a field whose descriptor starts with `letter`. `None` unless it is a primitive
    /// type and has room for these bits.
    pub fn number(letter: u8, bits: i64) -> Option<EncodedValue> {
        Some(match letter {
            b'Z' => EncodedValue::Boolean(bool::try_from(bits).ok()?),
            b'B' => EncodedValue::Byte(bits.try_into().ok()?),
            b'S' => EncodedValue::Short(bits.try_into().ok()?),
            b'C' => EncodedValue::Char(bits.try_into().ok()?),
            b'I' => EncodedValue::Int(bits as i32),
            b'J' => EncodedValue::Long(bits),
            b'F' => EncodedValue::Float(bits as u32),
            b'D' => EncodedValue::Double(bits as u64),
            _ => return None,
        })
    }

    /// What a field holds by default, if its descriptor starts with `letter`.
    pub fn zero(letter: u8) -> EncodedValue {
        match letter {
            b'Z' => EncodedValue::Boolean(false),
            b'B' => EncodedValue::Byte(0),
            b'S' => EncodedValue::Short(0),
            b'C' => EncodedValue::Char(0),
            b'I' => EncodedValue::Int(0),
            b'J' => EncodedValue::Long(0),
            b'F' => EncodedValue::Float(0),
            b'D' => EncodedValue::Double(0),
            _ => EncodedValue::Null,
        }
    }

    pub fn is_primitive(&self) -> bool {
        use EncodedValue::*;
        matches!(
            self,
            Boolean(_) | Byte(_) | Short(_) | Char(_) | Int(_) | Long(_) | Float(_) | Double(_)
        )
    }
}
