import com.android.tools.r8.BaseCommand;
import com.android.tools.r8.D8;
import com.android.tools.r8.D8Command;
import com.android.tools.r8.origin.Origin;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/**
 * Takes D8's arguments, and compiles every method of a dex input again. D8's own command copies
 * them, and has no flag for this, so the names below are those inside the R8 of scripts/tools.tsv.
 */
public class Recompile {
    private static final String GET_INPUT_APP = "a";
    private static final String GET_INTERNAL_OPTIONS = "b";
    private static final String PASSTHROUGH_DEX_CODE = "t";
    private static final String RUN_FOR_TESTING = "a";

    public static void main(String[] arguments) throws Exception {
        D8Command command = D8Command.parse(arguments, Origin.root()).build();
        Object app = method(BaseCommand.class, GET_INPUT_APP).invoke(command);
        Object options = method(BaseCommand.class, GET_INTERNAL_OPTIONS).invoke(command);
        Field passthrough = options.getClass().getField(PASSTHROUGH_DEX_CODE);
        if (!passthrough.getBoolean(options)) {
            throw new IllegalStateException("this R8 has other names");
        }
        passthrough.setBoolean(options, false);
        method(D8.class, RUN_FOR_TESTING, app.getClass(), options.getClass()).invoke(null, app, options);
    }

    private static Method method(Class<?> holder, String name, Class<?>... parameters) throws Exception {
        Method method = holder.getDeclaredMethod(name, parameters);
        method.setAccessible(true);
        return method;
    }
}
