// A constructor that loses most of its calls while others are inlined still writes its final field itself.
// test prints: 4623

class Count {
    private static int made;
    public final int value;

    public Count(String text) { value = text.length() + made++; }
    public Count(int x) { value = x * x + (x >> 3) - (x ^ 77) + x / 7 + (x << 9); }
}

class Holder {
    public final Object held;

    public Holder(int x) {
        held = x > 5 ? "big" : new Object[] {
            new Count(x), new Count(x + 1), new Count(x + 2), new Count(x + 3), new Count(x + 4), new Count(x + 5)
        };
    }
}

public class Main {
    static Object last;

    static void show() { System.out.println(((Count) last).value + " " + System.identityHashCode(last) * 0); }

    public static void main(String[] args) {
        int x = Integer.parseInt("9") + args.length;
        if (x > 5) last = new Holder(x);
        System.out.println(((Holder) last).held + " " + System.identityHashCode(last) * 0);
        last = new Count("abc" + x);
        show();
        last = new Count(x);
        show();
    }
}
