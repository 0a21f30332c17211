import static support.Trace.log;
import static support.Trace.nonZero;

/** ART's verifier follows each lock by its register, and reports any that it loses. */
public class Locks {
    private static final Object FIRST = new Object();
    private static final Object SECOND = new Object();
    private static volatile boolean ready;
    private static int shared;

    private int count;

    private static void showLocks() {
        log((Thread.holdsLock(FIRST) ? 1 : 0) + (Thread.holdsLock(SECOND) ? 2 : 0) + (Thread.holdsLock(Locks.class) ? 4 : 0));
    }

    private synchronized int add(int x) {
        count += nonZero(x);
        return x > 3 ? count : add(x + 2 & 7);
    }

    public static int instanceMethod(int x) {
        return new Locks().add(x);
    }

    public static synchronized int staticMethod(int x) {
        showLocks();
        return 10 / x;
    }

    public static int everyWayOut(int x) {
        try {
            for (int i = 0; i < 3; i++) {
                synchronized (FIRST) {
                    if (x == i) continue;
                    synchronized (SECOND) {
                        if (x == 3) break;
                        if (x == 4) return i;
                        nonZero(x - 5);
                        synchronized (FIRST) {
                            showLocks();
                        }
                    }
                    showLocks();
                }
            }
            return -1;
        } finally {
            showLocks();
        }
    }

    public static int equalTailsInsideAndOutside(boolean lock, int x) {
        if (lock) { synchronized (FIRST) { showLocks(); return nonZero(x); } } else { showLocks(); return nonZero(x); }
    }

    public static void equalBodiesUnderOtherLocks(boolean first) {
        if (first) { synchronized (FIRST) { showLocks(); } } else { synchronized (SECOND) { showLocks(); } }
    }

    public static int classUnderTypedCatch(int x) {
        try {
            synchronized (Locks.class) {
                log(Locks.class);
                synchronized (Locks.class) {
                    nonZero(x);
                }
                showLocks();
            }
        } catch (IllegalStateException e) {
            showLocks();
            return -1;
        }
        return x;
    }

    public static int lockedVariableChanges(int x) {
        Object a = FIRST;
        Object b = SECOND;
        for (int i = 0; i < (x & 3); i++) {
            synchronized (a) {
                Object t = a; a = b; b = t;
                showLocks();
            }
        }
        return a == FIRST ? 1 : 2;
    }

    public static int lockIsCastInside(Object value) {
        synchronized (value) {
            return value instanceof String ? ((String) value).length() : ((int[]) value).length;
        }
    }

    public static void emptyLockStillThrows(Object value) {
        synchronized (value) {
        }
        synchronized ("constant") {
            log("constant");
        }
    }

    public static long lockUnderPressure(Object lock, long x) {
        long a = x * 3, b = x * 5, c = x * 7, d = x * 11, e = x * 13, f = x * 17, g = x * 19, h = x * 23;
        synchronized (lock) {
            for (int i = 0; i < 3; i++) {
                a += h; b ^= a; c += b; d ^= c; e += d / x; f ^= e; g += f; h ^= g;
                log(lock);
            }
        }
        return a + b + c + d + e + f + g + h;
    }

    /** Neither read of the fields may be replaced by an earlier one. */
    public static int publishedByAnotherThread() throws InterruptedException {
        shared = 1;
        ready = false;
        Thread writer = new Thread(() -> {
            shared = 2;
            ready = true;
        });
        int before = shared;
        writer.start();
        while (!ready) {
        }
        int after = shared;
        writer.join();
        return before * 10 + after;
    }
}
