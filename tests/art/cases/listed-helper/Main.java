// A class whose methods are listed cannot take a helper, even in an open world.
// test compiler: d8
// test prints: 24 commands

import java.lang.reflect.*;
import java.util.*;

class Commands {
    private final Map<String, Integer> counts = new TreeMap<>();
    private final List<String> history = new ArrayList<>();

    // test repeat: 24
    void commandNTH() {
        history.add(String.valueOf(counts.put("cNTH".concat(Integer.toString(history.size())), history.size() + counts.size())));
    }
}

class Shell {
    static void runAll(Object target) throws Exception {
        int count = 0;
        for (Method method : target.getClass().getDeclaredMethods()) {
            method.setAccessible(true);
            method.invoke(target);
            count++;
        }
        System.out.println(count + " commands");
    }
}

public class Main {
    public static void main(String[] args) throws Exception { Shell.runAll(new Commands()); }
}
