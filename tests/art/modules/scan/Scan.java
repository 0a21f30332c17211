import java.util.function.IntFunction;

/** Repeats uses of a protected field, which no helper outside this class may make. */
public class Scan extends Cart implements IntFunction<String> {
    public Scan() {
        super(3);
    }

    public String apply(int pages) {
        Cart other = new Cart(pages);
        // test repeat: 12
        total = (total + pages) * 31 ^ pages;
        System.out.print(other.items + NTH);

        int cents = Prices.taxed(net -> net % pages, Prices.gross(total & 0xfff));
        return Prices.describe("scan", cents) + Cart.bare(pages) + " costs " + cents / 100 + "." + cents % 100;
    }
}
