// Enum.getDeclaringClass() gives the class of the enum.
// test min-api: 26
// test prints: limit

import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

interface Described { String describe(); }
class Start implements Described { public String describe() { return "start"; } }
class Stop implements Described { public String describe() { return "stop"; } }
// R8 takes describe() to be called, and so leaves the fields.
class Request implements Described {
    int page; boolean safe;
    Request(int page) { this.page = page; this.safe = page > 1; }
    public String describe() { return page + " " + safe; }
}
enum Level implements Described {
    LOW, HIGH;
    static int limit;
    public String describe() { return "limit " + limit; }
}

public class Main {
    static Described last;

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 2; i++) {
            last = i == args.length ? new Start() : new Stop();
            System.out.println(last.describe());
        }
        Level.limit = args.length + 3;
        Enum<?> level = Collections.singletonList(Level.values()[args.length]).get(0);
        for (Field field : level.getDeclaringClass().getDeclaredFields()) System.out.println(field.getName());
    }
}
