/** A feature with a class loader of its own can name `items` only through this class. */
public class Cart extends Basket {
    protected int total;

    public Cart(int items) {
        this.items = items;
    }

    public static Basket bare(int items) {
        return items > 9 ? new Basket() : null;
    }
}

class Basket {
    public int items;
}
