package support;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/**
 * Calls each public static method of a class with edge values, and prints what happens. Dexhone
 * never changes this class, so a miscompile cannot hide its own traces.
 */
public final class Runner {
    /** A method with more combinations of arguments than this gets a seeded sample of them. */
    private static final int MOST_CALLS = 200;

    public static void main(String[] arguments) throws Exception {
        Map<String, Method> methods = new TreeMap<>();
        ClassLoader loader = Runner.class.getClassLoader();
        for (Method method : Class.forName(arguments[0], true, loader).getDeclaredMethods()) {
            int flags = method.getModifiers();
            // Compilers put a $ in the names of their own methods. R8 drops the synthetic flag.
            if (Modifier.isPublic(flags) && Modifier.isStatic(flags) && !method.getName().contains("$")) {
                methods.put(method.toString(), method);
            }
        }
        if (methods.isEmpty()) {
            throw new IllegalArgumentException(arguments[0] + " has no public static method");
        }
        for (Method method : methods.values()) {
            exercise(method);
            Trace.flush();
        }
    }

    private static void exercise(Method method) throws IllegalAccessException {
        Class<?>[] types = method.getParameterTypes();
        double combinations = 1;
        for (Class<?> type : types) {
            combinations *= Array.getLength(samples(type));
        }
        Random random = new Random(1);
        for (int call = 0; call < Math.min(combinations, MOST_CALLS); call++) {
            Object[] arguments = new Object[types.length];
            for (int i = 0, rest = call; i < types.length; i++) {
                Object samples = samples(types[i]);
                int count = Array.getLength(samples);
                arguments[i] = Array.get(samples, combinations > MOST_CALLS ? random.nextInt(count) : rest % count);
                rest /= count;
            }
            call(method, arguments);
        }
    }

    private static void call(Method method, Object[] arguments) throws IllegalAccessException {
        Trace.line(method.getName(), arguments);
        try {
            Trace.line("  returns", method.invoke(null, arguments));
        } catch (InvocationTargetException e) {
            Trace.line("  throws", e.getCause());
        }
        for (Object argument : arguments) {
            if (argument != null && argument.getClass().isArray()) {
                Trace.line("  leaves", argument);
            }
        }
    }

    /** The array is new each time, because a method may write to what it is given. */
    private static Object samples(Class<?> type) {
        if (type == boolean.class) {
            return new boolean[] {false, true};
        } else if (type == byte.class) {
            return new byte[] {0, 1, -1, Byte.MIN_VALUE, Byte.MAX_VALUE};
        } else if (type == char.class) {
            return new char[] {0, 'a', 0x8000, 0xffff};
        } else if (type == short.class) {
            return new short[] {0, 1, -1, Short.MIN_VALUE, Short.MAX_VALUE};
        } else if (type == int.class) {
            return new int[] {0, 1, 2, 3, 4, 5, 7, 33, -1, -130, 0x12348765, Integer.MIN_VALUE, Integer.MAX_VALUE};
        } else if (type == long.class) {
            return new long[] {0, 1, 2, 65, -1, -7, 1L << 31, 1L << 32, 0x123456789abcdef0L, Long.MIN_VALUE, Long.MAX_VALUE};
        } else if (type == float.class) {
            return new float[] {
                0f, -0f, 1f, -1.5f, 0.1f, 3e9f, Float.MIN_VALUE, Float.MAX_VALUE, Float.NaN,
                Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY,
            };
        } else if (type == double.class) {
            return new double[] {
                0d, -0d, 1d, -1.5, 0.1, 1e19, Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN,
                Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY,
            };
        } else if (type == String.class) {
            // "Aa" and "BB" have the same hash code.
            return new String[] {null, "", "a", "Aa", "BB", "42"};
        } else if (type == Object.class) {
            return new Object[] {null, "text", 7, 8L, new int[] {1, 2}, new String[] {"a", null}};
        } else if (type == int[].class) {
            return new int[][] {null, {}, {5}, {3, 0, -4, 1, 9}};
        } else if (type == long[].class) {
            return new long[][] {null, {}, {1L << 40, -2, 0}};
        }
        throw new IllegalArgumentException("Runner has no samples of " + type);
    }
}
