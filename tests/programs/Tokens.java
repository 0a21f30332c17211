import support.Trace;

/** Tables of constants as a design system has them, and the objects that are made of those. */
// test closed-changed-by: fold-statics inline-constructors share-prototypes
public class Tokens {
    enum Key { SMALL, LARGE }

    static final class Shape {
        final int radius;
        final long colour;

        Shape(int radius, long colour) {
            this.radius = radius;
            this.colour = colour;
        }
    }

    static final class Shapes {
        static final Shape ROUND = new Shape(8, 1L << 40);
        static final Shape SQUARE = new Shape(0, -1);
        static final int[] STEPS = {1, 2, 4};
        static Shape current = ROUND;
    }

    static final class Palette {
        static final long RED = pack(255, 0), BLUE = pack(0, 255);
        static final float HALF = Float.intBitsToFloat(0x3f000000);
        static int early = late(), late = 7, twice = 1;
        static byte narrow = (byte) pack(1, 200);

        static {
            twice = twice + 1;
        }

        static long pack(int high, int low) {
            return (long) high << 48 | low;
        }

        static int late() {
            return late;
        }
    }

    static final class Cards {
        static final Shape SHAPE = Shapes.ROUND;
        static final Object ANY = Shapes.SQUARE;
        static final Key KEY = Key.LARGE;
        static final int[] STEPS = Shapes.STEPS;
        static final long COLOUR = Shapes.ROUND.colour + Key.LARGE.ordinal();
    }

    static final class Chips {
        static final Shape SHAPE = Cards.SHAPE, OWN = new Shape(Cards.SHAPE.radius / 2, Palette.RED);
    }

    static final class Sheets {
        static final Shape SHAPE = Cards.SHAPE, OWN = new Shape(3, Palette.BLUE);
    }

    /** What these get depends on when they are initialized. */
    static final class Snapshot {
        static final Shape SHAPE = Shapes.current;
    }

    static final class Step {
        static final int FIRST = Shapes.STEPS[0];
    }

    static final class Ping {
        static final Shape SHAPE = new Shape(1, 1), OTHER = Pong.SHAPE;
    }

    static final class Pong {
        static final Shape SHAPE = new Shape(2, 2), OTHER = Ping.SHAPE;
    }

    /** As R8 makes of several lambdas. */
    static final class Task implements Runnable {
        final int kind;
        final Object held;

        Task(Shape shape) {
            kind = 0;
            held = shape;
        }

        Task(String text, int divisor) {
            held = text;
            kind = 10 / divisor;
        }

        Task(long first, long second) {
            for (int i = 0; i < 3; i++) {
                Trace.log(first * i + second);
            }
            kind = 2;
            held = null;
        }

        @Override
        public void run() {
            Trace.log(held instanceof Shape ? ((Shape) held).radius : held);
            Trace.log(kind);
        }
    }

    public static void numbers(int x) {
        Trace.mix(Palette.early, Palette.RED ^ Palette.BLUE, Palette.HALF, Palette.narrow, Palette.twice, Palette.late);
        Palette.late += x;
        Palette.twice *= x;
    }

    public static void copies(int x) {
        Cards.STEPS[1] = x;
        Trace.log(Shapes.STEPS[1] + Cards.COLOUR);
        Trace.log(Cards.SHAPE == Chips.SHAPE && Cards.ANY == Shapes.SQUARE && Sheets.SHAPE == Shapes.ROUND);
        Trace.log(Cards.KEY.name() + Chips.OWN.radius + Sheets.OWN.colour);
    }

    public static void changing(int x) {
        Shapes.current = new Shape(x, x);
        Shapes.STEPS[0] = x + 5;
        Trace.log(Snapshot.SHAPE.radius + " " + Step.FIRST);
    }

    public static void circle() {
        Trace.log((Pong.OTHER == null) + " " + (Ping.OTHER == null));
    }

    public static void tasks(int x) {
        Runnable[] tasks = {new Task(Cards.SHAPE), new Task(x, 1), new Task(2, x), new Task(x, x), new Task("text", x)};
        for (Runnable task : tasks) {
            task.run();
        }
    }

    // test repeat: 4
    static final class PartNTH {
        int uses;
        static int weigh(PartNTH part, Shape shape, CharSequence label, int rounds) {
            Trace.log(label.length());
            return rounds <= 0 ? part.uses++ / shape.radius : 1 + weigh(part, shape, label, rounds - 1);
        }
    }
    public static int weightNTH(int x) {
        return PartNTH.weigh(x == 1 ? null : new PartNTH(), x > 0 ? Shapes.ROUND : Shapes.SQUARE, "n" + x, x & 3);
    }
}
