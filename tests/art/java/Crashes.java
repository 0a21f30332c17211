import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;

/** Prints a stack trace for each thing that R8 does to frames. */
public class Crashes {
    interface Action {
        void run(int zero);
    }

    static class Box {
        int value = sink.length();

        int get() {
            return value;
        }

        int share(int[] parts) {
            return twice() / parts.length;
        }

        int twice() {
            return 2 * hashCode();
        }
    }

    static class Shape {
        int size;

        Shape(int divisor) {
            for (int i = 0; i < 3; i++) {
                size += Integer.parseInt(sink) / divisor;
            }
        }

        Shape(int[] sizes, int index) {
            size = Integer.parseInt(sink);
            size += sizes[index];
            size += sizes[index + 1];
        }
    }

    static String sink = "1";

    private static int inner(int zero) {
        return 7 / zero;
    }

    private static int middle(int zero) {
        return inner(zero) + 1;
    }

    static int inlined(int zero) {
        return middle(zero) * 2;
    }

    public static int nullCheck(Box box) {
        return box.get() + 1;
    }

    public static int share(Box box, int[] parts) {
        return box.share(parts);
    }

    public static int overload(int[] values) {
        return values[1];
    }

    public static int overload(int zero) {
        int first = overload(new int[zero + 2]);
        return first + overload(new int[zero]);
    }

    /** R8 outlines a sequence that occurs twenty times. */
    public static void outlined(String[] texts, int start) {
        sink = texts[0].trim().substring(start).intern().toLowerCase();
        sink = texts[1].trim().substring(start).intern().toLowerCase();
        sink = texts[2].trim().substring(start).intern().toLowerCase();
        sink = texts[3].trim().substring(start).intern().toLowerCase();
        sink = texts[4].trim().substring(start).intern().toLowerCase();
        sink = texts[5].trim().substring(start).intern().toLowerCase();
        sink = texts[6].trim().substring(start).intern().toLowerCase();
        sink = texts[7].trim().substring(start).intern().toLowerCase();
        sink = texts[8].trim().substring(start).intern().toLowerCase();
        sink = texts[9].trim().substring(start).intern().toLowerCase();
        sink = texts[10].trim().substring(start).intern().toLowerCase();
        sink = texts[11].trim().substring(start).intern().toLowerCase();
        sink = texts[12].trim().substring(start).intern().toLowerCase();
        sink = texts[13].trim().substring(start).intern().toLowerCase();
        sink = texts[14].trim().substring(start).intern().toLowerCase();
        sink = texts[15].trim().substring(start).intern().toLowerCase();
        sink = texts[16].trim().substring(start).intern().toLowerCase();
        sink = texts[17].trim().substring(start).intern().toLowerCase();
        sink = texts[18].trim().substring(start).intern().toLowerCase();
        sink = texts[19].trim().substring(start).intern().toLowerCase();
        sink = texts[20].trim().substring(start).intern().toLowerCase();
        sink = texts[21].trim().substring(start).intern().toLowerCase();
        sink = texts[22].trim().substring(start).intern().toLowerCase();
        sink = texts[23].trim().substring(start).intern().toLowerCase();
    }

    public static void outlined(int index, String failing) {
        String[] texts = new String[24];
        Arrays.fill(texts, "text");
        texts[index] = failing;
        outlined(texts, 2);
    }

    static class Link {
        Box box = new Box();
        Link next = this;
        int[] sizes = {1};
        int index;
        int divisor = 1;
        int total;
    }

    /** Dexhone outlines this sequence, each part of which can fail on a line of its own. */
    public static void repeated(Link[] links) {
        // test repeat: 32
        {
            Link link = links[NTH];
            link.total = link.box.get();
            Link next = link.next;
            int size = next.sizes[next.index];
            next.total += size / next.divisor;
            next.total += new Shape(size).size;
        }
    }

    public static void repeated(int index, int fault) {
        Link[] links = new Link[32];
        Arrays.fill(links, new Link());
        Link link = links[index] = new Link();
        link.box = fault == 0 ? null : link.box;
        link.next = fault == 1 ? null : link;
        link.index = fault == 2 ? 1 : 0;
        link.divisor = fault == 3 ? 0 : 1;
        link.sizes = new int[] {fault == 4 ? 0 : 1};
        repeated(links);
    }

    public static void attempt(Action action, int zero) {
        try {
            action.run(zero);
        } catch (RuntimeException e) {
            System.out.println(e.getClass().getName() + ": thrown");
            // A class that calls getStackTrace gives no code to helpers.
            StringWriter trace = new StringWriter();
            e.printStackTrace(new PrintWriter(trace, true));
            for (String line : trace.toString().split("\n")) {
                if (line.startsWith("\tat ")) {
                    System.out.println(line);
                }
            }
        }
    }

    public static void main(String[] arguments) {
        int zero = arguments.length;
        attempt(it -> inlined(it), zero);
        attempt(it -> nullCheck(it == 0 ? null : new Box()), zero);
        attempt(it -> share(it == 0 ? null : new Box(), new int[1]), zero);
        attempt(it -> share(new Box(), it == 0 ? null : new int[1]), zero);
        attempt(it -> overload(it), zero);
        attempt(it -> System.out.println(new Shape(it).size), zero);
        attempt(it -> System.out.println(new Shape(new int[it], it).size), zero);
        attempt(it -> System.out.println(new Shape(new int[it + 1], it).size), zero);
        attempt(it -> System.out.println(new Shape(it + 1).size / new Shape(it).size), zero);
        attempt(it -> outlined(it, null), zero);
        attempt(it -> outlined(it + 13, ""), zero);
        for (int fault = 0; fault < 5; fault++) {
            attempt(it -> repeated(3 * it, it), fault);
        }
    }
}
