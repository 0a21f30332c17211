import static support.Trace.log;
import static support.Trace.mix;

/** Parallel copies, wide pairs, and calls whose arguments are nearly in place. */
public class Registers {
    private long wideField;
    private int field;

    Registers(int a, long b, int c, double d, Object e, int f) {
        wideField = mix(f, b, c, e, d, a);
    }

    Registers(int a, long b) {
        this(a > 0 ? a : 1, b, a, b, b == 0 ? null : "text", -a);
    }

    public static int swap(int a, int n) {
        int b = ~a;
        for (int i = 0; i < (n & 7); i++) {
            int t = a; a = b; b = t;
        }
        return a * 3 + b;
    }

    public static int lostCopy(int n) {
        int x = 1;
        int previous;
        do {
            previous = x;
            x += 2;
        } while (x < (n & 15));
        return previous * 100 + x;
    }

    public static void cyclesOfEveryWidth(long a, int n) {
        long b = a + 1, c = a * 7;
        double d = a, e = 0.5;
        int i = n, j = -n, k = 9;
        Object p = "p", q = null;
        for (int turn = 0; turn < (n & 7); turn++) {
            long t = a; a = b; b = c; c = t;
            double u = d; d = e; e = u;
            int v = k; k = j; j = i; i = v;
            if (turn == 2) continue;
            Object w = p; p = q; q = w;
        }
        mix(i, a, j, p, d, k);
        mix(k, b, i, q, e, (int) c);
    }

    /** Ints and longs trade places, so that pairs are tempted to overlap by half. */
    public static long widthsTradePlaces(int a, long b) {
        for (int i = 0; i < 3; i++) {
            long wide = a + b;
            a = (int) (b >>> 16);
            b = wide ^ (b << a);
            b = a - b;
        }
        return b | a;
    }

    public static long arrayIsLastUsedByWideLoad(long[] array, int index) {
        return array[index];
    }

    public static long fourteenParameters(
            int a, int b, int c, int d, int e, int f, long g, int h, int i, int j, int k, int l, int m, int n) {
        long shiftedLeft = fourteen(b, c, d, e, f, h, g, i, j, k, l, m, n, a);
        long shiftedRight = fifteen(7, a, b, c, d, e, f, g, h, i, j, k, l, m, n);
        long inPlace = fourteen(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
        long repeated = fourteen(a, a, a, n, n, n, g, a, n, a, n, 0, 0, 0);
        return fourteen(n, m, l, k, j, i, shiftedLeft - shiftedRight + inPlace * repeated, h, f, e, d, c, b, a);
    }

    public static long forwardsOneWordLater(
            int a, int b, int c, int d, int e, int f, long g, int h, int i, int j, int k, int l, int m, int n) {
        return fifteen(a + n, a, b, c, d, e, f, g, h, i, j, k, l, m, n);
    }

    private static long fifteen(
            int z, int a, int b, int c, int d, int e, int f, long g, int h, int i, int j, int k, int l, int m, int n) {
        return fourteen(a, b, c, d, e, f, g, h, i, j, k, l, m, n) * 31 + z;
    }

    private static long fourteen(
            int a, int b, int c, int d, int e, int f, long g, int h, int i, int j, int k, int l, int m, int n) {
        long hash = g;
        for (int value : new int[] {a, b, c, d, e, f, h, i, j, k, l, m, n}) {
            hash = hash * 1000003 + value;
        }
        return hash;
    }

    public static long resultFeedsTheNextRange(int a, long b) {
        for (int i = 0; i < 3; i++) {
            b = mix(a, mix(i, b, 0, null, 0, a), a, null, b, i);
        }
        return b;
    }

    public static long constructorRanges(int a, long b) {
        return new Registers(a, b).wideField + new Registers(a, new Registers(a < 0 ? 3 : a, -b).wideField).wideField;
    }

    public static int fourBitOperands(int x, Object value) {
        return new Registers(x, 1).underPressure(x, value, new int[] {x, 2, 3});
    }

    /** Over 16 values are live across instructions that can name only the first 16 registers. */
    private int underPressure(int x, Object value, int[] array) {
        int a = x + 1, b = x * 3, c = x ^ 5, d = x - 7, e = x << 2, f = x >> 1, g = ~x, h = -x;
        long i = x * 9L, j = i * i, k = j - i;
        double l = x / 3.0, m = l * l;
        for (int turn = 0; turn < 3; turn++) {
            field += a < b ? c : d;
            wideField ^= k;
            a += value instanceof String ? array.length : new byte[turn].length;
            b = (byte) e + (short) f * 1000;
            c = g == h ? (int) j : (int) m;
            d = Math.max(-d, Long.compare(i, wideField));
            e = (int) l + field;
            f ^= array[turn];
            g = h; h = a;
            i = ~j; j = -k; k = b;
            l = -m; m = (float) c;
        }
        mix(a, i, b, value, l, c);
        mix(d, j, e, array, m, f);
        return g + h + (int) k + x;
    }

    public static void oneZeroForEveryType(boolean flag) {
        int i = 0;
        float f = 0;
        Object o = null;
        long l = 0;
        double d = 0;
        mix(i, l, f, o, d, 0);
        if (flag) {
            i = 0x3f800000;
            f = 1f;
            o = "one";
            l = 0x3ff0000000000000L;
            d = 1d;
        }
        mix(i + 1, l + 1, f + 1, o, d + 1, 0x3f800000);
        log(1f);
    }

    public static Object stringUnderConstruction(int x, String text) {
        String made = new String(x > 0 ? new char[] {'a', (char) x} : text.toCharArray(), 0, x & 1);
        String copy = made;
        return x > 3 ? copy + made.length() : made;
    }
}
