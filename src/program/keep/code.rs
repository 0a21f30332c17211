//! What code hands to unseen code: class literals, method handles and call sites. Also what it
//! names without the right to.

use rayon::prelude::*;

use super::declarations::default_constructor;
use crate::dex::{
    Action, CallSiteId, Class, EncodedValue, Method, MethodHandle, MethodHandleId, Reference,
    TypeId,
};
use crate::program::pins::Found;
use crate::program::{Definitions, Item, KeepFlags, When, Why, members};

/// `is_compatible` says that ProGuard, or R8 in its manner, has made the input.
pub(super) fn find(definitions: &Definitions<'_, '_>, is_compatible: bool) -> Found {
    let scan = |class: &&Class<'_>| {
        let mut finder = Finder::new(definitions);
        class.methods.iter().for_each(|method| finder.method(method, is_compatible));
        for field in &class.fields {
            finder.when = When::Present(Item::Field(field.id));
            field.value.iter().for_each(|value| finder.value(value, Why::ClassLiteral));
        }
        finder.found.0
    };
    Found(definitions.classes.par_iter().flat_map_iter(scan).collect())
}

pub(super) struct Finder<'d, 'p, 'a> {
    definitions: &'d Definitions<'p, 'a>,
    pub when: When,
    pub found: Found,
}

impl<'d, 'p, 'a> Finder<'d, 'p, 'a> {
    pub fn new(definitions: &'d Definitions<'p, 'a>) -> Self {
        Finder { definitions, when: When::Always, found: Found::default() }
    }

    /// Pins what a constant of an annotation, a field or a call site names.
    pub fn value(&mut self, value: &EncodedValue, why: Why) {
        let definitions = self.definitions;
        match *value {
            EncodedValue::Type(ty) => self.class_literal(ty, why),
            EncodedValue::MethodHandle(handle) => self.handle(handle),
            EncodedValue::MethodType(proto) => {
                let proto = definitions.program.names.proto(proto);
                proto.params.iter().chain([&proto.returns]).for_each(|&ty| self.class(ty, why));
            }
            EncodedValue::Field(id) | EncodedValue::Enum(id) => {
                let named = definitions.program.names.field(id);
                [named.class, named.ty].into_iter().for_each(|ty| self.class(ty, why));
                definitions
                    .possible_fields(id)
                    .iter()
                    .for_each(|it| self.pin(Item::Field(it.id), why));
            }
            EncodedValue::Method(id) => {
                let named = definitions.program.names.method(id);
                self.class(named.class, why);
                self.value(&EncodedValue::MethodType(named.proto), why);
                definitions
                    .possible_methods(id)
                    .iter()
                    .for_each(|it| self.pin(Item::Method(it.id), why));
            }
            // The reader limits the depth of both.
            EncodedValue::Array(ref values) => values.iter().for_each(|it| self.value(it, why)),
            EncodedValue::Annotation(ref annotation) => {
                self.class(annotation.ty, why);
                annotation.elements.iter().for_each(|it| self.value(&it.1, why));
            }
            _ => {}
        }
    }

    pub fn class(&mut self, ty: TypeId, why: Why) {
        if let Some(class) = self.definitions.class(self.definitions.program.element(ty)) {
            self.pin(Item::Class(class.ty), why);
        }
    }

    /// Pins a class that only has to load, and may gain members or change its flags.
    pub fn loaded_class(&mut self, ty: TypeId, why: Why) {
        if let Some(class) = self.definitions.class(ty) {
            self.found.add(
                Item::Class(class.ty),
                KeepFlags::EXISTENCE | KeepFlags::NAME,
                self.when,
                why,
            );
        }
    }

    fn pin(&mut self, item: Item, why: Why) {
        self.found.add(item, KeepFlags::USED, self.when, why);
    }

    /// Whoever gets the `Class` may make an instance or a proxy of it.
    fn class_literal(&mut self, ty: TypeId, why: Why) {
        let Some(class) = self.definitions.class(self.definitions.program.element(ty)) else {
            return;
        };
        self.found.add(
            Item::Class(class.ty),
            KeepFlags::USED_CLASS - KeepFlags::NAME,
            self.when,
            why,
        );
        if let Some(constructor) = default_constructor(self.definitions, class) {
            self.pin(constructor, why);
        }
    }

    fn method(&mut self, method: &Method<'_>, is_compatible: bool) {
        let (Some(code), names) = (&method.code, &self.definitions.program.names) else { return };
        self.when = When::Runs(method.id);
        let host = names.method(method.id).class;
        for &reference in code.references() {
            match reference {
                Reference::Type(Action::ConstClass, ty) => {
                    self.class_literal(ty, Why::ClassLiteral)
                }
                Reference::MethodHandle(handle) => self.handle(handle),
                Reference::Proto(proto) => {
                    self.value(&EncodedValue::MethodType(proto), Why::MethodHandle)
                }
                Reference::CallSite(site) => self.call_site(site, host),
                Reference::Type(Action::CheckCast | Action::InstanceOf, ty) if is_compatible => {
                    self.class_literal(ty, Why::Compatibility)
                }
                _ => {}
            }
            // If either of the two moved, the access might come to be allowed.
            if let Some(target) = self.definitions.program.denied(host, reference) {
                self.pin(Item::Method(method.id), Why::IllegalAccess);
                self.pin(target, Why::IllegalAccess);
            }
        }
        if code.decode_without_lines().is_err() {
            self.found.add(Item::Method(method.id), KeepFlags::USED, When::Always, Why::OddCode);
        }
    }

    fn handle(&mut self, handle: MethodHandleId) {
        let target = match self.definitions.program.names.method_handle(handle) {
            MethodHandle::Field { field, .. } => EncodedValue::Field(field),
            MethodHandle::Method { method, .. } => EncodedValue::Method(method),
        };
        self.value(&target, Why::MethodHandle);
    }

    /// A bootstrap method may implement the site's result, and look its name up in any class that
    /// it is told of.
    fn call_site(&mut self, site: CallSiteId, host: TypeId) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        let (site, why) = (names.call_site(site), Why::CallSite);
        let proto = names.proto(site.proto);
        self.handle(site.bootstrap);
        self.value(&EncodedValue::MethodType(site.proto), why);
        self.class_literal(proto.returns, why);
        let (mut classes, mut wanted) = (vec![host, proto.returns], vec![site.name]);
        classes.extend(&proto.params);
        if let MethodHandle::Method { method, .. } = names.method_handle(site.bootstrap) {
            classes.push(names.method(method).class);
        }
        for argument in &site.arguments {
            self.value(argument, why);
            match *argument {
                EncodedValue::Type(ty) => classes.push(ty),
                EncodedValue::String(name) => wanted.push(name),
                _ => {}
            }
        }
        for class in classes.into_iter().flat_map(|ty| definitions.with_supertypes(ty)) {
            let is_wanted = |it: &Item| it.name(names).is_some_and(|name| wanted.contains(&name));
            members(class).filter(is_wanted).for_each(|item| self.pin(item, why));
        }
    }
}
