package platform;

/** Calls a method by its name, as a WebView does for JavaScript. */
public class Bridge {
    public static Object call(Object target, String name) throws Exception {
        java.lang.reflect.Method method = target.getClass().getMethod(name);
        method.setAccessible(true);
        return method.invoke(target);
    }
}
