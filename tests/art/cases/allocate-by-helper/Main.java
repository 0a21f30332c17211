// Unsafe.allocateInstance may be called through a helper that takes the arguments as an array.
// test min-api: 26
// test prints: no items

import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

class Model { Object items; Model(boolean big) { items = big ? new ArrayList<>() : new LinkedList<>(); } }

public class Main {
    static Object first;
    static Object call(Object target, String name, Object... arguments) throws Exception { return target.getClass().getMethod(name, Class.class).invoke(target, arguments); }
    public static void main(String[] args) throws Throwable {
        first = args.length > 5 ? new Object() : new Model(args.length > 3);
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Model model = (Model) call(field.get(null), "allocateInstance", first.getClass());
        System.out.println(model.items == null ? "no items" : "items");
    }
}
