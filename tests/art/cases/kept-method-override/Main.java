// A method that a rule keeps may be called with anything, and so may its overrides.
// test prints: Fancy shows 7

abstract class View {
    public abstract void show(int count);
}

class Plain extends View {
    @Override public void show(int count) { System.out.println("Plain shows " + count); }
}

class Fancy extends View {
    @Override public void show(int count) {
        if (count > 1) System.out.println("Fancy shows " + count);
        System.out.println("shown");
    }
}

public class Main {
    public static void main(String[] args) throws Exception {
        View view = args.length > 0 ? new Plain() : new Fancy();
        view.show(1);
        platform.Animator.set(view, "show", 7);
    }
}
