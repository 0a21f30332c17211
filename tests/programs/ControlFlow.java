import static support.Trace.log;
import static support.Trace.nonZero;
import static support.Trace.where;

/** Switches, loops, and tails that are equal or nearly so. Frames must keep their lines. */
public class ControlFlow {
    enum Colour { RED, GREEN, BLUE }

    public static int packedSwitch(int x) {
        int result = 0;
        switch (x) {
            case -1:
                result += 1;
                // Falls through.
            case 0:
                result += 10;
                break;
            case 1:
            case 3:
                return 7;
            case 2:
                break;
            case 5:
                return 7;
            default:
                result = 100;
                // Falls through.
            case 4:
                result += 1000;
        }
        return result;
    }

    public static int sparseSwitch(int x) {
        switch (x) {
            case Integer.MIN_VALUE: return 1;
            case -130: return 2;
            case 0: return x;
            case 33: return x + 1;
            case 0x12348765: return 2;
            case Integer.MAX_VALUE: return 5;
            default: return -x;
        }
    }

    public static int switchesAtTheEnds(int x) {
        switch (x) {
            case Integer.MAX_VALUE - 2: return 1;
            case Integer.MAX_VALUE - 1: return 2;
            case Integer.MAX_VALUE: return 3;
        }
        switch (x) {
            case Integer.MIN_VALUE: return 4;
            case Integer.MIN_VALUE + 1: return 5;
            case Integer.MIN_VALUE + 2: return 6;
        }
        return 0;
    }

    public static int switchOnConstant(int x) {
        int key = 3;
        switch (key) {
            case 2: return x + 2;
            case 3: x *= 3; break;
            case 4: return x + 4;
        }
        switch (key * 1000) {
            case 3: return -1;
            case 70000: return -2;
            default: return x;
        }
    }

    public static int switchOnString(String text) {
        switch (text) {
            case "Aa": return 1;
            case "BB": return 2;
            case "": return 3;
            default: return 4;
        }
    }

    public static String switchOnEnum(int x) {
        switch (Colour.values()[x]) {
            case RED: return "warm";
            case BLUE: return "cold";
            default: return null;
        }
    }

    public static int stateMachine(int input) {
        int state = 0;
        int steps = 0;
        while (true) {
            steps++;
            switch (state) {
                case 0: state = (input & 1) == 0 ? 1 : 2; continue;
                case 1: input >>>= 2; state = input == 0 ? 3 : 0; continue;
                case 2: input >>>= 1; state = 0; continue;
                default: return steps;
            }
        }
    }

    public static int labelledLoops(int a, int b) {
        int sum = 0;
        outer:
        for (int i = 0; i < 6; i++) {
            int j = 0;
            do {
                if (j == a) continue outer;
                if (i * j == b + 1) break outer;
                if (i == j) continue;
                sum = sum * 3 + j;
            } while (++j < 5);
            sum ^= i;
        }
        return sum;
    }

    public static int entryIsLoopHeader(int x) {
        while (x > 2) {
            x /= 3;
        }
        return x;
    }

    public static int correlatedBranches(boolean a, boolean b, int x) {
        boolean both = a && b;
        if (a || x > 3) log(1);
        if (both) log(2);
        if (!a) log(3);
        if (x > 3) {
            if (x > 2) log(4);
            if (x > 4) log(5);
        }
        return both ^ (x == 0 | b) ? x : 0;
    }

    public static int equalTailsOnOtherLines(int choice, int[] array) {
        if (choice == 0) {
            log(0);
            return array[2] / array[1];
        } else if (choice == 1) {
            log(1);
            return array[2] / array[1];
        }
        where();
        return array[2] / array[1];
    }

    public static int equalTailsOnOneLine(int choice, int[] array) {
        if (choice == 0) { log(0); return array[2] / array[1]; } else { where(); return array[2] / array[1]; }
    }

    public static int nearlyEqualTails(int choice, int a) {
        int b = a * 3;
        if (choice == 0) { log(a); return a - b; } if (choice == 1) { log(a); return b - a; }
        if (choice == 2) { log(b); return b - a; } if (choice == 3) { log(1); return a + 1; } log(2); return a + 2;
    }

    public static void equalThrows(int x) {
        if (x == 1) throw new IllegalStateException("bad");
        if (x == 2) throw new IllegalStateException("bad");
        if (x == 3) throw new IllegalStateException("bad"); if (x == 4) throw new IllegalStateException("worse");
    }

    public static int adjacentLinesInCodeThatShrinks(int x) {
        int unused = x * 5;
        int copy = x;
        nonZero(copy - 1);
        nonZero(copy - 2);
        int alsoUnused = unused + 3;
        return nonZero(
                nonZero(copy - 3)
                        + nonZero(copy - 4)
                        + 100 / (copy - 5));
    }

    /** The update comes after the body in the code, and before it in the source. */
    public static void linesRunBackwards(int x) {
        for (int i = 0;
                i < 3;
                i += nonZero(x - i) != 0 ? 1 : 0) {
            where();
        }
    }

    public static int inlinedFrames(int x) {
        return middle(x) + middle(x - 1);
    }

    private static int middle(int x) {
        return innermost(x - 2) + 1;
    }

    private static int innermost(int x) {
        return 1000 / x;
    }
}
