//! The library methods that every device from API 21 has, and that any class may call alike.
//!
//! Code that calls any other library method stays in its class. The method may be newer than the
//! device, which slows the whole class down, or may look at who calls it, as reflection does.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::Program;
use crate::dex::{MethodId, StringId, TypeId};

/// Each class, and the names of its public methods with their numbers of parameters. The overloads
/// that came later take a type that is not a core class, or another number of parameters.
const METHODS: &str = "
java/lang/Object: <init>/0 equals/1 getClass/0 hashCode/0 notify/0 notifyAll/0 toString/0 wait/012
java/lang/CharSequence: charAt/1 length/0 subSequence/2
java/lang/Comparable: compareTo/1
java/lang/Appendable: append/13
java/lang/AutoCloseable: close/0
java/lang/Iterable: iterator/0
java/lang/Runnable: run/0
java/lang/Class: cast/1 getComponentType/0 getName/0 getSimpleName/0 getSuperclass/0 isArray/0
    isAssignableFrom/1 isInstance/1 isInterface/0 isPrimitive/0
java/lang/Enum: name/0 ordinal/0 getDeclaringClass/0 valueOf/2
java/lang/String: <init>/0123 codePointAt/1 compareToIgnoreCase/1 concat/1 contains/1 endsWith/1
    equalsIgnoreCase/1 format/23 getBytes/01 getChars/4 indexOf/12 intern/0 isEmpty/0
    lastIndexOf/12 matches/1 regionMatches/45 replace/2 replaceAll/2 replaceFirst/2 split/12
    startsWith/12 substring/12 toCharArray/0 toLowerCase/01 toUpperCase/01 trim/0 valueOf/13
java/lang/StringBuilder: <init>/01 delete/2 deleteCharAt/1 indexOf/12 insert/24 replace/3
    reverse/0 setCharAt/2 setLength/1 substring/12
java/lang/StringBuffer: <init>/01 insert/24 setLength/1
java/lang/Number: byteValue/0 doubleValue/0 floatValue/0 intValue/0 longValue/0 shortValue/0
java/lang/Boolean: booleanValue/0 compare/2 parseBoolean/1 toString/1 valueOf/1
java/lang/Byte: valueOf/1
java/lang/Short: valueOf/1
java/lang/Character: charValue/0 digit/2 isDigit/1 isLetter/1 isLetterOrDigit/1 isLowerCase/1
    isUpperCase/1 isWhitespace/1 toLowerCase/1 toUpperCase/1 valueOf/1
java/lang/Integer: <init>/1 bitCount/1 compare/2 highestOneBit/1 numberOfLeadingZeros/1
    numberOfTrailingZeros/1 parseInt/12 rotateLeft/2 signum/1 toHexString/1 toString/12 valueOf/12
java/lang/Long: <init>/1 bitCount/1 compare/2 numberOfLeadingZeros/1 numberOfTrailingZeros/1
    parseLong/12 rotateLeft/2 signum/1 toHexString/1 toString/12 valueOf/12
java/lang/Float: compare/2 floatToIntBits/1 floatToRawIntBits/1 intBitsToFloat/1 isInfinite/01
    isNaN/01 parseFloat/1 toString/1 valueOf/1
java/lang/Double: compare/2 doubleToLongBits/1 doubleToRawLongBits/1 isInfinite/01 isNaN/01
    longBitsToDouble/1 parseDouble/1 toString/1 valueOf/1
java/lang/Math: abs/1 atan2/2 ceil/1 cos/1 exp/1 floor/1 log/1 max/2 min/2 pow/2 rint/1 round/1
    signum/1 sin/1 sqrt/1 tan/1
java/lang/System: arraycopy/5 currentTimeMillis/0 identityHashCode/1 nanoTime/0
java/lang/ThreadLocal: <init>/0 get/0 remove/0 set/1
java/lang/Throwable: <init>/012 addSuppressed/1 getCause/0 getMessage/0 initCause/1
java/lang/Error: <init>/012
java/lang/AssertionError: <init>/012
java/lang/Exception: <init>/012
java/lang/RuntimeException: <init>/012
java/lang/ArithmeticException: <init>/01
java/lang/ArrayIndexOutOfBoundsException: <init>/01
java/lang/ClassCastException: <init>/01
java/lang/IllegalArgumentException: <init>/012
java/lang/IllegalStateException: <init>/012
java/lang/IndexOutOfBoundsException: <init>/0
java/lang/NullPointerException: <init>/01
java/lang/NumberFormatException: <init>/01
java/lang/UnsupportedOperationException: <init>/012
java/io/IOException: <init>/012
java/util/ConcurrentModificationException: <init>/01
java/util/NoSuchElementException: <init>/0
java/util/Objects: equals/2 hash/1 hashCode/1 requireNonNull/12 toString/12
java/util/Arrays: asList/1 binarySearch/2345 copyOf/23 copyOfRange/34 equals/2 fill/24 hashCode/1
    sort/1234 toString/1
java/util/Collections: emptyList/0 emptyMap/0 emptySet/0 reverse/1 singleton/1 singletonList/1
    singletonMap/2 sort/12 unmodifiableCollection/1 unmodifiableList/1 unmodifiableMap/1
    unmodifiableSet/1
java/util/Comparator: compare/2
java/util/Iterator: hasNext/0 next/0 remove/0
java/util/ListIterator: add/1 hasPrevious/0 nextIndex/0 previous/0 previousIndex/0 set/1
java/util/Collection: add/1 addAll/1 clear/0 contains/1 containsAll/1 isEmpty/0 remove/1
    removeAll/1 retainAll/1 size/0 toArray/01
java/util/List: add/2 addAll/2 get/1 indexOf/1 lastIndexOf/1 listIterator/01 set/2 subList/2
java/util/Map: clear/0 containsKey/1 containsValue/1 entrySet/0 get/1 isEmpty/0 keySet/0 put/2
    putAll/1 remove/1 size/0 values/0
java/util/Map$Entry: getKey/0 getValue/0 setValue/1
java/util/ArrayList: <init>/01 ensureCapacity/1 trimToSize/0
java/util/HashMap: <init>/012
java/util/HashSet: <init>/012
java/util/LinkedHashMap: <init>/0123
java/util/LinkedHashSet: <init>/012
java/util/concurrent/Callable: call/0
java/util/concurrent/Executor: execute/1
java/util/concurrent/ConcurrentHashMap: <init>/0123 putIfAbsent/2 remove/2 replace/23
";

/// Of their constructors with one parameter, only that of a `String` is old enough.
const WITH_STRING: &[&str] =
    &["java/lang/IndexOutOfBoundsException", "java/util/NoSuchElementException"];

/// A class's name, a method's name and its number of parameters.
type Key = (&'static [u8], &'static [u8], usize);

static LASTING: LazyLock<FxHashSet<Key>> = LazyLock::new(|| {
    let (mut all, mut class) = (FxHashSet::default(), "");
    for word in METHODS.split_whitespace() {
        match word.strip_suffix(':') {
            Some(name) => class = name,
            None => {
                let (name, counts) = word.split_once('/').expect("a method has its counts");
                let key = |digit| (class.as_bytes(), name.as_bytes(), usize::from(digit - b'0'));
                all.extend(counts.bytes().map(key));
            }
        }
    }
    all
});

/// Their constructors at most set their own fields.
const INERT: &[&str] = &[
    "Ljava/lang/Object;",
    "Ljava/lang/Enum;",
    "Ljava/lang/Number;",
    "Ljava/util/AbstractCollection;",
    "Ljava/util/AbstractList;",
    "Ljava/util/AbstractMap;",
    "Ljava/util/AbstractSet;",
];

impl Program<'_> {
    /// Whether the method is a library constructor that lets no other code see the object.
    pub fn is_inert_constructor(&self, method: MethodId) -> bool {
        let method = self.names.method(method);
        let descriptor = self.names.descriptor(method.class);
        method.name == StringId::INIT && INERT.iter().any(|it| it.as_bytes() == descriptor)
    }

    /// Whether a reference that resolves to none of the program's methods names a lasting one.
    pub(super) fn is_lasting_method(&self, method: MethodId) -> bool {
        let method = self.names.method(method);
        let (name, proto) = (self.names.string(method.name), self.names.proto(method.proto));
        let class_name = |ty| {
            let descriptor = self.names.descriptor(ty);
            &descriptor[1..descriptor.len().max(2) - 1]
        };
        let lists = |ty| LASTING.contains(&(class_name(ty), name, proto.params.len()));
        let is_listed = if method.name == StringId::INIT {
            let takes_string = proto.params[..] == [TypeId::STRING];
            let is_named = |it: &&str| it.as_bytes() == class_name(method.class);
            lists(method.class) || (takes_string && WITH_STRING.iter().any(is_named))
        } else {
            let mut above = self.ancestors(method.class, false).map(|(ty, _)| ty);
            above.any(|ty| lists(ty) && self.is_always_subtype(method.class, ty))
        };
        is_listed && proto.params.iter().chain([&proto.returns]).all(|&ty| self.always_loads(ty))
    }
}
