//! Finds the definition that a reference to a member names, in ART's order.

use super::resolutions::Member;
use super::summary::{ClassSummary, Origin};
use super::{Program, Selector};
use crate::dex::{Access, FieldId, MethodId, Names, TypeId};

impl Program<'_> {
    /// Searches each class, then its interfaces, then its superclass. `None` if the field is
    /// missing or an unknown class comes first. The field found may be static or not.
    pub fn resolve_field(&self, field: FieldId) -> Option<Member<FieldId>> {
        self.resolutions.fields.get(field, || self.search_field(field))
    }

    fn search_field(&self, field: FieldId) -> Option<Member<FieldId>> {
        let field = self.names.field(field);
        let find = |class: &ClassSummary| {
            class.fields.find((field.name, field.ty)).map(|found| Member::new(class, found))
        };
        for class in self.hierarchy.chain(field.class) {
            if let Some(found) = find(class) {
                return Some(found);
            }
            if class.is_partial {
                return None;
            }
            for &interface in &class.interfaces {
                let mut found = None;
                for (_, above) in self.ancestors(interface, false) {
                    let above = above?;
                    match find(above).filter(|_| above.is_interface()) {
                        Some(own) if above.ty == interface => return Some(own),
                        // Java refuses to compile a reference that is this ambiguous.
                        Some(_) if found.is_some() => return None,
                        other => found = found.or(other),
                    }
                }
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    }

    /// Searches a class, its superclasses and then its interfaces; or an interface, those above it
    /// and then `Object`. `None` if the method is missing or an unknown class comes first.
    /// The method found may not suit the kind of call, and a virtual call may run an override.
    pub fn resolve_method(&self, method: MethodId) -> Option<Member<MethodId>> {
        self.resolutions.methods.get(method, || self.search_method(method))
    }

    fn search_method(&self, method: MethodId) -> Option<Member<MethodId>> {
        let method = self.names.method(method);
        let key = (method.name, method.proto);
        let find = |class: &ClassSummary| class.methods.find(key).map(|it| Member::new(class, it));
        let is_array = self.names.component(method.class).is_some();
        let start = self.hierarchy.get(if is_array { TypeId::OBJECT } else { method.class })?;
        if let Some(found) = find(start) {
            return Some(found);
        }
        if start.is_interface() {
            let of_object = || find(self.hierarchy.get(TypeId::OBJECT)?);
            let is_public = |it: &Member<_>| it.access.contains(Access::PUBLIC);
            let inherited = self.interface_method(start.ty, key)?;
            return inherited.or_else(|| of_object().filter(is_public));
        }
        for class in self.hierarchy.chain(start.ty) {
            match find(class) {
                Some(found) if self.inherits(start.ty, &found) => return Some(found),
                // Releases disagree on whether such a method hides that of an interface.
                Some(found) => {
                    return self.interface_method(start.ty, key)?.is_none().then_some(found);
                }
                None if class.is_partial => return None,
                None => {}
            }
        }
        self.interface_method(start.ty, key)?
    }

    pub fn object_declares(&self, selector: Selector) -> bool {
        self.hierarchy.get(TypeId::OBJECT).is_some_and(|it| it.methods.find(selector).is_some())
    }

    /// `Object.getClass`, the shortest null check.
    pub fn get_class(&self) -> MethodId {
        let mut methods =
            self.hierarchy.get(TypeId::OBJECT).into_iter().flat_map(|it| it.methods.iter());
        let found = methods.find(|it| self.names.string(it.key.0) == b"getClass");
        found.expect("every Object has it").id
    }

    /// Whether the program's own definition of `class` has this very field. That is what code in
    /// the class sees, even where the class is otherwise unknown for its name or its supertypes.
    pub fn declares(&self, class: TypeId, field: FieldId) -> bool {
        match self.hierarchy.get(class).filter(|it| it.origin == Origin::Program) {
            Some(summary) => {
                let named = self.names.field(field);
                summary.fields.find((named.name, named.ty)).is_some_and(|it| it.id == field)
            }
            None => {
                let mut defined = self.classes.iter();
                let definition = defined.find(|it| it.ty == class);
                definition.is_some_and(|it| it.fields.iter().any(|it| it.id == field))
            }
        }
    }

    /// Whether the reference resolves to a private method of `class`.
    pub fn is_private_to(&self, class: TypeId, method: MethodId) -> bool {
        let (named, found) = (self.names.method(method), self.resolve_method(method));
        if found.is_some_and(|it| !it.access.contains(Access::PRIVATE)) {
            return false;
        }
        let own =
            self.hierarchy.get(class).and_then(|it| it.methods.find((named.name, named.proto)));
        own.is_some_and(|own| {
            own.access.contains(Access::PRIVATE)
                && found.is_none_or(|found| found.id == own.id)
                && self.hierarchy.chain(named.class).any(|it| it.ty == class)
        })
    }

    fn inherits(&self, ty: TypeId, method: &Member<MethodId>) -> bool {
        let mut between = self.hierarchy.chain(ty).take_while(|class| class.ty != method.owner);
        method.access.intersects(Access::PUBLIC | Access::PROTECTED)
            || (!method.access.contains(Access::PRIVATE)
                && between.all(|class| same_package(&self.names, class.ty, method.owner)))
    }

    /// A most specific declaration among the interfaces of `ty`, one with code if possible.
    /// The outer `None` means that an unknown class may have another.
    fn interface_method(&self, ty: TypeId, key: Selector) -> Option<Option<Member<MethodId>>> {
        let mut found = Vec::new();
        for (_, class) in self.ancestors(ty, false) {
            let class = class.filter(|class| !class.is_partial)?;
            let method = class.methods.find(key).filter(|method| {
                class.is_interface() && !method.access.intersects(Access::STATIC | Access::PRIVATE)
            });
            found.extend(method.map(|method| Member::new(class, method)));
        }
        let is_overridden = |method: &Member<MethodId>| {
            let mut others = found.iter().filter(|other| other.owner != method.owner);
            others.any(|other| self.is_subtype(other.owner, method.owner) == Some(true))
        };
        let specific = found.iter().filter(|method| !is_overridden(method));
        Some(specific.min_by_key(|method| method.access.contains(Access::ABSTRACT)).copied())
    }
}

pub fn same_package(names: &Names<'_>, a: TypeId, b: TypeId) -> bool {
    let package = |ty| {
        let descriptor = names.descriptor(ty);
        &descriptor[..descriptor.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
    };
    package(a) == package(b)
}
