package road;

/** The input of the test in src/driver/tests/transaction.rs. */
public class Main {
  public static void main(String[] args) {
    Light light = new Light();
    try {
      while (true) {
        System.out.println(light.color.ordinal() + " " + (light.color == Color.GREEN));
        light.color = Light.next(light.color);
      }
    } catch (IllegalStateException e) {
      e.printStackTrace(System.out);
    }
  }
}

enum Color {
  RED,
  AMBER,
  GREEN
}

class Light {
  Color color = Color.RED;

  static Color next(Color color) {
    if (color == Color.AMBER) {
      throw new IllegalStateException("the road is closed");
    }
    return color == Color.RED ? Color.GREEN : Color.AMBER;
  }
}
