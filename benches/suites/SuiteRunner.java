import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs the JUnit classes that a file lists, and prints each test's name and outcome on a line. */
public final class SuiteRunner extends RunListener {
    private final PrintStream out = System.out;
    private String outcome;

    public static void main(String[] arguments) throws Exception {
        SuiteRunner runner = new SuiteRunner();
        PrintStream nowhere = new PrintStream(new OutputStream() {
            @Override
            public void write(int ignored) {}
        });
        System.setOut(nowhere);
        System.setErr(nowhere);
        JUnitCore junit = new JUnitCore();
        junit.addListener(runner);
        for (String name : Files.readAllLines(Paths.get(arguments[0]))) {
            try {
                junit.run(Class.forName(name, false, SuiteRunner.class.getClassLoader()));
            } catch (ClassNotFoundException | LinkageError e) {
                runner.print(name, e.toString());
            }
        }
        runner.out.flush();
        // Some tests leave threads behind.
        System.exit(0);
    }

    @Override
    public void testStarted(Description test) {
        outcome = "passed";
    }

    @Override
    public void testFailure(Failure failure) {
        outcome = failure.getException().toString();
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        outcome = "skipped";
    }

    @Override
    public void testFinished(Description test) {
        print(test.getDisplayName(), outcome);
    }

    private void print(String test, String result) {
        out.println(test.replaceAll("\\s", " ") + "\t" + result.replaceAll("\\s", " "));
    }
}
