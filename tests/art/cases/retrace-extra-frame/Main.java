// A null check that R8 has left of an inlined call has no frame, also in a method that R8 has merged.
// test min-api: 26
// test compare: retraced
// test prints: Job13.run

import java.util.*;

final class Box {
    int[] items = {1, 2, 3};
    int at(int index) {
        return items[index];
    }
}

interface Job { int run(); }

// test repeat: 14
final class JobNTH implements Job {
    public int run() {
        System.out.print("NTH ");
        return Main.find().at(Main.index()) + NTH;
    }
}

public class Main {
    static final Map<String, Box> boxes = new HashMap<>();
    static Box find() { for (String key : boxes.keySet()) if (key.startsWith("a")) return boxes.get(key); return null; }
    static int index() { int sum = 0; for (String key : boxes.keySet()) sum += key.length(); return sum; }

    public static void main(String[] args) {
        if (args.length > 0) boxes.put(args[0], new Box());
        Job[] jobs = {
            // test repeat: 14
            new JobNTH(),
        };
        for (Job job : jobs) {
            try {
                job.run();
            } catch (NullPointerException e) {
                System.out.println("\n# job\n" + e.getClass().getName() + ": x");
                for (StackTraceElement frame : e.getStackTrace()) System.out.println("\tat " + frame);
            }
        }
    }
}
