package platform;

import java.lang.reflect.*;
import java.util.*;

public class Inspector {
    public static Set<String> members(Object object) throws Exception {
        Set<String> members = new TreeSet<>();
        for (Class<?> type = object.getClass(); type != Object.class; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                field.setAccessible(true);
                members.add(field.getName() + "=" + field.get(object));
            }
            for (Method method : type.getDeclaredMethods()) members.add(method.getName());
        }
        return members;
    }
}
