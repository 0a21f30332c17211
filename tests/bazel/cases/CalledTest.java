package cases;

public final class CalledTest {
    public static void main(String[] arguments) {
        System.out.println(Tested.byTest(3));
    }
}
