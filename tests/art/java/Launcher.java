import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;

/**
 * Runs main classes from several builds of an app, to spare each of them the start of ART. The first
 * argument names the classes, with commas between. Each other one is a class path, and gets a loader
 * of its own. What each class prints follows a form feed.
 */
public class Launcher {
    public static void main(String[] arguments) throws Exception {
        // The JDK, which this is compiled against, lacks the class.
        Constructor<?> loaders = Class.forName("dalvik.system.PathClassLoader").getConstructor(String.class, ClassLoader.class);
        for (int i = 1; i < arguments.length; i++) {
            ClassLoader loader = (ClassLoader) loaders.newInstance(arguments[i], Object.class.getClassLoader());
            Thread.currentThread().setContextClassLoader(loader);
            for (String name : arguments[0].split(",")) {
                System.out.print('\f');
                try {
                    loader.loadClass(name).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
                } catch (InvocationTargetException e) {
                    System.out.println("uncaught " + e.getCause().getClass().getName());
                } catch (ReflectiveOperationException | LinkageError e) {
                    System.out.println("cannot start: " + e);
                }
            }
        }
    }
}
