import java.util.Objects;
import support.Trace;

/** Branches, null checks and casts that earlier ones decide, next to some that they only seem to. */
public class Checks {
    interface Shape {
        int sides();
    }

    static class Base {
        int value = 3;
    }

    static class Square extends Base implements Shape {
        int side = 4;

        @Override
        public int sides() {
            return side;
        }
    }

    static final class Dot extends Base {}

    private static Object make(int kind) {
        switch (kind) {
            case 0: return null;
            case 1: return new Base();
            case 2: return new Square();
            case 3: return new Dot();
            case 4: return new Square[] {new Square()};
            default: return "text";
        }
    }

    public static int ranges(int x, int y) {
        int result = 0;
        if (x > 4) {
            result += x >= 0 ? 1 : 2;
            result += x + 1 > 5 ? 4 : 8;
            result += x * 2 > 0 ? 16 : 32;
        }
        if (x < 0) {
            result += -x > 0 ? 64 : 128;
            result += x % 4 <= 0 ? 256 : 512;
            result += (x >>> 1) > 0 ? 1024 : 2048;
        }
        if (x < y) {
            result += y > x ? 4096 : 8192;
            result += x - y < 0 ? 16384 : 32768;
        }
        switch (y & 3) {
            case 1: return result + (y & 3);
            case 4: return -1;
            default: return result;
        }
    }

    public static int counters(int start) {
        int wraps = 0;
        if (start > 0) {
            for (int i = start, turns = 0; turns < 3; i++, turns++) {
                wraps += i < 0 ? 10 : 1;
                wraps += turns < 0 ? 100 : 0;
            }
        }
        return wraps;
    }

    public static int wide(long x, float f) {
        int result = 0;
        if (x > 64) {
            result += x > 0 ? 1 : 2;
            result += (int) x > 0 ? 4 : 8;
        }
        if (!(f < 1f)) {
            result += f >= 1f ? 16 : 32;
        }
        return result;
    }

    public static int nulls(int first, int second) {
        Base a = (Base) make(first % 4 & 3);
        Base b = (Base) make(second % 4 & 3);
        int result = 0;
        try {
            a.getClass();
            result = a.value;
            Objects.requireNonNull(a);
            b.getClass();
            result++;
            result += b.value;
        } catch (NullPointerException e) {
            Trace.log(e);
            result += a == null ? 100 : 200;
        }
        Objects.requireNonNull(b);
        return b == null ? -1 : result + b.value;
    }

    public static int repeated(int kind) {
        Object object = make(kind);
        object.getClass();
        int value = ((Base) object).value;
        Object other = make(kind - 2);
        other.getClass();
        return value + ((Shape) other).sides();
    }

    public static int types(int kind) {
        Object object = make(kind);
        int result = 0;
        if (object instanceof Square) {
            result += object instanceof Base ? 1 : 2;
            result += object instanceof Dot ? 4 : 8;
            result += ((Shape) object).sides() + ((Square) object).side;
            Trace.log((Base) object);
        } else if (!(object instanceof Base)) {
            result += object instanceof Dot ? 16 : 32;
            result += object instanceof Base[] ? ((Base[]) object)[0].value : 64;
        }
        if (object instanceof Square || object instanceof Dot) {
            result += ((Base) object).value;
        }
        Base base = (Base) object;
        return object instanceof Base ? result + base.value : -result;
    }

    public static int strings(String text) {
        switch (text) {
            case "Aa": return 1;
            case "BB": Trace.where();
            case "a": return 2;
            case "42": return 3;
            default: return text.length();
        }
    }

    public static boolean booleans(boolean first, boolean second, int kind) {
        Object object = make(kind);
        boolean[] flags = {first ? false : true, object instanceof Base ? true : false};
        Trace.log(flags);
        if (!first ^ second) {
            return !(object instanceof Dot);
        }
        return flags[1] && second;
    }

    /** The same start and end on both sides, of which only one can throw. */
    public static int shared(int kind, boolean side) {
        Base base = (Base) make(kind & 3);
        if (base == null) {
            base.value = 5;
        } else {
            base.value = 6;
        }
        Base other = (Base) make(kind - 1 & 3);
        if (side) {
            return other.value + 1;
        } else {
            return other.value * base.value;
        }
    }

    /** The second test sees an object that the first may have narrowed. */
    public static int narrowed(int kind) {
        Object object = make(kind);
        int result = 0;
        for (int turn = 0; turn < 2; turn++) {
            if (object instanceof Dot) {
                result += ((Dot) object).value;
            }
            if (object instanceof Square) {
                synchronized (object) {
                    result += ((Square) object).side;
                }
            }
            object = make(kind + 1);
        }
        return result;
    }

    public static String threaded(String text, Object other) {
        Object chosen = text;
        if (chosen == null) {
            chosen = other;
        }
        if (chosen == null) {
            return "neither";
        }
        return chosen == other ? "other" : String.valueOf(text.length()).toString();
    }
}
