/** What the base has for itself, for one feature alone, and for both. */
public class Prices {
    public interface Tax { int on(int net); }

    public static int gross(int net) {
        return net + net / 5;
    }

    public static int rounded(int cents) {
        return (cents + 2) / 5 * 5;
    }

    public static String describe(String what, int cents) {
        return what + " costs " + cents / 100 + "." + cents % 100;
    }

    public static int onlyForMaps(int zoom) {
        int tiles = 0;
        for (int level = 0; level <= zoom; level++) tiles += 1 << 2 * level;
        return tiles;
    }

    public static int taxed(Tax tax, int net) {
        return net < 0 ? taxed(tax, -net) : net + tax.on(net);
    }
}
