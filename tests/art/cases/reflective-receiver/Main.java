// A class that no code constructs still has objects, if R8 has left it a constructor.
// test compiler: r8-compat
// test prints: plugin 2

class Plugin {
    private int starts;

    void start() {
        for (int i = 0; i < 2; i++) System.out.println("plugin " + ++starts);
    }
}

public class Main {
    public static void main(String[] args) throws Exception {
        Plugin plugin = (Plugin) platform.Loader.make("Plugin");
        plugin.start();
        plugin.start();
    }
}
