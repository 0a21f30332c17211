import java.util.concurrent.atomic.AtomicInteger;

/** Threads that race, in ways whose results Java's memory model fixes. A wrong change hangs or miscounts. */
public class Races {
    private static final int ROUNDS = 2_000;

    static final class Point {
        final int x;
        final int y;

        Point(int x) {
            this.x = x;
            this.y = -x;
        }
    }

    static final class Mailbox {
        int first;
        int second;
        Point racy;
        volatile int turn;
        volatile Point once;
    }

    private static Thread start(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static void together(Runnable work) throws InterruptedException {
        Thread[] threads = {start(work), start(work), start(work)};
        for (Thread thread : threads) {
            thread.join();
        }
    }

    /** A reader sees the final fields of an object that reaches it through a plain field. */
    public static int finalFields() throws InterruptedException {
        Mailbox box = new Mailbox();
        Thread writer = start(() -> {
            for (int i = 1; i <= ROUNDS; i++) {
                Point point = new Point(i);
                if (i % 3 != 0) {
                    box.racy = point;
                }
            }
            box.turn = 1;
        });
        int torn = 0;
        while (box.turn == 0) {
            Point point = box.racy;
            if (point != null && (point.x == 0 || point.x != -point.y)) {
                torn++;
            }
        }
        writer.join();
        return torn * ROUNDS + box.racy.x;
    }

    /** No plain load is reused, and no plain store dropped, across a volatile access. */
    public static int handOver() throws InterruptedException {
        Mailbox box = new Mailbox();
        Thread other = start(() -> {
            for (int i = 0; i < 50; i++) {
                while (box.turn != 1) {
                    Thread.yield();
                }
                box.second = box.first * 2;
                box.first = -1;
                box.turn = 0;
            }
        });
        int sum = 0;
        for (int i = 0; i < 50; i++) {
            box.first = i;
            box.second = 0;
            box.turn = 1;
            while (box.turn != 0) {
                Thread.yield();
            }
            sum += box.first + box.second;
            box.first = 0;
        }
        other.join();
        return sum;
    }

    /** The loop has nothing in it but the volatile load. */
    public static int spin() throws InterruptedException {
        Mailbox box = new Mailbox();
        int before = box.first + box.turn;
        Thread other = start(() -> {
            box.first = 42;
            box.turn = 1;
        });
        while (box.turn == 0) {}
        int after = box.first;
        other.join();
        return before + after;
    }

    private static Point once(Mailbox box) {
        if (box.once == null) {
            synchronized (box) {
                if (box.once == null) {
                    box.first++;
                    Thread.yield();
                    box.once = new Point(box.first);
                }
            }
        }
        return box.once;
    }

    public static int doubleChecked() throws InterruptedException {
        Mailbox box = new Mailbox();
        AtomicInteger sum = new AtomicInteger();
        together(() -> sum.addAndGet(once(box).x));
        return sum.get() * 10 + box.first;
    }

    public static int locked() throws InterruptedException {
        Mailbox box = new Mailbox();
        together(() -> {
            for (int i = 0; i < ROUNDS; i++) {
                synchronized (box) {
                    box.first++;
                }
                synchronized (box) {
                    box.second += box.first > 0 ? 1 : 0;
                }
            }
        });
        return box.first + box.second;
    }

    static final AtomicInteger initializations = new AtomicInteger();

    static final class Slow {
        static int value;

        static {
            value = 1;
            initializations.incrementAndGet();
            for (int i = 0; i < 100; i++) {
                Thread.yield();
            }
            value = 7;
        }

        static int get() {
            return value;
        }
    }

    /** Each thread waits for the initializer, though the call that sets it off is inlined. */
    public static int initialization() throws InterruptedException {
        AtomicInteger sum = new AtomicInteger();
        together(() -> sum.addAndGet(Slow.get()));
        return sum.get() * 10 + initializations.get();
    }
}
