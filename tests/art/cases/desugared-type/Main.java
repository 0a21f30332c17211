// A rule names java.time, and the dex has j$.time.
// test min-api: 21
// test prints: timeout

import java.time.Duration;

class Settings {
    public Duration timeout;
}

public class Main {
    public static void main(String[] args) {
        Object settings = args.length > 0 ? args : new Settings();
        for (java.lang.reflect.Field field : settings.getClass().getFields()) System.out.println(field.getName());
    }
}
