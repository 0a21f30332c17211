// A frame of the stack names a class that reflection can load.
// test min-api: 26
// test prints: 2 fields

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
class Job implements Described, Runnable {
    int page; boolean safe;
    Job(int page) { this.page = page; safe = page > 1; }
    public String describe() { return page + " " + safe; }
    public void run() { try { Main.log(); } catch (Exception e) { throw new Error(e); } }
}

public class Main {
    static Described last;

    static void log() throws Exception {
        Class<?> caller = Class.forName(new Throwable().getStackTrace()[1].getClassName());
        System.out.println(caller.getDeclaredFields().length + " fields");
    }
    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 2; i++) {
            last = i == args.length ? new Start() : new Stop();
            System.out.println(last.describe());
        }
        Thread thread = new Thread(new Job(args.length + 3));
        thread.start();
        thread.join();
    }
}
