package cases;

import java.util.ServiceLoader;

/** No code names the nested classes. Each stays for the one reason that its name gives. */
public final class Plugins {
    public static final class InManifest extends android.app.Activity {}

    public static final class InLibraryRules {}

    public static final class InServices implements Runnable {
        @Override
        public void run() {
            System.out.println("InServices");
        }
    }

    public static void main(String[] names) throws ClassNotFoundException {
        for (String name : names) {
            System.out.println(Class.forName(name).getName());
        }
        for (Runnable service : ServiceLoader.load(Runnable.class)) {
            service.run();
        }
    }
}
