// Code that only asks whether a class has fields sees all of them.
// test min-api: 26
// test prints: has state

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
        System.out.println(request.getClass().getDeclaredFields().length > 0 ? "has state" : "stateless");
    }
}
