package platform;

/** Calls a setter by its name, as ObjectAnimator does. */
public class Animator {
    public static void set(Object target, String name, int value) throws Exception {
        java.lang.reflect.Method setter = target.getClass().getMethod(name, int.class);
        setter.setAccessible(true);
        setter.invoke(target, value);
    }
}
