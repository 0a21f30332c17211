import java.util.function.IntFunction;

public class Scan implements IntFunction<String> {
    public String apply(int pages) {
        int cents = Prices.taxed(net -> net % pages, Prices.gross(pages * 310));
        return Prices.describe("scan", cents) + " costs " + cents / 100 + "." + cents % 100;
    }
}
