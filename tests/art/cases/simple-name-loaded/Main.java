// A simple name can load its class.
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

public class Main {
    static Described last;

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 2; i++) {
            last = i == args.length ? new Start() : new Stop();
            System.out.println(last.describe());
        }
        Object request = args.length > 5 ? new Object() : new Request(args.length + 3);
        for (Field field : Class.forName(request.getClass().getSimpleName()).getDeclaredFields()) System.out.println(field.get(request));
    }
}
