import support.Trace;

/** Types with one subtype, and members that are named through a subclass. */
public class Hierarchies {
    public static int chain(int x) {
        SourceGone source = x > 0 ? new Counting(x) : null;
        return source.read(x - 1) + BaseGone.twice(x);
    }

    public static boolean typeTests(Object other, boolean isOurs) {
        Object it = isOurs ? new Counting(1) : other;
        Trace.log(it instanceof BaseGone ? 1 : 0);
        return it instanceof SourceGone && ((SourceGone) it).read(2) == 0;
    }

    public static int failingCast(Object other) {
        return ((BaseGone) other).count;
    }

    public static Object marker(boolean first) {
        MarkerGone it = first ? new Red() : new Green();
        return it;
    }

    public static boolean array(boolean wide) {
        Element[] elements = wide ? new Element[1] : new OnlyElement[1];
        elements[0] = new OnlyElement();
        return elements instanceof OnlyElement[];
    }

    /** Only the last call may run the initializer of the subclass. */
    public static int initialization(int x) {
        Trace.log(Quiet.half(x));
        return new Noisy().hashCode() * 0;
    }

    public static int callsSuper(int x) {
        return new Decorated().value(x);
    }

    public static Object askedForSuperclass() {
        return new Asked().above();
    }

    public static int inherited(boolean isDog) {
        Dog dog = isDog ? new Dog() : null;
        Cat cat = new Cat();
        Trace.log(Cat.legs());
        return cat.age + cat.older(2) + dog.older(1);
    }
}

interface SourceGone {
    int read(int x);

    default int peek() {
        return read(1);
    }
}

abstract class BaseGone implements SourceGone {
    final int count;

    BaseGone(long count) {
        this.count = (int) count;
    }

    static int twice(int x) {
        Trace.where();
        return 2 * x;
    }

    abstract int step();

    private int divide(int x) {
        return count / x;
    }

    @Override
    public int read(int x) {
        return divide(x) + step();
    }
}

final class Counting extends BaseGone {
    Counting(int count) {
        super(count);
        Trace.log(peek());
    }

    @Override
    int step() {
        return divide(3);
    }

    int divide(int x) {
        return x / 2;
    }
}

interface MarkerGone {}

final class Red implements MarkerGone {}

final class Green implements MarkerGone {}

abstract class Element {}

final class OnlyElement extends Element {}

abstract class Quiet {
    static int half(int x) {
        Trace.log(x);
        return x / 2;
    }
}

final class Noisy extends Quiet {
    static {
        Trace.where();
    }
}

abstract class Plain {
    int value(int x) {
        return Trace.nonZero(x);
    }
}

final class Decorated extends Plain {
    @Override
    int value(int x) {
        return super.value(x) + super.value(x + 1);
    }
}

abstract class Asking {
    boolean above() {
        return getClass().getSuperclass() == Object.class;
    }
}

final class Asked extends Asking {}

class Pet {
    int age = 3;

    static int legs() {
        return 4;
    }

    int older(int years) {
        return age + years;
    }
}

final class Dog extends Pet {
    static {
        Trace.where();
    }
}

final class Cat extends Pet {}
