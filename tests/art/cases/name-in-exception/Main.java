// An exception of the program may carry a name as data, not as a message.
// test min-api: 26
// test prints: true

import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

interface Screen { String title(); int depth(); }
final class Screen0 implements Screen { public String title() { return "screen 0"; } public int depth() { return 0; } }
final class Screen1 implements Screen { public String title() { return "screen 1"; } public int depth() { return 1; } }
final class Screen2 implements Screen { public String title() { return "screen 2"; } public int depth() { return 2; } }
final class Screen3 implements Screen { public String title() { return "screen 3"; } public int depth() { return 3; } }
final class Screen4 implements Screen { public String title() { return "screen 4"; } public int depth() { return 4; } }
final class Screen5 implements Screen { public String title() { return "screen 5"; } public int depth() { return 5; } }
final class Screen6 implements Screen { public String title() { return "screen 6"; } public int depth() { return 6; } }
final class Screen7 implements Screen { public String title() { return "screen 7"; } public int depth() { return 7; } }
class Redirect extends Exception { final String target; Redirect(String target) { super(null, null); this.target = target; } }

public class Main {
    // R8 does not merge classes that code tests for.
    static int rank(Screen it) {
        if (it instanceof Screen0) return 0;
        if (it instanceof Screen1) return 7;
        if (it instanceof Screen2) return 14;
        if (it instanceof Screen3) return 21;
        if (it instanceof Screen4) return 28;
        if (it instanceof Screen5) return 35;
        if (it instanceof Screen6) return 42;
        if (it instanceof Screen7) return 49;
        return -1;
    }

    static Set<String> seen = new HashSet<>();
    static void open(Screen screen) throws Redirect { throw new Redirect(screen.getClass().getName()); }
    public static void main(String[] args) throws Throwable {
        for (Screen screen : Arrays.asList(new Screen0(), new Screen1(), new Screen2(), new Screen3(), new Screen4(), new Screen5(), new Screen6(), new Screen7())) {
            System.out.println(screen.title() + screen.depth() + rank(screen));
            try { open(screen); } catch (Redirect redirect) { System.out.println(seen.add(redirect.target)); }
        }
    }
}
