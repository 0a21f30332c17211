//! The declarations of a program, and Java's rules for what code may do with them.

use std::{fmt, iter};

pub type ClassId = usize;

#[derive(Default)]
pub struct Model {
    /// A class follows its supertypes. The last one has the entry points.
    pub classes: Vec<Class>,
    pub fields: Vec<Field>,
    pub selectors: Vec<Selector>,
    pub methods: Vec<Method>,
    /// The types that the program prefers. There are few, so that values meet.
    pub types: Vec<Type>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Boolean,
    Byte,
    Char,
    Int,
    Long,
    Float,
    Double,
    Text,
    Boxed,
    Object,
    Numbers(&'static Type),
    Array(ClassId),
    Class(ClassId),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    Abstract,
    Interface,
    Enum,
    Exception,
    /// Its one instance is in a field of its own, or of another class as with Kotlin's companions.
    Singleton,
    Statics,
}

pub struct Class {
    pub kind: Kind,
    pub package: usize,
    pub is_public: bool,
    pub superclass: Option<ClassId>,
    pub interfaces: Vec<ClassId>,
    /// The parameters of each. They differ in number.
    pub constructors: Vec<Vec<Type>>,
    /// Of the constructors.
    pub level: u32,
    /// Whether it has `toString`, `equals`, `hashCode` and `run`, for the library to call, and `clone`.
    pub has_hooks: bool,
    /// Of an enum.
    pub constants: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Private,
    Package,
    Protected,
    Public,
}

pub struct Field {
    pub owner: ClassId,
    pub ty: Type,
    pub access: Access,
    pub is_static: bool,
    pub is_final: bool,
    pub is_volatile: bool,
    pub role: Role,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    Plain,
    Unread,
    Unwritten,
    /// Every write has this value.
    Always(String),
}

/// A name and a signature, which a method shares with its overrides.
pub struct Selector {
    pub parameters: Vec<Type>,
    pub returns: Option<Type>,
    pub level: u32,
    /// The constants that most calls pass.
    pub usual: Vec<Option<String>>,
}

#[derive(Clone, Copy)]
pub struct Method {
    pub owner: ClassId,
    pub selector: usize,
    pub access: Access,
    pub is_static: bool,
    pub is_abstract: bool,
}

impl Model {
    /// The class and its superclasses.
    pub fn chain(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        iter::successors(Some(class), |&it| self.classes[it].superclass)
    }

    pub fn extends(&self, class: ClassId, other: ClassId) -> bool {
        let Class { superclass, interfaces, .. } = &self.classes[class];
        class == other || superclass.iter().chain(interfaces).any(|&it| self.extends(it, other))
    }

    pub fn subtypes(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        (class..self.classes.len()).filter(move |&it| self.extends(it, class))
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = ClassId> {
        (0..self.classes.len()).filter(move |&it| self.classes[it].kind == kind)
    }

    pub fn fields_of(&self, class: ClassId) -> impl Iterator<Item = (usize, &Field)> {
        self.fields.iter().enumerate().filter(move |it| it.1.owner == class)
    }

    pub fn has_hooks(&self, class: ClassId) -> bool {
        self.chain(class).any(|it| self.classes[it].has_hooks)
    }

    pub fn is_assignable(&self, from: Type, to: Type) -> bool {
        match (from, to) {
            (Type::Class(from), Type::Class(to)) | (Type::Array(from), Type::Array(to)) => {
                self.extends(from, to)
            }
            _ => from == to,
        }
    }

    pub fn is_public(&self, ty: Type) -> bool {
        ty.class().is_none_or(|it| self.classes[it].is_public)
    }

    pub fn share_package(&self, one: ClassId, other: ClassId) -> bool {
        self.classes[one].package == self.classes[other].package
    }

    pub fn can_name(&self, host: ClassId, ty: Type) -> bool {
        self.is_public(ty) || ty.class().is_some_and(|it| self.share_package(host, it))
    }

    /// The nearest declaration in the class's chain, or else the most specific ones in interfaces.
    pub fn declarations(&self, class: ClassId, selector: usize) -> Vec<Method> {
        let is_above = |it: &&Method| it.selector == selector && self.extends(class, it.owner);
        let all: Vec<Method> = self.methods.iter().filter(is_above).copied().collect();
        let in_chain = self.chain(class).find_map(|owner| all.iter().find(|it| it.owner == owner));
        let is_overridden = |method: &Method| {
            all.iter().any(|it| it.owner != method.owner && self.extends(it.owner, method.owner))
        };
        match in_chain {
            Some(&nearest) => vec![nearest],
            None => all.iter().filter(|it| !is_overridden(it)).copied().collect(),
        }
    }

    /// The selector that a lambda implements, if the class is a functional interface.
    pub fn lambda_selector(&self, class: ClassId) -> Option<usize> {
        let is_abstract =
            |&it: &usize| self.declarations(class, it).iter().any(|it| it.is_abstract);
        let all: Vec<usize> = (0..self.selectors.len()).filter(is_abstract).collect();
        (self.classes[class].kind == Kind::Interface && all.len() == 1).then(|| all[0])
    }
}

impl Selector {
    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.parameters.iter().copied().chain(self.returns)
    }
}

impl Type {
    pub fn class(self) -> Option<ClassId> {
        if let Type::Class(class) | Type::Array(class) = self { Some(class) } else { None }
    }

    pub fn element(self) -> Option<Type> {
        match self {
            Type::Numbers(&element) => Some(element),
            Type::Array(class) => Some(Type::Class(class)),
            _ => None,
        }
    }

    pub fn is_reference(self) -> bool {
        self.class().is_some()
            || matches!(self, Type::Text | Type::Boxed | Type::Object | Type::Numbers(_))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Type::Boolean => "boolean",
            Type::Byte => "byte",
            Type::Char => "char",
            Type::Int => "int",
            Type::Long => "long",
            Type::Float => "float",
            Type::Double => "double",
            Type::Text => "String",
            Type::Boxed => "Integer",
            Type::Object => "Object",
            Type::Numbers(element) => return write!(f, "{element}[]"),
            Type::Array(class) => return write!(f, "C{class}[]"),
            Type::Class(class) => return write!(f, "C{class}"),
        })
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Access::Private => "private ",
            Access::Package => "",
            Access::Protected => "protected ",
            Access::Public => "public ",
        })
    }
}
