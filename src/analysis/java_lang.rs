//! Calls of the methods of `java.lang` and `java.util` whose meaning passes rely on.

use smallvec::SmallVec;

use crate::dex::{Dispatch, FieldId, Names, Proto, TypeId};
use crate::ir::Op;
use crate::platform::{self, MethodFacts};

/// What the platform's table says of a call's effects and result. Empty for any other operation.
pub fn facts(names: &Names, op: Op) -> MethodFacts {
    let Op::Invoke(dispatch @ (Dispatch::Static | Dispatch::Virtual), method) = op else {
        return MethodFacts::empty();
    };
    let method = Some(names.method(method)).filter(|it| names.is_java(it.class));
    let facts = method.map(|method| platform::facts(names, method));
    let facts =
        facts.filter(|it| it.contains(MethodFacts::STATIC) == (dispatch == Dispatch::Static));
    facts.unwrap_or(MethodFacts::empty())
        & (MethodFacts::PURE | MethodFacts::NEVER_NULL | MethodFacts::NOT_NEGATIVE)
}

/// A call of a method of those packages, in words: its dispatch, class, name, parameters and result.
pub fn signature<'n>(names: &'n Names, op: Op) -> Option<SmallVec<[&'n str; 8]>> {
    let (dispatch, method) = match op {
        Op::Invoke(Dispatch::Static, method) => ("static", names.method(method)),
        Op::Invoke(Dispatch::Direct, method) => ("direct", names.method(method)),
        Op::Invoke(Dispatch::Virtual, method) => ("virtual", names.method(method)),
        _ => return None,
    };
    let class = names.is_java(method.class).then(|| simple_name(names, method.class))??;
    let name = str::from_utf8(names.string(method.name)).ok();
    let proto = names.proto(method.proto);
    let types = proto.params.iter().chain([&proto.returns]).map(|&ty| simple_name(names, ty));
    [Some(dispatch), Some(class), name].into_iter().chain(types).collect()
}

/// Whether the call is `Objects.requireNonNull`, which gives back its first argument if it is not
/// null, and does nothing else.
pub fn requires_non_null(names: &Names, op: Op) -> bool {
    let Op::Invoke(Dispatch::Static, method) = op else { return false };
    let method = names.method(method);
    let proto = names.proto(method.proto);
    names.is_java(method.class)
        && names.string(method.name) == b"requireNonNull"
        && names.descriptor(method.class) == b"Ljava/util/Objects;"
        && matches!(proto.params[..], [TypeId::OBJECT] | [TypeId::OBJECT, TypeId::STRING])
        && proto.returns == TypeId::OBJECT
}

/// Whether the call is a `toString` that gives back its receiver if that is a string.
pub fn is_to_string(names: &Names, op: Op) -> bool {
    let Op::Invoke(Dispatch::Virtual, method) = op else { return false };
    let method = names.method(method);
    matches!(method.class, TypeId::OBJECT | TypeId::STRING)
        && names.string(method.name) == b"toString"
        && matches!(names.proto(method.proto), Proto { returns: TypeId::STRING, params } if params.is_empty())
}

fn simple_name<'n>(names: &'n Names, ty: TypeId) -> Option<&'n str> {
    Some(match names.descriptor(ty) {
        _ if ty == TypeId::OBJECT => "Object",
        _ if ty == TypeId::STRING => "String",
        _ if ty == TypeId::STRING_BUILDER => "StringBuilder",
        b"V" => "void",
        b"Z" => "boolean",
        b"B" => "byte",
        b"S" => "short",
        b"C" => "char",
        b"I" => "int",
        b"J" => "long",
        b"F" => "float",
        b"D" => "double",
        b"[B" => "byte[]",
        b"[C" => "char[]",
        b"[I" => "int[]",
        b"[J" => "long[]",
        b"[Ljava/lang/Object;" => "Object[]",
        b"Ljava/util/Arrays;" => "Arrays",
        b"Ljava/util/Collections;" => "Collections",
        b"Ljava/util/List;" => "List",
        b"Ljava/util/Locale;" => "Locale",
        b"Ljava/util/Map;" => "Map",
        b"Ljava/util/Set;" => "Set",
        class => str::from_utf8(class.strip_prefix(b"Ljava/lang/")?.strip_suffix(b";")?).ok()?,
    })
}

/// Whether the field is `Boolean.TRUE` or `Boolean.FALSE`.
pub fn is_boolean_constant(names: &Names, field: FieldId) -> bool {
    let field = names.field(field);
    names.descriptor(field.class) == b"Ljava/lang/Boolean;"
        && field.ty == field.class
        && matches!(names.string(field.name), b"TRUE" | b"FALSE")
}
