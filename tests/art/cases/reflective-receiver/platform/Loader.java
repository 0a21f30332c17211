package platform;

public class Loader {
    public static Object make(String name) throws Exception {
        java.lang.reflect.Constructor<?> constructor = Class.forName(name).getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }
}
