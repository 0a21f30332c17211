public class Tiles {
    public static void touch() {}
}
