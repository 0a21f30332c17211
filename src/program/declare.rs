//! Classes without code, declared by name: from a class file, or in a line of text.

use crate::dex::{Access, Class, Field, FieldRef, Method, MethodRef, Names, Proto, TypeId};

#[derive(Default)]
pub struct Declared {
    pub program: Vec<Class<'static>>,
    pub library: Vec<Class<'static>>,
}

/// Reads the notation of [`Program::for_test`](super::Program). The text is always our own, so a
/// mistake in it panics.
pub fn parse(names: &mut Names<'_>, text: &str) -> Declared {
    let mut declared = Declared::default();
    let mut words = text.split([' ', '\n', ',', '{', '}']).filter(|word| !word.is_empty());
    let mut access = Access::empty();
    let (mut next_in_library, mut in_library) = (false, false);
    while let Some(word) = words.next() {
        let mut operand = || ty(names, words.next().expect("a type follows the keyword"));
        if word == "library" {
            next_in_library = true;
            continue;
        }
        if word == "class" || word == "interface" {
            in_library = std::mem::take(&mut next_in_library);
        }
        let classes = if in_library { &mut declared.library } else { &mut declared.program };
        match (word, classes.last_mut()) {
            ("class", _) => classes.push(class(operand(), access)),
            ("interface", _) => {
                classes.push(class(operand(), access | Access::INTERFACE | Access::ABSTRACT));
            }
            ("extends", Some(class)) => class.superclass = Some(operand()),
            ("implements", _) => {}
            (_, Some(class)) if word.contains('(') => {
                let (name, signature) = word.split_once('(').expect("it was just found");
                let (params, returns) = signature.split_once(')').expect("parameters end");
                add_method(names, class, access, name, descriptors(params), returns);
            }
            (_, Some(class)) if word.contains(':') => {
                let (name, descriptor) = word.split_once(':').expect("it was just found");
                add_field(names, class, access, name, descriptor);
            }
            (_, Some(class)) if word.ends_with(';') => class.interfaces.push(ty(names, word)),
            _ => {
                access |= Access::from_name(&word.to_uppercase()).expect("the word is a flag");
                continue;
            }
        }
        access = Access::empty();
    }
    declared
}

/// Splits descriptors that are written one after another.
fn descriptors(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let letter = text.find(|letter| letter != '[')?;
        let last = if text[letter..].starts_with('L') { text.find(';')? } else { letter };
        let (first, rest) = text.split_at(last + 1);
        text = rest;
        Some(first)
    })
}

/// A class that extends `Object` and has no members.
pub fn class(ty: TypeId, access: Access) -> Class<'static> {
    Class {
        ty,
        file: 0,
        access,
        superclass: (ty != TypeId::OBJECT).then_some(TypeId::OBJECT),
        interfaces: Vec::new(),
        source_file: None,
        annotations: None,
        fields: Vec::new(),
        methods: Vec::new(),
    }
}

pub fn add_field(
    names: &mut Names<'_>,
    class: &mut Class<'_>,
    access: Access,
    name: &str,
    descriptor: &str,
) {
    let (name, ty) = (names.intern_string(mutf8(name)), ty(names, descriptor));
    let id = names.intern_field(FieldRef { class: class.ty, name, ty });
    class.fields.push(Field::declared(id, access));
}

pub fn add_method<'t>(
    names: &mut Names<'_>,
    class: &mut Class<'_>,
    mut access: Access,
    name: &str,
    params: impl Iterator<Item = &'t str>,
    returns: &str,
) {
    access.set(Access::CONSTRUCTOR, name.starts_with('<'));
    let name = names.intern_string(mutf8(name));
    let params = params.map(|param| ty(names, param)).collect();
    let returns = ty(names, returns);
    let proto = names.intern_proto(Proto { returns, params });
    let id = names.intern_method(MethodRef { class: class.ty, name, proto });
    let parameter_annotations = Vec::new();
    class.methods.push(Method { id, access, code: None, annotations: None, parameter_annotations });
}

pub fn ty(names: &mut Names<'_>, descriptor: &str) -> TypeId {
    names.intern_descriptor(mutf8(descriptor))
}

pub fn mutf8(text: &str) -> Vec<u8> {
    cesu8::to_java_cesu8(text).into_owned()
}
