//! The library methods that do nothing to an object but pass it on, wrap a value or unwrap one.

use super::java_lang;
use crate::dex::{Dispatch, Names, StringId, TypeId};
use crate::ir::Op;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    ObjectConstructor,
    /// R8's null check.
    GetClass,
    /// It gives back its first operand.
    RequireNonNull,
    /// `Integer.valueOf(int)` and its like, with the class of the box.
    Box(TypeId),
    /// `Integer.intValue()` and its like. A call that names `Number` may run any code, unless its
    /// receiver is known to be a box.
    Unbox,
}

/// Each box, and its primitive type.
const BOXES: [(&str, &str); 8] = [
    ("Boolean", "boolean"),
    ("Byte", "byte"),
    ("Character", "char"),
    ("Short", "short"),
    ("Integer", "int"),
    ("Long", "long"),
    ("Float", "float"),
    ("Double", "double"),
];

impl Intrinsic {
    pub fn of(names: &Names<'_>, op: Op) -> Option<Intrinsic> {
        let Op::Invoke(dispatch, method) = op else { return None };
        let method = names.method(method);
        if (dispatch, method.class, method.name)
            == (Dispatch::Direct, TypeId::OBJECT, StringId::INIT)
        {
            let proto = names.proto(method.proto);
            let is_declared = proto.params.is_empty() && names.letter(proto.returns) == b'V';
            return is_declared.then_some(Intrinsic::ObjectConstructor);
        }
        if java_lang::requires_non_null(names, op) {
            return Some(Intrinsic::RequireNonNull);
        }
        match java_lang::signature(names, op)?[..] {
            ["virtual", "Object", "getClass", "Class"] => Some(Intrinsic::GetClass),
            ["static", class, "valueOf", primitive, result] => {
                let boxes = class == result && BOXES.contains(&(class, primitive));
                boxes.then_some(Intrinsic::Box(method.class))
            }
            ["virtual", class, name, primitive] => {
                let is_number = class == "Number" && !matches!(primitive, "boolean" | "char");
                let unboxes = name.strip_suffix("Value") == Some(primitive)
                    && BOXES.iter().any(|it| it.1 == primitive && (it.0 == class || is_number));
                unboxes.then_some(Intrinsic::Unbox)
            }
            _ => None,
        }
    }
}
