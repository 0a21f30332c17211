import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jf.dexlib2.DexFileFactory;
import org.jf.dexlib2.iface.DexFile;
import org.jf.dexlib2.immutable.ImmutableDexFile;
import org.jf.dexlib2.rewriter.DexRewriter;
import org.jf.dexlib2.rewriter.Rewriter;
import org.jf.dexlib2.rewriter.RewriterModule;
import org.jf.dexlib2.rewriter.Rewriters;
import org.jf.dexlib2.writer.pool.DexPool;

/** {@code Copies APP COUNT FOLDER}: writes the app's dex so many times, under the packages copy0, copy1 and so on. */
public class Copies {
    public static void main(String[] args) throws IOException {
        var container = DexFileFactory.loadDexContainer(new File(args[0]), null);
        List<DexFile> files = new ArrayList<>();
        Set<String> defined = new HashSet<>();
        for (String name : container.getDexEntryNames()) {
            DexFile whole = container.getEntry(name).getDexFile();
            // R8's stand-ins for classes of the platform cannot move, and one file may not repeat another's.
            var classes = whole.getClasses().stream().filter(it -> !it.getType().matches("Landroid/(?!support/).*"));
            DexFile file = new ImmutableDexFile(whole.getOpcodes(), classes.toList());
            files.add(file);
            file.getClasses().forEach(it -> defined.add(it.getType()));
        }
        int written = 0;
        for (int copy = 0; copy < Integer.parseInt(args[1]); copy++) {
            DexRewriter rewriter = new DexRewriter(moving(defined, "copy" + copy));
            for (DexFile file : files) {
                String name = ++written == 1 ? "classes.dex" : "classes" + written + ".dex";
                DexPool.writeTo(new File(args[2], name).getPath(), rewriter.getDexFileRewriter().rewrite(file));
            }
        }
    }

    private static RewriterModule moving(Set<String> classes, String outerPackage) {
        return new RewriterModule() {
            @Override
            public Rewriter<String> getTypeRewriter(Rewriters rewriters) {
                return type -> {
                    int start = type.lastIndexOf('[') + 1;
                    return classes.contains(type.substring(start))
                            ? type.substring(0, start + 1) + outerPackage + "/" + type.substring(start + 1)
                            : type;
                };
            }
        };
    }
}
