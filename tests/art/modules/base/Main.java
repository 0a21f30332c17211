import java.util.function.IntFunction;

/** Runs the features that are installed. */
public class Main {
    @SuppressWarnings("unchecked")
    public static void main(String[] features) throws Exception {
        System.out.println(Prices.describe("base", Prices.rounded(Prices.gross(features.length + 7))) + Ballast.run(1));
        for (String name : features) {
            Object feature = Class.forName(name).getConstructor().newInstance();
            System.out.println(((IntFunction<String>) feature).apply(name.length()));
        }
    }
}
