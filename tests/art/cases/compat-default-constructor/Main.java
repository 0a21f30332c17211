// In compatibility mode, R8 keeps the default constructor of a cast's target.
// test compiler: r8-compat
// test prints: tea 1 []

import java.lang.reflect.*;
import java.util.*;

class Item { String name = "unnamed"; int count = 1; List<String> tags = new ArrayList<>(); }

abstract class Token<T> {
    @SuppressWarnings("unchecked")
    T read(String path, String value) throws Exception {
        Type type = ((ParameterizedType) getClass().getGenericSuperclass()).getActualTypeArguments()[0];
        return (T) Mapper.read((Class<?>) type, path, value);
    }
}

/** Fills an object from "a.b=c" pairs, as Gson does from JSON. */
class Mapper {
    static Object make(Class<?> type) throws Exception {
        try {
            Constructor<?> constructor = type.getDeclaredConstructor();
            constructor.setAccessible(true);
            return constructor.newInstance();
        } catch (NoSuchMethodException e) {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            return unsafe.getMethod("allocateInstance", Class.class).invoke(instance.get(null), type);
        }
    }

    static Object read(Class<?> type, String path, String value) throws Exception {
        Object object = make(type);
        int dot = path.indexOf(46);
        Field field = type.getDeclaredField(dot < 0 ? path : path.substring(0, dot));
        field.setAccessible(true);
        field.set(object, dot < 0 ? value : read(field.getType(), path.substring(dot + 1), value));
        return object;
    }
}

public class Main {
    public static void main(String[] args) throws Exception {
        // In compatibility mode, the cast makes R8 keep Item(), so the fields get their defaults.
        Item item = new Token<Item>() {}.read("name", "tea");
        System.out.println(item.name + " " + item.count + " " + item.tags);
    }
}
