//! A program's declarations, and the rules by which ART resolves and guards them.

use crate::Dialect;
use crate::types::{Base, ClassId, EXCEPTION, INT, OBJECT, THROWABLE, Type};
use std::iter::successors;

pub struct Model {
    pub dialect: Dialect,
    /// Supertypes come first, and the class of the entry point last.
    pub classes: Vec<Class>,
    pub routines: Vec<Routine>,
}

pub struct Class {
    pub descriptor: String,
    pub role: Role,
    pub package: char,
    pub is_public: bool,
    pub is_final: bool,
    pub superclass: Type,
    pub interfaces: Vec<Type>,
    /// The class itself, and all of the program's that it extends or implements.
    pub ancestors: Vec<ClassId>,
    pub fields: Vec<Field>,
    pub initializer: Initializer,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    Plain,
    Abstract,
    Interface,
    /// One of several that override the same methods, like a compiler's classes for lambdas.
    Sibling,
    /// A few fields and short methods, for objects that do not live long.
    Record,
    Singleton,
    Enum,
    Statics,
    Fault,
    Main,
}

/// What a class initializer does besides setting the static fields.
#[derive(Clone, Copy, PartialEq)]
pub enum Initializer {
    Nothing,
    /// It logs nothing, but may read, call and allocate.
    Quiet,
    Loud,
    Throws,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    Public,
    Protected,
    Package,
    Private,
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub visibility: Visibility,
    pub is_static: bool,
    pub is_final: bool,
    pub is_volatile: bool,
    pub start: Start,
}

/// Where a field's first value comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Default,
    /// The dex file's table of static values.
    Literal(i32),
    Computed,
    /// The only instance of a singleton, or one of an enum's.
    Instance,
    /// The array of an enum's instances.
    Instances,
}

/// A signature with all the methods that have it, and so all that one call may run.
pub struct Routine {
    pub name: String,
    pub params: Vec<Type>,
    pub returns: Type,
    pub dispatch: Dispatch,
    pub methods: Vec<Method>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dispatch {
    Static,
    Private,
    Virtual,
    Constructor,
}

#[derive(Clone, Copy)]
pub struct Method {
    pub class: ClassId,
    pub visibility: Visibility,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Abstract,
    /// These have the index of a field of the class.
    Getter(usize),
    Setter(usize),
    /// One expression or statement, without a log.
    Short,
    Factory,
    Long,
    /// The first parameter counts down, by a call of the method itself or by a jump to its start.
    Recursive,
    Countdown,
    /// One of many that the keep rules hold, and that differ in little.
    Verse,
    Clone,
    EnumValues,
    /// A constructor, which hands its first parameters to this routine and stores the others.
    Stores(Option<usize>),
    /// The same, and then any code.
    Busy(Option<usize>),
    Entry,
}

impl Class {
    pub fn is_interface(&self) -> bool {
        self.role == Role::Interface
    }

    pub fn is_abstract(&self) -> bool {
        matches!(self.role, Role::Abstract | Role::Interface)
    }

    /// Whether any code that can reach a constructor may make an instance.
    pub fn is_allocatable(&self) -> bool {
        matches!(self.role, Role::Plain | Role::Sibling | Role::Record | Role::Fault)
    }

    pub fn has_instances(&self) -> bool {
        !matches!(self.role, Role::Statics | Role::Main)
    }
}

impl Routine {
    pub fn in_class(&self, class: ClassId) -> Option<Method> {
        self.methods.iter().copied().find(|it| it.class == class)
    }

    pub fn has_signature_of(&self, other: &Routine) -> bool {
        self.name == other.name && self.params == other.params && self.returns == other.returns
    }
}

impl Model {
    pub fn descriptor(&self, ty: Type) -> String {
        let mut text = "[".repeat(ty.dimensions.into());
        match ty.base {
            Base::Primitive(letter) => text.push(letter),
            Base::Library(descriptor) => text += descriptor,
            Base::Class(class) => text += &self.classes[class].descriptor,
        }
        text
    }

    /// `m(I)V`
    pub fn signature(&self, routine: &Routine) -> String {
        let params: String = routine.params.iter().map(|&ty| self.descriptor(ty)).collect();
        format!("{}({params}){}", routine.name, self.descriptor(routine.returns))
    }

    pub fn method_reference(&self, named: ClassId, routine: &Routine) -> String {
        format!("{}->{}", self.classes[named].descriptor, self.signature(routine))
    }

    pub fn field_reference(&self, named: ClassId, field: &Field) -> String {
        format!("{}->{}:{}", self.classes[named].descriptor, field.name, self.descriptor(field.ty))
    }

    /// The class and its superclasses in the program.
    pub fn chain(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        successors(Some(class), |&it| self.classes[it].superclass.as_class())
    }

    pub fn inherits(&self, class: ClassId, from: ClassId) -> bool {
        self.classes[class].ancestors.contains(&from)
    }

    /// The class and all below it.
    pub fn descendants(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        (class..self.classes.len()).filter(move |&it| self.inherits(it, class))
    }

    /// Whether the verifier takes one for the other, even after a merge with other such values.
    pub fn is_assignable(&self, from: Type, to: Type) -> bool {
        if from == to || (to == OBJECT && from.is_reference()) {
            return true;
        }
        if let (Some(from), Some(to)) = (from.element(), to.element()) {
            let is_interface = to.as_class().is_some_and(|it| self.classes[it].is_interface());
            return from.is_reference() && !is_interface && self.is_assignable(from, to);
        }
        match (from.as_class(), to.as_class()) {
            (Some(from), Some(to)) => self.inherits(from, to),
            (Some(from), None) => {
                to == THROWABLE
                    && self.chain(from).any(|it| self.classes[it].superclass == EXCEPTION)
            }
            _ => to == INT && matches!(from.letter(), 'Z' | 'B' | 'C' | 'S'),
        }
    }

    /// The method that a reference through `named` leads to, unless another routine's hides it.
    pub fn resolve(&self, named: ClassId, routine: &Routine) -> Option<Method> {
        let is_hidden = |class| {
            let mut rivals = self.routines.iter().filter(|it| it.in_class(class).is_some());
            rivals.any(|it| it.has_signature_of(routine))
        };
        for class in self.chain(named) {
            match routine.in_class(class) {
                Some(method) => return Some(method),
                None if is_hidden(class) => return None,
                None => {}
            }
        }
        let mut above = self.classes[named].ancestors.iter();
        above.find_map(|&it| routine.in_class(it)).filter(|_| routine.dispatch == Dispatch::Virtual)
    }

    /// The fields that a reference through `named` can lead to, each with its class.
    pub fn fields_through(&self, named: ClassId) -> Vec<(ClassId, &Field)> {
        let interfaces = self.classes[named].ancestors.iter().copied();
        let interfaces = interfaces.filter(|&it| it != named && self.classes[it].is_interface());
        let mut found: Vec<(ClassId, &Field)> = Vec::new();
        for class in self.chain(named).chain(interfaces) {
            for field in &self.classes[class].fields {
                if !found.iter().any(|(_, it)| it.name == field.name && it.ty == field.ty) {
                    found.push((class, field));
                }
            }
        }
        found
    }

    pub fn can_name(&self, user: ClassId, ty: Type) -> bool {
        let Base::Class(class) = ty.base else { return true };
        self.classes[class].is_public || self.classes[class].package == self.classes[user].package
    }

    /// Whether `user` may reach a member of `owner` through `named`.
    pub fn can_use(
        &self,
        user: ClassId,
        named: ClassId,
        owner: ClassId,
        visibility: Visibility,
    ) -> bool {
        let is_near = self.classes[user].package == self.classes[owner].package;
        self.can_name(user, Type::class(named))
            && match visibility {
                Visibility::Public => true,
                Visibility::Protected => {
                    is_near || (self.inherits(user, owner) && self.inherits(named, user))
                }
                Visibility::Package => is_near,
                Visibility::Private => user == owner,
            }
    }
}
