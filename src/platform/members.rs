//! The facts about library methods that hold on every device. `members.txt` lists them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::dex::{MethodRef, Names};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct MethodFacts: u16 {
        /// It is public, every device from API 21 has it, and any class may call it alike.
        const ALWAYS = 1;
        /// Said only beside the facts about effects and results. The others that have those are
        /// virtual, and cannot be overridden.
        const STATIC = 1 << 1;
        /// It throws only for a null receiver, and runs no code of the program.
        const TOTAL = 1 << 2;
        /// It is total, and changes nothing.
        const PURE = 1 << 2 | 1 << 3;
        const NEVER_NULL = 1 << 4;
        const NOT_NEGATIVE = 1 << 5;
        /// A constructor that at most sets its own fields, and cannot fail.
        const INERT = 1 << 6;
        /// It orders the stores before it ahead of those after it. R8 puts one where it has inlined
        /// a constructor that writes final fields, to protect objects that no other thread can reach
        /// yet. So a pass that is free with such objects across other calls is not across these.
        const FENCE = 1 << 7;
        /// It may check its caller's access, use its class loader or name it in a log.
        const CALLER_SENSITIVE = 1 << 8;
    }
}

/// The facts of the method in the very class that `method` names.
pub fn facts(names: &Names<'_>, method: MethodRef) -> MethodFacts {
    let (class, proto) = (names.descriptor(method.class), names.proto(method.proto));
    let fits = |row: &&Row| {
        let class_fits = row.class.as_ref().is_none_or(|it| it.as_bytes() == class);
        class_fits
            && match &row.overloads {
                Overloads::All => true,
                Overloads::Counts(digits) => {
                    digits.bytes().any(|it| usize::from(it - b'0') == proto.params.len())
                }
                Overloads::One(types) => {
                    let own = proto.params.iter().chain([&proto.returns]);
                    own.map(|&ty| names.descriptor(ty)).eq(types.iter().map(String::as_bytes))
                }
            }
    };
    let rows = BY_NAME.get(names.string(method.name)).into_iter().flatten();
    rows.filter(fits).map(|row| row.facts).collect()
}

/// Whether any method of the class may be [`MethodFacts::CALLER_SENSITIVE`].
pub fn is_caller_sensitive(class: &[u8]) -> bool {
    SENSITIVE_CLASSES.iter().any(|start| class.starts_with(start.as_bytes()))
}

/// By how their descriptors begin.
const SENSITIVE_CLASSES: &[&str] = &[
    "Ldalvik/",
    "Ljava/io/ObjectInput",
    "Ljava/io/ObjectStream",
    "Ljava/lang/Class",
    "Ljava/lang/Package",
    "Ljava/lang/Runtime;",
    "Ljava/lang/SecurityManager",
    "Ljava/lang/StackWalker",
    "Ljava/lang/invoke/",
    "Ljava/lang/reflect/",
    "Ljava/security/AccessController",
    "Ljava/sql/DriverManager",
    "Ljava/util/ResourceBundle",
    "Ljava/util/ServiceLoader",
    "Ljava/util/logging/",
    "Ljdk/",
    "Llibcore/",
    "Lsun/",
];

struct Row {
    /// A descriptor, or `None` for any class.
    class: Option<String>,
    overloads: Overloads,
    facts: MethodFacts,
}

enum Overloads {
    All,
    /// A digit for each number of parameters.
    Counts(&'static str),
    /// The descriptors of the parameters, and then that of the result.
    One(Vec<String>),
}

static BY_NAME: LazyLock<FxHashMap<&[u8], Vec<Row>>> = LazyLock::new(|| {
    let (mut rows, mut class, mut facts) =
        (FxHashMap::<_, Vec<_>>::default(), None, MethodFacts::empty());
    for line in include_str!("members.txt").lines().filter(|line| !line.starts_with('#')) {
        if !line.starts_with(' ') {
            class = (line != "*").then(|| format!("L{line};"));
            continue;
        }
        let (words, methods) = line.split_once(':').unwrap_or(("", line));
        if !words.is_empty() {
            let fact = |word: &str| MethodFacts::from_name(&word.to_uppercase().replace('-', "_"));
            facts = words.split_whitespace().map(|it| fact(it).expect("it is a fact")).collect();
        }
        for method in methods.split_whitespace() {
            let (name, overloads) = match (method.split_once('('), method.split_once('/')) {
                (Some((name, types)), _) => {
                    let types = types.split([',', ')']).filter(|it| !it.is_empty());
                    (name, Overloads::One(types.map(descriptor).collect()))
                }
                (_, Some((name, digits))) => (name, Overloads::Counts(digits)),
                _ => (method, Overloads::All),
            };
            rows.entry(name.as_bytes()).or_default().push(Row {
                class: class.clone(),
                overloads,
                facts,
            });
        }
    }
    rows
});

fn descriptor(name: &str) -> String {
    match name {
        _ if let Some(element) = name.strip_suffix("[]") => format!("[{}", descriptor(element)),
        "boolean" => "Z".into(),
        "long" => "J".into(),
        "void" | "byte" | "short" | "char" | "int" | "float" | "double" => name[..1].to_uppercase(),
        _ if name.contains('/') => format!("Ljava/{name};"),
        _ => format!("Ljava/lang/{name};"),
    }
}
