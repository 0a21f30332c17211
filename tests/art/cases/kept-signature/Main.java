// A class in the signature of a kept method stands for itself alone, and cannot take in its siblings.
// test prints: subscriber got event 0

interface Event { String text(); }

// test repeat: 8
final class EventNTH implements Event { public String text() { return "event NTH"; } }

class Subscriber {
    public void on(Event0 event) { System.out.println("subscriber got " + event.text()); }
}

public class Main {
    // R8 does not merge classes that code tests for.
    static int rank(Event event) {
        // test repeat: 8
        if (event instanceof EventNTH) return NTH;

        return -1;
    }

    public static void main(String[] args) throws Exception {
        Event[] events = {
            // test repeat: 8
            new EventNTH(),
        };
        for (Event event : events) {
            System.out.println(rank(event) + " " + event.text());
            platform.Bus.post(new Subscriber(), event);
        }
    }
}
