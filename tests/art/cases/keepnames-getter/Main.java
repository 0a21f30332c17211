// R8 does not inline a method that a rule keeps with `allowshrinking`, so reflection finds it.
// test prints: {Age=31, Name=user1}

import java.lang.reflect.*;
import java.util.*;

class User {
    private String name;
    private int age;
    User(String name, int age) { this.name = name; this.age = age; }
    public String getName() { return name; }
    public int getAge() { return age; }
    public String describe() { return getName() + " is " + getAge(); }
}

public class Main {
    /** Reads bean properties, as Jackson and Firestore do. */
    static Map<String, Object> toMap(Object bean) throws Exception {
        Map<String, Object> map = new TreeMap<>();
        for (Method method : bean.getClass().getDeclaredMethods()) {
            if (method.getName().startsWith("get")) map.put(method.getName().substring(3), method.invoke(bean));
        }
        return map;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 2; i++) {
            User user = new User("user" + i, 30 + i);
            System.out.println(user.describe());
            System.out.println(toMap(user));
        }
    }
}
