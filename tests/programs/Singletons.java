import support.Trace;

/** Companions in the shape that Kotlin gives them, and the ways in which their instances matter. */
public class Singletons {
    public static int companion(int x) {
        return Vec.COMPANION.of(Trace.nonZero(x + 1)) + Vec.of(x) + Vec.COMPANION.parse(x, 1L << 40);
    }

    public static int throughPhisAndGetters(boolean first, int x) {
        VecGone it = first ? Vec.COMPANION : Vec.get();
        for (int i = 0; i < (x & 3); i++) {
            it = i == 1 ? Vec.get() : it;
        }
        return it == null ? -1 : VecGone.withDefault(it, x);
    }

    /** The read initializes the host, before the argument throws. */
    public static int triggerComesFirst(int x) {
        return Loud.COMPANION.twice(Trace.nonZero(x));
    }

    public static int failingHost(int x) {
        try {
            return Failing.COMPANION.same(x);
        } catch (ExceptionInInitializerError e) {
            Trace.log(e.getCause());
            return -1;
        } catch (NoClassDefFoundError e) {
            return -2;
        }
    }

    public static int object(int x) {
        return Counter.INSTANCE.add(x);
    }

    public static int readBySuperclass() {
        return Late.COMPANION.one();
    }

    public static int readInCycle() {
        return Ping.COMPANION.one() + Ping.EARLY;
    }

    public static boolean compared(boolean same) {
        return Compared.A == (same ? Compared.A : Compared.B);
    }

    public static boolean locked() {
        return Locked.INSTANCE.holdsLock();
    }

    public static Object stored() {
        Object[] array = {Stored.INSTANCE};
        return Stored.INSTANCE.one() == 1 ? array : null;
    }

    public static void implementing() {
        Runnable task = Task.INSTANCE;
        task.run();
        Task.INSTANCE.run();
    }

    public static int sometimesNull(boolean isNull) {
        Nullable it = isNull ? null : Nullable.INSTANCE;
        int sum = Nullable.INSTANCE.same(1) + Nullable.INSTANCE.same(2) + Nullable.INSTANCE.same(3);
        try {
            sum += it.same(Trace.nonZero(4));
        } catch (NullPointerException e) {
            Trace.log(e);
        }
        return sum;
    }

    public static int overridden(boolean below) {
        return (below ? new Below() : new Above()).number();
    }

    /** An instance that has escaped a failed initializer still works. */
    public static int escaped() {
        try {
            Escaping.touch();
        } catch (LinkageError e) {
            Trace.log(1);
        }
        return Shelf.item.one();
    }

    public static int setByConstructor() {
        return OldKotlin.INSTANCE.one();
    }
}

class Vec {
    static final VecGone COMPANION = new VecGone(null);

    static VecGone get() {
        return COMPANION;
    }

    static int of(int x) {
        return COMPANION.of(x) + 1;
    }
}

final class VecGone {
    private VecGone() {}

    VecGone(Void marker) {
        this();
    }

    int of(int x) {
        return divide(100, x);
    }

    int parse(int x, long scale) {
        return (int) (scale >> 38) + this.of(x);
    }

    static int withDefault(VecGone self, int x) {
        return self.parse(x, 0);
    }

    private int divide(int a, int b) {
        return a / b;
    }
}

class Loud {
    static final LoudGone COMPANION = new LoudGone();

    static {
        Trace.where();
    }
}

final class LoudGone {
    int twice(int x) {
        return 2 * x;
    }
}

class Failing {
    static final FailingGone COMPANION = new FailingGone();

    static {
        Trace.nonZero(COMPANION.same(0));
    }
}

final class FailingGone {
    int same(int x) {
        return x;
    }
}

final class Counter {
    static final Counter INSTANCE = new Counter();
    private static int total = Trace.nonZero(5);

    int add(int x) {
        return total += x;
    }
}

class Early {
    static {
        try {
            Trace.log(Late.COMPANION.one());
        } catch (NullPointerException e) {
            Trace.log(e);
        }
    }
}

class Late extends Early {
    static final LateCompanion COMPANION = new LateCompanion();
}

final class LateCompanion {
    int one() {
        return 1;
    }
}

class Ping {
    static final int EARLY = Pong.ask();
    static final PingCompanion COMPANION = new PingCompanion();
}

class Pong {
    static int ask() {
        try {
            return Ping.COMPANION.one();
        } catch (NullPointerException e) {
            return 100;
        }
    }
}

final class PingCompanion {
    int one() {
        return 1;
    }
}

final class Compared {
    static final Compared A = new Compared();
    static final Compared B = new Compared();
}

final class Locked {
    static final Locked INSTANCE = new Locked();

    synchronized boolean holdsLock() {
        return Thread.holdsLock(INSTANCE);
    }
}

final class Stored {
    static final Stored INSTANCE = new Stored();

    int one() {
        return 1;
    }
}

final class Task implements Runnable {
    static final Task INSTANCE = new Task();

    @Override
    public void run() {
        Trace.where();
    }
}

final class Nullable {
    static final Nullable INSTANCE = new Nullable();

    int same(int x) {
        Trace.log(x);
        return x;
    }
}

class Above {
    int number() {
        return 1;
    }
}

class Below extends Above {
    @Override
    int number() {
        return 2;
    }
}

class Shelf {
    static Escaping item;
}

final class Escaping {
    static {
        Shelf.item = new Escaping();
        Trace.nonZero(0);
    }

    static void touch() {}

    int one() {
        return 1;
    }
}

final class OldKotlin {
    static OldKotlin INSTANCE;

    static {
        new OldKotlin();
    }

    private OldKotlin() {
        INSTANCE = this;
    }

    int one() {
        return 1;
    }
}
