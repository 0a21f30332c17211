import static support.Trace.log;
import static support.Trace.mix;
import static support.Trace.where;

/** Calls that pass the same constants, and what has to stay the same when a helper passes them. */
// test changed-by: partial-application
public class SharedConstants {
    static final long A = 0x1122334455667788L;
    static final long B = 0x2233445566778899L;
    static final double C = 0.1;

    interface Sink {
        void accept(Object value, long a, long b, double c);
    }

    static class Base implements Sink {
        @Override
        public void accept(Object value, long a, long b, double c) {
            log(mix(1, a + b, 0f, value, c, 0));
        }

        int draw(int x, long a, long b, double c) {
            return (int) mix(x, a - b, 1f, "Base", c, 7 / x);
        }
    }

    static class Derived extends Base {
        @Override
        int draw(int x, long a, long b, double c) {
            where();
            return super.draw(x + 1, a, b, c) + 1;
        }
    }

    /** A call on null must not initialize it. */
    static class NeverMade {
        static {
            log("NeverMade");
        }

        void use(long a, long b, double c) {
            log(mix(2, a ^ b, 0f, this, c, 0));
        }
    }

    enum First {
        ONE;

        static {
            where();
        }
    }

    enum Second {
        TWO;

        static {
            where();
        }
    }

    static class Callee {
        static {
            log("Callee");
        }

        static void take(Object first, int between, Object second, long a, long b, double c) {
            log(mix(between, a * b, 0f, first, c, 0));
            log(second);
        }
    }

    static class Broken {
        static final Object VALUE = new int[Tools.announce("Broken") - 9];
    }

    static class Made {
        static {
            log("Made");
        }

        final long sum;

        Made(int x, long a, long b, double c) {
            sum = mix(x, a + b, 0f, null, c, 100 / x);
        }
    }

    static class Plain {
        final long sum;

        Plain(int x, long a, long b, double c) {
            sum = mix(x, a | b, 0f, this, c, 100 / x);
        }
    }

    /** Its initializer calls the sites, which then see the field before it is set. */
    static class Cycle {
        static final Object SELF;

        static {
            cycle0();
            SELF = "set";
        }
    }

    static class Logger {
        static void log(long a, long b, double c) {
            mix(0, a + b, 0f, caller(), c, 0);
        }

        static String caller() {
            return new Throwable().getStackTrace()[2].getMethodName();
        }
    }

    static Object changing = "before";
    static Object lastCached;
    static Object lastFresh;
    static NeverMade never;

    static class Tools {
        static int announce(String name) {
            log(name);
            changing = name;
            return name.length();
        }

        static Base shape(int x) {
            return x == 2 ? null : x % 2 == 0 ? new Base() : new Derived();
        }

        static void boxes(Object cached, Object fresh, long a, long b, double c) {
            log(mix(cached == lastCached ? 1 : 0, a + b, 0f, cached, c, fresh == lastFresh ? 1 : 0));
            lastCached = cached;
            lastFresh = fresh;
        }
    }

    private static void secret(int x, long a, long b, double c, float zero) {
        log(mix(x, a & b, 1 / zero, String.class, c, 0));
    }

    // test repeat: 12
    public static int dispatchNTH(boolean isNull, boolean isOdd) {
        Base shape = Tools.shape(isNull ? 2 : isOdd ? NTH | 1 : NTH * 4);
        try {
            ((Sink) shape).accept("text", A, B, C);
        } catch (NullPointerException e) {
            log(e);
            never.use(A, B, C);
        }
        return shape.draw(NTH, B, A, -C);
    }

    // test repeat: 12
    public static void initializersNTH() {
        Callee.take(First.ONE, Tools.announce("between NTH"), Second.TWO, A, B, C);
        Callee.take(changing, Tools.announce("later NTH"), changing, B, A, -C);
    }

    // test repeat: 12
    public static void failingNTH() {
        int stage = NTH;
        try {
            stage += Tools.announce("try");
            Callee.take(Broken.VALUE, 5, int[].class, A + 1, B + 1, C + 1);
            stage = -1;
        } catch (LinkageError e) {
            log(e);
        }
        log(stage);
    }

    // test repeat: 12
    public static void cycleNTH() {
        Callee.take(Cycle.SELF, NTH, null, A + 2, B + 2, C + 2);
    }

    // test repeat: 12
    public static long constructorsNTH() {
        long sum = new Plain(Tools.announce("plain") - NTH, A, B, C).sum;
        sum += new Made(Tools.announce("argument"), B, A, -C).sum;
        return sum + new Made(NTH, A + 3, B + 3, C + 3).sum;
    }

    // test repeat: 12
    public static void identityNTH() {
        Tools.boxes(127, 128, A, B, C);
        secret(NTH, A + 4, B + 4, C + 4, 0f);
        secret(NTH, A + 5, B + 5, C + 5, -0f);
        Logger.log(A + 6, B + 6, C + 6);
    }

    // test repeat: 12
    public static Object libraryNTH(boolean isNull) {
        java.util.Calendar time = isNull ? null : new java.util.GregorianCalendar();
        time.set(123456, 234567, 345678, 456789, 567891, 678912);
        return time.get(java.util.Calendar.DAY_OF_YEAR);
    }

    /** Keeps R8 from putting the constants into the callees. */
    public static void vary(boolean isOdd) {
        int x = isOdd ? 1 : 4;
        long y = mix(x, x, x, null, x, x);
        Tools.shape(x).accept(x, y, y, y);
        Tools.shape(x).draw(x, y, y, y);
        Callee.take(x, x, y, y, y, y);
        Tools.boxes(x, y, y, y, y);
        secret(x, y, y, y, y);
        Logger.log(y, y, y);
        log(new Plain(x, y, y, y).sum + new Made(x, y, y, y).sum);
        never = new NeverMade();
        never.use(y, y, y);
    }
}
