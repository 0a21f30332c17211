package tests;

public class RatesTest {
    public static void main(String[] args) {
        System.out.println(app.Rates.TABLE[3]);
    }
}
