// R8 widens kept methods, so the rule that kept them no longer matches.
// test prints: got hello

class Bridge {
    protected void onMessage(String text) { System.out.println("got " + text); }
    void didClose() { System.out.println("closed"); }
}

public class Main {
    static void send(Object target, String event, Object... arguments) {
        for (java.lang.reflect.Method method : target.getClass().getDeclaredMethods()) {
            if (!method.getName().endsWith(event)) continue;
            try { method.invoke(target, arguments); } catch (Exception e) { System.out.println(e); }
            return;
        }
        System.out.println("no handler for " + event);
    }

    public static void main(String[] args) {
        send(new Bridge(), "Message", "hello");
        send(new Bridge(), "Close");
    }
}
