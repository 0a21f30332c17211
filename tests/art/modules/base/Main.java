import java.util.function.IntFunction;

/** Runs the features that are installed. */
public class Main {
    public static void main(String[] names) throws Exception {
        Class<?>[] features = new Class<?>[names.length];
        for (int index = 0; index < names.length; index++) features[index] = Class.forName(names[index]);
        run(features);
    }

    @SuppressWarnings("unchecked")
    public static void run(Class<?>[] features) throws Exception {
        Cart cart = new Cart(features.length + 7);
        String price = Prices.describe("base", Prices.rounded(Prices.gross(cart.items)));
        System.out.println(price + Ballast.run(1) + Cart.bare(features.length) + hasTiles());
        for (Class<?> type : features) {
            Object feature = type.getConstructor().newInstance();
            System.out.println(((IntFunction<String>) feature).apply(type.getName().length()));
        }
    }

    private static boolean hasTiles() {
        try {
            Tiles.touch();
            return true;
        } catch (NoClassDefFoundError absent) {
            return false;
        }
    }
}
