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
java/util/concurrent/ConcurrentMap: putIfAbsent/2 remove/2 replace/23
java/util/Queue: element/0 offer/1 peek/0 poll/0 remove/0
java/util/Deque: addFirst/1 addLast/1 getFirst/0 getLast/0 peekFirst/0 peekLast/0 pollFirst/0
    pollLast/0 pop/0 push/1 removeFirst/0 removeLast/0
java/util/SortedMap: comparator/0 firstKey/0 lastKey/0
java/util/SortedSet: comparator/0 first/0 last/0
java/util/ArrayDeque: <init>/01
java/util/LinkedList: <init>/01
java/util/TreeMap: <init>/01
java/util/TreeSet: <init>/01
java/util/BitSet: <init>/01 clear/012 get/1 nextSetBit/1 set/12
java/math/BigInteger: <init>/12 abs/0 add/1 and/1 bitLength/0 divide/1 mod/1 multiply/1 negate/0
    or/1 pow/1 remainder/1 shiftLeft/1 shiftRight/1 signum/0 subtract/1 toString/1 valueOf/1
java/math/BigDecimal: <init>/1 add/1 multiply/1 signum/0 subtract/1 valueOf/1
java/util/regex/Matcher: end/0 find/01 group/0 matches/0 start/0
java/util/regex/Pattern: compile/12 matcher/1 pattern/0
java/lang/reflect/Array: getLength/1 newInstance/2
java/lang/ref/Reference: clear/0 get/0
java/lang/ref/ReferenceQueue: <init>/0 poll/0
java/lang/ref/SoftReference: <init>/12
java/lang/ref/WeakReference: <init>/12
java/io/File: <init>/12 delete/0 exists/0 getAbsolutePath/0 getName/0 getParentFile/0 getPath/0
    isDirectory/0 isFile/0 length/0 listFiles/0 mkdirs/0
java/io/InputStream: available/0 read/013 skip/1
java/io/OutputStream: flush/0 write/13
java/io/Reader: read/03
java/io/Writer: flush/0 write/13
java/io/PrintStream: print/1 println/01
java/io/PrintWriter: print/1 println/01
java/nio/charset/Charset: forName/1 name/0
java/lang/Thread: currentThread/0 getName/0 interrupt/0 interrupted/0 isInterrupted/0 join/012
    setDaemon/1 setName/1 sleep/12 start/0 yield/0
java/util/concurrent/Future: cancel/1 get/0 isCancelled/0 isDone/0
java/util/concurrent/CancellationException: <init>/01
java/util/concurrent/locks/Lock: lock/0 lockInterruptibly/0 tryLock/0 unlock/0
java/util/concurrent/locks/LockSupport: park/01 parkNanos/12 unpark/1
java/util/concurrent/locks/ReentrantLock: <init>/01 isHeldByCurrentThread/0
java/util/concurrent/atomic/AtomicBoolean: <init>/01 compareAndSet/2 get/0 getAndSet/1 set/1
java/util/concurrent/atomic/AtomicInteger: <init>/01 addAndGet/1 compareAndSet/2
    decrementAndGet/0 get/0 getAndAdd/1 getAndDecrement/0 getAndIncrement/0 getAndSet/1
    incrementAndGet/0 lazySet/1 set/1
java/util/concurrent/atomic/AtomicLong: <init>/01 addAndGet/1 compareAndSet/2
    decrementAndGet/0 get/0 getAndAdd/1 getAndDecrement/0 getAndIncrement/0 getAndSet/1
    incrementAndGet/0 lazySet/1 set/1
java/util/concurrent/atomic/AtomicReference: <init>/01 compareAndSet/2 get/0 getAndSet/1
    lazySet/1 set/1
java/util/concurrent/atomic/AtomicReferenceArray: <init>/1 compareAndSet/3 get/1 getAndSet/2
    lazySet/2 length/0 set/2
java/util/concurrent/atomic/AtomicIntegerFieldUpdater: addAndGet/2 compareAndSet/3
    decrementAndGet/1 get/1 getAndAdd/2 getAndDecrement/1 getAndIncrement/1 getAndSet/2
    incrementAndGet/1 lazySet/2 set/2
java/util/concurrent/atomic/AtomicLongFieldUpdater: addAndGet/2 compareAndSet/3
    decrementAndGet/1 get/1 getAndAdd/2 getAndDecrement/1 getAndIncrement/1 getAndSet/2
    incrementAndGet/1 lazySet/2 set/2
java/util/concurrent/atomic/AtomicReferenceFieldUpdater: compareAndSet/3 get/1 getAndSet/2
    lazySet/2 set/2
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

/// Constructors that at most set their own fields, and cannot fail: each class, and its parameters.
const INERT: &[&str] = &[
    "Ljava/lang/Enum;Ljava/lang/String;I",
    "Ljava/lang/Number;",
    "Ljava/lang/Object;",
    "Ljava/lang/ThreadLocal;",
    "Ljava/util/AbstractCollection;",
    "Ljava/util/AbstractList;",
    "Ljava/util/AbstractMap;",
    "Ljava/util/AbstractSet;",
    "Ljava/util/ArrayList;",
    "Ljava/util/HashMap;",
    "Ljava/util/HashSet;",
    "Ljava/util/LinkedHashMap;",
    "Ljava/util/LinkedHashSet;",
    "Ljava/util/concurrent/ConcurrentHashMap;",
];

impl Program<'_> {
    /// Whether the method is a library constructor that lets no other code see the object.
    pub fn is_inert_constructor(&self, method: MethodId) -> bool {
        let method = self.names.method(method);
        let types = || [&method.class].into_iter().chain(&self.names.proto(method.proto).params);
        let is_listed = |text: &&str| {
            let rest = types().try_fold(text.as_bytes(), |rest, &ty| {
                rest.strip_prefix(self.names.descriptor(ty))
            });
            rest.is_some_and(<[u8]>::is_empty)
        };
        method.name == StringId::INIT && INERT.iter().any(is_listed)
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
