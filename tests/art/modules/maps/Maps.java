import java.util.function.IntFunction;

/** Repeats code of the base and of the other feature, which invites sharing it. */
public class Maps implements IntFunction<String> {
    public String apply(int zoom) {
        int tiles = Prices.taxed(net -> net / zoom, Prices.onlyForMaps(zoom));
        return Prices.describe("maps", tiles) + " costs " + tiles / 100 + "." + tiles % 100;
    }
}
