package app;

public class Sums {
    public static long ofSquares(int count) {
        long sum = 0;
        for (int i = 1; i <= count; i++) {
            sum += Math.multiplyExact(i, i);
        }
        return sum;
    }

    /** It needs more than 16 registers, which leaves Dexhone moves to save even after R8. */
    static long ofRounds(long a, long b, long c, long d, long e, long f, long g, long h, int rounds) {
        for (int i = 0; i < rounds; i++) {
            a = Math.max(b, h) + Math.abs(g);
            b = Math.min(c, g) + Math.abs(h);
            c = Math.max(d, f) + Math.abs(e);
            d = Math.min(e, a) + Math.abs(f);
            e = Math.max(f, b) + Math.abs(h);
            f = Math.min(g, c) + Math.abs(g);
            g = Math.max(h, d) + Math.abs(e);
            h = Math.min(a, e) + Math.abs(h);
        }
        return a + b + c + d + e + f + g + h;
    }
}
