// The default of an annotation element is a class that reflection gets.
// test min-api: 26
// test prints: made=3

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
@Retention(RetentionPolicy.RUNTIME) @interface Bind { Class<?> value() default Counter.class; }
@Bind class Form {}
class Counter {
    static int made;
    static void count(int n) { made = n; }
}
class Report implements Described { public String describe() { return "made " + Counter.made; } }

public class Main {
    static Described last;

    static Object report;
    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 2; i++) {
            last = i == args.length ? new Start() : new Stop();
            System.out.println(last.describe());
        }
        report = new Report();
        Counter.count(args.length + 3);
        System.out.println(report == args);
        for (Field field : Form.class.getAnnotation(Bind.class).value().getDeclaredFields()) System.out.println(field.getName() + "=" + field.get(null));
    }
}
