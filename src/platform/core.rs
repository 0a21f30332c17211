//! The classes that every Android device from API 21 has, which are known without a library.

/// The core classes, with the supertypes that they have always had.
///
/// `Object` is complete. Those that apps often extend list their final methods, which a subclass
/// must not override if it is to link. No interface here has a field, no class has a finalizer, and
/// no initializer has an effect that a program can see.
pub const CORE_CLASSES: &str = "
public class Ljava/lang/Object; {
    public <init>()V, protected clone()Ljava/lang/Object;, public equals(Ljava/lang/Object;)Z,
    protected finalize()V, public hashCode()I, public toString()Ljava/lang/String;,
    public final getClass()Ljava/lang/Class;, public final notify()V, public final notifyAll()V,
    public final wait()V, public final wait(J)V, public final wait(JI)V
}
public interface Ljava/io/Serializable;
public interface Ljava/io/Closeable; implements Ljava/lang/AutoCloseable;
public interface Ljava/lang/Appendable;
public interface Ljava/lang/AutoCloseable;
public interface Ljava/lang/CharSequence;
public interface Ljava/lang/Cloneable;
public interface Ljava/lang/Comparable;
public interface Ljava/lang/Iterable;
public interface Ljava/lang/Runnable;
public interface Ljava/lang/annotation/Annotation;

public final class Ljava/lang/Class; implements Ljava/io/Serializable;
public final class Ljava/lang/String;
    implements Ljava/io/Serializable; Ljava/lang/Comparable; Ljava/lang/CharSequence;
public final class Ljava/lang/StringBuilder;
    implements Ljava/io/Serializable; Ljava/lang/Appendable; Ljava/lang/CharSequence;
public final class Ljava/lang/StringBuffer;
    implements Ljava/io/Serializable; Ljava/lang/Appendable; Ljava/lang/CharSequence;
public final class Ljava/lang/Math;
public final class Ljava/lang/System;
public class Ljava/lang/ThreadLocal;
public abstract class Ljava/lang/Enum; implements Ljava/io/Serializable; Ljava/lang/Comparable; {
    public final name()Ljava/lang/String;, public final ordinal()I, public final hashCode()I,
    public final equals(Ljava/lang/Object;)Z, public final compareTo(Ljava/lang/Enum;)I,
    public final getDeclaringClass()Ljava/lang/Class;,
    protected final clone()Ljava/lang/Object;, protected final finalize()V
}

public abstract class Ljava/lang/Number; implements Ljava/io/Serializable;
public final class Ljava/lang/Boolean; implements Ljava/io/Serializable; Ljava/lang/Comparable;
public final class Ljava/lang/Character; implements Ljava/io/Serializable; Ljava/lang/Comparable;
public final class Ljava/lang/Byte; extends Ljava/lang/Number; implements Ljava/lang/Comparable;
public final class Ljava/lang/Short; extends Ljava/lang/Number; implements Ljava/lang/Comparable;
public final class Ljava/lang/Integer; extends Ljava/lang/Number; implements Ljava/lang/Comparable;
public final class Ljava/lang/Long; extends Ljava/lang/Number; implements Ljava/lang/Comparable;
public final class Ljava/lang/Float; extends Ljava/lang/Number; implements Ljava/lang/Comparable;
public final class Ljava/lang/Double; extends Ljava/lang/Number; implements Ljava/lang/Comparable;

public class Ljava/lang/Throwable; implements Ljava/io/Serializable; {
    public final addSuppressed(Ljava/lang/Throwable;)V,
    public final getSuppressed()[Ljava/lang/Throwable;
}
public class Ljava/lang/Error; extends Ljava/lang/Throwable;
public class Ljava/lang/AssertionError; extends Ljava/lang/Error;
public class Ljava/lang/Exception; extends Ljava/lang/Throwable;
public class Ljava/io/IOException; extends Ljava/lang/Exception;
public class Ljava/lang/InterruptedException; extends Ljava/lang/Exception;
public class Ljava/lang/RuntimeException; extends Ljava/lang/Exception;
public class Ljava/lang/ArithmeticException; extends Ljava/lang/RuntimeException;
public class Ljava/lang/ClassCastException; extends Ljava/lang/RuntimeException;
public class Ljava/lang/IllegalArgumentException; extends Ljava/lang/RuntimeException;
public class Ljava/lang/IllegalStateException; extends Ljava/lang/RuntimeException;
public class Ljava/lang/IndexOutOfBoundsException; extends Ljava/lang/RuntimeException;
public class Ljava/lang/ArrayIndexOutOfBoundsException;
    extends Ljava/lang/IndexOutOfBoundsException;
public class Ljava/lang/NumberFormatException; extends Ljava/lang/IllegalArgumentException;
public class Ljava/util/ConcurrentModificationException; extends Ljava/lang/RuntimeException;
public class Ljava/lang/NullPointerException; extends Ljava/lang/RuntimeException;
public class Ljava/lang/UnsupportedOperationException; extends Ljava/lang/RuntimeException;
public class Ljava/util/NoSuchElementException; extends Ljava/lang/RuntimeException;

public class Ljava/util/Arrays;
public class Ljava/util/Collections;
public final class Ljava/util/Locale;
public final class Ljava/util/Objects;
public interface Ljava/util/Collection; implements Ljava/lang/Iterable;
public interface Ljava/util/Comparator;
public interface Ljava/util/Iterator;
public interface Ljava/util/List; implements Ljava/util/Collection;
public interface Ljava/util/ListIterator; implements Ljava/util/Iterator;
public interface Ljava/util/Map;
public interface Ljava/util/Map$Entry;
public interface Ljava/util/RandomAccess;
public interface Ljava/util/Set; implements Ljava/util/Collection;
public interface Ljava/util/concurrent/Callable;
public interface Ljava/util/concurrent/Executor;
public abstract class Ljava/util/AbstractCollection; implements Ljava/util/Collection;
public abstract class Ljava/util/AbstractList; extends Ljava/util/AbstractCollection;
    implements Ljava/util/List;
public abstract class Ljava/util/AbstractSet; extends Ljava/util/AbstractCollection;
    implements Ljava/util/Set;
public abstract class Ljava/util/AbstractMap; implements Ljava/util/Map;
public class Ljava/util/ArrayList; extends Ljava/util/AbstractList;
    implements Ljava/util/RandomAccess; Ljava/lang/Cloneable; Ljava/io/Serializable;
public class Ljava/util/HashMap; extends Ljava/util/AbstractMap;
    implements Ljava/lang/Cloneable; Ljava/io/Serializable;
public class Ljava/util/HashSet; extends Ljava/util/AbstractSet;
    implements Ljava/lang/Cloneable; Ljava/io/Serializable;
public class Ljava/util/LinkedHashMap; extends Ljava/util/HashMap;
public class Ljava/util/LinkedHashSet; extends Ljava/util/HashSet;
public class Ljava/util/concurrent/ConcurrentHashMap; extends Ljava/util/AbstractMap;
public interface Ljava/util/Queue; implements Ljava/util/Collection;
public interface Ljava/util/Deque; implements Ljava/util/Queue;
public interface Ljava/util/SortedMap; implements Ljava/util/Map;
public interface Ljava/util/SortedSet; implements Ljava/util/Set;
public interface Ljava/util/NavigableMap; implements Ljava/util/SortedMap;
public interface Ljava/util/NavigableSet; implements Ljava/util/SortedSet;
public interface Ljava/util/concurrent/ConcurrentMap; implements Ljava/util/Map;
public abstract class Ljava/util/AbstractQueue; extends Ljava/util/AbstractCollection;
    implements Ljava/util/Queue;
public class Ljava/util/ArrayDeque; extends Ljava/util/AbstractCollection;
    implements Ljava/util/Deque;
public class Ljava/util/LinkedList; extends Ljava/util/AbstractList; implements Ljava/util/Deque;
public class Ljava/util/TreeMap; extends Ljava/util/AbstractMap;
    implements Ljava/util/NavigableMap;
public class Ljava/util/TreeSet; extends Ljava/util/AbstractSet;
    implements Ljava/util/NavigableSet;
public class Ljava/util/BitSet;
public class Ljava/math/BigInteger; extends Ljava/lang/Number; implements Ljava/lang/Comparable;
public class Ljava/math/BigDecimal; extends Ljava/lang/Number; implements Ljava/lang/Comparable;
public final class Ljava/util/regex/Matcher;
public final class Ljava/util/regex/Pattern;

public interface Ljava/lang/reflect/Type;
public final class Ljava/lang/reflect/Array;
public abstract class Ljava/lang/ref/Reference;
public class Ljava/lang/ref/ReferenceQueue;
public class Ljava/lang/ref/SoftReference; extends Ljava/lang/ref/Reference;
public class Ljava/lang/ref/WeakReference; extends Ljava/lang/ref/Reference;

public class Ljava/io/File; implements Ljava/io/Serializable; Ljava/lang/Comparable;
public abstract class Ljava/io/InputStream; implements Ljava/io/Closeable;
public abstract class Ljava/io/OutputStream; implements Ljava/io/Closeable;
public abstract class Ljava/io/Reader; implements Ljava/io/Closeable;
public abstract class Ljava/io/Writer; implements Ljava/io/Closeable; Ljava/lang/Appendable;
public class Ljava/io/PrintStream; extends Ljava/io/OutputStream;
    implements Ljava/lang/Appendable;
public class Ljava/io/PrintWriter; extends Ljava/io/Writer;
public abstract class Ljava/nio/charset/Charset;

public class Ljava/lang/Thread; implements Ljava/lang/Runnable; {
    public final getName()Ljava/lang/String;, public final setName(Ljava/lang/String;)V,
    public final getPriority()I, public final setPriority(I)V, public final isAlive()Z,
    public final isDaemon()Z, public final setDaemon(Z)V, public final checkAccess()V,
    public final join()V, public final join(J)V, public final join(JI)V,
    public final stop()V, public final suspend()V, public final resume()V
}
public interface Ljava/util/concurrent/Future;
public class Ljava/util/concurrent/CancellationException;
    extends Ljava/lang/IllegalStateException;
public class Ljava/util/concurrent/ExecutionException; extends Ljava/lang/Exception;
public interface Ljava/util/concurrent/locks/Lock;
public class Ljava/util/concurrent/locks/LockSupport;
public class Ljava/util/concurrent/locks/ReentrantLock;
    implements Ljava/util/concurrent/locks/Lock; Ljava/io/Serializable;
public class Ljava/util/concurrent/atomic/AtomicBoolean;
public class Ljava/util/concurrent/atomic/AtomicInteger; extends Ljava/lang/Number;
public class Ljava/util/concurrent/atomic/AtomicLong; extends Ljava/lang/Number;
public class Ljava/util/concurrent/atomic/AtomicReference;
public class Ljava/util/concurrent/atomic/AtomicReferenceArray;
public abstract class Ljava/util/concurrent/atomic/AtomicIntegerFieldUpdater;
public abstract class Ljava/util/concurrent/atomic/AtomicLongFieldUpdater;
public abstract class Ljava/util/concurrent/atomic/AtomicReferenceFieldUpdater;
";

/// For the core classes that are simple enough to know without a library, the names of the methods
/// that any release lets a program override, besides those of `Object`.
pub fn overridable(descriptor: &[u8]) -> Option<&'static [&'static str]> {
    Some(match descriptor.strip_prefix(b"Ljava/")? {
        b"lang/Object;" | b"lang/Enum;" | b"lang/Cloneable;" | b"io/Serializable;" => &[],
        b"util/RandomAccess;" => &[],
        b"io/Closeable;" | b"lang/AutoCloseable;" => &["close"],
        b"lang/Comparable;" => &["compareTo"],
        b"lang/Iterable;" => &["iterator", "forEach", "spliterator"],
        b"lang/Runnable;" => &["run"],
        b"util/Iterator;" => &["hasNext", "next", "remove", "forEachRemaining"],
        b"util/concurrent/Callable;" => &["call"],
        b"util/concurrent/Executor;" => &["execute"],
        _ => return None,
    })
}

/// Whether a device may have a class of this name, even if the library does not show one: it omits
/// hidden classes, and those of other releases.
pub fn may_define(descriptor: &[u8]) -> bool {
    const PLATFORM: &[&str] = &[
        "Landroid/",
        "Lcom/android/internal/",
        "Lcom/android/okhttp/",
        "Lcom/android/org/",
        "Ldalvik/",
        "Ljava/",
        "Ljavax/",
        "Ljdk/",
        "Ljunit/",
        "Llibcore/",
        "Lorg/apache/commons/codec/",
        "Lorg/apache/commons/logging/",
        "Lorg/apache/harmony/",
        "Lorg/apache/http/",
        "Lorg/ccil/cowan/tagsoup/",
        "Lorg/json/",
        "Lorg/kxml2/",
        "Lorg/w3c/dom/",
        "Lorg/xml/sax/",
        "Lorg/xmlpull/",
        "Lsun/",
    ];
    const SHIPPED_WITH_APPS: &[&str] =
        &["Landroid/arch/", "Landroid/databinding/", "Landroid/support/", "Ljavax/inject/"];
    let is_in = |packages: &[&str]| packages.iter().any(|it| descriptor.starts_with(it.as_bytes()));
    is_in(PLATFORM) && !is_in(SHIPPED_WITH_APPS)
}
