import java.lang.reflect.Method;
import java.util.Arrays;

/** Runs a class's main method on ART, and then tells on standard error how many bytes that allocated. */
public final class Meter {
    public static void main(String[] arguments) throws Exception {
        Method main = Class.forName(arguments[0], false, Meter.class.getClassLoader()).getMethod("main", String[].class);
        Object[] rest = {Arrays.copyOfRange(arguments, 1, arguments.length)};
        long before = allocated();
        main.invoke(null, rest);
        System.err.println("bytes allocated: " + (allocated() - before));
    }

    private static long allocated() throws Exception {
        // Until a collection, a thread's buffer counts as allocated in full.
        Runtime.getRuntime().gc();
        Method statistic = Class.forName("dalvik.system.VMDebug").getMethod("getRuntimeStat", String.class);
        return Long.parseLong((String) statistic.invoke(null, "art.gc.bytes-allocated"));
    }
}
