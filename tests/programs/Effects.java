import static support.Trace.log;
import static support.Trace.where;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Memory, class initialization and literals: what looks repeated or unused, and is not. */
public class Effects {
    static class Box {
        int value;
        static int counter;
    }

    static class SubBox extends Box {}

    static class Used {
        static int value = announce("Used");
    }

    static class Unused {
        static int value = announce("Unused");
    }

    static class ReadForNothing {
        static int value = announce("ReadForNothing");
    }

    static class MadeForNothing {
        static {
            announce("MadeForNothing");
        }
    }

    static class Broken {
        static int value = 1 / (announce("Broken") * 0);
    }

    static class Singleton {
        static final Singleton INSTANCE = new Singleton();
        static final int LATE = announce("Singleton");
        final int seen = LATE;
    }

    static class Constants {
        static final boolean Z = true;
        static final byte B = -128;
        static final char C = '\uffff';
        static final short S = -129;
        static final int I = 0x800000;
        static final long J = -1L << 40;
        static final float F = -0f;
        static final double D = Double.MIN_VALUE;
        static final String TEXT = "\0\ud800";
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Note {
        long[] numbers() default {-1, 1L << 33};

        Class<?> type();

        RetentionPolicy policy() default RetentionPolicy.CLASS;
    }

    private static int announce(String name) {
        log(name);
        where();
        return ++Box.counter;
    }

    public static int aliasedFields(boolean same, int x) {
        SubBox a = new SubBox();
        Box b = same ? a : new Box();
        a.value = x;
        int before = a.value;
        b.value = 5;
        int after = a.value;
        a.value = 6;
        return before * 100 + after * 10 + b.value;
    }

    public static int aliasedElements(int[] array, int i) {
        int before = array[2];
        array[i] = 77;
        int between = array[2];
        java.util.Arrays.sort(array);
        return before * 10000 + between * 100 + array[2];
    }

    public static void storeBeforeThrow(int[] array, int x) {
        array[0] = 1;
        array[0] = 10 / x;
        array[0] = array[x];
    }

    public static int loadInLoop(int turns) {
        int sum = Box.counter = 1;
        for (int i = 0; i < (turns & 3); i++) {
            sum += Box.counter;
            SubBox.counter += sum;
        }
        return sum;
    }

    public static int initializerChangesAField() {
        int before = Box.counter;
        int value = Used.value;
        log(Unused.class.isInterface() ? 1 : 0);
        return (Box.counter - before) * 100 + value;
    }

    public static void onlyTheInitializersAreNeeded() {
        log(1);
        int unused = ReadForNothing.value;
        log(2);
        new MadeForNothing();
        log(3);
    }

    public static int initializerFails(boolean again) {
        try {
            return Broken.value;
        } catch (ExceptionInInitializerError e) {
            log(e);
            return -1;
        } catch (NoClassDefFoundError e) {
            return -2;
        }
    }

    public static int finalIsSeenBeforeItIsSet() {
        return Singleton.INSTANCE.seen * 100 + Singleton.LATE;
    }

    public static boolean allocationsAreDistinct(int size) {
        int[] a = new int[size & 3];
        int[] b = new int[size & 3];
        log(new Object() == new Object() ? 1 : 0);
        log(new String("text") == "text" ? 1 : 0);
        return a == b;
    }

    public static Object[] arrayLiterals(int x) {
        int[] refilled = null;
        for (int i = 0; i < 2; i++) {
            refilled = new int[] {1, -2, 3, Integer.MIN_VALUE, 5, 6, 7};
            refilled[1] += x;
        }
        return new Object[] {
            refilled,
            new int[] {1, -2, 3, Integer.MIN_VALUE, 5, 6, 7},
            new boolean[] {true, false, true},
            new byte[] {-128, 127, 0, 1, 2},
            new char[] {'a', '\uffff', 0},
            new short[] {-32768, 32767, 1},
            new long[] {Long.MIN_VALUE, 1, 1L << 32},
            new float[] {-0f, Float.NaN, 1.5f},
            new double[] {-0d, Double.MAX_VALUE, 0.1},
            new int[] {x, x + 1, x},
            new String[] {"a", null, "" + x},
            new int[x & 1][2],
        };
    }

    /** The last two sort one way as UTF-16, which dex uses, and the other way as code points. */
    public static String[] oddStrings() {
        return new String[] {"", "\0", "a\0b", "\ud800", "\udc00\ud800", "\u007f\u0080\u07ff\u0800", "\uffff", "\ud83d\ude00"};
    }

    public static void staticValues() throws IllegalAccessException {
        for (java.lang.reflect.Field field : Constants.class.getDeclaredFields()) {
            log(field.get(null));
        }
    }

    @Note(type = int[].class)
    public static void annotations(@Note(type = Box.class, numbers = {}) boolean unused) throws NoSuchMethodException {
        java.lang.reflect.Method self = Effects.class.getMethod("annotations", boolean.class);
        log(java.util.Arrays.toString(self.getAnnotations()));
        log(java.util.Arrays.deepToString(self.getParameterAnnotations()));
        log(self.getExceptionTypes());
        log(Box.class.getEnclosingClass());
    }
}
