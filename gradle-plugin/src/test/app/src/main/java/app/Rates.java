package app;

/** The app never reads the table. R8 leaves it, and Dexhone removes it unless tests or native code use it. */
public class Rates {
    public static final int[] TABLE = new int[4];

    static {
        for (int i = 0; i < 4; i++) {
            TABLE[i] = i * 7;
        }
    }

    static int next(int rate) {
        return rate + 1;
    }
}
