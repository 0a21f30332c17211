import static support.Trace.log;

/** Expressions that look as if they could be simplified. Many of them cannot. */
public class Arithmetic {
    public static void intChains(int x) {
        log((x + 100) + 100);
        log((x + Integer.MAX_VALUE) + 1);
        log(5 - (x - 32768));
        log(x - -32768);
        log(x - -128);
        log(x - Integer.MIN_VALUE);
        log((x << 20) << 20);
        log((x >> 20) >> 20);
        log((x >>> 20) >>> 20);
        log((x << 24) >> 24);
        log((x << 16) >>> 16);
        log((x * 4) / 4);
        log((x / 4) * 4);
        log(x % 4);
        log(-x / 2);
        log((x & 0xff) | 0xff00);
        log(x + 1 > x ? 1 : 0);
        log(Math.abs(x) >= 0 ? 1 : 0);
    }

    public static void longChains(long x, int distance) {
        log((x << 40) << 40);
        log(x << (distance & 31));
        log(x >>> (distance & 63));
        log((int) x << distance);
        log((long) (int) x);
        log((x & 0xffffffffL) >>> 1);
        log((long) distance * distance);
        log((long) (distance * distance));
        log(x / 8 + x % 8);
    }

    public static void realsDoNotAssociate(double x, float y) {
        log((x + 1e16) - 1e16);
        log((x * 3) / 3);
        log(x / 10);
        log(0 - x);
        log(-(x - y));
        log((y + 0.1f) + 0.2f);
        log(y * y + y);
        log((float) ((double) y * 0.1));
    }

    public static void orderOfOperands(int a, int b) {
        log(a - b);
        log(b - a);
        log(a << b);
        log(b << a);
        log(a * b + b * a);
        log((a ^ b) - (b ^ a));
        log(a < b ? 1 : 0);
        log(b < a ? 1 : 0);
        log(a % b);
        log(b % a);
    }

    public static int negatedComparisons(float a, float b) {
        int bits = 0;
        bits |= a < b ? 1 : 0;
        bits |= !(a >= b) ? 2 : 0;
        bits |= a > b ? 4 : 0;
        bits |= !(a <= b) ? 8 : 0;
        bits |= b > a ? 16 : 0;
        bits |= a != a ? 32 : 0;
        return bits;
    }

    /** Equality does not make the two values the same: the zeros are equal. */
    public static double equalToZero(double x) {
        return x == 0 ? 1 / x : x;
    }

    public static float zerosMeet(boolean negative) {
        float zero = negative ? -0f : 0f;
        return 1 / zero;
    }

    public static void unusedDivisionsThrow(int a, long b) {
        int unused = 1 / a;
        log(1);
        long alsoUnused = a % b;
        log(0 / (a - 1));
    }

    public static int narrowTypes(byte b, char c, short s) {
        b += 200;
        c -= 1;
        s >>>= 3;
        log(b);
        log(c);
        log(s);
        return (byte) c + (char) b + (short) c + (char) s;
    }

    /** The variable is constant only if the branch that changes it is assumed dead, which it is. */
    public static int constantThroughLoop(int n) {
        int one = 1;
        int sum = 0;
        for (int i = 0; i < (n & 7); i++) {
            if (one != 1) {
                one = 2;
            }
            sum += one;
        }
        return sum + one;
    }

    /** This one looks constant for two turns. */
    public static int constantAtFirst(int n) {
        int a = 1;
        int b = 1;
        int c = 1;
        for (int i = 0; i < (n & 7); i++) {
            a = b;
            b = c;
            c = 2;
        }
        return a;
    }
}
