package app;

import java.util.ServiceLoader;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

public class Main {
    public static void main(String[] args) {
        // R8 turns this into a plain call only if a class loader is passed.
        for (Runnable service : ServiceLoader.load(Runnable.class)) {
            service.run();
        }
        System.out.println(Sums.ofSquares(Rates.next(9 + args.length)));
        System.out.println(Sums.ofRounds(1, 2, 3, 4, 5, 6, 7, 8, 3));
        System.out.println(Integer.toHexString(com.example.R.raw.used));
        for (IntSupplier feature : ServiceLoader.load(IntSupplier.class)) {
            System.out.println("chat " + feature.getAsInt());
        }
        for (LongSupplier feature : ServiceLoader.load(LongSupplier.class)) {
            System.out.println("maps " + feature.getAsLong());
        }
    }
}
