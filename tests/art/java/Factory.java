package other;

/** Its one method is short and has one caller, but cannot go there. */
public class Factory {
    public static Object make(int x) {
        return new Hidden(x);
    }
}

class Hidden {
    private final int value;

    Hidden(int value) {
        this.value = value;
    }

    @Override
    public String toString() {
        return "hidden " + value;
    }
}
