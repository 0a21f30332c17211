import static support.Trace.log;

import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Code that verifies only while registers keep the types that casts and merges gave them. */
public class Types {
    interface Named {
        String name();

        default String greeting() {
            return "hello " + name();
        }
    }

    abstract static class Base {
        int inherited = 3;

        int size() {
            return inherited;
        }
    }

    static class C extends Base implements Named {
        int own = 5;

        public String name() {
            return "c";
        }

        @Override
        int size() {
            return super.size() + own;
        }
    }

    static class D extends Base implements Named {
        public String name() {
            return "d";
        }

        @Override
        public String greeting() {
            return Named.super.greeting() + "!";
        }
    }

    private static Object make(int kind) {
        return kind == 0 ? null : kind == 1 ? new C() : kind == 2 ? new D() : Integer.valueOf(kind);
    }

    private static String first(Named[] all) {
        return all[0].greeting();
    }

    private static int length(CharSequence text) {
        return text.length();
    }

    public static String mergedArraysNeedTheirCast(boolean which) {
        Object merged = which ? (Object) new C[] {new C()} : new D[] {new D()};
        return first((Named[]) merged);
    }

    public static int mergedClasses(boolean which) {
        Base base = which ? new C() : new D();
        log(((Named) base).greeting());
        return base.size() + base.inherited;
    }

    public static int mergedLibraryClasses(boolean which, String text) {
        List<String> list = which ? new ArrayList<>() : new LinkedList<>();
        list.add(text);
        Number number = which ? (Number) Integer.valueOf(list.size()) : (Number) Double.valueOf(2.5);
        return number.intValue() + length(text) + length(which ? list.get(0) : new StringBuilder("built"));
    }

    /** The cast to an interface must not cost the value its class. */
    public static int stillUsedUnderItsOldType(int kind) {
        Base base = (Base) make(kind);
        Named named = (Named) base;
        log(named.name());
        log(base.inherited);
        C c = (C) named;
        return c.own + base.size() + named.greeting().length();
    }

    public static int oldTypeInHandler(int kind) {
        Base base = kind == 1 ? new C() : new D();
        try {
            log(((Comparable<?>) base).hashCode());
        } catch (ClassCastException e) {
            return base.inherited;
        }
        return base.size();
    }

    public static int castsOnTwoBranches(Object value, boolean which) {
        int result = which ? ((String) value).length() : ((int[]) value).length;
        log(value);
        return result + ((CharSequence) value).length();
    }

    public static int copyIsMadeBeforeTheCast(Object value, int turns) {
        Object copy = value;
        String text = "start";
        for (int i = 0; i < (turns & 3); i++) {
            log(text.length());
            text = (String) copy;
            copy = i == 1 ? (Object) i : text;
        }
        return text.length();
    }

    public static int testedThenCast(int kind) {
        Object value = make(kind);
        boolean isC = value instanceof C;
        log(value instanceof Named ? 1 : 0);
        if (isC) return ((C) value).own;
        if (value instanceof Integer) return (Integer) value;
        return value instanceof Object ? -1 : -2;
    }

    public static int nullHasEveryType(boolean which) {
        Object nothing = null;
        log(nothing instanceof String ? 1 : 0);
        long[] longs = (long[]) nothing;
        String[][] table = (String[][]) nothing;
        return which ? (int) longs[0] : table[0][0].length();
    }

    public static int nullUntilSomeTurn(int turns) {
        float[] floats = null;
        C c = null;
        for (int i = 0; i < (turns & 7); i++) {
            if (floats != null) floats[0] += c.own;
            if (i % 2 == 1) {
                floats = new float[] {i};
                c = new C();
            }
        }
        return (int) floats[0];
    }

    public static void storesAreChecked(Object array, Object value) {
        ((Object[]) array)[1] = value;
    }

    public static int equalBlocksOfOtherTypes(int x, Object value, boolean which) {
        if (which) { if (x != 0) return 1; return 2; } else { if (value != null) return 1; return 2; }
    }

    public static int equalArrayCodeOfOtherTypes(boolean which, int index) {
        int[] ints = {1, 2};
        float[] floats = {3, 4};
        if (which) { ints[0] = ints[index]; } else { floats[0] = floats[index]; }
        return ints[0] + (int) floats[0] + (which ? ints.length : floats.length);
    }

    public static int lambdas(int captured, int x) {
        Named named = () -> "lambda " + captured;
        IntUnaryOperator divide = y -> captured / y;
        log(named.greeting());
        return divide.applyAsInt(x);
    }
}
