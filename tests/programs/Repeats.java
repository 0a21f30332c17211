import static support.Trace.log;
import static support.Trace.nonZero;

/** Sequences that repeat, and what has to stay the same when a helper runs them. */
// test changed-by: outline
public class Repeats {
    static class Node {
        Node next;
        int value;
        byte[] bytes = {1, -2, 3};
        boolean[] flags = new boolean[2];
        volatile long stamp;

        Node(Node next, int value) {
            this.next = next;
            this.value = value;
        }

        int scale(int by) {
            log(by);
            return value / by;
        }
    }

    static class Fixed extends Node {
        final int size;

        // test repeat: 8
        Fixed(Node next, boolean[] flags, int x, Tags.TNTH tag) {
            super(next.next.next, next.next.value + next.scale(x) + next.next.scale(x));
            size = next.next.value + next.scale(x) + next.next.scale(x) + NTH;
        }
    }

    static class Tags {
        // test repeat: 8
        static class TNTH {}
    }

    static class Early {
        static int value = nonZero(1);
    }

    static class Late {
        static int value = nonZero(2);
    }

    static class Tools {
        static int first, second, third, fourth, fifth;

        static Node chain(int length) {
            return length == 0 ? null : new Node(chain(length - 1), 100 * length);
        }

        static void stir(int x) {
            fifth = fourth;
            fourth = third;
            third = second;
            second = first;
            first = x;
            log(new Node(null, x).scale(x));
        }
    }

    // test repeat: 24
    public static void arithmeticNTH(boolean isZero) {
        Tools.stir(isZero ? 0 : NTH + 1);
        Tools.stir((Tools.first + Tools.second ^ Tools.third << 9) + Tools.fourth ^ Tools.fifth);
    }

    // test repeat: 12
    public static int failuresNTH(boolean isShort, boolean isZero) {
        Node node = Tools.chain(isShort ? NTH % 3 : 4);
        int divisor = isZero ? 0 : 3;
        int stage = divisor + NTH;
        try {
            node.next.value += node.next.next.scale(divisor) + node.next.bytes[divisor - 2];
            stage *= 2;
            node.next.next.stamp = node.next.stamp + node.next.value + node.bytes[NTH % 4];
        } catch (ArithmeticException | NullPointerException e) {
            log(e);
            return stage;
        } finally {
            log(stage);
        }
        return node.next.value + (int) node.next.next.stamp;
    }

    // test repeat: 12
    public static String textsNTH(boolean flag) {
        Node node = Tools.chain(2);
        node.next.flags[1] = flag ^ node.next.flags[0];
        synchronized (node) {
            node.value = Late.value * 3 + Early.value + node.next.bytes[1] + node.next.scale(7);
        }
        return "text NTH: " + node.value + ", " + node.next.flags[1] + (char) (node.bytes[1] + 99);
    }

    // test repeat: 8
    public static Object castsNTH(Object value) {
        log(value);
        int length = ((String) value).trim().concat("NTH").toUpperCase().intern().length();
        Fixed fixed = new Fixed(Tools.chain(3), null, length - 3, new Tags.TNTH());
        return fixed.size + fixed.value;
    }
}
