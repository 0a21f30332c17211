// A kept method stays a call, which a logger that counts frames relies on.
// test prints: Checkout: paid 250

class Logger {
    /** Frame 0 is this method, 1 is the facade, and 2 is who logs. */
    static void write(String text) {
        StackTraceElement[] frames = new Throwable().getStackTrace();
        System.out.println((frames.length > 2 ? frames[2].getClassName() : "nobody") + ": " + text);
    }
}

class Log {
    static void d(String text) { Logger.write(text); }
}

class Checkout {
    static void pay(int cents) {
        Log.d("paying");
        if (cents > 0) Log.d("paid " + cents);
    }
}

public class Main {
    public static void main(String[] args) { Checkout.pay(args.length + 250); }
}
