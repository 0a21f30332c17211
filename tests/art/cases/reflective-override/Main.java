// A method that reflection calls has overrides, which get the same arguments.
// test min-api: 26
// test prints: safe=true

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
abstract class Writer { public abstract void write(Object it) throws Exception; }
class NullWriter extends Writer { public void write(Object it) { System.out.println("nothing for " + (it == null)); } }
class FieldWriter extends Writer { public void write(Object it) throws Exception { for (Field field : it.getClass().getDeclaredFields()) System.out.println(field.getName() + "=" + field.get(it)); } }

public class Main {
    static Described last;

    static Writer writer;
    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 2; i++) {
            last = i == args.length ? new Start() : new Stop();
            System.out.println(last.describe());
        }
        Object request = args.length > 5 ? new Object() : new Request(args.length + 3);
        writer = args.length > 5 ? new NullWriter() : new FieldWriter();
        if (args.length > 5) writer.write(args.length > 6 ? new StringBuilder() : new Object());
        for (Method method : writer.getClass().getSuperclass().getDeclaredMethods()) method.invoke(writer, request);
    }
}
