import java.lang.reflect.Method;

/** Each shape makes objects that escape analysis has to remove. */
public final class Shapes {
    /** ART counts a thread's buffer of 32 KB at once, which is less than a byte for each of these. */
    private static final int CALLS = 40_000;

    static Object kept;

    static final class Vec {
        private final int x;
        private final int y;

        Vec(int x, int y) {
            this.x = x;
            this.y = y;
        }

        Vec plus(Vec other) {
            return new Vec(x + other.x, y + other.y);
        }

        Vec times(int factor) {
            return new Vec(x * factor, y * factor);
        }

        int dot(Vec other) {
            return x * other.x + y * other.y;
        }
    }

    static class Cell {
        int value;

        Cell(int value) {
            this.value = value;
        }

        int get() {
            return value;
        }
    }

    static final class Scaled extends Cell {
        private final int scale;

        Scaled(int value, int scale) {
            super(value + 1);
            this.scale = scale;
        }

        @Override
        int get() {
            return super.get() * scale;
        }
    }

    static final class Pair<A, B> {
        final A first;
        final B second;

        Pair(A first, B second) {
            this.first = first;
            this.second = second;
        }
    }

    interface Action {
        void accept(int value);
    }

    public static int chained(int n) {
        return new Vec(n, 1).plus(new Vec(2, n)).times(3).plus(new Vec(n, n)).dot(new Vec(5, 7).times(n));
    }

    public static int merged(int n) {
        Vec chosen = (n & 1) == 0 ? new Vec(n, 1) : new Vec(2, n);
        return chosen.dot(chosen);
    }

    public static int cell(int n) {
        Cell sum = new Cell(n);
        for (int i = 0; i < (n & 3); i++) {
            sum.value += i * sum.get();
        }
        return sum.value;
    }

    public static int replaced(int n) {
        Vec pair = new Vec(0, 1);
        for (int i = 0; i < (n & 3); i++) {
            pair = new Vec(pair.y, pair.x + pair.y);
        }
        return pair.x;
    }

    public static int nested(int n) {
        Pair<Cell, Pair<Vec, Cell>> outer = new Pair<>(new Cell(n), new Pair<>(new Vec(n, 2), new Cell(3)));
        if ((n & 1) == 0) {
            outer.second.second.value = n;
        }
        return outer.first.value + outer.second.first.y * outer.second.second.value;
    }

    public static int array(int n) {
        int[] parts = {n, n + 1, 0};
        long[] wide = new long[2];
        wide[1] = parts[0] * parts[1];
        int sum = (int) (wide[0] + wide[1]);
        for (int part : parts) {
            sum += part;
        }
        return sum;
    }

    public static int subclass(int n) {
        Cell cell = (n & 1) == 0 ? new Scaled(n, 3) : new Scaled(1, n);
        return cell.get() + (cell instanceof Scaled ? 1 : 0);
    }

    public static int acrossTry(int n) {
        Cell cell = new Cell(1);
        try {
            cell.value = 100 / (n + 1);
            cell.value += 100 / (n + 2);
        } catch (ArithmeticException e) {
            return -cell.value;
        }
        return cell.value;
    }

    public static int rareEscape(int n) {
        Vec vec = new Vec(n, n + 1);
        if (n < 0) {
            kept = vec;
            return 0;
        }
        return vec.dot(vec);
    }

    public static int rareEscapeThatRejoins(int n) {
        Cell cell = new Cell(n);
        if (n < 0) {
            kept = cell;
            ((Cell) kept).value++;
        }
        return cell.value * 2;
    }

    public static int boxes(int n) {
        Pair<Integer, Long> pair = (n & 1) == 0 ? new Pair<>(n + 1000, 5000L) : new Pair<>(1000, n + 5000L);
        return pair.first + (int) (long) pair.second;
    }

    public static int lambda(int n) {
        int[] sum = {0};
        twice(n, value -> sum[0] += value * n);
        twice(7, value -> sum[0] ^= value);
        return sum[0];
    }

    static void twice(int first, Action action) {
        for (int i = 0; i < 2; i++) {
            action.accept(first + i);
        }
    }

    /** Many lambdas in one class, as R8 leaves them. The whole method is too long to inline. */
    static final class Cases {
        final int tag;

        Cases(int tag) {
            this.tag = tag;
        }

        int apply(Integer value) {
            int number = value;
            switch (tag) {
                // test repeat: 150
                case NTH: return number * 1NTH + 1000NTH;

                default: return tag;
            }
        }
    }

    static int sumOf(int first, Cases cases) {
        int sum = 0;
        for (int i = 0; i < 2; i++) {
            sum += cases.apply(first + i + 1000);
        }
        return sum;
    }

    public static int cases(int n) {
        return sumOf(n, new Cases(3)) + sumOf(n, new Cases(149)) + new Cases(-1).apply(n);
    }

    /** Prints each shape's name, a sum of its results, and the bytes that a call allocates. */
    public static void main(String[] arguments) throws Exception {
        Method statistic = Class.forName("dalvik.system.VMDebug").getMethod("getRuntimeStat", String.class);
        String[] names = {
            "chained", "merged", "cell", "replaced", "nested", "array", "subclass", "acrossTry", "rareEscape",
            "rareEscapeThatRejoins", "boxes", "cases", "lambda",
        };
        for (int shape = 0; shape < names.length; shape++) {
            long sum = call(shape, -1) + call(shape, -2);
            long before = Long.parseLong((String) statistic.invoke(null, "art.gc.bytes-allocated"));
            for (int n = 0; n < CALLS; n++) {
                sum += call(shape, n);
            }
            long after = Long.parseLong((String) statistic.invoke(null, "art.gc.bytes-allocated"));
            System.out.println(names[shape] + " " + sum + " " + (after - before) / CALLS);
        }
    }

    private static int call(int shape, int n) {
        switch (shape) {
            case 0: return chained(n);
            case 1: return merged(n);
            case 2: return cell(n);
            case 3: return replaced(n);
            case 4: return nested(n);
            case 5: return array(n);
            case 6: return subclass(n);
            case 7: return acrossTry(n);
            case 8: return rareEscape(n);
            case 9: return rareEscapeThatRejoins(n);
            case 10: return boxes(n);
            case 11: return cases(n);
            default: return lambda(n);
        }
    }
}
