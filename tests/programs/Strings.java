/** Switches on strings and for them, array literals, and concatenations whose operands have effects. */
public class Strings {
    static int calls;

    static int id(String name) {
        switch (name) {
            case "north": return 13;
            case "south": return 11;
            case "east": return 12;
            case "west": return 16;
            case "Aa": return 15;
            case "BB": return 17;
            case "": return 18;
            default: return 10;
        }
    }

    static String act(String verb) {
        String done = "nothing";
        if (verb.equals("open")) {
            done = "open " + next();
        } else if (verb.equals("close")) {
            return "close";
        } else if (verb.equals("read")) {
            calls += 100;
        } else if (verb.equals("open")) {
            done = "never";
        } else if (verb.equals("write")) {
            done = verb;
        } else if (verb.equals("seek")) {
            throw new IllegalStateException("seek " + next() + " after " + next());
        } else if (verb.equals("sync")) {
            done = "read";
        }
        return done + "/" + calls;
    }

    static String name(int code) {
        switch (code) {
            case -2: return "minus two";
            case -1: return "minus one";
            case 0: return null;
            case 1: return next();
            case 3: return "three";
            case 4: return "four";
            case 5: return "five";
            case 6: return "six";
            case 7: return "seven";
            case 8: return "eight";
            case 9: return "nine";
            default: return "other " + code;
        }
    }

    static char initial(int code) {
        switch (code) {
            case Integer.MAX_VALUE - 6: return 'g';
            case Integer.MAX_VALUE - 5: return 'q';
            case Integer.MAX_VALUE - 4: return 'a';
            case Integer.MAX_VALUE - 3: return 'z';
            case Integer.MAX_VALUE - 2: return 'k';
            case Integer.MAX_VALUE - 1: return 'b';
            case Integer.MAX_VALUE: return 'm';
            default: return '?';
        }
    }

    static String next() {
        if (++calls % 7 == 0) {
            throw new IllegalArgumentException("call " + calls + " of " + id("west"));
        }
        return calls % 5 == 0 ? null : "n" + calls;
    }

    static final class Counting {
        @Override
        public String toString() {
            return "c" + ++calls;
        }
    }

    static String describe(int shape) {
        Object counting = new Counting();
        switch (shape) {
            case 0: return "a" + next() + "b" + next();
            case 1: return "c" + next() + "d" + next();
            case 2: return "e" + next() + "f" + next();
            case 3: return "g" + counting + next() + counting;
            case 4: return "h" + counting + next() + counting;
            case 5: return new StringBuilder(next()).append(next()).append(calls).toString();
            default: return "i" + next() + "j" + next();
        }
    }

    public static void switchesOnStrings() {
        String words = "north,south,east,west,Aa,BB,,up,open,close,read,write,seek,sync";
        for (String word : java.util.Arrays.copyOf(words.split(","), 15)) {
            try {
                support.Trace.log(id(word));
                support.Trace.log(act(word));
            } catch (RuntimeException error) {
                support.Trace.log(error.getClass().getName() + " " + calls);
            }
        }
    }

    public static void tablesAndLiterals() {
        calls = 0;
        for (int code = -4; code < 12; code++) {
            Object[] row = {name(code), initial(Integer.MAX_VALUE - code), code, new String[] {"a", name(-code)}, null, calls};
            support.Trace.log(java.util.Arrays.deepToString(row));
        }
    }

    public static void concatenations() {
        for (int shape = 0; shape < 70; shape++) {
            try {
                support.Trace.log(describe(shape % 8));
            } catch (RuntimeException error) {
                support.Trace.log(error.getClass().getName() + " " + calls);
            }
        }
    }
}
