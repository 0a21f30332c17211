import com.android.tools.r8.D8;
import com.android.tools.r8.D8Command;
import com.android.tools.r8.R8;
import com.android.tools.r8.R8Command;
import com.android.tools.r8.origin.Origin;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.spi.ToolProvider;
import org.jetbrains.kotlin.cli.common.ExitCode;
import org.jetbrains.kotlin.cli.jvm.K2JVMCompiler;
import org.jf.smali.Smali;
import org.jf.smali.SmaliOptions;

/**
 * Runs compilers on request, to spare each of them the start of a JVM. A request is a line of
 * tab-separated words. The reply is "ok" or the compiler's messages, and ends in a NUL.
 */
public class Compilers {
    public static void main(String[] unused) throws Exception {
        PrintStream replies = System.out;
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = requests.readLine()) != null; ) {
            var messages = new ByteArrayOutputStream();
            System.setOut(new PrintStream(messages, true));
            System.setErr(System.out);
            String[] words = line.split("\t", -1);
            boolean succeeded = false;
            try {
                succeeded = run(words[0], Arrays.copyOfRange(words, 1, words.length));
            } catch (Exception e) {
                e.printStackTrace();
            }
            replies.print((succeeded ? "ok" : messages.toString()) + '\0');
            replies.flush();
        }
        System.exit(0);
    }

    private static boolean run(String tool, String[] arguments) throws Exception {
        switch (tool) {
            case "d8":
                D8.run(D8Command.parse(arguments, Origin.root()).build());
                return true;
            case "r8":
                R8.run(R8Command.parse(arguments, Origin.root()).build());
                return true;
            case "kotlinc":
                return new K2JVMCompiler().exec(System.err, arguments) == ExitCode.OK;
            case "smali": // MIN_API OUTPUT SOURCE...
                var options = new SmaliOptions();
                options.apiLevel = Integer.parseInt(arguments[0]);
                options.outputDexFile = arguments[1];
                options.jobs = 1;
                return Smali.assemble(options, Arrays.copyOfRange(arguments, 2, arguments.length));
            default:
                return ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments) == 0;
        }
    }
}
