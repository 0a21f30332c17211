// A Constructor that is stored may make objects of other types.
// test min-api: 26
// test prints: true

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
interface Service { void start(); }
class Clock implements Service { public void start() { System.out.println("clock"); } }
class Counter implements Described {
    int step;
    Counter(int step) { this.step = step; System.out.println("counter made"); }
    public String describe() { return "step " + step; }
}

public class Main {
    static Described last;

    static Object first;
    static List<Constructor<?>> later = new ArrayList<>();
    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 2; i++) {
            last = i == args.length ? new Start() : new Stop();
            System.out.println(last.describe());
        }
        first = args.length > 5 ? new Clock() : new Counter(args.length);
        if (args.length > 6) first = new Counter(args.length + 1);
        Constructor<?> constructor = first.getClass().getDeclaredConstructors()[0];
        if (first instanceof Service) ((Service) constructor.newInstance()).start();
        else later.add(constructor);
        for (Constructor<?> it : later) System.out.println(it.newInstance(args.length + 7) != null);
    }
}
