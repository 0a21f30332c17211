import java.util.ArrayList;
import java.util.List;

/** Class initializers that may run at any time, beside look-alikes whose time shows. */
public class Initializers {
    interface Step {
        int apply(int value);
    }

    static final class Twice implements Step {
        static final Twice IT = new Twice();

        public int apply(int value) {
            return value * 2;
        }
    }

    static final class Halve implements Step {
        static final Halve IT = new Halve();
        static int calls = 40;

        public int apply(int value) {
            return value / 2 + calls++;
        }
    }

    static final class Negate implements Step {
        static final Negate IT = new Negate();
        static final List<String> SEEN = new ArrayList<>();

        public int apply(int value) {
            SEEN.add("negated " + value);
            return -value;
        }
    }

    static final class Announced implements Step {
        static final Announced IT = new Announced();

        Announced() {
            support.Trace.log("announced");
        }

        public int apply(int value) {
            return value + 1;
        }
    }

    static final class Clock {
        static int now;
    }

    static final class Stamp {
        static final int TIME = Clock.now;

        static void touch() {}
    }

    static final class Ticker {
        static {
            tick();
        }

        static void tick() {
            Clock.now += 10;
        }

        static void touch() {}
    }

    static final class Broken {
        static final int[] TABLE = new int[2];

        static {
            for (int index = 0; index <= 2; index++) {
                TABLE[index] = index;
            }
        }

        static void touch() {}
    }

    public static void timeShows() {
        Clock.now = 1;
        Stamp.touch();
        Ticker.touch();
        support.Trace.log(Stamp.TIME + " " + Clock.now);
    }

    public static void singletons() {
        Halve.calls = 7;
        int value = 21;
        for (Step step : new Step[] {Twice.IT, Halve.IT, Negate.IT}) {
            value = step.apply(value);
            support.Trace.log(value);
        }
        support.Trace.log(Announced.IT.apply(value) + " " + Negate.SEEN + " " + Halve.calls);
    }

    public static void failure() {
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                Broken.touch();
                support.Trace.log("no failure");
            } catch (ExceptionInInitializerError | NoClassDefFoundError error) {
                support.Trace.log(error.getClass().getName());
            }
        }
    }
}
