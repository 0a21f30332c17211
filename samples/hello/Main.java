// The source of samples/hello.dex. To rebuild it, from the repository's root:
//
//   javac --release 8 -g -d target/hello samples/hello/Main.java
//   java -cp .cache/r8.jar com.android.tools.r8.D8 --debug --min-api 26 --output target/hello target/hello/*.class
//   cp target/hello/classes.dex samples/hello.dex

import java.util.ArrayList;
import java.util.List;

public class Main {
    interface Shape {
        double area();
    }

    static final class Rectangle implements Shape {
        private final int width;
        private final int height;

        Rectangle(int width, int height) {
            this.width = width;
            this.height = height;
        }

        @Override
        public double area() {
            int area = width * height;
            return area;
        }
    }

    static final class Circle implements Shape {
        private final int radius;

        Circle(int radius) {
            this.radius = radius;
        }

        @Override
        public double area() {
            double square = radius * radius;
            return Math.PI * square;
        }
    }

    /** Evaluates reverse Polish notation over single digits. */
    static final class Calculator {
        private final int[] stack = new int[16];
        private int depth;

        int evaluate(String expression) {
            depth = 0;
            for (int i = 0; i < expression.length(); i++) {
                char symbol = expression.charAt(i);
                if (symbol >= '0' && symbol <= '9') {
                    stack[depth++] = symbol - '0';
                    continue;
                }
                int right = stack[--depth];
                int left = stack[--depth];
                int result;
                switch (symbol) {
                    case '+':
                        result = left + right;
                        break;
                    case '-':
                        result = left - right;
                        break;
                    case '*':
                        result = left * right;
                        break;
                    case '/':
                        result = left / right;
                        break;
                    default:
                        throw new IllegalArgumentException("unknown operator " + symbol);
                }
                stack[depth++] = result;
            }
            return stack[0];
        }
    }

    static long fibonacci(int n) {
        long current = 0;
        long next = 1;
        for (int i = 0; i < n; i++) {
            long sum = current + next;
            current = next;
            next = sum;
        }
        return current;
    }

    static int secondsIn(int days) {
        int minute = 60;
        int hour = 60 * minute;
        int day = 24 * hour;
        return days * day;
    }

    public static void main(String[] args) {
        System.out.println("Hello from dex");

        List<Shape> shapes = new ArrayList<>();
        shapes.add(new Rectangle(3, 4));
        shapes.add(new Circle(2));
        double total = 0;
        for (Shape shape : shapes) {
            total += shape.area();
        }
        System.out.println("area " + Math.round(total));
        System.out.println("fibonacci " + fibonacci(50));
        System.out.println("seconds in a week " + secondsIn(7));

        Calculator calculator = new Calculator();
        for (String expression : new String[] {"34+6*", "92-0/", "12%"}) {
            try {
                System.out.println(expression + " = " + calculator.evaluate(expression));
            } catch (ArithmeticException e) {
                System.out.println(expression + " divides by zero");
            } catch (IllegalArgumentException e) {
                System.out.println(expression + " has an " + e.getMessage());
            }
        }
    }
}
