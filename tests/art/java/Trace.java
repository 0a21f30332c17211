package support;

import java.lang.reflect.Array;

/** What test programs call to show a value or an effect. No compiler sees into it. */
public final class Trace {
    private static final StringBuilder out = new StringBuilder();

    public static void log(int value) {
        line("  int", value);
    }

    public static void log(long value) {
        line("  long", value);
    }

    public static void log(float value) {
        line("  float", value);
    }

    public static void log(double value) {
        line("  double", value);
    }

    public static void log(Object value) {
        line("  object", value);
    }

    /** Shows the stack, with its line numbers. */
    public static void where() {
        log(new Throwable());
    }

    /** Shows a value and returns it; throws if it is zero. */
    public static int nonZero(int value) {
        log(value);
        if (value == 0) {
            throw new IllegalStateException("zero");
        }
        return value;
    }

    /** Takes eight words, so that a call needs a range of registers. */
    public static long mix(int a, long b, float c, Object d, double e, int f) {
        line("  mix", new Object[] {a, b, c, d, e, f});
        return b * 31 + a - f;
    }

    static synchronized void line(String label, Object value) {
        out.append(label).append(' ');
        show(value);
        out.append('\n');
    }

    static synchronized void flush() {
        System.out.print(out);
        out.setLength(0);
    }

    private static void show(Object value) {
        if (value instanceof Float) {
            // These bits tell the zeros apart, but not the NaNs, between which Java leaves the choice open.
            out.append(Integer.toHexString(Float.floatToIntBits((Float) value)));
        } else if (value instanceof Double) {
            out.append(Long.toHexString(Double.doubleToLongBits((Double) value)));
        } else if (value == null || value instanceof Number || value instanceof Boolean) {
            out.append(value);
        } else if (value instanceof CharSequence || value instanceof Character) {
            showText(value.toString());
        } else if (value instanceof Throwable) {
            showThrowable((Throwable) value);
        } else if (value instanceof Class) {
            out.append(value);
        } else if (value.getClass().isArray()) {
            out.append('[');
            for (int i = 0; i < Array.getLength(value); i++) {
                out.append(i == 0 ? "" : ", ");
                show(Array.get(value, i));
            }
            out.append(']');
        } else {
            out.append(value.getClass().getName());
        }
    }

    private static void showText(String text) {
        out.append('"');
        for (char c : text.toCharArray()) {
            if (c >= ' ' && c <= '~') {
                out.append(c);
            } else {
                out.append("\\x{").append(Integer.toHexString(c)).append('}');
            }
        }
        out.append('"');
    }

    private static void showThrowable(Throwable thrown) {
        out.append(thrown.getClass().getName());
        // The messages that the runtime composes may change, and it never throws this class.
        if (thrown instanceof IllegalStateException) {
            out.append(": ").append(thrown.getMessage());
        }
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getClassName().equals("java.lang.reflect.Method")) {
                break;
            }
            // Dexhone may add the frame of a helper, and must leave all others as they were.
            if (frame.getMethodName().matches("h\\$[0-9a-v]{6}")) {
                continue;
            }
            out.append(" at ").append(frame.getClassName()).append('.').append(frame.getMethodName());
            out.append(':').append(frame.getLineNumber());
        }
        for (Throwable suppressed : thrown.getSuppressed()) {
            out.append(" suppressing ");
            showThrowable(suppressed);
        }
        if (thrown.getCause() != null) {
            out.append(" caused by ");
            showThrowable(thrown.getCause());
        }
    }
}
