//! What is known of every Android device from API 21, with or without a library.

/// The core classes, with the supertypes that they have always had.
///
/// `Object` is complete. The others list only their final methods, which a subclass must not
/// override if it is to link. No interface here has a field, and no initializer has an effect that
/// a program can see.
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
