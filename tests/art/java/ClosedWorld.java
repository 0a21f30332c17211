import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.Supplier;
import org.xml.sax.helpers.DefaultHandler;
import org.xml.sax.helpers.XMLFilterImpl;
import support.Trace;

/** Each test needs something that no plain call names. What is called "unreachable" has to go. */
public class ClosedWorld {
    static int log(String text) {
        Trace.log(text);
        return 0;
    }

    static class UsedHolder {
        static int value = log("used holder");
    }

    static class UnusedHolder {
        static int value = log("unreachable holder");
    }

    interface WithDefault {
        int INITIALIZED = log("interface with a default method");

        default void neverCalled() {
            log("unreachable default");
        }
    }

    static class Implementer implements WithDefault {}

    static class Singleton {
        static final Singleton INSTANCE = new Singleton();

        Singleton() {
            log("singleton");
        }
    }

    public static void initializers() {
        Trace.log(UsedHolder.value);
        Trace.log(new Implementer() instanceof WithDefault);
        Trace.log(Singleton.INSTANCE != null);
    }

    static class Early {
        static {
            Trace.log(Late.value);
        }
    }

    /** D8 puts the 7 into the file, and ART stores it only after the superclass's initializer. */
    static class Late extends Early {
        static int value = 7;
    }

    public static int valueInFile() {
        return Late.value;
    }

    static class Pet {
        String speak() {
            return String.valueOf(log("unreachable pet"));
        }
    }

    static class Dog extends Pet {
        @Override
        String speak() {
            return "dog";
        }
    }

    static class Cat extends Pet {
        @Override
        String speak() {
            return "unreachable cat";
        }
    }

    static class NeverThrown extends RuntimeException {}

    public static String dispatch(Object other) {
        try {
            Pet pet = other instanceof Cat ? (Cat) other : other == null ? null : new Dog();
            return pet.speak();
        } catch (NeverThrown e) {
            return "caught";
        } catch (NullPointerException e) {
            return "null";
        }
    }

    static class Sized {
        public int size() {
            return 2;
        }
    }

    interface HasSize {
        int size();

        default int twice() {
            return 2 * size();
        }
    }

    static class Inherits extends Sized implements HasSize {}

    static class Squares extends AbstractList<Integer> {
        @Override
        public Integer get(int index) {
            return index * index;
        }

        @Override
        public int size() {
            return 3;
        }
    }

    public static void overrides() {
        HasSize inherits = new Inherits();
        Supplier<Integer> lambda = inherits::twice;
        Trace.log(lambda.get());
        Trace.log(new ArrayList<>(new Squares()).toString());
    }

    interface Service {
        String call() throws java.io.IOException;
    }

    public static String proxy() throws Exception {
        Class<?>[] interfaces = {Service.class};
        Service service = (Service) Proxy.newProxyInstance(Service.class.getClassLoader(), interfaces,
            (proxy, method, arguments) -> {
                throw new java.io.IOException(method.getName());
            });
        try {
            return service.call();
        } catch (java.io.IOException e) {
            return e.getMessage();
        }
    }

    interface Greeter {
        String greet();
    }

    static class OnlyGreeter implements Greeter {
        @Override
        public String greet() {
            return "the only implementation";
        }
    }

    public static String proxyBesideOneImplementation(boolean proxied) {
        Class<?>[] interfaces = {Greeter.class};
        Object proxy = Proxy.newProxyInstance(Greeter.class.getClassLoader(), interfaces, (it, method, none) -> "proxy");
        return (proxied ? (Greeter) proxy : new OnlyGreeter()).greet();
    }

    static class Handler extends DefaultHandler {
        @Override
        public void startDocument() {
            log("only the library calls this");
        }
    }

    public static void overrideBelowAnUnknownClass() throws Exception {
        XMLFilterImpl filter = new XMLFilterImpl();
        filter.setContentHandler(new Handler());
        filter.startDocument();
    }

    public static String allocatedInAnotherPackage(int x) {
        return other.Factory.make(x).toString();
    }

    /** The rules assume that no method has side effects. */
    public static String waitWithoutTheLock() throws InterruptedException {
        try {
            new Object().wait();
            return "the call is gone";
        } catch (IllegalMonitorStateException e) {
            return "refused";
        }
    }

    static class Counters {
        static final AtomicIntegerFieldUpdater<Counters> UPDATER =
            AtomicIntegerFieldUpdater.newUpdater(Counters.class, "byUpdater");

        volatile int byUpdater;
        volatile int byUnsafe;
    }

    public static void writtenOnlyUnseen(int x) throws Exception {
        Counters counters = new Counters();
        Counters.UPDATER.set(counters, x);
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Object unsafe = instance.get(null);
        Field field = Counters.class.getDeclaredField("byUnsafe");
        Object offset = type.getMethod("objectFieldOffset", Field.class).invoke(unsafe, field);
        type.getMethod("putInt", Object.class, long.class, int.class).invoke(unsafe, counters, offset, ~x);
        Trace.log(counters.byUpdater);
        Trace.log(counters.byUnsafe);
    }

    static class Plugin {
        volatile int updated;

        public String hidden() {
            return "found by name";
        }
    }

    public static void reflection() throws Exception {
        Class<?> type = Class.forName("ClosedWorld$Plugin");
        Object plugin = type.getDeclaredConstructor().newInstance();
        Trace.log(plugin.getClass().getMethod("hidden").invoke(plugin));
        Trace.log(AtomicIntegerFieldUpdater.newUpdater(Plugin.class, "updated").addAndGet((Plugin) plugin, 4));
    }

    static class Plain {
        Plain() {
            log("constructor above a serializable class");
        }

        Plain(int unused) {}
    }

    protected static class Stored extends Plain implements Serializable {
        int neverRead;

        Stored() {
            super(0);
        }

        void onlyHashed() {}

        private Object readResolve() {
            return "resolved";
        }
    }

    public static void serialization() throws Exception {
        Object stored = new Stored();
        Trace.log(ObjectStreamClass.lookup(stored.getClass()).getSerialVersionUID());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(stored);
        Trace.log(bytes.toByteArray());
        Trace.log(new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject());
    }

    enum Color { RED, GREEN }

    enum Shade { DARK }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        Shade shade() default Shade.DARK;

        Class<?> type();
    }

    static class OnlyInAnnotation {}

    static class OnlyInSignature {}

    @Tag(type = OnlyInAnnotation.class)
    static class Tagged extends ArrayList<List<OnlyInSignature>> {}

    public static void annotations() {
        Trace.log(EnumSet.allOf(Color.class).toString());
        Trace.log(Tagged.class.getAnnotations()[0].toString());
        Trace.log(Tagged.class.getGenericSuperclass().toString());
        Trace.log(Tagged.class.getSimpleName());
        Trace.log(ClosedWorld.class.getDeclaredClasses().length > 0);
    }

    static Object onlyWritten;

    public static boolean strongReference() {
        WeakReference<Object> weak = new WeakReference<>(onlyWritten = new Object());
        Runtime.getRuntime().gc();
        return weak.get() != null;
    }

    static class Owner {
        Object listener;
    }

    public static boolean listenerHeldByAnInstance() {
        Owner owner = new Owner();
        WeakReference<Object> weak = listen(owner);
        Runtime.getRuntime().gc();
        return weak.get() != null && owner.toString() != null;
    }

    private static WeakReference<Object> listen(Owner owner) {
        return new WeakReference<>(owner.listener = new Object());
    }
}
