// With a mapping that is cut short, rules miss the classes that it has lost.
// test min-api: 26
// test cut-mapping-at: Main$Screen ->
// test prints: payment recorded

import java.lang.annotation.*;
import java.lang.reflect.*;

public class Main {
    @Retention(RetentionPolicy.RUNTIME) @interface On {}

    static class Screen {
        @On public void paid() { System.out.println("payment recorded"); }
    }

    public static void main(String[] args) throws Exception {
        Object target = args.length > 5 ? args : new Screen();
        for (Method method : target.getClass().getDeclaredMethods()) {
            if (method.isAnnotationPresent(On.class)) method.invoke(target);
        }
        System.out.println("done");
    }
}
