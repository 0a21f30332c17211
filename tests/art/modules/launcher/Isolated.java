/** Runs Main as Android runs isolated splits: BASE, then FEATURE and its class for each. */
public class Isolated {
    public static void main(String[] arguments) throws Exception {
        ClassLoader base = load(arguments[0], Object.class.getClassLoader());
        Class<?>[] features = new Class<?>[arguments.length / 2];
        for (int index = 0; index < features.length; index++) {
            features[index] = load(arguments[2 * index + 1], base).loadClass(arguments[2 * index + 2]);
        }
        base.loadClass("Main").getMethod("run", Class[].class).invoke(null, (Object) features);
    }

    private static ClassLoader load(String path, ClassLoader parent) throws Exception {
        Class<?> loader = Class.forName("dalvik.system.PathClassLoader");
        return (ClassLoader) loader.getConstructor(String.class, ClassLoader.class).newInstance(path, parent);
    }
}
