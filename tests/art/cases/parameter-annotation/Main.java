// R8 matches an annotation in a rule against a method's parameters too.
// test prints: Point 7

import java.lang.annotation.*;
import java.lang.reflect.*;

@Retention(RetentionPolicy.RUNTIME) @interface Property { String value(); }

class Point {
    @Property("x") final int x;
    Point(@Property("x") int x) { this.x = x; }
    public String toString() { return "Point " + x; }
}

public class Main {
    static Object read(Class<?> type, int value) throws Exception {
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            Annotation[][] annotations = constructor.getParameterAnnotations();
            if (annotations.length == 1 && annotations[0].length == 1) return constructor.newInstance(value);
        }
        return "no creator";
    }
    static final java.util.List<Class<?>> types = new java.util.ArrayList<>();
    static void start() throws Exception { for (Class<?> type : types) System.out.println(read(type, 7)); }

    public static void main(String[] args) throws Exception {
        types.add(Point.class);
        Thread worker = new Thread(() -> { try { start(); } catch (Exception e) { System.out.println(e); } });
        worker.start();
        worker.join();
    }
}
