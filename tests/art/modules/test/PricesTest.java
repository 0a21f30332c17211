/** An instrumented test, for which the app has no keep rule. */
public class PricesTest {
    public static void main(String[] unused) {
        System.out.println(Prices.rounded(83) + " " + Prices.taxed(net -> 1, 4));
    }
}
