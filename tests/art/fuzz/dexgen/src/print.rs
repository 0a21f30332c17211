//! Puts a class's declarations and its methods' code together.

use crate::body::Bodies;
use crate::model::{Dispatch, Field, Method, Model, Role, Routine, Start, Style, Visibility};
use crate::types::ClassId;

pub fn class(model: &Model, bodies: &Bodies, id: ClassId) -> String {
    let class = &model.classes[id];
    let flags = flags(&[
        (class.is_public, "public"),
        (class.is_final, "final"),
        (class.is_interface(), "interface"),
        (class.is_abstract(), "abstract"),
        (class.role == Role::Sibling, "synthetic"),
        (class.role == Role::Enum, "enum"),
    ]);
    let mut text = format!(".class {flags}{}\n", class.descriptor);
    text += &format!(".super {}\n.source \"Random.java\"\n", model.descriptor(class.superclass));
    for &interface in &class.interfaces {
        text += &format!(".implements {}\n", model.descriptor(interface));
    }
    text.extend(class.fields.iter().map(|it| field(model, it)));
    let mut add = |header: &str, code: &str| text.extend([".method ", header, "\n", code, END]);
    if let Some(code) = &bodies.initializers[id] {
        add("static constructor <clinit>()V", code);
    }
    for (routine, codes) in model.routines.iter().zip(&bodies.methods) {
        for (method, code) in routine.methods.iter().zip(codes).filter(|it| it.0.class == id) {
            add(&method_header(model, routine, method), code);
        }
    }
    text
}

const END: &str = ".end method\n";

fn field(model: &Model, field: &Field) -> String {
    let flags = flags(&[
        (field.is_static, "static"),
        (field.is_final, "final"),
        (field.is_volatile, "volatile"),
    ]);
    let value = match (field.start, field.ty.letter()) {
        (Start::Literal(value), 'I') => format!(" = {value}"),
        (Start::Literal(value), 'J') => format!(" = {value}L"),
        (Start::Literal(value), 'B') => format!(" = {}t", value as i8),
        (Start::Literal(value), _) => format!(" = \"{value}\""),
        _ => String::new(),
    };
    let (visibility, ty) = (keyword(field.visibility), model.descriptor(field.ty));
    format!(".field {visibility}{flags}{}:{ty}{value}\n", field.name)
}

fn method_header(model: &Model, routine: &Routine, method: &Method) -> String {
    let is_last = !routine
        .methods
        .iter()
        .any(|other| other.class != method.class && model.inherits(other.class, method.class));
    let can_be_final = routine.dispatch == Dispatch::Virtual
        && method.style != Style::Abstract
        && !model.classes[method.class].is_interface();
    let flags = flags(&[
        (routine.dispatch == Dispatch::Static, "static"),
        (can_be_final && is_last && method.class.is_multiple_of(3), "final"),
        (method.style == Style::Abstract, "abstract"),
        (routine.dispatch == Dispatch::Constructor, "constructor"),
    ]);
    format!("{}{flags}{}", keyword(method.visibility), model.signature(routine))
}

fn keyword(visibility: Visibility) -> &'static str {
    match visibility {
        Visibility::Public => "public ",
        Visibility::Protected => "protected ",
        Visibility::Package => "",
        Visibility::Private => "private ",
    }
}

fn flags(all: &[(bool, &str)]) -> String {
    all.iter().filter(|it| it.0).flat_map(|it| [it.1, " "]).collect()
}
