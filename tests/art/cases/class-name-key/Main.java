// Classes whose names are keys of a map cannot be merged.
// test prints: state of inbox

import java.util.*;

interface Screen { String title(); int depth(); }
final class Home implements Screen { public String title() { return "home"; } public int depth() { return 0; } }
final class Search implements Screen { public String title() { return "search"; } public int depth() { return 1; } }
final class Settings implements Screen { public String title() { return "settings"; } public int depth() { return 2; } }
final class Profile implements Screen { public String title() { return "profile"; } public int depth() { return 3; } }
final class Cart implements Screen { public String title() { return "cart"; } public int depth() { return 4; } }
final class Help implements Screen { public String title() { return "help"; } public int depth() { return 5; } }
final class About implements Screen { public String title() { return "about"; } public int depth() { return 6; } }
final class Inbox implements Screen { public String title() { return "inbox"; } public int depth() { return 7; } }

public class Main {
    static final Map<String, String> saved = new HashMap<>();

    static void open(Screen screen) {
        String state = saved.get(screen.getClass().getName());
        if (state == null) saved.put(screen.getClass().getName(), state = "state of " + screen.title());
        System.out.println(screen.title() + " " + screen.depth() + " " + bar(screen) + ": " + state);
    }

    // R8 does not merge classes that code tests for, as a Kotlin `when` over a sealed class does.
    static int bar(Screen screen) {
        if (screen instanceof Home) return 0;
        if (screen instanceof Search) return 7;
        if (screen instanceof Settings) return 14;
        if (screen instanceof Profile) return 21;
        if (screen instanceof Cart) return 28;
        if (screen instanceof Help) return 35;
        if (screen instanceof About) return 42;
        if (screen instanceof Inbox) return 49;
        return -1;
    }

    public static void main(String[] args) {
        for (Screen screen : Arrays.asList(new Home(), new Search(), new Settings(), new Profile(), new Cart(), new Help(), new About(), new Inbox())) open(screen);
    }
}
