import static support.Trace.log;
import static support.Trace.nonZero;

/** Handlers must see each variable as it was at the instruction that threw. */
public class Exceptions {
    static final class Resource implements AutoCloseable {
        final int id;

        Resource(int id) {
            this.id = nonZero(id);
        }

        @Override
        public void close() {
            nonZero(id - 1);
        }
    }

    public static long versionAtEachThrow(int x, int[] array) {
        int stage = 0;
        long wide = x;
        String text = null;
        try {
            stage = 1;
            wide += array[0];
            stage = 2;
            text = "second";
            wide *= 100 / x;
            stage = nonZero(x - 1);
            text = "third";
            wide -= array[x];
            stage = 4;
        } catch (RuntimeException e) {
            log(stage);
            log(text);
            return wide;
        }
        return wide + stage;
    }

    /** A division that overwrites its operand must not have done so when it throws. */
    public static long resultIsUndefinedInHandler(long a, int b) {
        try {
            a = a / b;
            b = nonZero(b - 1);
            a = a % (b - 1);
        } catch (RuntimeException e) {
            log(b);
        }
        return a;
    }

    public static int onlyTheHandlerReadsIt(int x) {
        int saved = x * 31;
        try {
            int other = x + 5;
            log(other);
            nonZero(other - 7);
            log(other * other);
            return nonZero(x);
        } catch (IllegalStateException e) {
            return saved + 1;
        }
    }

    public static int swapsBetweenThrows(int a, int b) {
        for (int turn = 0; turn < 3; turn++) {
            try {
                nonZero(a - turn);
                int t = a; a = b; b = t;
                nonZero(a - turn);
                t = a; a = b + 1; b = t;
            } catch (IllegalStateException e) {
                log(a);
                log(b);
            }
        }
        return a * 3 - b;
    }

    public static int orderOfHandlers(int x, Object value) {
        try {
            try {
                return ((int[]) value)[x] / x;
            } catch (ArrayIndexOutOfBoundsException | ArithmeticException e) {
                log(e);
                return nonZero(x);
            } catch (IndexOutOfBoundsException e) {
                return -2;
            }
        } catch (ClassCastException e) {
            return -3;
        } catch (RuntimeException e) {
            log(e);
            return -4;
        }
    }

    public static int equalCodeUnderOtherHandlers(int choice, int x) {
        if (choice == 0) { try { return nonZero(x); } catch (IllegalStateException e) { return -1; } } else if (choice == 1) { try { return nonZero(x); } catch (ArithmeticException e) { return -1; } } else { return nonZero(x); }
    }

    public static int gapBetweenRanges(int x) {
        int result = 0;
        try { result += nonZero(x - 1); } catch (IllegalStateException e) { return -1; }
        result += nonZero(x - 2);
        try { result += nonZero(x - 3); } catch (IllegalStateException e) { return -1; }
        return result;
    }

    @SuppressWarnings("finally")
    public static int finallyOnEveryPath(int x) {
        int sum = 0;
        for (int i = 0; i < 4; i++) {
            try {
                try {
                    if (x == i) continue;
                    if (x == i + 3) break;
                    if (x == 33) return sum;
                    sum += 10 / (x + i);
                } finally {
                    log(sum++);
                    if (x == Integer.MAX_VALUE) return -1;
                }
            } finally {
                log(i);
            }
        }
        return sum;
    }

    public static int resources(int a, int b) {
        try (Resource first = new Resource(a); Resource second = new Resource(b)) {
            return first.id / (second.id - a);
        }
    }

    public static int retryUntilItWorks(int x) {
        int tries = 0;
        while (true) {
            try {
                tries++;
                return nonZero(x++ & 4) + tries;
            } catch (IllegalStateException e) {
                // The handler leads straight to the loop's header.
            }
        }
    }

    public static Object exceptionOutlivesHandler(int x) {
        RuntimeException last = null;
        for (int i = 0; i < 3; i++) {
            try {
                log(nonZero(x - i) / (x - i - 3));
            } catch (IllegalStateException e) {
                last = e;
            } catch (ArithmeticException e) {
                last = new IllegalStateException("wrapped", last == null ? e : last);
            }
        }
        return last;
    }

    public static void unusedResultsStillThrow(Object value, int x) {
        try { Object unused = (String) value; } catch (ClassCastException e) { log(e); }
        try { int unused = ((int[]) value).length; } catch (RuntimeException e) { log(e); }
        try { Object unused = ((Object[]) value)[x]; } catch (RuntimeException e) { log(e); }
        try { Object unused = new long[x % 8]; } catch (NegativeArraySizeException e) { log(e); }
        try { int unused = (x == 1 ? null : new Resource(2)).id; } catch (NullPointerException e) { log(e); }
        try { value.getClass(); } catch (NullPointerException e) { log(e); }
    }

    public static int nullIsThrown(boolean really) {
        RuntimeException nothing = null;
        int[] noArray = null;
        if (really) throw nothing;
        return noArray[0] + noArray.length;
    }
}
