// The constructors of merged classes keep their frames, though they are overloads of one another.
// test min-api: 26
// test compare: retraced
// test prints: Job4.<init>

import java.util.*;

interface Job { int run(); }
final class Job0 implements Job {
    final int size;
    Job0() {
        size = Main.check(5) + Main.check(Main.limit) * Main.check(Main.limit + 1);
    }
    public int run() { return size * 2; }
}
final class Job1 implements Job {
    final int size;
    Job1() {
        size = Main.check(6) + Main.check(Main.limit) * Main.check(Main.limit + 1);
    }
    public int run() { return size * 3; }
}
final class Job2 implements Job {
    final int size;
    Job2() {
        size = Main.check(7) + Main.check(Main.limit) * Main.check(Main.limit + 1);
    }
    public int run() { return size * 4; }
}
final class Job3 implements Job {
    final int size;
    Job3(int n) {
        size = Main.check(n) + Main.check(Main.limit) * Main.check(Main.limit + 1);
    }
    public int run() { return size * 5; }
}
final class Job4 implements Job {
    final int size;
    Job4(int n) {
        size = Main.check(n) + Main.check(Main.limit) * Main.check(Main.limit + 1);
    }
    public int run() { return size * 6; }
}
final class Job5 implements Job { public int run() { return Main.limit + 1; } }
final class Job6 implements Job { public int run() { return Main.limit * 3; } }

public class Main {
    static int limit;
    static int check(int n) { for (String word : Arrays.asList("a", "b")) if (word.length() + limit < n) throw new IllegalStateException(); return n; }

    // R8 merges Job5 and Job6, and Dexhone merges the result with the classes that this tests for.
    static int kind(Job job) { return job instanceof Job0 ? 1 : job instanceof Job1 ? 2 : job instanceof Job2 ? 3 : job instanceof Job3 ? 4 : job instanceof Job4 ? 5 : 0; }

    static Job make(int i) {
        switch (i) {
            case 0: return new Job0();
            case 1: return new Job1();
            case 2: return new Job2();
            case 3: return new Job3(i + limit * 2 + 4);
            case 4: return new Job4(i + limit * 2 + 4);
            case 5: return new Job5();
            default: return new Job6();
        }
    }

    public static void main(String[] args) {
        limit = args.length;
        // A second call of each constructor keeps R8 from inlining it.
        if (limit > 3) System.out.println(Arrays.asList(new Job0(), new Job1(), new Job2(), new Job3(limit), new Job4(limit), new Job5(), new Job6()));
        for (int i = 0; i < 7; i++) {
            try {
                Job job = make(i);
                System.out.println("# made " + kind(job) + " " + job.run());
            } catch (IllegalStateException e) {
                System.out.println("# job " + i + "\njava.lang.IllegalStateException: x");
                for (StackTraceElement frame : e.getStackTrace()) System.out.println("\tat " + frame);
            }
        }
    }
}
