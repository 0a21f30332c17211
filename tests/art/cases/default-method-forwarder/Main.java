// Below min-api 24, a kept default method lives on as a forwarder in each class.
// test min-api: 21
// test prints: hello from Screen

interface Greeter {
    String name();
    default String greet() { return "hello from " + name(); }
}

class Screen implements Greeter {
    public String name() { return "Screen"; }
}

public class Main {
    public static void main(String[] args) throws Exception {
        System.out.println(platform.Bridge.call(new Screen(), "greet"));
    }
}
