// R8 does not optimize a class that a rule keeps with `allowshrinking`, so its use stays, and so it does.
// test prints: class Config

import java.util.*;

class Config {
    static int retries() { return 3; }
}

public class Main {
    public static void main(String[] args) throws Exception {
        System.out.println(Config.retries());
        List<String> names = new ArrayList<>(Arrays.asList("Config"));
        Thread worker = new Thread(() -> {
            for (String name : names) {
                try {
                    System.out.println(Class.forName(name));
                } catch (Exception e) {
                    System.out.println(e.getClass());
                }
            }
        });
        worker.start();
        worker.join();
    }
}
