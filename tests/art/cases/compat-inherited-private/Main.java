// In compatibility mode, a rule's members match the private ones of superclasses too.
// test compiler: r8-compat
// test prints: [id=7, name=tea, validate]

class Entity {
    private long id = 7;
    private void validate() { System.out.println("valid"); }
}

class Product extends Entity {
    private String name = "tea";
}

public class Main {
    public static void main(String[] args) throws Exception {
        System.out.println(platform.Inspector.members(new Product()));
    }
}
