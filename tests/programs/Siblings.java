import support.Trace;

/** Classes of one shape, and the ways in which a program can tell them apart. */
public class Siblings {
    private static int total;

    interface Step {
        int apply(int x);
    }

    /** R8 leaves the subclasses apart, since they are tested for, and this one for its field. */
    abstract static class Node {
        final long scale;

        Node(int check) {
            scale = 3L * check;
            total += 10 / (check + weight());
        }

        abstract int weight();

        abstract int value(int x);
    }

    static final class Sum extends Node {
        private final int left;

        Sum(int left) {
            super(left);
            this.left = left;
        }

        @Override
        int weight() {
            return 1;
        }

        @Override
        int value(int x) {
            return 100 % (left + x);
        }
    }

    static final class Ratio extends Node {
        private final int top;

        Ratio(int top) {
            super(top);
            this.top = top;
        }

        @Override
        int weight() {
            return -2;
        }

        @Override
        int value(int x) {
            try {
                return top / x;
            } catch (ArithmeticException e) {
                throw new IllegalStateException("ratio", e);
            }
        }
    }

    abstract static class Shape {
        @Override
        public boolean equals(Object other) {
            return other != null && getClass() == other.getClass();
        }

        @Override
        public int hashCode() {
            return 0;
        }
    }

    static final class Round extends Shape {}

    static final class Square extends Shape {}

    private static Object node(int x) {
        return (x & 2) == 0 ? new Sum(x) : x > 2 ? new Ratio(x) : null;
    }

    public static int dispatch(int x, int y) {
        Node node = (Node) node(x);
        Trace.log(node.scale + total);
        return node.value(y);
    }

    public static int typeTests(int x, Object other) {
        Object it = other == null ? node(x) : other;
        try {
            return it instanceof Sum ? ((Sum) it).left : it instanceof Ratio ? -((Ratio) it).top : 100;
        } catch (LinkageError e) {
            return -100;
        }
    }

    public static int comparedClasses(boolean first, boolean second) {
        Shape left = first ? new Round() : new Square();
        Shape right = second ? new Round() : new Square();
        return (left.equals(right) ? 1 : 0) + (left instanceof Round ? 2 : 0) + (right instanceof Square ? 4 : 0);
    }

    public static int lambdas(int x, int y) {
        Step[] steps = {it -> it + y, it -> y / it, it -> Trace.nonZero(it * y), it -> it >> y};
        return steps[x & 3].apply(x >> 2);
    }
}
