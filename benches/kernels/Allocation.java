import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntToLongFunction;
import kernels.KernelsKt;

/** Everyday Java that makes short-lived objects, and the driver of these and the Kotlin kernels. */
public final class Allocation {
    /** Takes the count of steps, and then the kernels to run: all, if there are none. */
    public static void main(String[] arguments) {
        int count = Integer.parseInt(arguments[0]);
        List<String> chosen = Arrays.asList(arguments).subList(1, arguments.length);
        run(chosen, "orbit", KernelsKt::orbit, count);
        run(chosen, "digits", KernelsKt::digits, count);
        run(chosen, "statistics", KernelsKt::statistics, count);
        run(chosen, "numbers", KernelsKt::numbers, count);
        run(chosen, "windows", KernelsKt::windows, count);
        run(chosen, "scan", KernelsKt::scan, count);
        run(chosen, "report", KernelsKt::report, count);
        run(chosen, "mandelbrot", Allocation::mandelbrot, count);
        run(chosen, "layout", Allocation::layout, count);
        run(chosen, "rings", Allocation::rings, count);
        run(chosen, "medians", Allocation::medians, count);
        run(chosen, "invoices", Allocation::invoices, count);
    }

    private static void run(List<String> chosen, String name, IntToLongFunction kernel, int count) {
        if (chosen.isEmpty() || chosen.contains(name)) {
            System.out.println(name + " " + kernel.applyAsLong(count));
        }
    }

    static final class Complex {
        private final double re;
        private final double im;

        Complex(double re, double im) {
            this.re = re;
            this.im = im;
        }

        Complex plus(Complex other) {
            return new Complex(re + other.re, im + other.im);
        }

        Complex times(Complex other) {
            return new Complex(re * other.re - im * other.im, re * other.im + im * other.re);
        }

        double norm() {
            return re * re + im * im;
        }
    }

    /** Immutable numbers. */
    static long mandelbrot(int count) {
        long total = 0;
        for (int pixel = 0; pixel < count / 8; pixel++) {
            Complex c = new Complex(pixel % 100 / 40.0 - 2, pixel / 100 % 100 / 50.0 - 1);
            Complex z = c.times(c).plus(c);
            for (int step = 0; step < 16 && z.norm() < 4; step++) {
                z = z.times(z).plus(c);
                total++;
            }
        }
        return total;
    }

    static final class Box {
        final int left;
        final int top;
        final int right;
        final int bottom;

        Box(int left, int top, int right, int bottom) {
            this.left = left;
            this.top = top;
            this.right = right;
            this.bottom = bottom;
        }

        Box inset(int by) {
            return new Box(left + by, top + by, right - by, bottom - by);
        }

        Box clip(Box to) {
            return new Box(
                    Math.max(left, to.left), Math.max(top, to.top), Math.min(right, to.right), Math.min(bottom, to.bottom));
        }

        boolean isEmpty() {
            return left >= right || top >= bottom;
        }
    }

    /** Geometry, of which a few results are kept. */
    static long layout(int count) {
        List<Box> hidden = new ArrayList<>();
        long area = 0;
        for (int i = 0; i < count; i++) {
            Box screen = new Box(0, 0, 1080, 1920).inset(i & 7);
            Box view = new Box(i % 1100, i % 1900, i % 1100 + 200, i % 1900 + 90);
            Box visible = (i % 3 == 0 ? view.inset(4) : view).clip(screen);
            if (visible.isEmpty()) {
                hidden.add(visible.clip(screen));
            } else {
                area += (long) (visible.right - visible.left) * (visible.bottom - visible.top);
            }
        }
        return area + hidden.size();
    }

    static final class Ring implements Iterable<Integer> {
        private final int[] items;
        private int start;

        Ring(int capacity) {
            items = new int[capacity];
        }

        void add(int item) {
            items[start] = item;
            start = (start + 1) % items.length;
        }

        @Override
        public Iterator<Integer> iterator() {
            return new Iterator<Integer>() {
                private int seen;

                @Override
                public boolean hasNext() {
                    return seen < items.length;
                }

                @Override
                public Integer next() {
                    return items[(start + seen++) % items.length];
                }
            };
        }
    }

    /** A collection of one's own, with an iterator that boxes. */
    static long rings(int count) {
        Ring ring = new Ring(4);
        long total = 0;
        for (int i = 0; i < count / 2; i++) {
            ring.add(i);
            for (int item : ring) {
                total += item;
            }
            for (int item : ring) {
                total ^= item;
            }
        }
        return total;
    }

    static int largest(int... values) {
        int largest = Integer.MIN_VALUE;
        for (int value : values) {
            largest = Math.max(largest, value);
        }
        return largest;
    }

    static int[] ordered(int a, int b) {
        return a < b ? new int[] {a, b} : new int[] {b, a};
    }

    /** Arrays as arguments and results. */
    static long medians(int count) {
        long total = 0;
        for (int i = 0; i < count; i++) {
            int[] first = ordered(i % 17, i % 29);
            int[] second = ordered(first[1], i % 23);
            total += largest(first[0], second[0]) + largest(i % 5, i % 7, i % 11);
        }
        return total;
    }

    static final class Line {
        final String product;
        final long cents;

        Line(String product, long cents) {
            this.product = product;
            this.cents = cents;
        }
    }

    /** Objects that go into the library's collections, and so stay. */
    static long invoices(int count) {
        long total = 0;
        for (int invoice = 0; invoice < count / 10; invoice++) {
            List<Line> lines = new ArrayList<>();
            for (int i = 0; i < 10; i++) {
                lines.add(new Line(i % 2 == 0 ? "tea" : "bread", invoice + i));
            }
            for (Line line : lines) {
                total += line.cents * line.product.length();
            }
        }
        return total;
    }
}
