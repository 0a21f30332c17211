package cases;

/** R8 keeps each method for its call in {@code main}. Dexhone sees that none of those calls runs. */
public final class Called {
    public static void main(String[] arguments) {
        int count = arguments.length;
        if (count < 0) {
            System.out.println(byLibrary(count) + byAar(count) + byFeature(count) + byNobody(count));
            System.out.println(Tested.byTest(count));
        }
    }

    // Recursion keeps R8 from inlining them.
    static int byLibrary(int n) { return n == 0 ? 1 : n * byLibrary(n - 1); }

    static int byAar(int n) { return n == 0 ? 2 : n * byAar(n - 1); }

    static int byFeature(int n) { return n == 0 ? 3 : n * byFeature(n - 1); }

    static int byNobody(int n) { return n == 0 ? 5 : n * byNobody(n - 1); }
}

/** A test keeps the whole of a class that it names. */
final class Tested {
    static int byTest(int n) { return n == 0 ? 4 : n * byTest(n - 1); }
}
