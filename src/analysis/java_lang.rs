//! What some methods of `java.lang` and `java.util` do on every device. None of them can be overridden.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::dex::{Dispatch, Names, Proto, TypeId};
use crate::ir::Op;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Traits: u8 {
        /// It throws only for a null receiver, and runs no code of the program.
        const TOTAL = 1;
        /// It is total, and changes nothing.
        const PURE = 1 | 2;
        const NEVER_NULL = 4;
        const NOT_NEGATIVE = 8;
    }
}

/// Each method is its dispatch, class, name, parameters and result.
const METHODS: &[(Traits, &str)] = &[
    (
        Traits::PURE.union(Traits::NEVER_NULL),
        "virtual Object getClass Class, virtual Class getName String,
        virtual String toString String, virtual StringBuilder toString String,
        static String valueOf int String, static String valueOf long String,
        static String valueOf char String, static String valueOf boolean String,
        static Integer toString int String, static Integer toHexString int String,
        static Boolean valueOf boolean Boolean, static Byte valueOf byte Byte,
        static Short valueOf short Short, static Character valueOf char Character,
        static Integer valueOf int Integer, static Long valueOf long Long,
        static Float valueOf float Float, static Double valueOf double Double",
    ),
    (
        Traits::PURE.union(Traits::NOT_NEGATIVE),
        "virtual String length int, virtual StringBuilder length int",
    ),
    (
        Traits::PURE,
        "virtual String equals Object boolean, virtual String hashCode int,
        virtual String isEmpty boolean, virtual Enum ordinal int,
        virtual Boolean booleanValue boolean, virtual Character charValue char,
        virtual Integer intValue int, virtual Long longValue long,
        virtual Float floatValue float, virtual Double doubleValue double,
        static Math min int int int, static Math max int int int, static Math abs int int,
        static Math min long long long, static Math max long long long",
    ),
    (
        Traits::TOTAL.union(Traits::NEVER_NULL),
        "virtual StringBuilder append String StringBuilder,
        virtual StringBuilder append char StringBuilder,
        virtual StringBuilder append int StringBuilder,
        virtual StringBuilder append long StringBuilder,
        virtual StringBuilder append boolean StringBuilder",
    ),
    (
        Traits::NEVER_NULL,
        "virtual StringBuilder append Object StringBuilder, virtual String concat String String,
        virtual String substring int String, virtual String substring int int String,
        virtual String trim String, virtual Class getSimpleName String,
        virtual String toCharArray char[], virtual String replace char char String,
        virtual String toLowerCase Locale String, virtual String toUpperCase Locale String,
        static String format String Object[] String, static Long toString long String,
        static Long toString long int String, static Integer toString int int String,
        static Thread currentThread Thread, static Arrays asList Object[] List,
        static Arrays copyOf Object[] int Object[], static Arrays copyOf int[] int int[],
        static Arrays copyOf byte[] int byte[], static Arrays copyOf long[] int long[],
        static Arrays copyOfRange Object[] int int Object[],
        static Arrays copyOfRange byte[] int int byte[],
        static Collections singleton Object Set, static Collections singletonList Object List,
        static Collections singletonMap Object Object Map,
        static Collections unmodifiableList List List, static Collections unmodifiableMap Map Map,
        static Collections unmodifiableSet Set Set",
    ),
];

struct Listed {
    words: Vec<&'static str>,
    traits: Traits,
}

static BY_NAME: LazyLock<FxHashMap<&[u8], Vec<Listed>>> = LazyLock::new(|| {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    for &(traits, list) in METHODS {
        for words in list.split(',').map(|method| Vec::from_iter(method.split_whitespace())) {
            all.entry(words[2].as_bytes()).or_default().push(Listed { words, traits });
        }
    }
    all
});

/// Empty for any operation but a call of a listed method.
pub fn traits(names: &Names, op: Op) -> Traits {
    let find = || {
        let Op::Invoke(_, method) = op else { return None };
        let method = Some(names.method(method)).filter(|it| names.is_java(it.class))?;
        let (namesakes, words) = (BY_NAME.get(names.string(method.name))?, signature(names, op)?);
        namesakes.iter().find(|it| it.words.iter().rev().eq(words.iter().rev())).map(|it| it.traits)
    };
    find().unwrap_or(Traits::empty())
}

/// A call of a method of those packages, in the words of the table above.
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
