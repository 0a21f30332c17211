//! Between the descriptors of dex and the type names of Java.

use std::borrow::Cow;

const PRIMITIVES: [(&str, &str); 9] = [
    ("V", "void"),
    ("Z", "boolean"),
    ("B", "byte"),
    ("S", "short"),
    ("C", "char"),
    ("I", "int"),
    ("J", "long"),
    ("F", "float"),
    ("D", "double"),
];

/// A string of the dex as a mapping has it.
pub fn text(mutf8: &[u8]) -> Cow<'_, str> {
    cesu8::from_java_cesu8(mutf8).unwrap_or_else(|_| String::from_utf8_lossy(mutf8))
}

/// `[La/B;` gives `a.B[]`.
pub fn java_name(descriptor: &[u8]) -> String {
    let descriptor = text(descriptor);
    let element = descriptor.trim_start_matches('[');
    let mut name = match PRIMITIVES.iter().find(|primitive| primitive.0 == element) {
        Some(primitive) => primitive.1.to_owned(),
        None => {
            element.strip_prefix('L').unwrap_or(element).trim_end_matches(';').replace('/', ".")
        }
    };
    (element.len()..descriptor.len()).for_each(|_| name.push_str("[]"));
    name
}

/// `a.B` gives `La/B;`, as the dex has it.
pub fn class_descriptor(name: &str) -> Box<[u8]> {
    cesu8::to_java_cesu8(&format!("L{};", name.replace('.', "/"))).into()
}

/// Appends the descriptor of a Java type, whose class `rename` may replace.
pub(super) fn push_descriptor<'n>(
    out: &mut String,
    mut name: &'n str,
    rename: impl Fn(&'n str) -> &'n str,
) {
    while let Some(element) = name.strip_suffix("[]") {
        out.push('[');
        name = element;
    }
    match PRIMITIVES.iter().find(|primitive| primitive.1 == name) {
        Some(primitive) => out.push_str(primitive.0),
        None => {
            out.push('L');
            out.extend(rename(name).split('.').flat_map(|part| ["/", part]).skip(1));
            out.push(';');
        }
    }
}

/// The package, which may be empty, and the rest of a class's name.
pub fn split_package(class: &str) -> (&str, &str) {
    class.rsplit_once('.').unwrap_or(("", class))
}
