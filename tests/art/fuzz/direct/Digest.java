package support;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Runs random programs, and hashes all that they log. To print each value, as Trace does, would take
 * the interpreter longer than the programs take. Only stack traces are printed, since they have to
 * be retraced.
 */
public final class Digest {
    private static final int[] INPUTS = {0, 3, -1, Integer.MAX_VALUE};
    /** A run hashes only the classes of its later exceptions. */
    private static final int MOST_TRACES = 3;

    private static final StringBuilder out = new StringBuilder();
    /** An object that is logged again shows its place here, so that a copy cannot pass for it. */
    private static final Object[] recent = new Object[8];

    private static boolean showsValues;
    private static long hash;
    private static int objects;
    private static int traces;

    /** The first argument is `hash` or `show`, and the others are seeds. */
    public static void main(String[] arguments) throws Exception {
        showsValues = arguments[0].equals("show");
        OutputStream stdout = new FileOutputStream(FileDescriptor.out);
        for (int i = 1; i < arguments.length; i++) {
            // A program that never ends is the last one named.
            flush(stdout, "#seed" + arguments[i] + "\n");
            Method run = Class.forName("seed" + arguments[i] + "a.Main", false, Digest.class.getClassLoader())
                    .getMethod("run", int.class);
            hash = objects = 0;
            Arrays.fill(recent, null);
            for (int input : INPUTS) {
                traces = 0;
                try {
                    run.invoke(null, input);
                } catch (InvocationTargetException e) {
                    log(e.getCause());
                } catch (LinkageError e) {
                    log(e);
                }
                out.append(" hash ").append((int) (hash >>> 33)).append('\n');
            }
        }
        flush(stdout, "");
    }

    private static void flush(OutputStream stdout, String last) throws Exception {
        stdout.write(out.append(last).toString().getBytes(StandardCharsets.UTF_8));
        out.setLength(0);
    }

    public static void log(int value) {
        log((long) value);
    }

    public static void log(long value) {
        hash = (hash ^ hash >>> 29 ^ value) * 0x5851f42d4c957f2dL + 1;
        if (showsValues) {
            out.append(' ').append(value).append('\n');
        }
    }

    /** These bits tell the zeros apart, but not the NaNs, between which Java leaves the choice open. */
    public static void log(float value) {
        log(Float.floatToIntBits(value));
    }

    public static void log(double value) {
        log(Double.doubleToLongBits(value));
    }

    public static void log(Object value) {
        if (value == null) {
            log(-77);
        } else if (value instanceof Double || value instanceof Float) {
            log(((Number) value).doubleValue());
        } else if (value instanceof Number) {
            log(((Number) value).longValue());
        } else if (value instanceof CharSequence || value instanceof Character || value instanceof Boolean) {
            log(value.toString().hashCode());
        } else if (value instanceof Throwable) {
            log(value.getClass().getName());
            // The messages that the runtime composes may change, and it never throws this class.
            if (value instanceof IllegalStateException) {
                log(((Throwable) value).getMessage());
            }
            if (showsValues || traces++ < MOST_TRACES) {
                trace((Throwable) value);
                out.append('\n');
            }
        } else {
            identity(value);
            if (value.getClass().isArray()) {
                elements(value);
            }
        }
    }

    private static void elements(Object array) {
        int length = Array.getLength(array);
        log(length);
        for (int i = 0; i < length; i++) {
            Object element = Array.get(array, i);
            // An array may hold itself.
            log(element instanceof Object[] ? (Object) ((Object[]) element).length : element);
        }
    }

    private static void identity(Object value) {
        for (int i = 0; i < recent.length; i++) {
            if (recent[i] == value) {
                log(i);
                return;
            }
        }
        recent[objects++ % recent.length] = value;
        log(-1);
    }

    private static void trace(Throwable thrown) {
        out.append(' ').append(thrown.getClass().getName());
        for (StackTraceElement frame : thrown.getStackTrace()) {
            String name = frame.getMethodName();
            if (name.equals("invoke")) {
                break;
            }
            // Dexhone may add the frame of a helper, and must leave all others as they were.
            if (!name.startsWith("h$")) {
                out.append(" at ").append(frame.getClassName()).append('.').append(name);
                out.append(':').append(frame.getLineNumber());
            }
        }
        if (thrown.getCause() != null) {
            out.append(" caused by");
            trace(thrown.getCause());
        }
    }

    /** A small number that depends on all that has been logged. */
    public static int next() {
        log(0);
        return (int) (hash >> 60);
    }

    public static int mix(int a, long b, int c, float d, Object e, int f) {
        log(a);
        log(b);
        log(c);
        log(d);
        log(e);
        log(f);
        return a - f;
    }

    public static Object pass(Object value) {
        return value;
    }

    public static void run(Runnable task) {
        task.run();
    }

    public static void holds(Object lock) {
        log(Thread.holdsLock(lock) ? 1 : 0);
    }

    public static void where() {
        log(new Throwable());
    }
}
