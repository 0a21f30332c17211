import support.Trace;

// test changed-by: escape-analysis
/** Objects that escape late or never, and loads and stores that only look redundant. */
public class Heap {
    static Node kept;
    static int counter;
    static volatile int flag;

    static class Node {
        int value;
        byte small;
        long wide;
        Node next;
        Object any;

        Node(int value) {
            this.value = value;
        }

        int divide(int by) {
            return value / by;
        }

        int kind() {
            return 1;
        }
    }

    static final class Leaf extends Node {
        Leaf(int value) {
            super(value);
            small = 7;
        }

        @Override
        int kind() {
            return 2;
        }
    }

    static final class Frozen {
        private final int value;
        private final Node node;

        Frozen(int value, Node node) {
            this.value = value;
            this.node = node;
        }

        Frozen plus(Frozen other) {
            return new Frozen(value + other.value, node);
        }
    }

    static final class Noisy {
        final int value;

        Noisy(int value) {
            Trace.log(value);
            this.value = value;
        }
    }

    static final class Lazy {
        static int base = 40;

        static {
            counter += 1000;
            Trace.log("initializing");
        }

        int value;
    }

    static final class Writer {
        static int unused;

        static {
            counter = 77;
        }
    }

    static final class World {
        static void show(Node node) {
            Trace.log(node.value + node.small + node.wide);
            Trace.log(node.next == node ? "itself" : node.next == null ? null : node.next.value + " " + (node.next.next == node));
            Trace.log(node == kept);
            kept = node;
            node.value += 100;
        }
    }

    public static int escapesTwice(int a, int b) {
        Node node = new Node(a);
        Node other = new Leaf(b);
        node.next = other;
        other.next = node;
        node.wide = (long) a << 33;
        if (a > 4) {
            World.show(node);
        }
        other.small = (byte) a;
        if (b > 4) {
            World.show(node);
            World.show(other);
        }
        return node.value + other.value + other.small;
    }

    public static int keepsThePreviousTurn(int turns) {
        Node older = new Node(1);
        Node newer = new Node(2);
        for (int i = 0; i < (turns & 7); i++) {
            Node next = new Node(older.value + newer.value);
            older.value = -1;
            older = newer;
            newer = next;
            if (i == 5) {
                World.show(older);
            }
        }
        return older.value * 1000 + newer.value;
    }

    public static int maybeTheSame(boolean same, int value) {
        Node first = new Node(1);
        Node second = same ? first : new Node(2);
        second.value = value;
        return first.value + (first == second ? 10 : 20);
    }

    public static int startsNull(int turns) {
        Node node = null;
        for (int i = 0; i < (turns & 3); i++) {
            node = i == 1 ? node : new Node(i);
        }
        return node.value;
    }

    public static int changesClass(int turns) {
        Node node = new Node(0);
        int sum = 0;
        for (int i = 0; i < (turns & 3); i++) {
            sum = sum * 10 + node.kind();
            node = new Leaf(i);
        }
        return sum;
    }

    public static int nestedLoops(int n) {
        Node total = new Node(0);
        total.next = new Node(1);
        for (int a = 0; a < 2; a++) {
            for (int b = 0; b < 2; b++) {
                for (int c = 0; c < (n & 3); c++) {
                    for (int d = 0; d < 2; d++) {
                        for (int e = 0; e < 2; e++) {
                            total.next = new Node(total.next.value * 3 + e);
                        }
                        total.value += total.next.value;
                    }
                }
            }
        }
        return total.value;
    }

    public static int handlerSees(int a, int b) {
        Node node = new Node(1);
        try {
            node.value = Trace.nonZero(a);
            node.small = 3;
            node.value = node.divide(b);
        } catch (IllegalStateException e) {
            World.show(node);
        } catch (ArithmeticException e) {
            Trace.log(e);
        } finally {
            Trace.log(node.value + node.small);
        }
        return node.value;
    }

    public static int frozen(int a, boolean isNull) {
        Frozen sum = new Frozen(a, new Node(a)).plus(new Frozen(1, null));
        if (a == 7) {
            Trace.log(sum);
            World.show(sum.node);
        }
        return sum.plus(isNull ? null : sum).value;
    }

    public static int constructsOnce(int a) {
        Noisy noisy = new Noisy(a);
        Lazy lazy = new Lazy();
        lazy.value = counter;
        if (a == 3) {
            Trace.log(noisy);
            Trace.log(lazy);
        }
        return noisy.value + lazy.value;
    }

    public static int locks(int a) {
        Node unshared = new Node(a);
        Node shared = new Node(a);
        synchronized (unshared) {
            synchronized (shared) {
                if (a == 2) {
                    Trace.log(Thread.holdsLock(shared));
                }
                return 100 / unshared.value + shared.value;
            }
        }
    }

    public static int boxes(int a, int b) {
        Node node = new Node(0);
        node.any = a;
        Object same = node.any;
        Integer other = b;
        if (a == 33) {
            Trace.log(same);
        }
        return (same == node.any ? 1 : 0) + (same == other ? 2 : 0) + (same instanceof Long ? 4 : 0) + (Integer) same;
    }

    public static int arrays(int a, int end, Object element) {
        int[] numbers = {a, 2, 3};
        Object[] strings = new String[2];
        short[] shorts = {-1, 300, -32768};
        char[] chars = {0xffff, 'a'};
        double[] doubles = {-0.5, 1e300};
        int sum = numbers.length + shorts[0] + shorts[2] + chars[0] + (int) (doubles[0] * 8);
        for (int i = 0; i < (end & 7); i++) {
            numbers[i] += sum;
            sum += numbers[i];
        }
        if (a == 1) {
            Trace.log(numbers);
        } else if (element instanceof String) {
            // No store is refused here: the host's ART gives that exception an earlier line.
            strings[1] = element;
        }
        return sum + (strings[1] == null ? 0 : 1000);
    }

    public static int aliases(int[] first, boolean same, int index) {
        int[] second = same ? first : new int[5];
        first[index] = 1;
        second[index + 1] = 2;
        second[0] = first[index] + 10;
        first[index] = first[index];
        return first[index] + second[index + 1];
    }

    public static int acrossAnInitializer(int a) {
        counter = a;
        int other = Writer.unused;
        return counter + other;
    }

    public static int storesThatAreSeen(int a, int b) {
        counter = 1;
        try {
            counter = a / b;
            counter = 3;
            flag = 1;
            counter = 4;
        } catch (ArithmeticException e) {
            Trace.log(counter);
        }
        return counter;
    }

    public static int storeMeetsUnknownInLoop(int n) {
        int[] cells = new int[9];
        cells[0] = 5;
        int sum = 0;
        for (int i = 0; i < (n & 3); i++) {
            sum += cells[0];
            cells[n & i] = i + 20;
        }
        return sum;
    }

    public static int escapesLateInLoop(int n) {
        Node node = new Node(0);
        kept = new Node(0);
        int sum = 0;
        for (int i = 0; i < (n & 3); i++) {
            node.value = i;
            World.show(kept);
            sum += node.value;
            node.value = 0;
            kept = node;
        }
        return sum;
    }

    /** The zero is no store of what the field holds anyway, as long as the 5 is stored. */
    public static int storesTheDefaultAndEscapes(boolean escapes) {
        Node node = new Node(0);
        node.value = 5;
        if (escapes) {
            node.value = 0;
            World.show(node);
        } else {
            node.value = 9;
        }
        return node.value;
    }

    static class Finalized {
        int value;

        @Override
        protected void finalize() {
            flag = value;
        }
    }

    static final class BelowFinalized extends Finalized {}

    private static int local(int value) {
        BelowFinalized it = new BelowFinalized();
        it.value = value;
        return it.value;
    }

    public static int finalizerAbove() throws InterruptedException {
        flag = 0;
        // The thread's end leaves no register that still holds the object.
        Thread thread = new Thread(() -> counter = local(6));
        thread.start();
        thread.join();
        Runtime.getRuntime().gc();
        System.runFinalization();
        return flag;
    }
}
